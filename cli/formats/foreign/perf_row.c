#include "cli/formats/foreign/perf_row.h"

#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Seconds and nanoseconds are printed apart, so the point is the same in every locale. */
const char *perf_read_time(const char *text, struct perf_row *row)
{
    const size_t whole = strspn(text, DIGITS);

    if (text_after(text, "summary"))
        return text_after(text, "summary");
    if (whole == 0 || whole > 10 || text[whole] != '.' || strspn(text + whole + 1, DIGITS) != 9)
        return NULL;
    row->timed = true;
    row->time_ns = strtoull(text, NULL, 10) * NS_PER_SECOND + strtoull(text + whole + 1, NULL, 10);
    return text + whole + 10;
}

/* What follows `prefix` and a number, or NULL. */
static const char *after_numbered(const char *text, const char *prefix)
{
    const char *digits = text_after(text, prefix);
    const size_t count = digits ? strspn(digits, DIGITS) : 0;

    return count && count <= 9 ? digits + count : NULL;
}

const char *perf_read_label(const char *text, struct perf_row *row)
{
    static const char *const parts[] = { "-D", "-CLS", "-C", "-L", "-ID" };
    const char *end = after_numbered(text, "S");

    for (size_t i = 0; end && i < ARRAY_SIZE(parts); i++)
        if (after_numbered(end, parts[i]))
            end = after_numbered(end, parts[i]);
    if (!end)
        end = after_numbered(text, *text == 'N' ? "N" : "CPU");
    return end && perf_set_text(row->label, sizeof row->label, text, (size_t)(end - text)) ? end : NULL;
}

const char *perf_read_state(const char *text, struct perf_row *row)
{
    const char *uncounted = text_after(text, "<not counted>"), *unsupported = text_after(text, "<not supported>");

    row->status = uncounted ? COUNT_NOT_COUNTED : unsupported ? COUNT_UNAVAILABLE : COUNT_OK;
    return uncounted ? uncounted : unsupported;
}

const char *perf_read_thread(const char *text, const char *separator, struct perf_row *row)
{
    for (size_t i = 1; i < sizeof row->label && text[i - 1]; i++) {
        const char *end = after_numbered(text + i, "-");

        if (end && text_after(end, separator) &&
            perf_set_text(row->label, sizeof row->label, text, (size_t)(end - text))) {
            row->is_thread = true;
            return text_after(end, separator);
        }
    }
    return NULL;
}

bool perf_has_source(const struct perf_row *row)
{
    return !row->is_thread && (row->label[0] == 'S' || row->label[0] == 'N');
}

bool perf_set_text(char *field, size_t size, const char *text, size_t length)
{
    if (length >= size)
        return false;
    memcpy(field, text, length);
    field[length] = '\0';
    return true;
}

bool perf_is_surely_event(const char *word)
{
    static const char *const parts[] = { "cycles", "instructions", "branch", "cache",    "-clock",   "faults",
                                         "-load",  "-store",       "unc_",   "_retired", "switches", "migrations" };
    const size_t length = strcspn(word, ": ");

    for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
        if (memmem(word, length, parts[i], strlen(parts[i])))
            return true;
    if (*word == 'r' && length > 2 && strspn(word + 1, DIGITS "abcdefABCDEF") == length - 1)
        return strpbrk(word, DIGITS) != NULL;
    const char *slash = memchr(word, '/', length);

    return isalpha((unsigned char)*word) && slash && strchr(slash + 1, '/') && strlen(strrchr(word, '/')) <= 4;
}
