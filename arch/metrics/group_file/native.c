/* Reads msrstat's own group format. On a hybrid CPU each line is read once for each core type that it is for. */
#include "arch/metrics/group_file/syntax.h"

#include "arch/events/cpu_key.h"
#include "arch/pmu/generation.h"
#include "base/embedded.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* A name from `let`. Its value is NULL for a core type that has no definition. */
struct definition {
    char *name;
    const struct syntax_tree *values[CORE_TYPES];
};

/* Sets of core types are masks. */
struct reader {
    struct group *group;
    const struct counting_site *site;
    const struct machine *machine;
    uint64_t present, able; /* the machine's core types, and those that no `unavailable` has ruled out */
    struct definition *definitions;
    size_t definition_count;
    struct map shown;       /* each tree whose events were added, with the core types that they were added for */
    enum core_type parsing; /* the core type that an expression is being read for */
    unsigned depth;         /* of includes */
    bool refused;           /* the fault is the CPU's, not a line's */
};

static bool read_file(struct reader *reader, struct lines *lines, uint64_t types, struct error *err);

static struct definition *find_definition(const struct reader *reader, const char *name)
{
    for (size_t i = 0; i < reader->definition_count; i++)
        if (text_equal(reader->definitions[i].name, name))
            return &reader->definitions[i];
    return NULL;
}

static bool link_definition(void *context, const char *name, const struct syntax_tree **tree, struct error *err)
{
    const struct reader *reader = context;

    if (*name != '$')
        return true;
    const struct definition *definition = find_definition(reader, name + 1);

    if (!definition)
        return error_set(err, REMEDY("define it first, with 'let NAME = EXPRESSION'"), "%.80s is not defined", name);
    *tree = definition->values[reader->parsing];
    return true;
}

/* An expression, as each core type reads it. Types that read the same share one tree; a type for which a $NAME has no
 * value has none. */
struct readings {
    const struct syntax_tree *trees[CORE_TYPES];
    bool alike; /* on a hybrid CPU, every core type has the same */
};

/* `rest` is as for forest_parse. */
static bool parse(struct reader *reader, const char *text, const char **rest, uint64_t types, struct readings *readings,
                  struct error *err)
{
    const struct syntax_tree *first = NULL;
    uint64_t like_first = 0;

    *readings = (struct readings){ 0 };
    for (; types; types &= types - 1) {
        reader->parsing = lowest_bit(types);
        const struct syntax_tree *tree =
            forest_parse(&reader->group->forest, text, rest, &(struct linker){ link_definition, reader }, err);

        if (!tree)
            return false;
        if (tree->incomplete)
            continue;
        first = first ? first : tree;
        if (syntax_same(first, tree)) {
            tree = first;
            like_first |= BIT(reader->parsing);
        }
        readings->trees[reader->parsing] = tree;
    }
    readings->alike = like_first == reader->present;
    return true;
}

/* Splits "LEFT = RIGHT" in place; NULL if there is no '=' or no left side. */
static char *take_right_side(char *text)
{
    char *sign = strchr(text, '=');

    if (!sign || sign == text)
        return NULL;
    *sign = '\0';
    text_trim(text);
    return text_trim(sign + 1);
}

static bool read_let(struct reader *reader, char *name, uint64_t types, struct error *err)
{
    const char *expression = take_right_side(name);

    if (!expression || name[strspn(name, GROUP_WORD_LETTERS)])
        return error_set(err, REMEDY("write 'let NAME = EXPRESSION', with letters, digits and _ in the name"),
                         "not a definition");
    struct definition *definition = find_definition(reader, name);
    struct readings readings = { 0 };

    if (!definition) {
        if (!group_has_room(reader->definition_count, "definitions", err))
            return false;
        definition = ARRAY_APPEND(reader->definitions, reader->definition_count);
        definition->name = xstrdup(name);
    }
    if (*expression && !parse(reader, expression, NULL, types, &readings, err))
        return false;
    for (; types; types &= types - 1)
        definition->values[lowest_bit(types)] = readings.trees[lowest_bit(types)];
    return true;
}

static bool read_metric(struct reader *reader, char *name, uint64_t types, struct error *err)
{
    const char *text = take_right_side(name), *unit = group_take_unit(name);
    struct readings readings;

    if (!text || !*text || !*name)
        return error_set(err, REMEDY("write 'metric NAME [UNIT] = EXPRESSION'; the unit is optional"), "not a metric");
    map_add_text(&reader->group->declared, name);
    if (!parse(reader, text, NULL, types, &readings, err))
        return false;
    if (readings.alike)
        return group_add_formula(reader->group, name, unit, readings.trees[lowest_bit(types)], CORE_ANY, err);
    for (unsigned type = 0; type < CORE_TYPES; type++)
        if (readings.trees[type] && !group_add_formula(reader->group, name, unit, readings.trees[type], type, err))
            return false;
    return true;
}

/* The formula of that name for a core type; NULL if the metric is left out there. */
static struct formula *find_formula(const struct group *group, const char *name, enum core_type type)
{
    for (size_t i = 0; i < group->formula_count; i++) {
        struct formula *formula = &group->formulas[i];

        if (text_equal(formula->name, name) && (formula->core_type == CORE_ANY || formula->core_type == type))
            return formula;
    }
    return NULL;
}

static bool is_declared(const struct reader *reader, const char *name, struct error *err)
{
    return group_declares(reader->group, name) ||
           error_set(err, REMEDY("define it first, with 'metric NAME = EXPRESSION'"), "there is no metric '%.80s'",
                     name);
}

static bool descends_from(const struct group *group, const char *name, const char *ancestor, enum core_type type)
{
    for (size_t i = 0; name && i <= group->formula_count; i++) {
        const struct formula *formula = find_formula(group, name, type);

        if (text_equal(name, ancestor))
            return true;
        name = formula ? formula->parent : NULL;
    }
    return false;
}

static bool read_parent(struct reader *reader, char *name, uint64_t types, struct error *err)
{
    const char *parent = take_right_side(name);

    if (!parent)
        return error_set(err, REMEDY("write 'parent METRIC = METRIC'"), "not a metric and its parent");
    if (!is_declared(reader, name, err) || !is_declared(reader, parent, err))
        return false;
    for (; types; types &= types - 1) {
        struct formula *formula = find_formula(reader->group, name, lowest_bit(types));

        if (descends_from(reader->group, parent, name, lowest_bit(types)))
            return error_set(err, REMEDY("break the circle"), "'%.80s' would be a part of itself", name);
        if (formula) {
            free(formula->parent);
            formula->parent = xstrdup(parent);
        }
    }
    return true;
}

static bool read_headline(struct reader *reader, char *name, uint64_t types, struct error *err)
{
    if (!is_declared(reader, name, err))
        return false;
    for (; types; types &= types - 1) {
        struct formula *formula = find_formula(reader->group, name, lowest_bit(types));

        if (formula)
            formula->headline = true;
    }
    return true;
}

/* Where the file names no headline that this CPU has, its first metric is one. */
static void ensure_headline(struct group *group)
{
    for (size_t i = 0; i < group->formula_count; i++)
        if (group->formulas[i].headline)
            return;
    for (size_t i = 0; i < group->formula_count; i++)
        group->formulas[i].headline = text_equal(group->formulas[i].name, group->formulas->name);
}

static bool read_threshold(struct reader *reader, char *name, uint64_t types, struct error *err)
{
    const char *text = take_right_side(name);
    struct readings readings;

    if (!text || name[strcspn(name, "<>!")])
        return error_set(err, REMEDY("write 'threshold METRIC = CONDITION', as in 'threshold ipc = ipc < 1'"),
                         "not a metric and its threshold");
    if (!is_declared(reader, name, err) || !parse(reader, text, NULL, types, &readings, err))
        return false;
    for (; types; types &= types - 1) {
        struct formula *formula = find_formula(reader->group, name, lowest_bit(types));

        if (formula)
            formula->thresholds[lowest_bit(types)] = readings.trees[lowest_bit(types)];
    }
    return true;
}

/* An event that is for only some of the machine's core types is named with the PMU of each. */
static bool add_event(struct reader *reader, const char *name, uint64_t types, struct error *err)
{
    bool ok = true;

    if (types == reader->present || strchr(name, '/'))
        return group_add_event(reader->group, name, err);
    for (; ok && types; types &= types - 1) {
        char *spelling = xasprintf("%s/%s/", core_types[lowest_bit(types)].pmu, name);

        ok = group_add_event(reader->group, spelling, err);
        free(spelling);
    }
    return ok;
}

static bool add_events_in(struct reader *reader, const struct syntax_tree *tree, uint64_t types, struct error *err)
{
    const uint64_t key[] = { tree->number, types };
    bool ok = true;

    if (!map_add(&reader->shown, key, sizeof key))
        return true;
    for (const struct term *term = tree->terms; ok && term < tree->terms + tree->count; term++)
        if (term->kind == TERM_NAME || term->kind == TERM_BRACED)
            ok = add_event(reader, term->name, types, err);
        else if (term->link)
            ok = add_events_in(reader, term->link, types, err);
    return ok;
}

static bool read_event(struct reader *reader, char *text, uint64_t types, struct error *err)
{
    bool ok = true;

    if (*text != '$' && *text != '{')
        return !types || add_event(reader, text, types, err);
    for (const char *rest = text; ok && types && *rest;) {
        struct readings readings;

        ok = parse(reader, rest, &rest, types, &readings, err);
        for (unsigned type = 0; ok && type < CORE_TYPES; type++)
            ok = !readings.trees[type] ||
                 add_events_in(reader, readings.trees[type], readings.alike ? reader->present : BIT(type), err);
    }
    return ok;
}

static bool add_note(struct reader *reader, enum note_level level, char *text, uint64_t types, struct error *err)
{
    const char *code = strsep(&text, ":");

    if (!text || !*code || code[strspn(code, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return error_set(err, REMEDY("write 'note CODE: TEXT', with a code in lower case and hyphens"), "not a note");
    if (types)
        notes_add(&reader->group->notes, level, code, "%s", text_trim(text));
    return group_has_room(reader->group->notes.count, "notes", err);
}

static bool read_note(struct reader *reader, char *text, uint64_t types, struct error *err)
{
    return add_note(reader, NOTE_INFO, text, types, err);
}

static bool read_warning(struct reader *reader, char *text, uint64_t types, struct error *err)
{
    return add_note(reader, NOTE_WARNING, text, types, err);
}

static bool read_unavailable(struct reader *reader, char *reason, uint64_t types, struct error *err)
{
    reader->able &= ~types;
    reader->refused = !reader->able;
    if (reader->refused)
        return error_set(err, REMEDY("'msrstat list groups' shows what this CPU can give"),
                         "%s cannot give the group %s: %s", reader->machine->generation->title, reader->group->name,
                         reason);
    for (; types; types &= types - 1)
        notes_add(&reader->group->notes, NOTE_WARNING, "group-partial", "the group %s leaves out %s: %s",
                  reader->group->name, core_types[lowest_bit(types)].pmu, reason);
    return true;
}

static bool read_summary(struct reader *reader, char *text, uint64_t types, struct error *err)
{
    (void)err;
    if (types && reader->depth == 0) {
        free(reader->group->summary);
        reader->group->summary = xstrdup(text);
    }
    return true;
}

/* Only built-in files can be included, so the depth is bounded. */
static bool read_include(struct reader *reader, char *name, uint64_t types, struct error *err)
{
    char *path = xasprintf(GROUP_FOLDER "%s.txt", name);
    const struct embedded_file *file = embedded_find(path);
    struct lines lines;

    free(path);
    if (!file)
        return error_set(err, REMEDY("'msrstat list groups' shows them"), "there is no built-in group '%.80s'", name);
    lines_open_memory(&lines, name, file->text, file->size, GROUP_LIMITS);
    reader->depth++;
    const bool ok = group_next_line(&lines, err) && read_file(reader, &lines, types, err);

    reader->depth--;
    lines_close(&lines);
    return ok;
}

static const struct {
    const char *keyword;
    bool (*read)(struct reader *reader, char *rest, uint64_t types, struct error *err);
} statements[] = {
    { "summary", read_summary },
    { "event", read_event },
    { "metric", read_metric },
    { "let", read_let },
    { "parent", read_parent },
    { "threshold", read_threshold },
    { "note", read_note },
    { "warning", read_warning },
    { "include", read_include },
    { "unavailable", read_unavailable },
    { "headline", read_headline },
    { "aliases", NULL }, /* of a built-in group, which is found by them before it is read */
};

/* Statements for other CPUs are read too, with no core type, so that their faults show on any machine. */
static bool read_statement(struct reader *reader, char *line, uint64_t types, struct error *err)
{
    const char *keyword = group_take_word(&line);

    for (size_t i = 0; i < ARRAY_SIZE(statements); i++) {
        if (!text_equal(keyword, statements[i].keyword))
            continue;
        if (!*line)
            return error_set(err, REMEDY("complete the line, or remove it"), "nothing follows '%s'", keyword);
        return !statements[i].read || statements[i].read(reader, line, types, err);
    }
    return error_set(
        err,
        REMEDY("start a line with summary, event, metric, let, parent, threshold, headline, note, warning, "
               "include, unavailable or [CPUS]; a file of LIKWID's starts with SHORT or EVENTSET; "
               "for a plain list of events, use --event-list"),
        "'%.80s' is not a keyword of a group file", keyword);
}

static bool read_section(const struct reader *reader, char *line, uint64_t *types, struct error *err)
{
    *types = 0;
    if (!text_equal(strchrnul(line, ']'), "]"))
        return error_set(err, REMEDY("write the CPUs in brackets on a line of their own, as in [zen4 zen5]"),
                         "not a list of CPUs");
    for (char *separator = line; (separator = strpbrk(separator, "\t,"));)
        *separator = ' ';
    if (reader->site->to_probe)
        cpu_key_probe(line + 1, reader->site->to_probe, reader->site->access);
    for (unsigned type = 0; type < CORE_TYPES; type++)
        if ((reader->present & BIT(type)) && cpu_key_matches(line + 1, reader->machine, type))
            *types |= BIT(type);
    return true;
}

static bool read_file(struct reader *reader, struct lines *lines, uint64_t types, struct error *err)
{
    uint64_t section = types;

    do {
        const bool ok = *lines->text == '[' ? read_section(reader, lines->text, &section, err)
                                            : read_statement(reader, lines->text, types & section & reader->able, err);

        if (!ok)
            return !reader->refused && lines_blame(lines, err);
    } while (group_next_line(lines, err));
    return !error_is_set(err);
}

bool group_read_native(struct group *group, const struct counting_site *site, struct lines *lines, struct error *err)
{
    struct reader reader = {
        .group = group, .site = site, .machine = site->machine, .present = machine_core_types(site->machine)
    };

    if (!reader.present)
        reader.present = BIT(CORE_ANY);
    reader.able = reader.present;
    const bool ok = read_file(&reader, lines, reader.present, err);

    ensure_headline(group);
    for (size_t i = 0; i < reader.definition_count; i++)
        free(reader.definitions[i].name);
    free(reader.definitions);
    map_free(&reader.shown);
    return ok;
}
