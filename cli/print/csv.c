#include "cli/print/csv.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define QUOTE_REMEDY REMEDY("put a field in double quotes as a whole, and double each quote inside it")

static bool needs_apostrophe(const char *text)
{
    const char first = text[strspn(text, " '")];

    return first && strchr("=+-@", first);
}

/* Most fields are, and a timeline has thousands a second. */
static bool is_plain(const char *text, size_t *length)
{
    const char *end = text;

    while (*end >= ' ' && *end <= '~' && *end != ',' && *end != ';' && *end != '"')
        end++;
    *length = (size_t)(end - text);
    return *end == '\0' && (end == text || (!strchr(" '=+-@", *text) && end[-1] != ' '));
}

void csv_print_text(FILE *out, const char *text)
{
    size_t length;

    if (is_plain(text, &length)) {
        fwrite_unlocked(text, 1, length, out);
        return;
    }
    char *const escaped = text_safe(text);
    const char *safe = escaped;
    /* Spreadsheets in some locales split at semicolons. */
    const bool quoted = strpbrk(safe, ",;\"") || safe[0] == ' ' || text_ends_with(safe, " ");

    if (quoted)
        fputc('"', out);
    if (needs_apostrophe(safe))
        fputc('\'', out);
    for (; *safe; safe++) {
        if (*safe == '"')
            fputc('"', out);
        fputc(*safe, out);
    }
    if (quoted)
        fputc('"', out);
    free(escaped);
}

const char *csv_plain_text(const char *field)
{
    return field + (field[0] == '\'' && needs_apostrophe(field));
}

/* Unquotes the field at `quote` in place, and returns what follows it; NULL if it is not closed. */
static char *unquote(char *quote)
{
    char *to = quote;

    for (char *from = quote + 1; *from; from++) {
        if (*from == '"' && *++from != '"') {
            *to = '\0';
            return from;
        }
        *to++ = *from;
    }
    return NULL;
}

bool csv_split(char *line, char separator, char **fields, size_t most, size_t *count, struct error *err)
{
    *count = 0;
    for (bool more = true; more;) {
        char *field = line + strspn(line, " ");
        const bool quoted = *field == '"';
        char *end = quoted ? unquote(field) : strchrnul(field, separator);

        if (!end)
            return error_set(err, QUOTE_REMEDY, "a quote is not closed");
        end += strspn(end, " ");
        if (*end && *end != separator)
            return error_set(err, QUOTE_REMEDY, "text follows a closing quote");
        if (*count == most)
            return error_set(err, REMEDY("check that this is the right file"), "more than %zu fields", most);
        more = *end != '\0';
        *end = '\0';
        fields[(*count)++] = quoted ? field : text_trim(field);
        line = end + 1;
    }
    return true;
}
