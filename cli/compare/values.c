/* Brings a pair's values to the same places, boxes and unit. */
#include "cli/compare/pair.h"

#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/formats/foreign/foreign.h"

#include <stdlib.h>
#include <string.h>

#define PRINTED_PRECISION 0.005L /* of a value in a unit, which perf prints with two decimals */

struct conversion {
    const char *unit, *dimension;
    long double factor;
};

static const struct conversion conversions[] = {
    { "J", "energy", 1 },        { "Joules", "energy", 1 }, { "B", "bytes", 1 },
    { "Bytes", "bytes", 1 },     { "bytes", "bytes", 1 },   { "MB", "bytes", 1e6L },
    { "MiB", "bytes", 0x1p20L }, { "ns", "time", 1 },       { "msec", "time", 1e6L },
};

/* A memory controller's events that perf gives in bytes are transfers of one cache line. */
static struct conversion conversion_of(const struct item *item)
{
    for (size_t i = 0; i < ARRAY_SIZE(conversions); i++)
        if (text_equal(item->unit, conversions[i].unit))
            return conversions[i];
    if (!item->unit[0] && item->event.pmu && strstr(item->event.pmu->unit->perf_name, "imc"))
        return (struct conversion){ "", "bytes", 64 };
    if (!item->unit[0] && text_ends_with(item->key, "-clock"))
        return (struct conversion){ "", "time", 1 };
    return (struct conversion){ item->unit, item->unit, 1 };
}

/* A value of either side, with the place and box by which the two sides are matched. */
struct entry {
    struct domain match;
    unsigned side;
    const struct placed_value *value;
};

struct alignment {
    struct pair *pair;
    struct entry *entries;
    size_t count;
    bool has_cpus[SIDES], has_sockets[SIDES], has_numa[SIDES], has_boxes[SIDES];
    const char *unit;
    long double factors[SIDES]; /* to that unit; 0 if there is none */
};

static void survey(struct alignment *alignment, unsigned side)
{
    const struct item *item = alignment->pair->items[side];

    alignment->has_cpus[side] = alignment->has_sockets[side] = alignment->has_boxes[side] = true;
    alignment->has_numa[side] = true;
    for (size_t i = 0; item && i < item->values.count; i++) {
        alignment->has_numa[side] &= item->values.items[i].numa != UNKNOWN_ID;
        alignment->has_cpus[side] &= item->values.items[i].cpu != UNKNOWN_ID;
        alignment->has_sockets[side] &= item->values.items[i].socket != UNKNOWN_ID;
        alignment->has_boxes[side] &= item->values.items[i].box != ALL_BOXES;
        *ARRAY_APPEND(alignment->entries, alignment->count) =
            (struct entry){ .side = side, .value = &item->values.items[i] };
    }
}

static bool both(const bool flags[SIDES])
{
    return flags[SIDE_A] && flags[SIDE_B];
}

static struct domain domain_of(const struct alignment *alignment, const struct placed_value *value,
                               enum report_scope scope)
{
    const int32_t box = scope == REPORT_EACH && both(alignment->has_boxes) ? value->box : ALL_BOXES;

    if (scope == REPORT_EACH && both(alignment->has_cpus))
        return (struct domain){ SCOPE_CPU, value->cpu, box };
    if (both(alignment->has_numa) &&
        (scope == REPORT_PER_NUMA || (scope == REPORT_EACH && !both(alignment->has_sockets))))
        return (struct domain){ LEVEL_NUMA, value->numa, box };
    if (scope != REPORT_TOTAL && both(alignment->has_sockets))
        return (struct domain){ SCOPE_SOCKET, value->socket, box };
    return (struct domain){ LEVEL_TOTAL, 0, box };
}

static int compare_matches(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;

    return domain_compare(a->match, b->match) ? domain_compare(a->match, b->match) : ORDER(a->side, b->side);
}

static void sort_entries(struct alignment *alignment, enum report_scope scope)
{
    for (size_t i = 0; i < alignment->count; i++)
        alignment->entries[i].match = domain_of(alignment, alignment->entries[i].value, scope);
    if (alignment->count)
        qsort(alignment->entries, alignment->count, sizeof *alignment->entries, compare_matches);
}

static size_t run_end(const struct alignment *alignment, size_t first)
{
    size_t end = first;

    while (end < alignment->count && !domain_compare(alignment->entries[first].match, alignment->entries[end].match))
        end++;
    return end;
}

/* Drops the values at places that only one side has. If no place is in common, it drops none and returns false. */
static bool keep_common(struct alignment *alignment)
{
    struct entry *entries = alignment->entries;
    size_t kept = 0;

    sort_entries(alignment, REPORT_EACH);
    for (size_t first = 0, end; first < alignment->count; first = end) {
        end = run_end(alignment, first);
        if (entries[first].side == entries[end - 1].side)
            continue;
        memmove(&entries[kept], &entries[first], (end - first) * sizeof *entries);
        kept += end - first;
    }
    if (kept && kept < alignment->count)
        pair_blame(alignment->pair, NOTE_INFO, "common-places",
                   "one side counted on more CPUs, sockets or boxes; only those that both have are compared");
    alignment->count = kept ? kept : alignment->count;
    return kept > 0;
}

static size_t count_boxes(const struct item *item)
{
    struct cpuset boxes = { 0 };

    for (size_t i = 0; i < item->values.count; i++)
        cpuset_add(&boxes, (uint32_t)item->values.items[i].box % MAX_CPUS);
    return cpuset_count(&boxes);
}

/* Warns if this side counted only some boxes, while the other has only the sum of all. LIKWID numbers boxes within
 * a socket, so those of one socket are all that it can name. */
static void check_boxes(const struct alignment *alignment, unsigned side)
{
    struct pair *pair = alignment->pair;
    const struct item *item = pair->items[side];
    struct cpuset all = { 0 };

    if (!item->event.pmu || item->event.box == ALL_BOXES || alignment->has_boxes[!side])
        return;
    for (size_t i = 0; i < item->event.pmu->instance_count; i++)
        if (!item->event.pmu->instances[i].absent &&
            item->event.pmu->instances[i].domain == item->event.pmu->instances->domain)
            cpuset_add(&all, item->event.pmu->instances[i].box % MAX_CPUS);
    if (count_boxes(item) < cpuset_count(&all))
        pair_blame(pair, NOTE_WARNING, "some-boxes",
                   "%s counted on %zu of the %u boxes of %s, and %s has the sum of all", pair->sides[side].letter,
                   count_boxes(item), cpuset_count(&all), item->event.pmu->unit->perf_name, pair->sides[!side].letter);
}

/* The CPUs that a side counted on, from its rows or its heading; false if the file does not say. */
static bool cpus_of(const struct alignment *alignment, unsigned side, struct cpuset *cpus)
{
    const struct item *item = alignment->pair->items[side];
    const struct compared *source = alignment->pair->sides[side].source;
    const char *list = source->result->origin_count == 1 ? source->result->origins->cpus : NULL;
    struct error ignored = { 0 };

    for (size_t i = 0; alignment->has_cpus[side] && i < item->values.count; i++)
        cpuset_add(cpus, item->values.items[i].cpu % MAX_CPUS);
    if (alignment->has_cpus[side])
        return true;
    if (source->knows_topology && notes_have(&source->result->notes, NOTE_SYSTEM_WIDE)) {
        *cpus = source->speller->machine->online;
        return true;
    }
    return list && cpuset_parse(cpus, list, &ignored);
}

/* A heading also lists the CPUs of other core types, which the event did not count on. Without the topology, any that
 * the other side's rows lack may be such. */
static void keep_core_type(const struct alignment *alignment, unsigned side, struct cpuset *cpus,
                           const struct cpuset *others)
{
    const struct compared *source = alignment->pair->sides[side].source;
    const enum core_type type = alignment->pair->items[SIDE_A]->event.pmu->source->core_type;
    struct cpuset spare = { 0 };

    if (source->knows_topology) {
        const struct machine *machine = source->speller->machine;

        ARRAY_FOR_EACH (const struct cpu, cpu, machine->cpus, machine->cpu_count)
            if (cpu->type != type)
                cpuset_add(&spare, cpu->id);
    } else if (!alignment->has_cpus[side] && alignment->has_cpus[!side]) {
        spare = *cpus;
        cpuset_subtract(&spare, others);
    }
    cpuset_subtract(cpus, &spare);
}

static void check_cpus(const struct alignment *alignment)
{
    const struct pmu *pmu = alignment->pair->items[SIDE_A]->event.pmu;
    struct cpuset a = { 0 }, b = { 0 };

    if ((pmu && pmu->unit->scope > SCOPE_CPU) || !cpus_of(alignment, SIDE_A, &a) || !cpus_of(alignment, SIDE_B, &b))
        return;
    if (pmu && pmu->source->core_type != CORE_ANY) {
        keep_core_type(alignment, SIDE_A, &a, &b);
        keep_core_type(alignment, SIDE_B, &b, &a);
    }
    if (memcmp(&a, &b, sizeof a) == 0)
        return;
    char *a_list = cpuset_format(&a), *b_list = cpuset_format(&b);

    pair_blame(alignment->pair, NOTE_WARNING, "other-cpus", "A counted on CPUs %.100s, and B on CPUs %.100s", a_list,
               b_list);
    free(a_list);
    free(b_list);
}

/* Returns the finest scope that can be shown. */
static enum report_scope align_places(struct alignment *alignment, enum report_scope scope)
{
    const bool common = keep_common(alignment);

    if (!common || !both(alignment->has_cpus))
        check_cpus(alignment);
    if (!common && !both(alignment->has_cpus))
        pair_blame(alignment->pair, NOTE_WARNING, "other-places", "A and B counted on different sockets or boxes");
    check_boxes(alignment, SIDE_A);
    check_boxes(alignment, SIDE_B);
    return common ? scope : REPORT_TOTAL;
}

/* Converts to a plain count if either side has one, and otherwise to A's unit. */
static void align_units(struct alignment *alignment)
{
    const struct conversion a = conversion_of(alignment->pair->items[SIDE_A]),
                            b = conversion_of(alignment->pair->items[SIDE_B]);
    const struct conversion to = b.unit[0] ? a : b;

    alignment->unit = to.unit;
    alignment->factors[SIDE_A] = a.factor / to.factor;
    alignment->factors[SIDE_B] = b.factor / to.factor;
    if (!text_equal(a.dimension, b.dimension)) {
        alignment->unit = NULL;
        alignment->factors[SIDE_A] = alignment->factors[SIDE_B] = 1;
        pair_blame(alignment->pair, NOTE_WARNING, "other-unit", "A is in '%s' and B in '%s', which do not convert",
                   a.unit[0] ? a.unit : "counts", b.unit[0] ? b.unit : "counts");
    } else if (a.factor != b.factor) {
        pair_blame(alignment->pair, NOTE_INFO, "converted", "%s was converted: 1 %s is %.10Lg %s",
                   b.unit[0] ? "B" : "A", b.unit[0] ? b.unit : a.unit, alignment->factors[b.unit[0] ? SIDE_B : SIDE_A],
                   to.unit[0] ? to.unit : "counts");
    }
}

static char *name_of(const struct item *item)
{
    return item->event_count > 1 ? xasprintf("%s and %zu more", item->name, item->event_count - 1)
                                 : xstrdup(item->name);
}

static void fill_side(struct compared_row *row, const struct alignment *alignment, unsigned side, size_t first,
                      size_t end)
{
    const struct item *item = alignment->pair->items[side];
    struct compared_value *mean = &row->sides[side];
    struct placed_values values = { 0 };

    for (size_t i = first; i < end; i++)
        if (alignment->entries[i].side == side) {
            struct placed_value *value = ARRAY_APPEND(values.items, values.count);

            *value = *alignment->entries[i].value;
            value->value *= alignment->factors[side];
        }
    mean->name = name_of(item);
    repeats_average(mean, &values, item->gauge);
    if (!text_equal(item->unit, "") && mean->values.count)
        row->rounding += PRINTED_PRECISION * alignment->factors[side] *
                         (item->gauge ? 1 : (long double)values.count / mean->values.count);
    free(values.items);
}

static void add_row(const struct alignment *alignment, size_t first, size_t end, struct comparison *comparison)
{
    const struct pair *pair = alignment->pair;
    const struct item *lead = pair->items[pair->items[pair->right] ? pair->right : !pair->right];
    struct compared_row row = { .region = lead->region,
                                .unit = alignment->unit ? alignment->unit : "",
                                .domain = alignment->entries[first].match,
                                .accumulates = !lead->gauge,
                                .verdict = pair->other_event ? VERDICT_OTHER_EVENT
                                           : alignment->unit ? VERDICT_AGREE
                                                             : VERDICT_OTHER_UNIT,
                                .perf = lead->perf ? xstrdup(lead->perf) : NULL,
                                .key = xstrdup(lead->key),
                                .modes = lead->modes };

    for (unsigned side = 0; side < SIDES; side++)
        if (pair->items[side])
            fill_side(&row, alignment, side, first, end);
    codes_add(&row.causes, pair->causes);
    *ARRAY_APPEND(comparison->rows, comparison->count) = row;
}

void pair_add_rows(struct pair *pair, enum report_scope scope, struct comparison *comparison)
{
    struct alignment alignment = { .pair = pair, .factors = { 1, 1 } };

    survey(&alignment, SIDE_A);
    survey(&alignment, SIDE_B);
    if (!pair->items[SIDE_A] || !pair->items[SIDE_B]) {
        alignment.unit = pair->items[pair->items[SIDE_A] ? SIDE_A : SIDE_B]->unit;
    } else if (pair->other_event) {
        scope = REPORT_TOTAL;
    } else {
        align_units(&alignment);
        scope = align_places(&alignment, scope);
    }
    sort_entries(&alignment, scope);
    for (size_t first = 0, end; first < alignment.count; first = end) {
        end = run_end(&alignment, first);
        add_row(&alignment, first, end, comparison);
    }
    free(alignment.entries);
}
