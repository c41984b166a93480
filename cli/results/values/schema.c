/* Finds which rows a frame has, and which sums go into each. */
#include "cli/results/values/schema.h"

#include "arch/metrics/expression.h"
#include "arch/metrics/tree.h"
#include "base/text.h"
#include "cli/results/metrics/mixing.h"
#include "cli/results/values/levels.h"

#include <math.h>
#include <stdlib.h>

#define TSC_TOLERANCE 0.001 /* hosts whose rates differ by less count as having one */

/* What an event's counts say about where it was taken. */
struct reach {
    bool counted, boxed;
    unsigned level;          /* the coarsest of its places */
    unsigned unknown_levels; /* a bit for each level at which some place has no id */
    unsigned core_types;     /* a bit for each */
};

struct builder {
    struct schema *schema;
    const struct result *result;
    const struct frame *frame;
    struct report_row common;
    struct reach *reach;                                        /* by event */
    struct grouping *groupings[LEVEL_TOTAL + 1][2][CORE_TYPES]; /* by level, by_box and core type; built when needed */
};

static void survey(struct builder *builder, const struct count *count)
{
    const struct origin *first = &builder->result->origins[builder->frame->counts->origin];
    const struct origin *own = &builder->result->origins[count->origin];
    struct reach *reach = &builder->reach[count->event];

    reach->counted = true;
    reach->boxed |= count->place.box >= 0;
    reach->core_types |= 1U << count->place.cpu.type;
    reach->level = MAX(reach->level, count->place.scope);
    for (unsigned level = SCOPE_CPU; level < LEVEL_TOTAL; level++)
        reach->unknown_levels |= (unsigned)(place_id(&count->place, level) == UNKNOWN_ID) << level;
    if (own == first)
        return;
    builder->common.origin = ALL_ORIGINS;
    builder->schema->tsc_agrees &=
        fabs((double)own->tsc_hz - (double)first->tsc_hz) <= TSC_TOLERANCE * (double)first->tsc_hz;
    if (!text_equal(own->host, first->host))
        builder->common.host = NULL;
}

/* The finest grain, no finer than was asked for, to which all the events can be summed. */
static struct grain grain_from(const struct builder *builder, const struct event_set *events, unsigned finest)
{
    const struct result_event *all = builder->result->events;
    struct grain grain = { MAX(finest, report_level(builder->schema->scope)), builder->schema->scope == REPORT_EACH };
    unsigned unknown_levels = 0;

    for (size_t i = 0; i < events->count; i++) {
        const struct reach *reach = &builder->reach[events->items[i]];
        const struct result_event *event = &all[events->items[i]], *first = &all[events->items[0]];

        /* Another tool's metric cannot be summed, so it stays where the file has it. */
        if (events->count == 1 && event->derived && text_equal(event->pmu, UNKNOWN_PMU))
            grain.level = SCOPE_CPU;
        grain.level = MAX(grain.level, reach->level);
        grain.by_box &= reach->boxed && event->box == first->box && text_equal(event->pmu, first->pmu);
        unknown_levels |= reach->unknown_levels;
    }
    if (grain.level == LEVEL_NUMA && (unknown_levels & BIT(LEVEL_NUMA)))
        grain.level = SCOPE_SOCKET;
    while (unknown_levels >> grain.level & 1)
        grain.level++;
    return grain;
}

static struct grain grain_for(const struct builder *builder, const struct event_set *events)
{
    return grain_from(builder, events, SCOPE_CPU);
}

static struct grouping *new_grouping(struct schema *schema)
{
    return *ARRAY_APPEND(schema->groupings, schema->grouping_count) = xcalloc(1, sizeof(struct grouping));
}

static const struct sums *sums_at(struct builder *builder, struct grain grain, enum core_type core_type)
{
    struct grouping **grouping = &builder->groupings[grain.level][grain.by_box][core_type];

    if (!*grouping) {
        *grouping = new_grouping(builder->schema);
        grouping_build(*grouping, builder->frame, grain, core_type);
    }
    return &(*grouping)->sums;
}

static void find_sums(struct operands *operands, const struct sums *sums, const struct event_set *events,
                      struct domain domain)
{
    operands->count = events->count;
    operands->sums = xcalloc(events->count, sizeof *operands->sums);
    for (size_t i = 0; i < events->count; i++)
        operands->sums[i] = sums_in_domain(sums, events->items[i], domain);
}

/* `source` lacks only its sums, which are those of `events` in the domain. */
static void add_row(struct builder *builder, struct report_row row, struct row_source source, const struct sums *sums,
                    const struct event_set *events, struct domain domain)
{
    struct schema *schema = builder->schema;
    const struct metric *threshold = row.kind == ROW_METRIC ? builder->result->metrics.items[row.item].threshold : NULL;

    row.domain = domain;
    find_sums(&source.operands, sums, events, domain);
    if (threshold) {
        source.threshold =
            (struct operands){ .pass = ANY_PASS, .over_time = expression_has(threshold->expression, STEP_TIME) };
        find_sums(&source.threshold, sums, &threshold->operands, domain);
    }
    *ARRAY_APPEND(schema->rows.items, schema->rows.count) = row;
    *ARRAY_APPEND(schema->sources, schema->source_count) = source;
}

/* An event has a row for each pass that counted it, unless those are sets or ranks to be joined. */
static void add_rows_of_event(struct builder *builder, const struct report_row *model, const struct sums *sums,
                              size_t event)
{
    const bool by_pass = !builder->result->multiplexed && model->origin != ALL_ORIGINS;
    const struct sums own = sums_of_event(sums, event);
    const struct event_set alone = { &event, 1 };

    ARRAY_FOR_EACH (const struct sum, sum, own.items, own.count)
        if (by_pass || sum == own.items || domain_compare(sum[-1].key.domain, sum->key.domain) != 0)
            add_row(builder, *model, (struct row_source){ .operands.pass = by_pass ? sum->key.pass : ANY_PASS }, sums,
                    &alone, sum->key.domain);
    if (model->kind == ROW_EVENT && !builder->reach[event].counted)
        add_row(builder, *model, (struct row_source){ .operands.pass = ANY_PASS }, sums, &alone, TOTAL_DOMAIN);
}

/* Whether something that has no counts here gets a row to say so. */
static bool shows_gaps(const struct builder *builder, enum core_type core_type)
{
    return !builder->frame->interval && !builder->common.region && builder->result->origin_count == 1 &&
           core_type == CORE_ANY;
}

/* Events that every core type has, such as APERF, are not summed over types. `only` is CORE_ANY for all others. */
static void for_each_core_type(struct builder *builder, size_t item, const struct event_set *events,
                               void (*add)(struct builder *, size_t item, enum core_type only))
{
    const unsigned types = events->count ? builder->reach[events->items[0]].core_types : 0;
    bool apart = bit_count(types) > 1 && !(types & BIT(CORE_ANY)) && grain_for(builder, events).level > SCOPE_CORE;

    for (size_t i = 0; i < events->count; i++) {
        const struct reach *reach = &builder->reach[events->items[i]];

        apart &= builder->result->events[events->items[i]].core_type == CORE_ANY && reach->level <= SCOPE_CORE &&
                 reach->core_types == types;
    }
    for (uint64_t rest = apart ? types : BIT(CORE_ANY); rest; rest &= rest - 1)
        add(builder, item, (enum core_type)lowest_bit(rest));
}

static struct report_row model_row(const struct builder *builder, enum row_kind kind, size_t item, const char *pmu,
                                   enum core_type only)
{
    struct report_row model = builder->common;

    model.kind = kind;
    model.item = item;
    model.core_type = only;
    model.pmu = only == CORE_ANY ? pmu : core_types[only].pmu;
    return model;
}

static void add_event(struct builder *builder, size_t item, enum core_type only)
{
    const struct result_event *event = &builder->result->events[item];
    struct report_row model = model_row(builder, ROW_EVENT, item, event->pmu, only);

    model.name = event->name;
    model.unit = event->unit;
    model.hidden = event->hidden;
    model.is_count = !event->derived;
    model.accumulates = !event->derived && !event->gauge;
    model.whole = !event->unit[0] && model.accumulates;
    add_rows_of_event(builder, &model, sums_at(builder, grain_for(builder, &(struct event_set){ &item, 1 }), only),
                      item);
}

static void add_calls(struct builder *builder)
{
    struct grouping *grouping = new_grouping(builder->schema);
    struct report_row model = model_row(builder, ROW_CALLS, 0, "", CORE_ANY);

    model.name = "calls";
    model.unit = "";
    model.is_count = model.whole = model.accumulates = true;
    grouping_build_calls(grouping, builder->frame, report_level(builder->schema->scope));
    add_rows_of_event(builder, &model, &grouping->sums, CALLS_EVENT);
}

/* Whether twice the counts in twice the time give twice the value, as with a volume but not a rate or a ratio. */
static bool accumulates(const struct result *result, const struct metric *metric, long double *values)
{
    long double results[2] = { 0 };

    for (unsigned times = 1; times <= 2; times++) {
        const struct expression_inputs inputs = { values, times, 1e9L, NULL };

        for (size_t i = 0; i < metric->operands.count; i++)
            values[i] = (result->events[metric->operands.items[i]].gauge ? 1 : times) * (1e9L + 1e6L * i);
        if (!expression_evaluate(metric->expression, &inputs, &results[times - 1]))
            return false;
    }
    return results[0] != 0 && results[1] == 2 * results[0];
}

static int compare_domains(const void *a, const void *b)
{
    return domain_compare(*(const struct domain *)a, *(const struct domain *)b);
}

static bool has_typed_event(const struct result *result, const struct event_set *events)
{
    for (size_t i = 0; i < events->count; i++)
        if (result->events[events->items[i]].core_type != CORE_ANY)
            return true;
    return false;
}

static void add_metric(struct builder *builder, size_t item, enum core_type only)
{
    const struct result *result = builder->result;
    const struct metric *metric = &result->metrics.items[item];
    const struct event_set *events = &metric->operands;
    const struct grain grain =
        grain_from(builder, events, metric_has_code(metric, NOTE_BY_CORE) ? SCOPE_CORE : SCOPE_CPU);
    const struct sums *sums = sums_at(builder, grain, only == CORE_ANY ? metric->core_type : only);
    const char *pmu = grain.by_box && events->count ? result->events[events->items[0]].pmu : "";
    struct report_row model = model_row(builder, ROW_METRIC, item, metric->pmu ? metric->pmu : pmu, only);
    struct row_source source = {
        .operands = { .pass = ANY_PASS, .over_time = expression_has(metric->expression, STEP_TIME) },
        .mixes_scopes = metric_mixes_scopes(metric, result, builder->frame->counts, builder->frame->count),
    };
    const bool typed = has_typed_event(result, events);
    struct domain *domains = NULL;
    size_t domain_count = 0;

    model.name = metric->name;
    model.unit = metric->unit;
    model.is_count = model.whole = metric->is_count;
    model.accumulates = accumulates(result, metric, builder->schema->values);
    source.operands.set_against = !model.accumulates && !source.operands.over_time;
    for (size_t i = 0; i < events->count; i++) {
        const struct sums own = sums_of_event(sums, events->items[i]);

        /* A core type's metric has rows only where that type counts, though a shared unit counts everywhere. */
        if (typed && result->events[events->items[i]].core_type == CORE_ANY)
            continue;
        for (size_t j = 0; j < own.count; j++)
            *ARRAY_APPEND(domains, domain_count) = own.items[j].key.domain;
    }
    if (domain_count)
        qsort(domains, domain_count, sizeof *domains, compare_domains);
    else if (events->count == 0 || shows_gaps(builder, metric->core_type))
        add_row(builder, model, source, sums, events, TOTAL_DOMAIN);
    for (size_t i = 0; i < domain_count; i++)
        if (i == 0 || domain_compare(domains[i - 1], domains[i]) != 0)
            add_row(builder, model, source, sums, events, domains[i]);
    free(domains);
}

static void add_metrics(struct builder *builder, bool counts)
{
    for (size_t i = 0; i < builder->result->metrics.count; i++)
        if (builder->result->metrics.items[i].is_count == counts)
            for_each_core_type(builder, i, &builder->result->metrics.items[i].operands, add_metric);
}

/* The rows of one metric are adjacent. */
static void link_parents(struct schema *schema, const struct metric_list *metrics)
{
    const struct rows *rows = &schema->rows;
    size_t *firsts = xcalloc(metrics->count, sizeof *firsts);

    for (size_t i = rows->count; i-- > 0;)
        if (rows->items[i].kind == ROW_METRIC)
            firsts[rows->items[i].item] = i;
    for (size_t i = 0; i < rows->count; i++) {
        const struct report_row *row = &rows->items[i];
        const size_t parent = row->kind == ROW_METRIC ? metric_parent(metrics, row->item) : NO_METRIC;

        for (size_t j = parent == NO_METRIC ? rows->count : firsts[parent];
             j < rows->count && rows->items[j].kind == ROW_METRIC && rows->items[j].item == parent; j++)
            if (rows->items[j].core_type == row->core_type && domain_compare(rows->items[j].domain, row->domain) == 0)
                schema->sources[i].parent = j + 1;
    }
    free(firsts);
}

static size_t most_operands_of(const struct metric *metric)
{
    const size_t of_threshold = metric->threshold ? most_operands_of(metric->threshold) : 0;

    return MAX(metric->operands.count, of_threshold);
}

static void build(struct schema *schema, const struct result *result, const struct frame *frame)
{
    const struct count *first = frame->counts;
    struct builder builder = { .schema = schema,
                               .result = result,
                               .frame = frame,
                               .common = { .origin = first->origin,
                                           .host = result->origins[first->origin].host,
                                           .repeat = first->repeat,
                                           .region = first->region },
                               .reach = xcalloc(result->event_count, sizeof *builder.reach) };
    size_t most_operands = 1;

    for (size_t i = 0; i < result->metrics.count; i++)
        most_operands = MAX(most_operands, most_operands_of(&result->metrics.items[i]));
    schema->values = xcalloc(most_operands, sizeof *schema->values);
    schema->censuses = xcalloc(most_operands, sizeof *schema->censuses);
    schema->tsc_agrees = true;
    for (size_t i = 0; i < frame->count; i++) {
        *ARRAY_APPEND(schema->series, schema->series_count) = series_of(&frame->counts[i]);
        survey(&builder, &frame->counts[i]);
    }
    if (first->region)
        add_calls(&builder);
    for (size_t i = 0; i < result->event_count; i++)
        if (builder.reach[i].counted || (shows_gaps(&builder, result->events[i].core_type) && result->events[i].perf))
            for_each_core_type(&builder, i, &(struct event_set){ &i, 1 }, add_event);
    add_metrics(&builder, true);
    add_metrics(&builder, false);
    link_parents(schema, &result->metrics);
    free(builder.reach);
}

void schema_fit(struct schema *schema, const struct result *result, const struct frame *frame)
{
    bool fits = schema->series_count == frame->count;

    for (size_t i = 0; fits && i < frame->count; i++)
        fits = series_compare(schema->series[i], series_of(&frame->counts[i])) == 0;
    if (fits)
        return;
    struct schema fitted = { .scope = schema->scope };

    build(&fitted, result, frame);
    schema_free(schema);
    *schema = fitted;
}

void schema_free(struct schema *schema)
{
    for (size_t i = 0; i < schema->grouping_count; i++) {
        grouping_free(schema->groupings[i]);
        free(schema->groupings[i]);
    }
    for (size_t i = 0; i < schema->source_count; i++) {
        free(schema->sources[i].operands.sums);
        free(schema->sources[i].threshold.sums);
    }
    rows_release(&schema->rows);
    free(schema->groupings);
    free(schema->sources);
    free(schema->series);
    free(schema->values);
    free(schema->censuses);
    *schema = (struct schema){ .scope = schema->scope };
}
