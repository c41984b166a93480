#include "base/text.h"

#include "base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    LONGEST_COMPARED = 255
};

bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

bool text_equal_any_case(const char *a, const char *b)
{
    return strcasecmp(a, b) == 0;
}

const char *text_after(const char *text, const char *prefix)
{
    const size_t length = strlen(prefix);

    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_ends_with(const char *text, const char *suffix)
{
    const size_t length = strlen(text);
    const size_t suffix_length = strlen(suffix);

    return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

bool text_has_word_of_length(const char *words, const char *word, size_t length)
{
    while (*words) {
        const size_t own = strcspn(words, " ");

        if (own == length && memcmp(words, word, length) == 0)
            return true;
        words += own + (words[own] == ' ');
    }
    return false;
}

bool text_has_word(const char *words, const char *word)
{
    return text_has_word_of_length(words, word, strlen(word));
}

size_t text_characters(const char *utf8, size_t bytes)
{
    size_t count = 0;

    for (size_t i = 0; i < bytes; i++)
        count += ((unsigned char)utf8[i] & 0xc0) != 0x80;
    return count;
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t length = strlen(text); length > 0 && isspace((unsigned char)text[length - 1]); length--)
        text[length - 1] = '\0';
    return text;
}

bool text_to_number_in_base(const char *text, int base, uint64_t *number)
{
    char *end;

    if (!isxdigit((unsigned char)text[0]))
        return false;
    errno = 0;
    *number = strtoull(text, &end, base);
    return errno == 0 && *end == '\0';
}

bool text_to_number(const char *text, uint64_t *number)
{
    return text_to_number_in_base(text, strncasecmp(text, "0x", 2) == 0 ? 16 : 10, number);
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

size_t text_distance(const char *a, const char *b)
{
    const size_t a_length = strlen(a);
    const size_t b_length = strlen(b);
    size_t rows[3][LONGEST_COMPARED + 1] = { 0 };

    if (a_length > LONGEST_COMPARED || b_length > LONGEST_COMPARED)
        return SIZE_MAX;
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];

        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

/* The length of the printable UTF-8 character at `text`, or 0. */
static size_t printable_length(const unsigned char *text)
{
    static const uint32_t lowest[] = { [2] = 0xa0 /* past the C1 controls */, [3] = 0x800, [4] = 0x10000 };

    if (text[0] < 0xc0 || text[0] > 0xf4)
        return text[0] >= ' ' && text[0] < 0x7f;
    const size_t length = 2U + (text[0] >= 0xe0) + (text[0] >= 0xf0);
    uint32_t code = text[0] & (0x7fU >> length);

    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    return code >= lowest[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

void text_print_safe(FILE *out, const char *text)
{
    for (const unsigned char *next = (const unsigned char *)text; *next;) {
        const size_t length = printable_length(next);

        if (length)
            next += fwrite(next, length, 1, out) ? length : 1;
        else
            fprintf(out, "\\x%02x", *next++);
    }
}

char *text_safe(const char *text)
{
    char *safe;
    size_t length;
    const unsigned char *next = (const unsigned char *)text;

    while ((length = printable_length(next)))
        next += length;
    if (!*next)
        return xstrdup(text);
    FILE *out = xmemstream(&safe, &length);

    text_print_safe(out, text);
    fclose(out);
    return safe;
}

void text_print_shell_word(FILE *out, const char *word)
{
    const char *next = word;

    while (isalnum((unsigned char)*next) || (*next && strchr("%+,-./:=@_", *next)))
        next++;
    if (*word && !*next) {
        fputs(word, out);
        return;
    }
    fputc('\'', out);
    for (next = word; *next; next++)
        if (*next == '\'')
            fputs("'\\''", out);
        else
            fputc(*next, out);
    fputc('\'', out);
}
