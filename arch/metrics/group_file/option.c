/* Formulas that come from the command line instead of a file. */
#include "arch/metrics/group_file/syntax.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define FORMULA_REMEDY REMEDY("write NAME=EXPR or NAME[UNIT]=EXPR, as in 'ipc=instructions/cycles'")

enum {
    LONGEST_NAME = 200
};

bool group_define(struct group *group, const char *name, const char *unit, const char *expression, struct error *err)
{
    const struct syntax_tree *value = forest_parse(&group->forest, expression, NULL, NULL, err);

    if (value)
        group_append_formula(group, name, unit, value, CORE_ANY);
    else
        error_context(err, "metric '%.80s'", name);
    return value != NULL;
}

bool group_define_option(struct group *group, const char *text, struct error *err)
{
    const size_t head = strcspn(text, "={");
    const size_t name_length = strcspn(text, "[={");
    const size_t unit_end = name_length < head ? name_length + strcspn(text + name_length, "]=") : head;

    if (*text && !text[strcspn(text, "=+-*/({ ")])
        return error_set(
            err, REMEDY("write NAME=EXPR; ready-made metrics come with -g, and 'msrstat list groups' shows them"),
            "the metric '%.80s' has no formula", text);
    if (text[head] != '=' || strspn(text, " \t") >= name_length)
        return error_set(err, FORMULA_REMEDY, "the metric '%.80s' has no name", text);
    if (head > LONGEST_NAME)
        return error_set(err, FORMULA_REMEDY, "a metric's name is longer than the limit of %d bytes", LONGEST_NAME);
    if (name_length < head && (text[unit_end] != ']' || unit_end + 1 + strspn(text + unit_end + 1, " \t") != head))
        return error_set(err, FORMULA_REMEDY, "the unit in '%.*s' does not end with ']'", (int)head, text);
    char *name = xstrndup(text, name_length);
    char *unit = name_length < head ? xstrndup(text + name_length + 1, unit_end - name_length - 1) : xstrdup("");
    const bool ok = group_define(group, text_trim(name), text_trim(unit), text + head + 1, err);

    if (ok)
        group->formulas[group->formula_count - 1].headline = true;
    free(unit);
    free(name);
    return ok;
}
