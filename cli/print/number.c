#include "cli/print/number.h"

#include "base/host.h"

#include <math.h>
#include <string.h>

#define LARGEST_IN_FULL 1e21L

/* At least `digits` of them. Timelines print so many numbers that printf would take a third of their time. */
static char *put_digits(char *text, uint64_t value, unsigned digits)
{
    unsigned length = 1;

    for (uint64_t rest = value; rest >= 10 || length < digits; rest /= 10)
        length++;
    for (unsigned i = length; i > 0; i--, value /= 10)
        text[i - 1] = (char)('0' + value % 10);
    text[length] = '\0';
    return text + length;
}

/* Adding 0 turns -0 into 0. */
struct label number_exact(long double value, bool whole)
{
    if (whole && value >= 0 && value <= (long double)UINT64_MAX) {
        struct label number;

        put_digits(number.text, (uint64_t)roundl(value), 1);
        return number;
    }
    if (whole && fabsl(value) < LARGEST_IN_FULL)
        return label_of("%.0Lf", roundl(value) + 0);
    return label_of("%.15Lg", value + 0);
}

static struct label with_groups(const char *plain)
{
    struct label number = { 0 };
    char *next = number.text;

    if (*plain == '-')
        *next++ = *plain++;
    for (size_t digits = strcspn(plain, "."); digits > 0; digits--) {
        *next++ = *plain++;
        if (digits > 1 && digits % 3 == 1)
            *next++ = ',';
    }
    memcpy(next, plain, strlen(plain) + 1);
    return number;
}

static int decimals_for(long double size)
{
    if (size >= 1e6L)
        return 0;
    if (size >= 1000)
        return 1;
    return size >= 1 || size == 0 ? 2 : 2 - (int)floorl(log10l(size));
}

struct label number_readable(long double value, bool whole)
{
    const long double size = fabsl(value);

    if (size >= LARGEST_IN_FULL || (!whole && size > 0 && size < 1e-5L))
        return label_of("%.2Le", value);
    return with_groups((whole ? number_exact(value, true) : label_of("%.*Lf", decimals_for(size), value + 0)).text);
}

struct label number_of_seconds(uint64_t ns)
{
    struct label number;
    char *point = put_digits(number.text, ns / NS_PER_SECOND, 1);

    *point = '.';
    put_digits(point + 1, ns % NS_PER_SECOND, 9);
    return number;
}

static unsigned days_in(unsigned year, unsigned month)
{
    static const unsigned days[] = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };

    return days[month] + (month == 1 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

/* Not gmtime_r, which spends seven system calls on a time zone that it does not use. */
struct label number_as_date(uint64_t ns)
{
    const uint64_t seconds = ns / NS_PER_SECOND;
    unsigned day = (unsigned)(seconds / 86400), months = 1970 * 12;

    for (; day >= days_in(months / 12, months % 12); months++)
        day -= days_in(months / 12, months % 12);
    return label_of("%04u-%02u-%02uT%02u:%02u:%02u.%06uZ", months / 12, months % 12 + 1, day + 1,
                    (unsigned)(seconds / 3600 % 24), (unsigned)(seconds / 60 % 60), (unsigned)(seconds % 60),
                    (unsigned)(ns % NS_PER_SECOND / 1000));
}
