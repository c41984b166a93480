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
    char *values[CORE_TYPES];
};

/* Sets of core types are masks. */
struct reader {
    struct group *group;
    const struct machine *machine;
    uint64_t present, able; /* the machine's core types, and those that no `unavailable` has ruled out */
    struct definition *definitions;
    size_t definition_count;
    size_t expanded; /* bytes, of all expressions so far */
    unsigned depth;  /* of includes */
    bool refused;    /* the fault is the CPU's, not a line's */
};

static bool read_file(struct reader *reader, struct lines *lines, uint64_t types, struct error *err);

static struct definition *find_definition(const struct reader *reader, const char *name, size_t length)
{
    for (size_t i = 0; i < reader->definition_count; i++)
        if (strncmp(reader->definitions[i].name, name, length) == 0 && !reader->definitions[i].name[length])
            return &reader->definitions[i];
    return NULL;
}

static size_t event_length(const char *text)
{
    if (*text == '{')
        return strchr(text, '}') ? strcspn(text, "}") + 1 : 0;
    return group_number_length(text) ? 0 : strspn(text, GROUP_WORD_LETTERS ".:");
}

/* Replaces each $NAME. *result is NULL if one has no value for this core type. */
static bool expand(struct reader *reader, const char *text, enum core_type type, char **result, struct error *err)
{
    size_t size;
    FILE *out = xmemstream(result, &size);
    bool complete = true;

    for (const char *mark; !error_is_set(err) && (mark = strchr(text, '$'));) {
        const size_t length = strspn(mark + 1, GROUP_WORD_LETTERS);
        const struct definition *definition = find_definition(reader, mark + 1, length);
        const char *value = definition ? definition->values[type] : NULL;

        fwrite(text, 1, (size_t)(mark - text), out);
        text = mark + 1 + length;
        if (!definition)
            error_record(err, REMEDY("define it first, with 'let NAME = EXPRESSION'"), "%.*s is not defined",
                         (int)(length < 80 ? length + 1 : 80), mark);
        else if (!value)
            complete = false;
        else
            fprintf(out, value[event_length(value) + group_number_length(value)] ? "(%s)" : "%s", value);
        if (ftell(out) + (long)strlen(text) > GROUP_LONGEST_EXPRESSION)
            error_record(err, REMEDY("split the metric"), "the expression grows beyond the limit of %d bytes",
                         GROUP_LONGEST_EXPRESSION);
    }
    fputs(text, out);
    fclose(out);
    reader->expanded += size;
    if (reader->expanded > GROUP_MOST_EXPANDED && !error_is_set(err))
        error_record(err, REMEDY("split the group"), "its expressions together grow beyond the limit of %d bytes",
                     GROUP_MOST_EXPANDED);
    if (!complete || error_is_set(err)) {
        free(*result);
        *result = NULL;
    }
    return !error_is_set(err);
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
    struct definition *definition = find_definition(reader, name, strlen(name));

    if (!definition) {
        if (!group_has_room(reader->definition_count, "definitions", err))
            return false;
        definition = ARRAY_APPEND(reader->definitions, reader->definition_count);
        definition->name = xstrdup(name);
    }
    for (; types; types &= types - 1) {
        const enum core_type type = lowest_bit(types);
        char *value = NULL;

        if (*expression && !expand(reader, expression, type, &value, err))
            return false;
        free(definition->values[type]);
        definition->values[type] = value;
    }
    return true;
}

static bool read_metric(struct reader *reader, char *name, uint64_t types, struct error *err)
{
    const char *text = take_right_side(name), *unit = group_take_unit(name);
    char *expressions[CORE_TYPES] = { 0 };
    bool ok = (text && *text && *name) ||
              error_set(err, REMEDY("write 'metric NAME [UNIT] = EXPRESSION'; the unit is optional"), "not a metric");

    for (; ok && types; types &= types - 1)
        ok = expand(reader, text, lowest_bit(types), &expressions[lowest_bit(types)], err);
    const bool alike =
        expressions[CORE_BIG] && expressions[CORE_SMALL] && text_equal(expressions[CORE_BIG], expressions[CORE_SMALL]);

    if (alike)
        ok = group_add_formula(reader->group, name, unit, expressions[CORE_BIG], CORE_ANY, err);
    for (unsigned type = 0; type < CORE_TYPES; type++) {
        if (ok && !alike && expressions[type])
            ok = group_add_formula(reader->group, name, unit, expressions[type], type, err);
        free(expressions[type]);
    }
    return ok;
}

/* The PMU of the one core type in `types`, if the machine has another too; else NULL. */
static const char *sole_pmu(const struct reader *reader, uint64_t types)
{
    for (size_t i = 0; types != reader->present && i < reader->machine->pmu_count; i++)
        if (BIT(reader->machine->pmus[i].source->core_type) == types)
            return reader->machine->pmus[i].unit->perf_name;
    return NULL;
}

static bool add_event(struct reader *reader, const char *text, size_t length, uint64_t types, struct error *err)
{
    const char *pmu = memchr(text, '/', length) ? NULL : sole_pmu(reader, types);
    char *spelling = pmu ? xasprintf("%s/%.*s/", pmu, (int)length, text) : xstrndup(text, length);
    const bool ok = group_add_event(reader->group, spelling, err);

    free(spelling);
    return ok;
}

static bool add_events_in(struct reader *reader, const char *expression, uint64_t types, struct error *err)
{
    while (*expression) {
        const size_t length = event_length(expression), braces = *expression == '{';
        const bool is_builtin = expression[length] == '(' || (length == 4 && text_after(expression, "time")) ||
                                (length == 6 && text_after(expression, "tsc_hz"));
        const size_t step = length + group_number_length(expression);

        if (length && !is_builtin && !add_event(reader, expression + braces, length - 2 * braces, types, err))
            return false;
        expression += step ? step : 1;
    }
    return true;
}

static bool read_event(struct reader *reader, char *text, uint64_t types, struct error *err)
{
    char *expressions[CORE_TYPES] = { 0 };
    bool ok = true;

    if (*text != '$' && *text != '{')
        return !types || add_event(reader, text, strlen(text), types, err);
    for (; ok && types; types &= types - 1)
        ok = expand(reader, text, lowest_bit(types), &expressions[lowest_bit(types)], err);
    const bool alike =
        expressions[CORE_BIG] && expressions[CORE_SMALL] && text_equal(expressions[CORE_BIG], expressions[CORE_SMALL]);

    for (unsigned type = 0; type < CORE_TYPES; type++) {
        if (ok && expressions[type])
            ok = add_events_in(reader, expressions[type], alike ? reader->present : BIT(type), err);
        free(expressions[type]);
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
    if (types)
        notes_add(&reader->group->notes, NOTE_WARNING, "group-partial", "the group %s leaves out %s: %s",
                  reader->group->name, sole_pmu(reader, types), reason);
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
    { "summary", read_summary }, { "event", read_event },
    { "metric", read_metric },   { "let", read_let },
    { "note", read_note },       { "warning", read_warning },
    { "include", read_include }, { "unavailable", read_unavailable },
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
    return error_set(err,
                     REMEDY("start a line with summary, event, metric, let, note, warning, include, unavailable or "
                            "[CPUS]; a file of LIKWID's starts with SHORT or EVENTSET"),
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

bool group_read_native(struct group *group, const struct machine *machine, struct lines *lines, struct error *err)
{
    struct reader reader = { .group = group, .machine = machine };

    for (size_t i = 0; i < machine->pmu_count; i++)
        reader.present |= BIT(machine->pmus[i].source->core_type) & ~BIT(CORE_ANY);
    if (!reader.present)
        reader.present = BIT(CORE_ANY);
    reader.able = reader.present;
    const bool ok = read_file(&reader, lines, reader.present, err);

    for (size_t i = 0; i < reader.definition_count; i++) {
        free(reader.definitions[i].name);
        for (unsigned type = 0; type < CORE_TYPES; type++)
            free(reader.definitions[i].values[type]);
    }
    free(reader.definitions);
    return ok;
}
