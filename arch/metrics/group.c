/* Finds a group by its name, and hands it to the reader of its format. */
#include "arch/metrics/group_file/syntax.h"

#include "arch/metrics/vendor.h"
#include "arch/pmu/generation.h"
#include "base/embedded.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Copies what follows `head` on the first line that starts with it. */
static void copy_rest_of_line(char *copy, size_t size, const char *text, const char *head)
{
    const char *line = text;

    while (*line && !text_after(line, head))
        line = strchrnul(line, '\n') + 1;
    const char *rest = *line ? line + strlen(head) : "";

    snprintf(copy, size, "%.*s", (int)strcspn(rest, "\n"), rest);
}

struct builtin_group *group_list_builtins(size_t *count)
{
    struct builtin_group *groups = NULL;

    *count = 0;
    for (const struct embedded_file *file = embedded_files; file->path; file++) {
        const char *name = text_after(file->path, GROUP_FOLDER);

        if (!name || strchr(name, '/'))
            continue;
        struct builtin_group *group = ARRAY_APPEND(groups, *count);

        snprintf(group->name, sizeof group->name, "%.*s", (int)strcspn(name, "."), name);
        copy_rest_of_line(group->summary, sizeof group->summary, file->text, "summary ");
        copy_rest_of_line(group->aliases, sizeof group->aliases, file->text, "aliases ");
    }
    return groups;
}

static bool has_alias(struct builtin_group group, const char *name)
{
    for (char *rest = group.aliases; *rest;)
        if (text_equal_any_case(group_take_word(&rest), name))
            return true;
    return false;
}

static bool read_lines(struct group *group, const struct counting_site *site, struct lines *lines, struct error *err)
{
    *group = (struct group){ .name = xstrdup(lines->name), .summary = xstrdup("") };
    bool ok = group_next_line(lines, err);

    if (!ok && !error_is_set(err))
        error_record(err, REMEDY("check that this is the right file"), "%s is empty", lines->name);
    ok = ok && (group_is_likwid(lines->text) ? group_read_likwid(group, site, lines, err)
                                             : group_read_native(group, site, lines, err));
    if (ok && group->event_count + group->formula_count == 0)
        ok = error_set(err, REMEDY("'msrstat list groups' shows what this CPU can give"),
                       "the group %s has no event or metric for %s", lines->name, site->machine->generation->title);
    lines_close(lines);
    if (!ok)
        group_free(group);
    return ok;
}

bool group_load_memory(struct group *group, const struct machine *machine, const char *name, const void *text,
                       size_t size, struct error *err)
{
    struct lines lines;

    lines_open_memory(&lines, name, text, size, GROUP_LIMITS);
    return read_lines(group, &(struct counting_site){ .machine = machine }, &lines, err);
}

static bool load_builtin(struct group *group, const struct counting_site *site, const char *name, const char *asked,
                         struct error *err)
{
    char *path = xasprintf(GROUP_FOLDER "%s.txt", name);
    const struct embedded_file *file = embedded_find(path);
    struct lines lines;

    free(path);
    lines_open_memory(&lines, name, file->text, file->size, GROUP_LIMITS);
    if (!read_lines(group, site, &lines, err))
        return false;
    if (!text_equal_any_case(name, asked))
        notes_add(&group->notes, NOTE_INFO, "group-alias",
                  "%s is taken as the group %s; for LIKWID's own metrics, give the path of its file", asked, name);
    return true;
}

static bool load_file(struct group *group, const struct counting_site *site, const char *path, struct error *err)
{
    struct lines lines;

    return lines_open(&lines, path, GROUP_LIMITS, err) && read_lines(group, site, &lines, err);
}

bool group_has_builtin(const char *name)
{
    size_t count;
    struct builtin_group *builtins = group_list_builtins(&count);
    bool found = false;

    for (size_t i = 0; i < count; i++)
        found |= text_equal_any_case(builtins[i].name, name);
    free(builtins);
    return found;
}

static bool refuse_unknown(const struct builtin_group *builtins, size_t count, const char *name, struct error *err)
{
    error_record(err, REMEDY("'msrstat list groups' shows the built-in ones; give any other, LIKWID's too, by path"),
                 "there is no group or file called '%.80s'", name);
    for (size_t distance = 1; distance <= 2; distance++)
        for (size_t i = 0; i < count; i++)
            if ((text_distance(builtins[i].name, name) == distance && distance < strlen(name)) ||
                (distance == 2 && strncasecmp(name, builtins[i].name, strlen(builtins[i].name)) == 0)) {
                error_remedy(err, "did you mean %s? 'msrstat list groups' shows them all", builtins[i].name);
                return false;
            }
    return false;
}

static bool load(struct group *group, const struct counting_site *site, const char *name, struct error *err)
{
    size_t count, found = 0;
    struct builtin_group *builtins = group_list_builtins(&count);
    bool ok;

    *group = (struct group){ 0 };
    while (found < count && !text_equal_any_case(builtins[found].name, name) && !has_alias(builtins[found], name))
        found++;
    if (found < count)
        ok = load_builtin(group, site, builtins[found].name, name, err);
    else if (strchr(name, '/') || access(name, F_OK) == 0)
        ok = load_file(group, site, name, err);
    else if (vendor_has_metric(site->machine, name))
        ok = error_set(err, REMEDY("the vendor's metrics and metric groups come with -M, not -g"),
                       "there is no group or file called '%.80s'", name);
    else
        ok = refuse_unknown(builtins, count, name, err);
    free(builtins);
    return ok;
}

bool group_load(struct group *group, const struct machine *machine, const char *name, struct error *err)
{
    return load(group, &(struct counting_site){ .machine = machine }, name, err);
}

bool group_load_probing(struct group *group, struct machine *machine, struct access *access, const char *name,
                        struct error *err)
{
    return load(group, &(struct counting_site){ machine, machine, .access = access }, name, err);
}

bool group_declares(const struct group *group, const char *metric)
{
    return map_find_text(&group->declared, metric) != NULL;
}

void group_free(struct group *group)
{
    for (size_t i = 0; i < group->event_count; i++)
        free(group->events[i]);
    for (size_t i = 0; i < group->formula_count; i++) {
        free(group->formulas[i].name);
        free(group->formulas[i].unit);
        free(group->formulas[i].parent);
    }
    map_free(&group->declared);
    forest_free(&group->forest);
    free(group->events);
    free(group->formulas);
    free(group->name);
    free(group->summary);
    notes_free(&group->notes);
    *group = (struct group){ 0 };
}
