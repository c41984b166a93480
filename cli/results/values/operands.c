#include "cli/results/values/operands.h"

#include "cli/results/codes.h"

#include <stdlib.h>

#define FULL_COVERAGE (1 - 1e-12L)
#define WINDOW_TOLERANCE 0.02L

enum {
    FEW_OPERANDS = 16 /* so many need no allocation */
};

/* One event, while the origins are added up. */
struct operand {
    struct sums rest;     /* of the origins that are yet to be added */
    struct sums passes;   /* of the present origin: a sum for each pass that counted it */
    long double value;    /* of the present origin */
    struct census census; /* of the origins so far; it sums nothing if all of them left it out */
};

/* What one origin gives to a row. */
struct part {
    const struct operands *wanted;
    struct operand *operands;
    size_t count;
    bool multiplexed;
    char **codes;
    enum count_status status;
    long double coverage;
    uint64_t span_ns;
    uint32_t pass;
};

/* The first of its sums that has any terms, or NULL. */
static const struct sum *counted_sum(const struct operand *operand)
{
    for (size_t i = 0; i < operand->passes.count; i++)
        if (operand->passes.items[i].terms)
            return &operand->passes.items[i];
    return NULL;
}

static bool is_left_out(const struct operand *operand)
{
    return !counted_sum(operand);
}

/* An event that is left out stands in the way of no pass. */
static const struct sum *sum_in_pass(const struct operand *operand, uint32_t pass)
{
    for (size_t i = 0; i < operand->passes.count; i++)
        if (operand->passes.items[i].key.pass == pass)
            return &operand->passes.items[i];
    return is_left_out(operand) ? operand->passes.items : NULL;
}

/* What the sums of one pass have in common. */
struct pass_summary {
    bool has_all;
    enum count_status status;
    long double coverage;
    uint64_t span_ns, shortest_mean_ns, longest_mean_ns;
};

static struct pass_summary summarise_pass(const struct part *part, uint32_t pass)
{
    struct pass_summary summary = { .coverage = 1, .shortest_mean_ns = UINT64_MAX };

    for (size_t i = 0; i < part->count; i++) {
        const struct sum *sum = sum_in_pass(&part->operands[i], pass);

        if (!sum)
            return summary;
        if (!sum->terms)
            continue;
        summary.status = status_worse(summary.status, sum->status);
        summary.coverage = MIN(summary.coverage, sum->coverage);
        summary.span_ns = MAX(summary.span_ns, sum->span_ns);
        summary.shortest_mean_ns = MIN(summary.shortest_mean_ns, sum->mean_span_ns ? sum->mean_span_ns : UINT64_MAX);
        summary.longest_mean_ns = MAX(summary.longest_mean_ns, sum->mean_span_ns);
    }
    summary.has_all = true;
    return summary;
}

/* Several sets give the mean of their estimates, weighted by how long each ran. */
static void take_pass(struct part *part, uint32_t pass, const struct pass_summary *summary, bool first)
{
    const long double earlier = first ? 0 : part->coverage, both = earlier + summary->coverage;

    ARRAY_FOR_EACH (struct operand, operand, part->operands, part->count) {
        const struct sum *sum = sum_in_pass(operand, pass);
        long double value = sum->value;

        if (part->wanted->over_time && !sum->gauge && sum->span_ns && sum->span_ns != summary->span_ns)
            value *= (long double)summary->span_ns / (long double)sum->span_ns;
        operand->value = earlier > 0 ? (operand->value * earlier + value * summary->coverage) / both : value;
        codes_add(part->codes, sum->codes);
    }
    if (part->wanted->set_against && status_has_value(summary->status) &&
        summary->shortest_mean_ns < (1 - WINDOW_TOLERANCE) * summary->longest_mean_ns)
        codes_add(part->codes, "windows-differ");
    part->status = !first && both >= FULL_COVERAGE ? COUNT_OK : status_worse(part->status, summary->status);
    part->span_ns = MAX(part->span_ns, summary->span_ns);
    part->coverage = MIN(1, both);
    part->pass = first ? pass : ANY_PASS;
}

/* False if no pass has them all. */
static bool take_common_pass(struct part *part, uint32_t only)
{
    const struct operand *lead = part->operands;
    struct pass_summary worst = { 0 };
    uint32_t worst_pass = ANY_PASS;
    bool taken = false;

    while (lead + 1 < part->operands + part->count && is_left_out(lead))
        lead++;
    for (size_t i = 0; i < lead->passes.count && (part->multiplexed || !taken); i++) {
        const uint32_t pass = lead->passes.items[i].key.pass;

        if (only != ANY_PASS && pass != only)
            continue;
        const struct pass_summary summary = summarise_pass(part, pass);

        if (summary.has_all && status_has_value(summary.status)) {
            take_pass(part, pass, &summary, !taken);
            taken = true;
        } else if (summary.has_all && summary.status > worst.status) {
            worst = summary;
            worst_pass = pass;
        }
    }
    if (!taken && worst.has_all)
        take_pass(part, worst_pass, &worst, true);
    return taken || worst.has_all;
}

/* Brings every value to the duration of the first. */
static void take_rates(struct part *part)
{
    const struct part blank = *part;

    part->status = COUNT_SCALED;
    part->coverage = 1;
    part->pass = ANY_PASS;
    codes_add(part->codes, "from-rates");
    ARRAY_FOR_EACH (struct operand, operand, part->operands, part->count) {
        struct part alone = blank;

        alone.operands = operand;
        alone.count = 1;
        take_common_pass(&alone, ANY_PASS);
        part->status = status_worse(part->status, alone.status);
        part->coverage = MIN(part->coverage, alone.coverage);
        part->span_ns = part->span_ns ? part->span_ns : alone.span_ns;
        if (operand->passes.items->gauge)
            continue;
        if (alone.span_ns) {
            operand->value *= (long double)part->span_ns / (long double)alone.span_ns;
        } else if (!is_left_out(operand) && status_has_value(alone.status)) {
            part->status = status_worse(part->status, COUNT_UNAVAILABLE);
            codes_add(part->codes, "division-by-zero");
        }
    }
}

/* Moves the next origin's sums from `rest` to `passes`, and returns how many events it has. */
static size_t next_origin(struct operand *operands, size_t count)
{
    uint32_t origin = UINT32_MAX;
    size_t present = 0;

    for (size_t i = 0; i < count; i++)
        if (operands[i].rest.count)
            origin = MIN(origin, operands[i].rest.items->key.origin);
    for (size_t i = 0; i < count; i++) {
        struct sums *rest = &operands[i].rest;

        operands[i].passes = (struct sums){ rest->items, 0 };
        for (; rest->count && rest->items->key.origin == origin; rest->items++, rest->count--)
            operands[i].passes.count++;
        present += operands[i].passes.count > 0;
    }
    return present;
}

/* Under multiplexing, a set may have had no turn. */
static size_t most_nonzero(const struct sums *passes)
{
    size_t most = 0;

    for (size_t i = 0; i < passes->count; i++)
        most = MAX(most, passes->items[i].nonzero);
    return most;
}

/* A job lasts as long as its longest rank. */
static void add_origin(struct part part, long double *values, struct report_row *row, bool first)
{
    if (!take_common_pass(&part, part.wanted->pass))
        take_rates(&part);
    for (size_t i = 0; i < part.count; i++) {
        struct operand *operand = &part.operands[i];
        const struct sum *sum = counted_sum(operand);

        if (!sum)
            continue;
        operand->census.summed += sum->terms;
        operand->census.nonzero += most_nonzero(&operand->passes);
        operand->census.cores += sum->cores;
        values[i] += sum->gauge ? (operand->value - values[i]) * sum->terms / operand->census.summed : operand->value;
    }
    row->status = status_worse(row->status, part.status);
    row->coverage = MIN(row->coverage, part.coverage);
    row->span_ns = MAX(row->span_ns, part.span_ns);
    row->pass = first || row->pass == part.pass ? part.pass : ANY_PASS;
}

/* The counts that it does have may say why the others are missing. */
static void pass_over_origin(const struct part *part)
{
    for (size_t i = 0; i < part->count; i++) {
        const struct sums *passes = &part->operands[i].passes;

        if (passes->count && !status_has_value(passes->items->status))
            codes_add(part->codes, passes->items->codes);
    }
}

void operands_gather(const struct operands *operands, bool multiplexed, long double *values, struct census *censuses,
                     struct report_row *row)
{
    struct operand few[FEW_OPERANDS];
    const struct part blank = {
        .wanted = operands,
        .operands = operands->count <= FEW_OPERANDS ? few : xcalloc(operands->count, sizeof *few),
        .count = operands->count,
        .multiplexed = multiplexed,
        .codes = &row->codes,
    };
    bool added = false, incomplete = false;

    row->status = COUNT_OK;
    row->coverage = 1;
    row->span_ns = 0;
    row->pass = ANY_PASS;
    for (size_t i = 0; i < blank.count; i++) {
        blank.operands[i] = (struct operand){ .rest = operands->sums[i] };
        values[i] = 0;
    }
    for (size_t present; (present = next_origin(blank.operands, blank.count)) > 0;)
        if (present == blank.count) {
            add_origin(blank, values, row, !added);
            added = true;
        } else {
            pass_over_origin(&blank);
            incomplete = true;
        }
    for (size_t i = 0; i < blank.count; i++) {
        censuses[i] = blank.operands[i].census;
        if (!censuses[i].summed)
            row->status = status_worse(row->status, added ? COUNT_UNAVAILABLE : COUNT_NOT_COUNTED);
    }
    if (added && incomplete)
        codes_add(&row->codes, "not-all-ranks");
    if (blank.operands != few)
        free(blank.operands);
}
