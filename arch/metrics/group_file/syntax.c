#include "arch/metrics/group_file/syntax.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A metric may be called "Port #2", and a formula may name #smt_on. */
static bool starts_comment(const char *mark)
{
    return isblank((unsigned char)mark[-1]) && !isdigit((unsigned char)mark[1]) &&
           !constant_exists(mark, 1 + strspn(mark + 1, GROUP_WORD_LETTERS));
}

static void cut_comment(char *line)
{
    for (char *mark = line; (mark = strchr(mark, '#')); mark++)
        if (mark == line || starts_comment(mark)) {
            *mark = '\0';
            return;
        }
}

/* Text from a web page has no-break spaces, which are two bytes. */
static void replace_no_break_spaces(char *line)
{
    for (char *space = line; (space = strstr(space, "\xc2\xa0"));) {
        *space++ = ' ';
        memmove(space, space + 1, strlen(space));
    }
}

bool group_next_line(struct lines *lines, struct error *err)
{
    while (lines_next(lines, err)) {
        replace_no_break_spaces(lines->text);
        cut_comment(lines->text);
        const char *line = text_trim(lines->text);

        memmove(lines->text, line, strlen(line) + 1);
        if (*lines->text)
            return true;
    }
    return false;
}

char *group_take_word(char **rest)
{
    char *word = *rest, *end = word + strcspn(word, GROUP_BLANKS);

    *rest = end + strspn(end, GROUP_BLANKS);
    *end = '\0';
    return word;
}

const char *group_take_unit(char *name)
{
    char *open = strrchr(name, '[');

    if (!open || !text_ends_with(name, "]"))
        return "";
    name[strlen(name) - 1] = '\0';
    *open = '\0';
    text_trim(name);
    return text_trim(open + 1);
}

bool group_has_room(size_t count, const char *what, struct error *err)
{
    return count < GROUP_MOST_ITEMS ||
           error_set(err, REMEDY("split the group"), "more %s than the limit of %d", what, GROUP_MOST_ITEMS);
}

bool group_add_event(struct group *group, const char *spelling, struct error *err)
{
    for (size_t i = 0; i < group->event_count; i++)
        if (text_equal(group->events[i], spelling))
            return true;
    if (!group_has_room(group->event_count, "events", err))
        return false;
    *ARRAY_APPEND(group->events, group->event_count) = xstrdup(spelling);
    return true;
}

void group_append_formula(struct group *group, const char *name, const char *unit, const struct syntax_tree *value,
                          enum core_type core_type)
{
    *ARRAY_APPEND(group->formulas, group->formula_count) =
        (struct formula){ .name = xstrdup(name), .unit = xstrdup(unit), .value = value, .core_type = core_type };
}

bool group_add_formula(struct group *group, const char *name, const char *unit, const struct syntax_tree *value,
                       enum core_type core_type, struct error *err)
{
    for (size_t i = 0; i < group->formula_count; i++) {
        const struct formula *earlier = &group->formulas[i];

        if (text_equal(earlier->name, name) &&
            (earlier->core_type == core_type || earlier->core_type == CORE_ANY || core_type == CORE_ANY))
            return (earlier->core_type == core_type && syntax_same(earlier->value, value)) ||
                   error_set(err, REMEDY("give one of them another name"), "a second metric called '%.80s'", name);
    }
    if (!group_has_room(group->formula_count, "metrics", err))
        return false;
    group_append_formula(group, name, unit, value, core_type);
    return true;
}
