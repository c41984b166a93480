/* The rows of one repeat, interval and region. */
#include "cli/results/values/rows.h"

#include "arch/metrics/expression.h"
#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/results/codes.h"
#include "cli/results/metrics/mixing.h"
#include "cli/results/values/operands.h"

#include <float.h>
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
    struct rows *rows;
    const struct result *result;
    const struct count *counts;
    size_t count;
    enum report_scope scope;
    struct row common;
    struct reach *reach;
    uint64_t tsc_hz;                                  /* 0 where it is not known, or differs from host to host */
    struct sums sums[LEVEL_TOTAL + 1][2][CORE_TYPES]; /* by level, by_box and core type; built when needed */
};

static unsigned level_of_scope(enum report_scope scope)
{
    static const unsigned levels[] = { [REPORT_TOTAL] = LEVEL_TOTAL,
                                       [REPORT_EACH] = SCOPE_CPU,
                                       [REPORT_PER_CORE] = SCOPE_CORE,
                                       [REPORT_PER_SOCKET] = SCOPE_SOCKET };

    return levels[scope];
}

static void survey(struct builder *builder)
{
    const struct result *result = builder->result;
    struct row *common = &builder->common;

    for (size_t i = 0; i < builder->count; i++) {
        const struct count *count = &builder->counts[i];
        struct reach *reach = &builder->reach[count->event];

        reach->counted = true;
        reach->boxed |= count->place.box >= 0;
        reach->core_types |= 1U << count->place.cpu.type;
        reach->level = count->place.scope > reach->level ? count->place.scope : reach->level;
        for (unsigned level = SCOPE_CPU; level < LEVEL_TOTAL; level++)
            reach->unknown_levels |= (unsigned)(place_id(&count->place, level) == UNKNOWN_ID) << level;
        if (count->origin == builder->counts[0].origin)
            continue;
        common->origin = ALL_ORIGINS;
        if (fabs((double)result->origins[count->origin].tsc_hz - (double)builder->tsc_hz) >
            TSC_TOLERANCE * (double)builder->tsc_hz)
            builder->tsc_hz = 0;
        if (common->host && !text_equal(common->host, result->origins[count->origin].host))
            common->host = NULL;
    }
}

/* The finest grain, no finer than was asked for, to which all the events can be summed. */
static struct grain grain_for(const struct builder *builder, const struct event_set *events)
{
    const struct result_event *all = builder->result->events;
    struct grain grain = { level_of_scope(builder->scope), builder->scope == REPORT_EACH };
    unsigned unknown_levels = 0;

    for (size_t i = 0; i < events->count; i++) {
        const struct reach *reach = &builder->reach[events->items[i]];
        const struct result_event *event = &all[events->items[i]], *first = &all[events->items[0]];

        grain.level = reach->level > grain.level ? reach->level : grain.level;
        grain.by_box &= reach->boxed && event->box == first->box && text_equal(event->pmu, first->pmu);
        unknown_levels |= reach->unknown_levels;
    }
    while (unknown_levels >> grain.level & 1)
        grain.level++;
    return grain;
}

static const struct sums *sums_at(struct builder *builder, struct grain grain, enum core_type core_type)
{
    struct sums *sums = &builder->sums[grain.level][grain.by_box][core_type];

    if (!sums->items)
        sums_build(sums, builder->result, builder->counts, builder->count, grain, core_type);
    return sums;
}

static struct row *add_row(struct builder *builder, const struct row *model, struct domain domain,
                           const struct operands *operands)
{
    struct row *row = ARRAY_APPEND(builder->rows->items, builder->rows->count);

    *row = *model;
    row->domain = domain;
    row->pass = operands->pass;
    row->status = operands->status;
    row->coverage = operands->coverage;
    row->span_ns = operands->span_ns;
    codes_add(&row->codes, operands->codes);
    return row;
}

static void add_event_row(struct builder *builder, const struct row *model, const struct sums *sums,
                          struct domain domain, uint32_t pass)
{
    const struct result *result = builder->result;
    size_t item = model->item;
    struct operands operands;

    operands_gather(&operands, sums, &(struct event_set){ &item, 1 }, domain, pass, result->multiplexed);
    struct row *row = add_row(builder, model, domain, &operands);

    row->value = operands.values[0];
    if (model->kind == ROW_EVENT)
        codes_add_notes(&row->codes, &result->events[item].notes);
    if (!model->is_count && model->origin == ALL_ORIGINS) {
        row->status = COUNT_UNAVAILABLE;
        codes_add(&row->codes, "not-summable");
    } else if (row->whole && row->value > (long double)UINT64_MAX) {
        row->status = COUNT_OVERFLOWED;
    }
    operands_free(&operands);
}

static void add_rows_of_sums(struct builder *builder, const struct row *model, const struct sums *sums)
{
    const bool by_pass = !builder->result->multiplexed && model->origin != ALL_ORIGINS;
    const struct sums own = sums_of_event(sums, model->item);

    for (size_t i = 0; i < own.count; i++)
        if (by_pass || i == 0 || domain_compare(own.items[i - 1].domain, own.items[i].domain) != 0)
            add_event_row(builder, model, sums, own.items[i].domain, by_pass ? own.items[i].pass : ANY_PASS);
}

/* Whether something that has no counts here gets a row to say so. */
static bool shows_gaps(const struct builder *builder, enum core_type core_type)
{
    return !builder->common.interval && !builder->common.region && builder->result->origin_count == 1 &&
           core_type == CORE_ANY;
}

/* Events that both core types have, such as APERF, are not summed over both. `only` is CORE_ANY for all others. */
static void for_each_core_type(struct builder *builder, size_t item, const struct event_set *events,
                               void (*add)(struct builder *, size_t item, enum core_type only))
{
    const unsigned both = 1U << CORE_BIG | 1U << CORE_SMALL;
    bool apart = events->count && grain_for(builder, events).level > SCOPE_CORE;

    for (size_t i = 0; i < events->count; i++) {
        const struct reach *reach = &builder->reach[events->items[i]];

        apart &= builder->result->events[events->items[i]].core_type == CORE_ANY && reach->level <= SCOPE_CORE &&
                 reach->core_types == both;
    }
    add(builder, item, apart ? CORE_BIG : CORE_ANY);
    if (apart)
        add(builder, item, CORE_SMALL);
}

static void label_core_type(struct row *row, enum core_type only)
{
    row->core_type = only;
    if (only != CORE_ANY)
        row->pmu = only == CORE_BIG ? "cpu_core" : "cpu_atom";
}

static void add_event(struct builder *builder, size_t item, enum core_type only)
{
    const struct result_event *event = &builder->result->events[item];
    const struct sums *sums = sums_at(builder, grain_for(builder, &(struct event_set){ &item, 1 }), only);
    struct row model = builder->common;

    model.kind = ROW_EVENT;
    model.item = item;
    model.pmu = event->pmu;
    model.name = event->name;
    model.unit = event->unit;
    model.hidden = event->hidden;
    model.is_count = !event->derived;
    model.whole = !event->unit[0] && !event->derived;
    label_core_type(&model, only);
    if (builder->reach[item].counted)
        add_rows_of_sums(builder, &model, sums);
    else
        add_event_row(builder, &model, sums, TOTAL_DOMAIN, ANY_PASS);
}

static void fail_row(struct row *row, enum count_status status, const char *code)
{
    row->status = status;
    codes_add(&row->codes, code);
}

static void evaluate(struct row *row, const struct metric *metric, const long double *values, uint64_t tsc_hz)
{
    const struct expression_inputs inputs = { values, (long double)row->span_ns / NS_PER_SECOND, (long double)tsc_hz };

    if (!status_has_value(row->status))
        return;
    if (metric->uses_tsc && !tsc_hz)
        fail_row(row, COUNT_UNAVAILABLE, "tsc-unknown");
    else if (!expression_evaluate(metric->expression, &inputs, &row->value))
        fail_row(row, COUNT_UNAVAILABLE, "division-by-zero");
    else if (fabsl(row->value) > DBL_MAX)
        fail_row(row, COUNT_OVERFLOWED, NULL);
}

/* The duration of the first pass. */
static uint64_t own_span(const struct builder *builder)
{
    uint64_t span_ns = 0;

    for (size_t i = 0; i < builder->count; i++) {
        const struct count *count = &builder->counts[i];
        const uint64_t own = count->span_ns > count->counted_ns ? count->span_ns : count->counted_ns;

        if (count->pass == builder->counts[0].pass && own > span_ns)
            span_ns = own;
    }
    return span_ns;
}

static void add_metric_row(struct builder *builder, const struct row *model, const struct sums *sums,
                           struct domain domain, bool mixes_scopes)
{
    const struct result *result = builder->result;
    const struct metric *metric = &result->metrics.items[model->item];
    struct operands operands;

    operands_gather(&operands, sums, &metric->operands, domain, ANY_PASS, result->multiplexed);
    struct row *row = add_row(builder, model, domain, &operands);

    if (metric->operands.count == 0)
        row->span_ns = own_span(builder);
    evaluate(row, metric, operands.values, builder->tsc_hz);
    if (status_has_value(row->status) && mixes_scopes)
        codes_add(&row->codes, "mixed-scope");
    for (size_t i = 0; i < metric->operands.count; i++) {
        const struct result_event *event = &result->events[metric->operands.items[i]];

        codes_add_notes(&row->codes, &event->notes);
        if (event->derived && model->origin == ALL_ORIGINS)
            fail_row(row, COUNT_UNAVAILABLE, "not-summable");
    }
    operands_free(&operands);
}

static int compare_domains(const void *a, const void *b)
{
    return domain_compare(*(const struct domain *)a, *(const struct domain *)b);
}

static void add_metric(struct builder *builder, size_t item, enum core_type only)
{
    const struct metric *metric = &builder->result->metrics.items[item];
    const struct grain grain = grain_for(builder, &metric->operands);
    const struct sums *sums = sums_at(builder, grain, only == CORE_ANY ? metric->core_type : only);
    const bool mixes_scopes = metric_mixes_scopes(metric, builder->result, builder->counts, builder->count);
    struct row model = builder->common;
    struct domain *domains = NULL;
    size_t domain_count = 0;

    model.kind = ROW_METRIC;
    model.item = item;
    model.pmu = metric->pmu                              ? metric->pmu
                : grain.by_box && metric->operands.count ? builder->result->events[metric->operands.items[0]].pmu
                                                         : "";
    model.name = metric->name;
    model.unit = metric->unit;
    model.is_count = model.whole = metric->is_count;
    label_core_type(&model, only);
    for (size_t i = 0; i < metric->operands.count; i++) {
        const struct sums own = sums_of_event(sums, metric->operands.items[i]);

        for (size_t j = 0; j < own.count; j++)
            *ARRAY_APPEND(domains, domain_count) = own.items[j].domain;
    }
    if (domain_count)
        qsort(domains, domain_count, sizeof *domains, compare_domains);
    else if (metric->operands.count == 0 || shows_gaps(builder, metric->core_type))
        add_metric_row(builder, &model, sums, TOTAL_DOMAIN, false);
    for (size_t i = 0; i < domain_count; i++)
        if (i == 0 || domain_compare(domains[i - 1], domains[i]) != 0)
            add_metric_row(builder, &model, sums, domains[i], mixes_scopes);
    free(domains);
}

static int compare_callers(const void *left, const void *right)
{
    const struct count *a = left, *b = right;
    const uint32_t a_id = place_id(&a->place, a->place.scope), b_id = place_id(&b->place, b->place.scope);

    return a->origin != b->origin ? ORDER(a->origin, b->origin) : ORDER(a_id, b_id);
}

/* Every count of a region repeats the calls made at its place. Each of the finest places gives them once, as the count
 * of an event past the last. */
static void add_calls(struct builder *builder)
{
    struct count *calls = xcalloc(builder->count, sizeof *calls);
    struct row model = builder->common;
    struct grain grain = { level_of_scope(builder->scope), false };
    enum scope finest = SCOPE_SOCKET;
    size_t taken = 0, kept = 0;
    struct sums sums;

    for (size_t i = 0; i < builder->count; i++)
        if (builder->counts[i].calls && builder->counts[i].place.scope < finest)
            finest = builder->counts[i].place.scope;
    for (size_t i = 0; i < builder->count; i++) {
        const struct count *count = &builder->counts[i];

        if (count->calls && count->place.scope == finest && count->pass == builder->counts[0].pass)
            calls[taken++] = (struct count){ .origin = count->origin,
                                             .pass = count->pass,
                                             .event = (uint32_t)builder->result->event_count,
                                             .place = count->place,
                                             .value = count->calls,
                                             .counted_ns = count->counted_ns,
                                             .span_ns = count->span_ns };
    }
    qsort(calls, taken, sizeof *calls, compare_callers);
    for (size_t i = 0; i < taken; i++)
        if (!kept || compare_callers(&calls[kept - 1], &calls[i]) != 0)
            calls[kept++] = calls[i];
    grain.level = finest > grain.level ? finest : grain.level;
    sums_build(&sums, builder->result, calls, kept, grain, CORE_ANY);
    model.kind = ROW_CALLS;
    model.item = builder->result->event_count;
    model.name = "calls";
    model.is_count = model.whole = true;
    add_rows_of_sums(builder, &model, &sums);
    sums_free(&sums);
    free(calls);
}

static void add_metrics(struct builder *builder, bool counts)
{
    for (size_t i = 0; i < builder->result->metrics.count; i++)
        if (builder->result->metrics.items[i].is_count == counts)
            for_each_core_type(builder, i, &builder->result->metrics.items[i].operands, add_metric);
}

static void free_builder(struct builder *builder)
{
    for (unsigned level = 0; level <= LEVEL_TOTAL; level++)
        for (unsigned type = 0; type < CORE_TYPES; type++) {
            sums_free(&builder->sums[level][false][type]);
            sums_free(&builder->sums[level][true][type]);
        }
    free(builder->reach);
}

void rows_append(struct rows *rows, const struct result *result, const struct count *counts, size_t count,
                 enum report_scope scope)
{
    if (count == 0)
        return;
    struct builder builder = { .rows = rows,
                               .result = result,
                               .counts = counts,
                               .count = count,
                               .scope = scope,
                               .tsc_hz = result->origins[counts->origin].tsc_hz,
                               .common = { .origin = counts->origin,
                                           .host = result->origins[counts->origin].host,
                                           .repeat = counts->repeat,
                                           .interval = counts->interval,
                                           .region = counts->region,
                                           .time_ns = counts->time_ns,
                                           .pmu = "",
                                           .unit = "" },
                               .reach = xcalloc(result->event_count, sizeof *builder.reach) };

    survey(&builder);
    if (counts->region)
        add_calls(&builder);
    for (size_t i = 0; i < result->event_count; i++)
        if (builder.reach[i].counted || (shows_gaps(&builder, result->events[i].core_type) && result->events[i].perf))
            for_each_core_type(&builder, i, &(struct event_set){ &i, 1 }, add_event);
    add_metrics(&builder, true);
    add_metrics(&builder, false);
    free_builder(&builder);
}

void rows_release(struct rows *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        free(rows->items[i].codes);
    free(rows->items);
    *rows = (struct rows){ 0 };
}
