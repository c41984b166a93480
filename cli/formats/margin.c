#include "cli/formats/margin.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
#define DIGITS "0123456789"

enum {
    MOST_PREFIX_WORDS = 12
};

static void cut_start(char *line, const char *rest)
{
    memmove(line, rest, strlen(rest) + 1);
}

/* ESC [ PARAMETERS LETTER, or ESC ( B. */
static void remove_colours(char *line)
{
    char *kept = strchr(line, '\033');

    if (!kept)
        return;
    for (const char *at = kept; *at;) {
        if (at[0] == '\033' && (at[1] == '[' || at[1] == '(')) {
            at += 2 + strspn(at + 2, DIGITS ";:?");
            at += *at != '\0';
        } else {
            *kept++ = *at++;
        }
    }
    *kept = '\0';
}

/* Web pages and mail put no-break spaces for blanks. Between two digits, one groups a number. */
static void make_blanks_plain(char *line)
{
    char *kept = strstr(line, "\u00a0");

    if (!kept)
        return;
    for (const char *at = kept; *at;) {
        const char *rest = text_after(at, "\u00a0");

        if (rest && !(kept > line && isdigit((unsigned char)kept[-1]) && isdigit((unsigned char)*rest))) {
            *kept++ = ' ';
            at = rest;
        } else {
            *kept++ = *at++;
        }
    }
    *kept = '\0';
}

static void remove_quoting(char *line)
{
    const char *rest = line;

    while (rest[strspn(rest, " ")] == '>')
        rest = strchr(rest, '>') + 1;
    if (rest > line)
        cut_start(line, rest);
}

/* A fence may share its line with the first row, or the last. */
static void remove_fences(char *line)
{
    char *start = line + strspn(line, BLANKS);

    if (text_after(start, "```") || text_after(start, "~~~")) {
        start += strspn(start, "`~");
        cut_start(line, strpbrk(start, " ,;") ? start : "");
    }
    if (text_ends_with(line, "```"))
        line[strlen(line) - strlen("```")] = '\0';
}

static bool starts_with_date_word(const char *text)
{
    return strnlen(text, 3) == 3 && !isalpha((unsigned char)text[3]) &&
           text_has_word_of_length("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Mon Tue Wed Thu Fri Sat Sun", text,
                                   3);
}

/* What follows a prefix like `model`, or NULL. `number` gets the last number in it. */
static const char *after_prefix(const char *line, const char *model, uint32_t *number)
{
    while (*(model += strspn(model, BLANKS))) {
        line += strspn(line, BLANKS);
        if (isdigit((unsigned char)*model) && isdigit((unsigned char)*line)) {
            *number = (uint32_t)MIN(strtoul(line, NULL, 10), INT32_MAX);
            model += strspn(model, DIGITS);
            line += strspn(line, DIGITS);
        } else if (starts_with_date_word(model) && starts_with_date_word(line)) {
            model += 3;
            line += 3;
        } else if (*model++ != *line++) {
            return NULL;
        }
    }
    return line;
}

uint32_t margin_strip(const struct margin *margin, char *line)
{
    uint32_t number = NO_RANK;

    remove_colours(line);
    if (!margin->keeps_blanks)
        make_blanks_plain(line);
    remove_quoting(line);
    const char *rest = after_prefix(line, margin->prefix, &number);

    if (rest && rest > line)
        cut_start(line, rest);
    remove_fences(line);
    return rest && margin->is_rank ? number : NO_RANK;
}

char *margin_strip_all(const struct margin *margin, const char *text)
{
    char *copy = xstrdup(text), *stripped;
    size_t length;
    FILE *out = xmemstream(&stripped, &length);

    for (char *rest = copy; rest;) {
        char *line = strsep(&rest, "\r\n");

        margin_strip(margin, line);
        if (*line)
            fprintf(out, "%s\n", line);
    }
    fclose(out);
    free(copy);
    return stripped;
}

static bool has_time_of_day(const char *prefix)
{
    return fnmatch("*[0-9]:[0-9][0-9]:[0-9][0-9]*", prefix, 0) == 0;
}

static bool has_shape(const char *prefix, const char *model)
{
    const char *rest = after_prefix(prefix, model, &(uint32_t){ 0 });

    return rest && !*rest;
}

static bool is_rank(const char *prefix)
{
    return has_shape(prefix, "0:") || has_shape(prefix, "[0]") || has_shape(prefix, "[0,0]<stderr>:") ||
           has_shape(prefix, "[0,0]<stdout>:");
}

/* Whether a prefix ends as those of logs do, and could not be the first fields of a row. */
static bool ends_like_margin(const char *prefix, const char *rest)
{
    const char last = prefix[strlen(prefix) - 1];

    if (strpbrk(prefix, "{\"") || strchr(",;", last))
        return false;
    if (text_has_word("INFO DEBUG WARN WARNING ERROR STDERR", strrchr(prefix, ' ') ? strrchr(prefix, ' ') + 1 : prefix))
        return true;
    if (last == '|')
        return *prefix != '|' && (*rest == '|' || !strchr(rest, '|'));
    return strchr(":]>", last) || (has_time_of_day(prefix) && (isdigit((unsigned char)last) || last == 'Z') &&
                                   !strpbrk(strrchr(prefix, ':'), BLANKS));
}

static bool is_plainly_margin(const char *prefix)
{
    bool has_text = false;

    for (const char *at = prefix; *at; at++)
        has_text |= isalnum((unsigned char)*at) != 0;
    return !has_text || has_time_of_day(prefix) || is_rank(prefix);
}

/* Takes the longest prefix that ends like a margin; failing that the shortest, which may be none. */
static bool find_in_line(struct margin *margin, const char *line, bool (*is_result)(const char *line), bool weak)
{
    bool found = is_result(line);
    const char *end = line;

    *margin = (struct margin){ 0 };
    for (unsigned words = 0; *end && words < MOST_PREFIX_WORDS; words++) {
        const char *word = end + strspn(end, BLANKS), *tag = strstr(word, ">:");
        struct margin longer = { 0 };

        end = word + strcspn(word, BLANKS);
        end = tag && tag < end ? tag + 2 : end; /* mpirun puts no blank after its tag */
        if (end == word || (size_t)(end - line) >= sizeof longer.prefix)
            break;
        memcpy(longer.prefix, line, (size_t)(end - line));
        const char *rest = end + strspn(end, BLANKS);

        if ((!found || ends_like_margin(longer.prefix, rest)) && (!weak || is_plainly_margin(longer.prefix)) &&
            is_result(rest)) {
            longer.is_rank = is_rank(longer.prefix);
            *margin = longer;
            found = true;
        }
    }
    return found;
}

static bool is_shared(const struct margin *margin, const char *before, const char *after)
{
    uint32_t number;

    return is_plainly_margin(margin->prefix) || after_prefix(before, margin->prefix, &number) ||
           after_prefix(after, margin->prefix, &number);
}

bool margin_find(struct margin *margin, const char *head, bool (*is_result)(const char *line), bool weak)
{
    char *text = margin_strip_all(&(struct margin){ 0 }, head);
    const char *before = "";
    bool found = false;

    for (char *rest = text; rest && !found;) {
        const char *line = text_trim(strsep(&rest, "\n"));

        found = *line && find_in_line(margin, line, is_result, weak) && is_shared(margin, before, rest ? rest : "");
        before = line;
    }
    if (!found)
        *margin = (struct margin){ 0 };
    free(text);
    return found;
}
