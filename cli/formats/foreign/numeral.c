#include "cli/formats/foreign/numeral.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

enum {
    MOST_DIGITS = 40
};

/* The thousands separators of glibc's locales: in UTF-8, then a no-break space in Latin-1. */
static const char *const group_marks[] = {
    ",", ".", " ", "'", "\u00a0", "\u202f", "\u2009", "\u2019", "\u066c", "\xa0"
};
static const char *const decimal_marks[] = { ".", ",", "\u066b" };

static const char *digits_after(const char *text, const char *const *marks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *rest = text_after(text, marks[i]);

        if (rest && isdigit((unsigned char)*rest))
            return rest;
    }
    return NULL;
}

static char point_or_comma(const char *mark)
{
    return (char)(*mark == '.' || *mark == ',' ? *mark : 0);
}

static const char *take_digits(const char *text, struct numeral *numeral)
{
    const size_t count = strspn(text, DIGITS);

    for (size_t i = 0; i < count && i < MOST_DIGITS; i++)
        numeral->value = numeral->value * 10 + (text[i] - '0');
    return count && count <= MOST_DIGITS ? text + count : NULL;
}

static const char *take_decimals(const char *text, struct numeral *numeral)
{
    const char *digits = text ? digits_after(text, decimal_marks, ARRAY_SIZE(decimal_marks)) : NULL;
    struct numeral fraction = { 0 };

    if (!digits)
        return text;
    numeral->decimal_mark = point_or_comma(text);
    numeral->decimals = strspn(digits, DIGITS);
    text = take_digits(digits, &fraction);
    for (size_t i = 0; i < numeral->decimals; i++)
        fraction.value /= 10;
    numeral->value += fraction.value;
    return text;
}

/* India groups by two before the last three, and some Chinese locales by four. */
static const char *next_group(const char *text, const char *first_mark)
{
    const char *digits = digits_after(text, group_marks, ARRAY_SIZE(group_marks));

    if (!digits || *text != *first_mark)
        return NULL;
    const size_t count = strspn(digits, DIGITS);

    return count == 3 || (count == 4 && *text == ',') ||
                   (count == 2 && ((unsigned char)*text > 0x7f || (digits[2] == *text && *text != ' ')))
               ? digits
               : NULL;
}

const char *numeral_read_count(const char *text, struct numeral *numeral)
{
    *numeral = (struct numeral){ 0 };
    const char *const first_mark = take_digits(text, numeral), *rest = first_mark;
    const bool may_group = rest && *text != '0' && rest - text <= 4;

    for (const char *group; may_group && rest - text < MOST_DIGITS && (group = next_group(rest, first_mark));) {
        numeral->group_mark = point_or_comma(rest);
        rest = take_digits(group, numeral);
    }
    return take_decimals(rest, numeral);
}

const char *numeral_read_plain(const char *text, struct numeral *numeral)
{
    *numeral = (struct numeral){ 0 };
    return take_decimals(take_digits(text, numeral), numeral);
}
