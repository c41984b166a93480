#include "cli/results/values/verdicts.h"

#include "base/map.h"
#include "base/text.h"
#include "cli/results/codes.h"

#include <math.h>
#include <stdlib.h>

#define NOTE_BANDWIDTH_BOUND "bandwidth-bound"
#define NOTE_REMOTE_BOUND "remote-bound"
#define NOTE_LATENCY_BOUND "latency-bound"
#define NOTE_NOT_MEMORY_BOUND "not-memory-bound"
#define NOTE_UNDER_MEMORY_ROOF "under-memory-roof"
#define NOTE_UNDER_COMPUTE_ROOF "under-compute-roof"
#define NOTE_NO_VERDICT "no-verdict"

#define BANDWIDTH_BOUND_PERCENT 60 /* of the peak; a pure stream reaches 70 to 90 */
#define REMOTE_BOUND_PERCENT 40    /* memory that is spread over two sockets gives 50 */
#define WAITING_LOADS 0.3          /* under way at once, for each busy CPU */
#define FEWEST_BUSY_CPUS 0.25
#define MOST_OVER_PEAK 1.05 /* windows differ a little; beyond this a peak is wrong */

enum {
    MOST_VERDICT_NOTES = 1024 /* the rows still have every code */
};

enum figure {
    BANDWIDTH,
    PEAK_BANDWIDTH,
    LATENCY,
    REMOTE,
    LOADS,
    BUSY_CPUS,
    FLOPS,
    FLOPS_DP,
    FLOPS_SP,
    PEAK_DP,
    PEAK_SP,
    INTENSITY,
    INTENSITY_DP,
    INTENSITY_SP,
    FIGURES
};

static const char *const metric_names[FIGURES] = {
    [BANDWIDTH] = "mem_bandwidth",
    [PEAK_BANDWIDTH] = "mem_peak",
    [LATENCY] = "mem_latency",
    [REMOTE] = "mem_remote",
    [LOADS] = "mem_loads",
    [BUSY_CPUS] = "busy_cpus",
    [FLOPS] = "flops",
    [FLOPS_DP] = "flops_dp",
    [FLOPS_SP] = "flops_sp",
    [PEAK_DP] = "peak_flops",
    [PEAK_SP] = "peak_flops_sp",
    [INTENSITY] = "intensity",
    [INTENSITY_DP] = "intensity_dp",
    [INTENSITY_SP] = "intensity_sp",
};

#define ROOFLINE_FIGURES (BIT(INTENSITY) | BIT(INTENSITY_DP) | BIT(INTENSITY_SP))

/* One place in one region. */
struct site {
    const struct report_row *first;
    uint64_t shown;         /* a bit for each figure that has a row */
    double values[FIGURES]; /* NAN where one has no value */
    bool is_estimate, mixes_scopes;
};

static enum figure figure_named(const char *name)
{
    enum figure figure = 0;

    while (figure < FIGURES && !text_equal(name, metric_names[figure]))
        figure++;
    return figure;
}

static enum figure figure_of(const struct report_row *row)
{
    return row->is_count ? FIGURES : figure_named(row->name);
}

/* A hybrid CPU has a row for each core type. */
static void take_row(struct site *site, const struct report_row *row, enum figure figure)
{
    const double earlier = site->shown & BIT(figure) ? site->values[figure] : 0;

    site->values[figure] = status_has_value(row->status) ? earlier + (double)row->value : NAN;
    site->shown |= BIT(figure);
    site->is_estimate |= row->status == COUNT_SCALED;
    site->mixes_scopes |= codes_have(row->codes, "mixed-scope");
}

static struct site *sites_of(const struct rows *rows, size_t *count)
{
    struct site *sites = NULL;
    struct map indices = { 0 };

    ARRAY_FOR_EACH (const struct report_row, row, rows->items, rows->count) {
        const enum figure figure = figure_of(row);

        if (figure == FIGURES || row->domain.box != ALL_BOXES)
            continue;
        const size_t index = *map_enter_printed(&indices, *count, "%u %s %s", row->region,
                                                domain_name(row->domain).text, row->host ? row->host : "");

        if (!sites || index == *count) {
            struct site *site = ARRAY_APPEND(sites, *count);

            site->first = row;
            for (size_t i = 0; i < FIGURES; i++)
                site->values[i] = NAN;
        }
        take_row(&sites[index], row, figure);
    }
    map_free(&indices);
    return sites;
}

/* Each judge writes the rest of a sentence that starts with the place, and returns the code. */

static const char *say_lacking(const struct site *site, uint64_t needed, FILE *out)
{
    const char *separator = " lacks ";

    for (size_t i = 0; i < FIGURES; i++)
        if ((needed & BIT(i)) && isnan(site->values[i])) {
            fprintf(out, "%s%s", separator, metric_names[i]);
            separator = " and ";
        }
    return NOTE_NO_VERDICT;
}

static bool exceeds(double value, double peak, const char *peak_name, FILE *out)
{
    if (value > MOST_OVER_PEAK * peak)
        fprintf(out, " has no verdict: it reached %.1f, so a %s of %.1f cannot be right", value, peak_name, peak);
    return value > MOST_OVER_PEAK * peak;
}

/* By Little's law, the loads that are under way are their rate times their latency. */
static double waiting_loads(const double *values)
{
    if (values[LOADS] == 0 || values[BUSY_CPUS] < FEWEST_BUSY_CPUS)
        return 0;
    return values[LOADS] * 1e6 * values[LATENCY] * 1e-9 / values[BUSY_CPUS];
}

static const char *judge_memory(const struct site *site, FILE *out)
{
    const double *values = site->values, waiting = waiting_loads(values);
    const double used = values[BANDWIDTH] == 0 ? 0 : 100 * values[BANDWIDTH] / values[PEAK_BANDWIDTH];

    if (exceeds(values[BANDWIDTH], values[PEAK_BANDWIDTH], metric_names[PEAK_BANDWIDTH], out))
        return NOTE_NO_VERDICT;
    if (used >= BANDWIDTH_BOUND_PERCENT) {
        fprintf(out, " is bound by memory bandwidth: it moves %.0f%% of its peak of %.1f GB/s", used,
                values[PEAK_BANDWIDTH]);
        return NOTE_BANDWIDTH_BOUND;
    }
    if (waiting >= WAITING_LOADS && values[REMOTE] >= REMOTE_BOUND_PERCENT) {
        fprintf(out,
                " is bound by remote memory: a busy CPU waits for %.2f loads at a time, and %.0f%% of them are remote",
                waiting, values[REMOTE]);
        return NOTE_REMOTE_BOUND;
    }
    if (isnan(used) || isnan(waiting)) {
        fputs(" has no verdict on memory: it", out);
        return say_lacking(site,
                           BIT(BANDWIDTH) | BIT(PEAK_BANDWIDTH) |
                               (isnan(waiting) ? BIT(LATENCY) | BIT(LOADS) | BIT(BUSY_CPUS) : 0),
                           out);
    }
    fprintf(out, " is %s: it moves %.0f%% of its peak, and ",
            waiting >= WAITING_LOADS ? "bound by memory latency" : "not bound by memory", used);
    if (values[BUSY_CPUS] < FEWEST_BUSY_CPUS)
        fputs("its counted CPUs are all but idle", out);
    else
        fprintf(out, "a busy CPU waits for %.2f loads at a time", waiting);
    if (waiting < WAITING_LOADS)
        return NOTE_NOT_MEMORY_BOUND;
    fprintf(out, ", each for %.0f ns", values[LATENCY]);
    return NOTE_LATENCY_BOUND;
}

/* The operations, and the roof for their mix of precisions. Returns the figures that it went by. */
static uint64_t find_compute_roof(const struct site *site, struct roofline_point *point)
{
    const double *values = site->values;
    const uint64_t mixed = BIT(FLOPS_DP) | BIT(FLOPS_SP) | BIT(PEAK_DP) | BIT(PEAK_SP);

    if ((site->shown & mixed) == mixed) {
        point->flops = values[FLOPS_DP] + values[FLOPS_SP];
        point->peak_flops = point->flops / (values[FLOPS_DP] / values[PEAK_DP] + values[FLOPS_SP] / values[PEAK_SP]);
        return mixed;
    }
    const bool is_single = (site->shown & (BIT(PEAK_DP) | BIT(PEAK_SP))) == BIT(PEAK_SP);
    const enum figure peak = is_single ? PEAK_SP : PEAK_DP, precise = is_single ? FLOPS_SP : FLOPS_DP;
    const enum figure rate = site->shown & BIT(precise) ? precise : FLOPS;

    point->flops = values[rate];
    point->peak_flops = values[peak];
    return BIT(rate) | BIT(peak);
}

static const char *judge_roofline(const struct site *site, struct verdict *verdict, FILE *out)
{
    struct roofline_point *point = &verdict->point;
    const uint64_t figures = find_compute_roof(site, point);
    const bool assumes_double = figures == (BIT(FLOPS) | BIT(PEAK_DP));

    point->bandwidth = site->values[BANDWIDTH];
    point->peak_bandwidth = site->values[PEAK_BANDWIDTH];
    if (point->flops == 0) {
        fputs(" is under neither roof: it did no floating-point work", out);
        return NOTE_NO_VERDICT;
    }
    if (isnan(point->flops + point->peak_flops + point->bandwidth + point->peak_bandwidth)) {
        fputs(" has no verdict on its roof: it", out);
        return say_lacking(site, figures | BIT(BANDWIDTH) | BIT(PEAK_BANDWIDTH), out);
    }
    if (exceeds(point->bandwidth, point->peak_bandwidth, metric_names[PEAK_BANDWIDTH], out))
        return NOTE_NO_VERDICT;
    const double memory_roof =
        point->bandwidth > 0 ? point->flops / point->bandwidth * point->peak_bandwidth : INFINITY;
    const double roof = fmin(memory_roof, point->peak_flops);

    verdict->has_point = true;
    fprintf(out, " is under the %s roof: it reaches %.1f of %.1f GFLOP/s (%.0f%%)",
            memory_roof < point->peak_flops ? "memory" : "compute", point->flops, roof, 100 * point->flops / roof);
    if (assumes_double)
        fputs(", if its operations are in double precision", out);
    if (site->mixes_scopes)
        fputs("; the memory traffic is also that of CPUs that were not counted", out);
    return memory_roof < point->peak_flops ? NOTE_UNDER_MEMORY_ROOF : NOTE_UNDER_COMPUTE_ROOF;
}

static void say_place(const struct report_row *row, const struct result *result, FILE *out)
{
    fputs(row->domain.level == LEVEL_TOTAL ? "the run" : domain_name(row->domain).text, out);
    if (result->origin_count > 1 && row->host)
        fprintf(out, " of %.200s", row->host);
    if (row->region)
        fprintf(out, ", in region %.200s,", result->regions[row->region - 1].name);
}

static void add_verdict(struct verdicts *verdicts, const struct result *result, const struct site *site, bool of_roof)
{
    struct verdict *verdict = ARRAY_APPEND(verdicts->items, verdicts->count);
    size_t length;
    FILE *out = xmemstream(&verdict->text, &length);

    verdict->host = site->first->host;
    verdict->region = site->first->region;
    verdict->domain = site->first->domain;
    say_place(site->first, result, out);
    verdict->code = of_roof ? judge_roofline(site, verdict, out) : judge_memory(site, out);
    if (site->is_estimate && !text_equal(verdict->code, NOTE_NO_VERDICT))
        fputs("; some of its figures are estimates", out);
    fclose(out);
}

/* The pure part: all that it needs of the result is its names. */
static void judge_rows(struct verdicts *verdicts, const struct result *result, const struct rows *rows)
{
    size_t count = 0;
    struct site *sites = sites_of(rows, &count);

    for (size_t i = 0; i < count; i++) {
        if (sites[i].shown & BIT(LOADS))
            add_verdict(verdicts, result, &sites[i], false);
        if (sites[i].shown & ROOFLINE_FIGURES)
            add_verdict(verdicts, result, &sites[i], true);
    }
    free(sites);
}

static bool asks_for_verdict(const char *name)
{
    return BIT(figure_named(name)) & (BIT(LOADS) | ROOFLINE_FIGURES);
}

static bool has_anything_to_judge(const struct result *result)
{
    for (size_t i = 0; i < result->metrics.count; i++)
        if (asks_for_verdict(result->metrics.items[i].name))
            return true;
    for (size_t i = 0; i < result->event_count; i++)
        if (result->events[i].derived && asks_for_verdict(result->events[i].name))
            return true;
    return false;
}

static bool are_all_by_numa_node(const struct rows *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        if (figure_of(&rows->items[i]) != FIGURES && rows->items[i].domain.level != LEVEL_NUMA)
            return false;
    return rows->count > 0;
}

void verdicts_find(struct verdicts *verdicts, const struct result *result, enum report_scope scope)
{
    struct rows rows = { 0 };

    if (!has_anything_to_judge(result))
        return;
    if (scope == REPORT_PER_NUMA)
        rows_summarise(&rows, result, scope);
    if (!are_all_by_numa_node(&rows)) {
        rows_release(&rows);
        rows_summarise(&rows, result, REPORT_PER_SOCKET);
    }
    judge_rows(verdicts, result, &rows);
    rows_release(&rows);
}

bool verdict_has_code(const char *code)
{
    static const char *const codes[] = { NOTE_BANDWIDTH_BOUND,  NOTE_REMOTE_BOUND,      NOTE_LATENCY_BOUND,
                                         NOTE_NOT_MEMORY_BOUND, NOTE_UNDER_MEMORY_ROOF, NOTE_UNDER_COMPUTE_ROOF,
                                         NOTE_NO_VERDICT };

    for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
        if (text_equal(code, codes[i]))
            return true;
    return false;
}

void verdicts_add_notes(const struct verdicts *verdicts, struct notes *notes)
{
    notes_drop(notes, verdict_has_code);
    for (size_t i = 0; i < verdicts->count && i < MOST_VERDICT_NOTES; i++)
        notes_add(notes, NOTE_INFO, verdicts->items[i].code, "%s", verdicts->items[i].text);
}

void verdicts_add_codes(const struct verdicts *verdicts, const struct report_row *row, char **codes)
{
    if (row->is_count || !text_equal(row->name, metric_names[BANDWIDTH]))
        return;
    for (size_t i = 0; i < verdicts->count; i++) {
        const struct verdict *verdict = &verdicts->items[i];
        const bool is_there = row->domain.level == verdict->domain.level && row->domain.id == verdict->domain.id;

        if (row->region == verdict->region && (!row->host || text_equal(row->host, verdict->host)) &&
            (is_there || row->domain.level == LEVEL_TOTAL))
            codes_add(codes, verdict->code);
    }
}

void verdicts_free(struct verdicts *verdicts)
{
    for (size_t i = 0; i < verdicts->count; i++)
        free(verdicts->items[i].text);
    free(verdicts->items);
    *verdicts = (struct verdicts){ 0 };
}
