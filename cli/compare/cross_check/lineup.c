#include "cli/compare/cross_check/lineup.h"

#include "arch/events/translate.h"
#include "arch/pmu/codec.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>

static bool is_share(const struct event *event)
{
    return unit_share_index(event->pmu->unit, event->encoding.control) >= 0;
}

bool event_has_control(const struct event *event)
{
    return !event->pmu->unit->free_counter_count && !is_share(event);
}

const char *perf_string_name(const struct perf_string *string)
{
    return string->read.count ? string->read.items->name : string->text;
}

static struct perf_string *find_string(const struct lineup *lineup, const char *text)
{
    for (size_t i = 0; i < lineup->string_count; i++)
        if (text_equal(lineup->strings[i].text, text))
            return &lineup->strings[i];
    return NULL;
}

static struct perf_string *add_string(struct lineup *lineup, const char *text)
{
    struct perf_string *string = find_string(lineup, text);
    char *formula = NULL;

    if (string)
        return string;
    string = ARRAY_APPEND(lineup->strings, lineup->string_count);
    string->text = xstrdup(text);
    spelling_resolve(&lineup->speller, text, &string->read, &formula, &(struct error){ 0 });
    free(formula);
    return string;
}

static bool set_has(const struct event_set *set, size_t index)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->items[i] == index)
            return true;
    return false;
}

/* What only shows how alike the passes were is not worth one of perf's counters. */
static bool is_mere_filler(const struct measurement_spec *spec, size_t index)
{
    for (size_t i = 0; i < spec->metrics->count; i++)
        if (set_has(&spec->metrics->items[i].operands, index))
            return false;
    return spec->events->items[index].hidden && set_has(&spec->selection->fillers, index);
}

static void add_own_event(struct lineup *lineup, size_t index)
{
    const struct event *event = &lineup->spec->events->items[index];

    if (event->lacking || error_is_set(&event->pmu->unavailable) || is_mere_filler(lineup->spec, index))
        return;
    char *perf = translate_event(&lineup->speller, event, TOOL_PERF);

    if (perf)
        *ARRAY_APPEND(lineup->own, lineup->own_count) =
            (struct own_event){ .event = event, .index = index, .perf = perf };
    else
        notes_add(&lineup->notes, NOTE_INFO, "beyond-perf", "perf cannot count %s", event->name);
}

static void add_cpus_of(const struct measurement_spec *spec, struct pmu *pmu, struct cpuset *cpus)
{
    if (!machine_probe_pmu(spec->machine, spec->access, pmu))
        return;
    for (size_t i = 0; i < pmu->instance_count; i++) {
        const struct cpu *cpu = instance_cpu(spec->machine, pmu, &pmu->instances[i], spec->cpus);

        if (cpu)
            cpuset_add(cpus, cpu->id);
    }
}

/* A string that msrstat cannot read is most likely a core event. */
static void place_users_string(const struct measurement_spec *spec, struct perf_string *string)
{
    for (size_t i = 0; i < string->read.count; i++)
        add_cpus_of(spec, string->read.items[i].pmu, &string->cpus);
    for (size_t i = 0; !string->read.count && i < spec->machine->pmu_count; i++)
        if (pmu_is_core(&spec->machine->pmus[i]))
            add_cpus_of(spec, &spec->machine->pmus[i], &string->cpus);
    if (!cpuset_count(&string->cpus))
        string->cpus = *spec->cpus;
}

static bool add_users_list(struct lineup *lineup, const char *list, struct error *err)
{
    char **texts = NULL;
    size_t count = 0;
    const bool ok = spelling_split(list, &texts, &count, err);

    for (size_t i = 0; i < count; i++) {
        place_users_string(lineup->spec, add_string(lineup, texts[i]));
        free(texts[i]);
    }
    free(texts);
    if (!ok)
        error_context(err, "--perf-event");
    return ok;
}

bool lineup_choose(struct lineup *lineup, const struct measurement_spec *spec, struct text_list users,
                   struct error *err)
{
    struct catalogue *catalogue = catalogue_open(spec->machine);

    lineup->spec = spec;
    lineup->speller =
        (struct speller){ .machine = spec->machine, .catalogue = catalogue, .force = true, .terse = true };
    lineup->strings_are_users = users.count > 0;
    for (size_t i = 0; i < selection_own_event_count(spec->selection); i++)
        add_own_event(lineup, i);
    for (size_t i = 0; !users.count && i < lineup->own_count; i++)
        add_string(lineup, lineup->own[i].perf)->own = &lineup->own[i];
    for (size_t i = 0; i < users.count; i++)
        if (!add_users_list(lineup, users.items[i], err))
            return false;
    return lineup->own_count ||
           error_set(err, REMEDY("leave out --cross-check"), "perf can count none of these events");
}

void lineup_place(struct lineup *lineup, const struct plan *plan)
{
    ARRAY_FOR_EACH (struct own_event, own, lineup->own, lineup->own_count) {
        for (size_t i = 0; i < plan->source_count; i++)
            if (plan->sources[i].event == own->index && plan->sources[i].counter != NO_INDEX)
                cpuset_add(&own->cpus, plan->sources[i].cpu);
        if (!lineup->strings_are_users)
            cpuset_unite(&add_string(lineup, own->perf)->cpus, &own->cpus);
    }
}

static const struct event *share_of(const struct perf_string *string)
{
    return string->read.count && is_share(string->read.items) ? string->read.items : NULL;
}

/* Linux takes top-down shares only in a group that the slots lead. Marks the strings that it uses. */
static char *group_shares(const struct lineup *lineup, const struct event *share, bool *used)
{
    const struct unit *unit = share->pmu->unit;
    const struct encoding slots = { .control = unit->fixed[unit->shares.fixed_index].select |
                                               (share->encoding.control & unit_mode_mask(unit)) };
    char *leader = codec_perf_string(unit, ALL_BOXES, slots), *group;
    size_t length;
    FILE *out = xmemstream(&group, &length);

    fprintf(out, "{%s", leader);
    for (size_t i = 0; i < lineup->string_count; i++) {
        const struct perf_string *string = &lineup->strings[i];

        if (share_of(string))
            fprintf(out, ",%s", string->text);
        used[i] = share_of(string) || text_equal(string->text, leader);
    }
    fputc('}', out);
    fclose(out);
    free(leader);
    return group;
}

static struct perf_stat *start_alone(const struct perf_string *string, struct error *err)
{
    return perf_stat_start(&(struct perf_request){ string->text, &string->cpus }, 1, err);
}

struct perf_stat *lineup_start_perf(const struct lineup *lineup, const struct perf_string *only, struct error *err)
{
    if (only)
        return start_alone(only, err);
    struct perf_request *requests = xcalloc(lineup->string_count, sizeof *requests);
    bool *grouped = xcalloc(lineup->string_count, sizeof *grouped);
    char *group = NULL;
    size_t count = 0;

    for (size_t i = 0; !group && i < lineup->string_count; i++)
        if (share_of(&lineup->strings[i]) && cpuset_count(&lineup->strings[i].cpus)) {
            group = group_shares(lineup, share_of(&lineup->strings[i]), grouped);
            requests[count++] = (struct perf_request){ group, &lineup->strings[i].cpus };
        }
    for (size_t i = 0; i < lineup->string_count; i++)
        if (!grouped[i] && cpuset_count(&lineup->strings[i].cpus))
            requests[count++] = (struct perf_request){ lineup->strings[i].text, &lineup->strings[i].cpus };
    struct perf_stat *perf = count ? perf_stat_start(requests, count, err) : NULL;

    if (!count)
        error_record(err, REMEDY("leave out --cross-check"), "perf can count none of these events on these CPUs");
    free(group);
    free(grouped);
    free(requests);
    return perf;
}

bool lineup_drop_refused(struct lineup *lineup)
{
    bool any_dropped = false, any_kept = false;

    for (size_t i = 0; !lineup->strings_are_users && lineup->string_count > 1 && i < lineup->string_count; i++) {
        struct perf_string *string = &lineup->strings[i];
        struct error why = { 0 };

        if (!cpuset_count(&string->cpus))
            continue;
        perf_stat_close(start_alone(string, &why));
        any_kept |= !error_is_set(&why);
        if (!error_is_set(&why))
            continue;
        any_dropped = true;
        string->cpus = (struct cpuset){ 0 };
        notes_add(&lineup->notes, NOTE_INFO, "beyond-perf", "perf cannot count %s here: %s", string->own->event->name,
                  why.cause);
    }
    return any_dropped && any_kept;
}

void lineup_free(struct lineup *lineup)
{
    for (size_t i = 0; i < lineup->own_count; i++)
        free(lineup->own[i].perf);
    for (size_t i = 0; i < lineup->string_count; i++) {
        free(lineup->strings[i].text);
        event_list_free(&lineup->strings[i].read);
    }
    free(lineup->own);
    free(lineup->strings);
    notes_free(&lineup->notes);
    catalogue_close(lineup->speller.catalogue);
}
