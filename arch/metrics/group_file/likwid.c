/* Reads LIKWID's group files, whose formulas name counters, into formulas that name events. */
#include "arch/metrics/group_file/syntax.h"

#include "arch/events/spelling.h"
#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum section {
    SECTION_SHORT,
    SECTION_NO_SMT,
    SECTION_EVENTSET,
    SECTION_METRICS,
    SECTION_LONG,
    SECTION_NONE
};

static const char *const keywords[] = { "SHORT", "REQUIRE_NOHT", "EVENTSET", "METRICS", "LONG" };

enum presence {
    PRESENT,
    BOX_PRESENT,
    BOX_ABSENT,
    UNREADABLE,
    EXTRAPOLATES
};

/* A name that a formula may use. */
struct variable {
    char *name;
    const struct syntax_tree *value;
    enum presence presence;
};

struct reader {
    struct group *group;
    const struct counting_site *site;
    struct speller speller;
    struct variable *variables;
    size_t variable_count;
    uint64_t found; /* a bit for the presence of each name in the formula that is being read */
};

static enum section section_started_by(const char *line)
{
    enum section section = SECTION_SHORT;

    for (; section < SECTION_NONE; section++) {
        const char *rest = text_after(line, keywords[section]);

        if (rest && (!*rest || (section == SECTION_SHORT && isblank((unsigned char)*rest))))
            break;
    }
    return section;
}

bool group_is_likwid(const char *first_line)
{
    return section_started_by(first_line) != SECTION_NONE;
}

static const struct variable *find_variable(const struct reader *reader, const char *name, size_t length)
{
    for (size_t i = 0; i < reader->variable_count; i++)
        if (strncmp(reader->variables[i].name, name, length) == 0 && !reader->variables[i].name[length])
            return &reader->variables[i];
    return NULL;
}

static bool define(struct reader *reader, const char *name, const char *expression, enum presence presence,
                   struct error *err)
{
    const struct syntax_tree *value = forest_parse(&reader->group->forest, expression, NULL, NULL, err);

    if (value)
        *ARRAY_APPEND(reader->variables, reader->variable_count) = (struct variable){ xstrdup(name), value, presence };
    return value != NULL;
}

static void define_constants(struct reader *reader, struct error *err)
{
    define(reader, "inverseClock", "1/tsc_hz", PRESENT, err);
    define(reader, "num_numadomains", "0", EXTRAPOLATES, err);
    define(reader, "num_sockets", "0", EXTRAPOLATES, err);
}

static bool lacks_box(const struct counting_site *site, const struct event *event)
{
    if (site->to_probe)
        machine_probe_pmu(site->to_probe, site->access, event->pmu);
    for (size_t i = 0; i < event->pmu->instance_count; i++)
        if (event->pmu->instances[i].box == (uint32_t)event->box && !event->pmu->instances[i].absent)
            return false;
    return event->pmu->instance_count > 0;
}

/* LIKWID's groups read temperatures, energy domains and box clocks on the side, whether or not the CPU has them. Any
 * other spelling that fails is kept, to be refused with its own cause. */
static enum presence presence_of(const struct reader *reader, const char *counter, const char *spelling)
{
    struct event_list events = { 0 };
    struct error ignored = { 0 };
    char *formula = NULL;
    enum presence presence = PRESENT;

    if (!spelling_resolve(&reader->speller, spelling, &events, &formula, &ignored)) {
        if (text_after(counter, "TMP") || text_after(counter, "PWR") || text_ends_with(counter, "FIX") ||
            strstr(spelling, "CLOCKTICKS:"))
            presence = UNREADABLE;
    } else if (events.count == 1 && events.items->box != ALL_BOXES) {
        presence = lacks_box(reader->site, events.items) ? BOX_ABSENT : BOX_PRESENT;
    }
    free(formula);
    event_list_free(&events);
    return presence;
}

static bool add_event(struct reader *reader, const char *counter, const char *spelling, struct error *err)
{
    const enum presence presence = presence_of(reader, counter, spelling);

    /* LIKWID gives a top-down byte as a share, where msrstat gives it in slots. */
    char *value = xasprintf(text_after(counter, "TMA") ? "{%s}/slots" : "{%s}", spelling);
    const bool defined = define(reader, counter, presence == BOX_ABSENT ? "0" : value, presence, err);

    free(value);
    if (!defined)
        return false;
    if (presence == UNREADABLE)
        notes_add(&reader->group->notes, NOTE_WARNING, "event-left-out",
                  "%s is left out: msrstat cannot read it on this CPU", spelling);
    else if (presence == BOX_ABSENT)
        notes_add(&reader->group->notes, NOTE_INFO, "boxes-left-out",
                  "%s names boxes that this machine lacks; they are left out of its sums", reader->group->name);
    else
        return group_add_event(reader->group, spelling, err);
    return true;
}

static bool read_event(struct reader *reader, char *line, struct error *err)
{
    char *options = group_take_word(&line);
    const char *event = group_take_word(&line), *counter = strsep(&options, ":");

    if (!*event || *line || !*counter || strpbrk(event, "{}") || (options && strpbrk(options, "{}")) ||
        counter[strspn(counter, GROUP_WORD_LETTERS)])
        return error_set(err, REMEDY("write 'COUNTER EVENT', as in 'PMC0 L1D_REPLACEMENT'; formulas follow METRICS"),
                         "not a counter and its event");
    if (find_variable(reader, counter, strlen(counter)))
        return error_set(err, REMEDY("give each event a counter of its own"), "%.80s is used twice", counter);
    if (!group_has_room(reader->variable_count, "events", err))
        return false;
    char *spelling = xasprintf("%s:%s%s%s", event, counter, options ? ":" : "", options ? options : "");
    const bool ok = add_event(reader, counter, spelling, err);

    free(spelling);
    return ok;
}

/* LIKWID takes the last word. Blanks inside a formula would make that its last operand alone, so look further. */
static char *start_of_formula(char *line)
{
    char *start = line + strlen(line);
    int open = 0;

    for (;;) {
        for (; start > line && !isblank((unsigned char)start[-1]); start--)
            open += (start[-1] == ')') - (start[-1] == '(');
        char *before = start;

        while (before > line && isblank((unsigned char)before[-1]))
            before--;
        if (before == line || (open <= 0 && !strchr("+-*/", *start) && !strchr("+-*/", before[-1])))
            return start;
        start = before;
    }
}

/* A counter may be followed by its options. */
static bool link_counter(void *context, const char *name, const struct syntax_tree **tree, struct error *err)
{
    struct reader *reader = context;
    const struct variable *variable = find_variable(reader, name, strcspn(name, ":"));

    if (!variable)
        return error_set(err, REMEDY("use the counters in EVENTSET"), "%.80s is not a counter of this group", name);
    reader->found |= BIT(variable->presence);
    *tree = variable->value;
    return true;
}

/* Why a formula has no value, or NULL. An absent box adds nothing to a sum of boxes, but has no count of its own. */
static const char *obstacle_among(uint64_t found)
{
    if (found & BIT(EXTRAPOLATES))
        return "it scales by the number of NUMA nodes or sockets, and msrstat does not extrapolate from some channels "
               "to all; the group mem counts them all";
    if ((found & BIT(UNREADABLE)) || ((found & BIT(BOX_ABSENT)) && !(found & BIT(BOX_PRESENT))))
        return "one of its events is left out";
    return NULL;
}

/* LIKWID tells metrics apart by their places, so names repeat. */
static char *unused_name(const struct group *group, const char *name)
{
    char *unused = xstrdup(name);
    unsigned number = 1;

    for (size_t i = 0; i < group->formula_count; i++)
        if (text_equal(group->formulas[i].name, unused)) {
            free(unused);
            unused = xasprintf("%s (%u)", name, ++number);
        }
    return unused;
}

static bool leave_out(struct group *group, const char *name, const char *why, struct error *err)
{
    notes_add(&group->notes, NOTE_WARNING, "metric-left-out", "'%.200s' is left out: %s", name, why);
    return group_has_room(group->notes.count, "notes", err);
}

/* A slip in one formula, of which LIKWID's own files have some, costs only that metric. */
static bool read_metric(struct reader *reader, char *line, struct error *err)
{
    char *formula = start_of_formula(line);
    struct error slip = { 0 };

    if (formula == line)
        return leave_out(reader->group, line, "it is not a name and its formula, as in 'CPI FIXC1/FIXC0'", err);
    formula[-1] = '\0';
    reader->found = 0;
    const char *unit = group_take_unit(text_trim(line));
    char *name = unused_name(reader->group, *line ? line : unit);
    const struct syntax_tree *value =
        forest_parse(&reader->group->forest, formula, NULL, &(struct linker){ link_counter, reader }, &slip);
    const char *obstacle = value ? obstacle_among(reader->found) : slip.cause;
    const bool ok = obstacle ? leave_out(reader->group, name, obstacle, err)
                             : group_add_formula(reader->group, name, unit, value, CORE_ANY, err);

    free(name);
    return ok;
}

static bool read_line(struct reader *reader, enum section *section, char *line, struct error *err)
{
    const enum section started = section_started_by(line);

    if (started == SECTION_SHORT) {
        free(reader->group->summary);
        reader->group->summary = xstrdup(text_trim(line + strlen(keywords[started])));
    } else if (started == SECTION_NO_SMT) {
        if (reader->site->machine->threads_per_core > 1)
            notes_add(&reader->group->notes, NOTE_WARNING, "group-wants-no-smt",
                      "%s is meant for a machine with SMT off", reader->group->name);
    } else if (started != SECTION_NONE) {
        *section = started;
    } else if (*section == SECTION_NONE) {
        return error_set(err, REMEDY("put events under EVENTSET, formulas under METRICS and text under LONG"),
                         "the line belongs to no section");
    } else {
        return *section == SECTION_EVENTSET ? read_event(reader, line, err) : read_metric(reader, line, err);
    }
    return true;
}

bool group_read_likwid(struct group *group, const struct counting_site *site, struct lines *lines, struct error *err)
{
    struct reader reader = {
        .group = group,
        .site = site,
        .speller = { .machine = site->machine, .catalogue = catalogue_open(site->machine), .terse = true }
    };
    enum section section = SECTION_NONE;

    define_constants(&reader, err);
    do {
        if (!read_line(&reader, &section, lines->text, err))
            lines_blame(lines, err);
    } while (!error_is_set(err) && section != SECTION_LONG && group_next_line(lines, err));
    for (size_t i = 0; i < reader.variable_count; i++)
        free(reader.variables[i].name);
    free(reader.variables);
    catalogue_close(reader.speller.catalogue);
    return !error_is_set(err);
}
