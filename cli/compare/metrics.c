#include "cli/compare/metrics.h"

#include "base/host.h"
#include "base/text.h"
#include "cli/compare/verdicts.h"
#include "cli/results/codes.h"
#include "cli/results/frame.h"

#include <stdlib.h>

/* One metric in one region and domain. */
struct metric_pair {
    const struct report_row *first[SIDES]; /* NULL on a side that lacks it */
    struct placed_values repeats[SIDES];
    const char *region;
};

struct metric_pairs {
    const struct side *sides;
    struct rows rows[SIDES];
    struct metric_pair *items;
    size_t count;
    struct map indices;
};

/* A CSV has a metric's values without its formula, as an event that is no count. */
static bool is_metric(const struct report_row *row)
{
    return row->kind == ROW_METRIC || (row->kind == ROW_EVENT && !row->is_count && !row->hidden);
}

static const char *core_pmu_of(const struct report_row *row)
{
    return text_after(row->pmu, "cpu_") ? row->pmu : "";
}

static void gather(struct metric_pairs *pairs, unsigned side, enum report_scope scope)
{
    rows_by_repeat(&pairs->rows[side], pairs->sides[side].source->result, scope);
    for (size_t i = 0; i < pairs->rows[side].count; i++) {
        const struct report_row *row = &pairs->rows[side].items[i];
        const char *region = side_region_name(&pairs->sides[side], row->region);

        if (!is_metric(row))
            continue;
        const size_t index = *map_enter_printed(&pairs->indices, pairs->count, "%s\n%s\n%s\n%s %d", region, row->name,
                                                core_pmu_of(row), domain_name(row->domain).text, row->domain.box);

        if (index == pairs->count)
            ARRAY_APPEND(pairs->items, pairs->count)->region = region;
        struct metric_pair *pair = &pairs->items[index];

        if (!pair->first[side])
            pair->first[side] = row;
        if (pair->first[side]->item == row->item && pair->first[side]->kind == row->kind)
            *ARRAY_APPEND(pair->repeats[side].items, pair->repeats[side].count) =
                (struct placed_value){ .repeat = row->repeat,
                                       .status = row->status,
                                       .value = row->value,
                                       .span_ns = row->accumulates ? row->span_ns : 0 };
    }
}

static const struct metric *formula_of(const struct side *side, const struct report_row *row)
{
    return row->kind == ROW_METRIC ? &side->source->result->metrics.items[row->item] : NULL;
}

static void inherit_causes(struct compared_row *row, const struct side *side, const struct report_row *source,
                           struct notes *notes)
{
    static const char *const inherited[] = { "user-only",  "kernel-only",  "multiplexing", "per-process",
                                             "other-cpus", "other-places", "some-boxes" };
    const struct metric *metric = formula_of(side, source);

    for (size_t i = 0; metric && i < metric->operands.count; i++) {
        const struct item *item = side_item_of(side, metric->operands.items[i], source->region);

        for (size_t j = 0; item && j < ARRAY_SIZE(inherited); j++)
            if (codes_have(item->causes, inherited[j]))
                codes_add(&row->causes, inherited[j]);
        if (item && row->domain.level == LEVEL_TOTAL && codes_have(item->causes, "common-places")) {
            codes_add(&row->causes, "other-places");
            notes_add(notes, NOTE_WARNING, "other-places",
                      "a metric's total is over all the CPUs, sockets and boxes of its side, and those differ; -A "
                      "compares the ones in common");
        }
    }
}

static void find_causes(struct compared_row *row, const struct metric_pair *pair, const struct side *sides,
                        struct notes *notes)
{
    const struct report_row *a = pair->first[SIDE_A], *b = pair->first[SIDE_B];
    const struct metric *a_formula = formula_of(&sides[SIDE_A], a), *b_formula = formula_of(&sides[SIDE_B], b);

    inherit_causes(row, &sides[SIDE_A], a, notes);
    inherit_causes(row, &sides[SIDE_B], b, notes);
    if (!text_equal(a->unit, b->unit)) {
        row->verdict = VERDICT_OTHER_UNIT;
        row->unit = "";
        codes_add(&row->causes, "other-unit");
        notes_add(notes, NOTE_WARNING, "other-unit", "%.200s is in '%.50s' in A, and in '%.50s' in B", a->name, a->unit,
                  b->unit);
    } else if (a_formula && b_formula && !text_equal(a_formula->text, b_formula->text)) {
        codes_add(&row->causes, "namesakes");
        notes_add(notes, NOTE_WARNING, "namesakes",
                  "a metric has one formula in A and another in B; -g or --metric gives both the same");
    }
}

static void add_row(struct comparison *comparison, struct metric_pair *pair, const struct side *sides)
{
    const struct report_row *lead = pair->first[pair->first[SIDE_A] ? SIDE_A : SIDE_B];
    struct compared_row row = { .region = pair->region,
                                .unit = lead->unit,
                                .domain = lead->domain,
                                .metric = lead->name,
                                .fractional = !lead->whole,
                                .accumulates = lead->accumulates };

    for (unsigned side = 0; side < SIDES; side++) {
        if (!pair->first[side])
            continue;
        row.sides[side].name = core_pmu_of(lead)[0] ? xasprintf("%s [%s]", lead->name, lead->pmu) : xstrdup(lead->name);
        repeats_average(&row.sides[side], &pair->repeats[side], false);
    }
    if (pair->first[SIDE_A] && pair->first[SIDE_B])
        find_causes(&row, pair, sides, &comparison->notes);
    *ARRAY_APPEND(comparison->rows, comparison->count) = row;
}

/* Below the total, only domains that both sides have get a row. `shown` has the scope at which each metric got one. */
static void add_rows_at(struct comparison *comparison, const struct side *sides, enum report_scope scope,
                        struct map *shown)
{
    struct metric_pairs pairs = { .sides = sides };

    gather(&pairs, SIDE_A, scope);
    gather(&pairs, SIDE_B, scope);
    for (size_t i = 0; i < pairs.count; i++) {
        struct metric_pair *pair = &pairs.items[i];
        const struct report_row *lead = pair->first[pair->first[SIDE_A] ? SIDE_A : SIDE_B];
        size_t *shown_at =
            map_enter_printed(shown, SIZE_MAX, "%s\n%s\n%s", pair->region, lead->name, core_pmu_of(lead));

        if (scope == REPORT_TOTAL
                ? *shown_at == SIZE_MAX
                : (*shown_at == SIZE_MAX || *shown_at == scope) && pair->first[SIDE_A] && pair->first[SIDE_B]) {
            add_row(comparison, pair, sides);
            *shown_at = scope;
        }
        free(pair->repeats[SIDE_A].items);
        free(pair->repeats[SIDE_B].items);
    }
    for (unsigned side = 0; side < SIDES; side++) {
        if (scope == REPORT_TOTAL)
            side_pass_on_findings(&sides[side], &pairs.rows[side], &comparison->notes);
        rows_release(&pairs.rows[side]);
    }
    free(pairs.items);
    map_free(&pairs.indices);
}

static bool is_of_one_host(const struct result *result)
{
    for (size_t i = 1; i < result->origin_count; i++)
        if (!text_equal(result->origins[i].host, result->origins->host))
            return false;
    return true;
}

void metrics_add_rows(struct comparison *comparison, const struct side sides[SIDES], enum report_scope scope)
{
    struct map shown = { 0 };

    if (scope != REPORT_TOTAL && is_of_one_host(sides[SIDE_A].source->result) &&
        is_of_one_host(sides[SIDE_B].source->result)) {
        add_rows_at(comparison, sides, scope, &shown);
        if (scope == REPORT_PER_NUMA)
            add_rows_at(comparison, sides, REPORT_PER_SOCKET, &shown);
    }
    add_rows_at(comparison, sides, REPORT_TOTAL, &shown);
    map_free(&shown);
}

/* The ranks of one execution take as long as the slowest of them. */
static void add_duration(struct placed_values *times, struct map *indices, uint32_t repeat, uint32_t pass, uint64_t ns)
{
    const size_t index = *map_enter_printed(indices, times->count, "%u %u", repeat, pass);

    if (!times->items || index == times->count)
        ARRAY_APPEND(times->items, times->count)->repeat = repeat;
    times->items[index].value = MAX(times->items[index].value, (long double)ns / NS_PER_SECOND);
}

/* A repeat's time is the mean of its passes. A file without executions, such as a CSV, has it in its counts. */
static void average_time(struct compared_value *time, const struct result *result)
{
    struct placed_values times = { 0 };
    struct map indices = { 0 };

    for (size_t i = 0; i < result->execution_count; i++) {
        const struct execution *execution = &result->executions[i];

        if (execution->elapsed_ns)
            add_duration(&times, &indices, execution->repeat, execution->pass, execution->elapsed_ns);
    }
    for (size_t i = 0; !result->execution_count && i < result->count_count; i++) {
        const struct count *count = &result->counts[i];

        if (!count->region && count->span_ns)
            add_duration(&times, &indices, count->repeat, count->pass, count->span_ns);
    }
    time->name = xstrdup("time");
    repeats_average(time, &times, true);
    free(times.items);
    map_free(&indices);
}

void metrics_add_time(struct comparison *comparison, const struct side sides[SIDES])
{
    struct compared_row row = {
        .region = "", .unit = "s", .domain = TOTAL_DOMAIN, .metric = "time", .fractional = true
    };

    for (size_t i = 0; i < comparison->count; i++)
        if (comparison->rows[i].metric && text_equal(comparison->rows[i].metric, row.metric))
            return;
    for (unsigned side = 0; side < SIDES; side++) {
        const struct result *result = sides[side].source->result;

        average_time(&row.sides[side], result);
        if (result_is_window(result)) /* its length was chosen, and says nothing of the work */
            row.sides[side].status = COUNT_UNAVAILABLE;
    }
    *ARRAY_APPEND(comparison->rows, comparison->count) = row;
}
