#include "arch/events/spelling/tool_names.h"

#include "arch/events/catalogue/table.h"
#include "arch/events/cpu_key.h"
#include "arch/events/spelling/dialects.h"
#include "arch/pmu/codec.h"
#include "arch/pmu/generation.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    NAMES_EVENT,
    NAMES_TOOL,
    NAMES_GENERATIONS,
    NAMES_PMU,
    NAMES_CODE,
    NAMES_UMASKS
};

enum {
    MARK_LACKING = '-',
    MARK_DISPUTED = '?'
};

struct query {
    const struct machine *machine;
    const struct pmu *pmu;
    enum tool tool;
    char mark;
    struct meaning *meaning;
};

static struct event_table table(void)
{
    return event_table_embedded("arch/events/spelling/tool_names.tsv");
}

static const char *column(const char *line, unsigned index)
{
    while (index-- > 0)
        line += strcspn(line, "\t") + 1;
    return line;
}

static bool line_applies(const struct query *query, const char *line)
{
    return event_table_compare(column(line, NAMES_TOOL), tool_title(query->tool)) == 0 &&
           event_table_compare(column(line, NAMES_PMU), query->pmu->unit->perf_name) == 0 &&
           cpu_key_matches_table(column(line, NAMES_GENERATIONS), query->machine, query->pmu->source->core_type);
}

static struct words umasks_of(const char *line)
{
    const char *list = column(line, NAMES_UMASKS);
    char *copy = xstrndup(list, strcspn(list, "\n"));
    const struct words umasks = words_split(copy, " ");

    free(copy);
    return umasks;
}

static bool decode(const struct unit *unit, const char *line, const char *value, struct meaning *meaning)
{
    const char *code = column(line, NAMES_CODE), *implied = strchrnul(value, '/');
    const size_t umask_length = strcspn(value, ",/");
    const bool has_umask = strtoull(value, NULL, 16) != 0;
    const char *first = has_umask ? value : value + umask_length;
    char *terms = xasprintf("event=0x%.*s%s%.*s", (int)strcspn(code, "\t"), code, has_umask ? ",umask=0x" : "",
                            (int)(implied - first), first);
    struct error ignored = { 0 };

    *meaning = (struct meaning){ .counters = UINT64_MAX };
    const bool ok = *value != MARK_LACKING && *value != MARK_DISPUTED &&
                    codec_set_terms(unit, terms, &meaning->encoding, &ignored) &&
                    (!*implied || codec_set_terms(unit, implied + 1, &meaning->implied, &ignored));

    free(terms);
    return ok;
}

/* The value of a line's umask, which the caller frees; NULL if it has none of that name. */
static char *umask_value(const char *line, const char *umask)
{
    struct words umasks = umasks_of(line);
    char *found = NULL;

    for (size_t i = 0; !found && i < umasks.count; i++) {
        char *value = umasks.items[i];

        if (event_table_compare(strsep(&value, "="), umask) == 0 && value)
            found = xstrdup(value);
    }
    words_free(&umasks);
    return found;
}

/* Looks for the query's mark, or else for bits to decode into its meaning. */
static bool find_umask(const struct query *query, const char *event, const char *umask)
{
    const struct event_table lines = table();
    bool found = false;

    for (const char *line = event_table_seek(lines, event);
         !found && line < lines.end && event_table_compare(line, event) == 0; line = event_table_next(line)) {
        char *value = line_applies(query, line) ? umask_value(line, umask) : NULL;

        found = value && (query->mark ? *value == query->mark : decode(query->pmu->unit, line, value, query->meaning));
        free(value);
    }
    return found;
}

/* LIKWID joins event and umask with '_', so any separator may be the one between them. */
static bool find_name(const struct query *query, const char *name)
{
    char *event = xstrdup(name);
    bool found = false;

    for (size_t end = strlen(name); !found && end > 0; end--) {
        if (!strchr("._:", name[end]))
            continue;
        event[end] = '\0';
        found = find_umask(query, event, name + end + (name[end] != '\0'));
    }
    free(event);
    return found;
}

bool tool_names_find(const struct machine *machine, const struct pmu *pmu, enum tool tool, const char *name,
                     struct meaning *meaning)
{
    return find_name(&(struct query){ machine, pmu, tool, .meaning = meaning }, name);
}

bool tool_names_dispute(const struct machine *machine, const struct pmu *pmu, enum tool tool, const char *name)
{
    return find_name(&(struct query){ machine, pmu, tool, .mark = MARK_DISPUTED }, name);
}

bool tool_names_lack(const struct machine *machine, const struct pmu *pmu, enum tool tool, const char *name)
{
    const struct query query = { machine, pmu, tool, .mark = MARK_LACKING };
    const size_t length = strcspn(name, ".");
    char *event = xstrndup(name, length);
    const bool lacks = !cpu_key_matches_table("@compared", machine, CORE_ANY) || find_umask(&query, "*", "*") ||
                       find_umask(&query, event, "*") ||
                       find_umask(&query, event, name + length + (name[length] == '.'));

    free(event);
    return lacks;
}

static char *spell_in_line(const struct query *query, const char *line, struct encoding encoding)
{
    const struct unit *unit = query->pmu->unit;
    char *event = xstrndup(line, strcspn(line, "\t"));
    struct words umasks = umasks_of(line);
    char *name = NULL;

    for (size_t i = 0; !name && i < umasks.count; i++) {
        char *value = umasks.items[i];
        const char *umask = strsep(&value, "=");
        struct meaning meaning;

        if (value && decode(unit, line, value, &meaning) && encodings_agree(unit, meaning.encoding, encoding) &&
            !find_umask(query, event, umask))
            name = xasprintf("%s%s%s", event, *umask ? "." : "", umask);
    }
    free(event);
    words_free(&umasks);
    return name;
}

char *tool_names_spell(const struct machine *machine, const struct pmu *pmu, enum tool tool, struct encoding encoding)
{
    const struct query query = { machine, pmu, tool, .mark = MARK_DISPUTED };
    const struct event_table lines = table();
    const struct field *event = unit_field(pmu->unit, "event");
    char *name = NULL;

    for (const char *line = lines.begin; event && !name && line < lines.end; line = event_table_next(line))
        if (strtoull(column(line, NAMES_CODE), NULL, 16) == field_get(event, encoding) && line_applies(&query, line))
            name = spell_in_line(&query, line, encoding);
    return name;
}
