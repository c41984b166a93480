#include "cli/compare/verdicts.h"

#include "base/host.h"
#include "base/text.h"
#include "cli/compare/welch.h"
#include "cli/results/frame.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SAME_WINDOW 0.001L /* windows that differ by less are compared as they are */
#define TIMER_LATENESS_NS (25 * NS_PER_MS)

/* What ended a side's counting. */
enum ending {
    ENDED_BY_WORK,  /* a command ran to its end, so its counts stand however long it took */
    ENDED_BY_CLOCK, /* it is a window of time, so its counts grow with its length */
    PROBABLY_BY_CLOCK,
    ENDING_UNKNOWN,
};

bool result_is_window(const struct result *result)
{
    return (result->execution_count && result->executions->window) || notes_have(&result->notes, "cut-short");
}

static bool runs_program(const char *command, const char *program)
{
    char *path = xstrndup(command, strcspn(command, " "));
    const bool same = text_equal(basename(path), program);

    free(path);
    return same;
}

static bool lasted_whole_seconds(const struct result *result)
{
    const uint64_t span_ns =
        frame_span(&(struct frame){ .counts = result->counts, .count = result->count_count }, ANY_PASS);

    return span_ns >= NS_PER_SECOND && span_ns % NS_PER_SECOND < TIMER_LATENESS_NS;
}

/* perf does not name its command under -a or -C, and LIKWID and CSV never do. "task" is a process that perf joined. */
static enum ending ending_of(const struct result *result)
{
    const char *command = result->origins->command;
    const bool sleeps = command && runs_program(command, "sleep");

    if (result_is_window(result) || (command && text_after(command, "task ")) || (sleeps && result->origins->machine))
        return ENDED_BY_CLOCK;
    if (command && !sleeps && !runs_program(command, "timeout"))
        return ENDED_BY_WORK;
    return sleeps || lasted_whole_seconds(result) ? PROBABLY_BY_CLOCK : ENDING_UNKNOWN;
}

static bool within(long double a, long double b, long double tolerance, long double rounding)
{
    return fabsl(a - b) <= tolerance * fmaxl(fabsl(a), fabsl(b)) + rounding;
}

bool durations_differ(long double a, long double b, long double tolerance)
{
    return a > 0 && b > 0 && !within(a, b, fmaxl(tolerance, DEFAULT_TOLERANCE), 0);
}

bool row_is_compared(const struct compared_row *row)
{
    return row->verdict == VERDICT_AGREE || row->verdict == VERDICT_DIFFER;
}

bool row_has_rates(const struct compared_row *row)
{
    return row_is_compared(row) && row->sides[SIDE_A].seconds > 0 && row->sides[SIDE_B].seconds > 0;
}

const struct spread *row_sample(const struct compared_row *row, unsigned side)
{
    return row->by_rate ? &row->sides[side].rates : &row->sides[side].values;
}

struct change row_change(const struct compared_row *row)
{
    const struct spread *a = row_sample(row, SIDE_A), *b = row_sample(row, SIDE_B);
    struct change change = { .tested = a->count > 1 && b->count > 1 };

    if (a->mean != b->mean)
        change.fraction = a->mean != 0 ? (b->mean - a->mean) / fabsl(a->mean) : copysignl(INFINITY, b->mean);
    if (change.tested)
        change.p = welch_test(a, b).p;
    return change;
}

static bool agrees(const struct compared_row *row, long double tolerance)
{
    const long double seconds = row->by_rate ? fminl(row->sides[SIDE_A].seconds, row->sides[SIDE_B].seconds) : 1;

    return within(row_sample(row, SIDE_A)->mean, row_sample(row, SIDE_B)->mean, tolerance, row->rounding / seconds);
}

static enum verdict verdict_of(const struct compared_row *row, long double tolerance)
{
    const struct compared_value *a = &row->sides[SIDE_A], *b = &row->sides[SIDE_B];

    if (!a->name || !b->name)
        return a->name ? VERDICT_ONLY_A : VERDICT_ONLY_B;
    if (row->verdict != VERDICT_OTHER_EVENT && (!status_has_value(a->status) || !status_has_value(b->status)))
        return VERDICT_NO_VALUE;
    if (!row_is_compared(row))
        return row->verdict;
    return agrees(row, tolerance) ? VERDICT_AGREE : VERDICT_DIFFER;
}

static bool took_other_time(const struct compared_row *row, long double tolerance)
{
    return !row->region[0] && row_has_rates(row) &&
           durations_differ(row->sides[SIDE_A].seconds, row->sides[SIDE_B].seconds, tolerance);
}

/* A count that stayed the same over another time is the mark of the same work. The rows have verdicts by count. */
static bool shows_same_work(const struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->count; i++) {
        const struct compared_row *row = &comparison->rows[i];

        if (took_other_time(row, comparison->tolerance) && row->verdict == VERDICT_AGREE &&
            row->sides[SIDE_A].value > row->rounding)
            return true;
    }
    return false;
}

/* Doubt goes to the counts, since by rate a program that became slower would look unchanged. */
static bool are_windows(const struct comparison *comparison, enum ending a, enum ending b)
{
    if (a == ENDED_BY_CLOCK || b == ENDED_BY_CLOCK)
        return true;
    return a != ENDING_UNKNOWN && b != ENDING_UNKNOWN && (a == PROBABLY_BY_CLOCK || b == PROBABLY_BY_CLOCK) &&
           !shows_same_work(comparison);
}

/* A region is a piece of work, whatever ended the run. */
static bool needs_rates(const struct compared_row *row)
{
    return !row->region[0] && !within(row->sides[SIDE_A].seconds, row->sides[SIDE_B].seconds, SAME_WINDOW, 0);
}

static void judge_by_rate(struct comparison *comparison, struct compared_row *row)
{
    if (row_has_rates(row)) {
        row->by_rate = true;
        row->verdict = verdict_of(row, comparison->tolerance);
    } else if (row_is_compared(row) && row->accumulates) {
        row->verdict = VERDICT_NO_VALUE;
        notes_add(&comparison->notes, NOTE_WARNING, "no-duration",
                  "a file does not say how long it counted, so it has no rates; compare the counts with --basis count");
    }
}

static void choose_basis(struct comparison *comparison, const struct compare_options *options)
{
    const enum ending a = ending_of(options->sides[SIDE_A].result), b = ending_of(options->sides[SIDE_B].result);
    const bool windows = are_windows(comparison, a, b);

    for (size_t i = 0; i < comparison->count; i++) {
        struct compared_row *row = &comparison->rows[i];

        if (windows && row_has_rates(row) && needs_rates(row)) {
            judge_by_rate(comparison, row);
            notes_add(&comparison->notes, NOTE_INFO, "by-rate",
                      "%s, so rates are compared; if both did the same work, give --basis count",
                      a == ENDED_BY_CLOCK || b == ENDED_BY_CLOCK ? "a side counted for a set time"
                                                                 : "a side seems to have counted for a set time");
        } else if (row->verdict == VERDICT_DIFFER && took_other_time(row, comparison->tolerance) &&
                   (a != ENDED_BY_WORK || b != ENDED_BY_WORK)) {
            notes_add(&comparison->notes, NOTE_INFO, "by-count",
                      "counts are compared, as for the same work; for two windows of a steady load, give --basis rate");
        }
    }
}

void verdicts_give(struct comparison *comparison, const struct compare_options *options)
{
    for (size_t i = 0; i < comparison->count; i++) {
        comparison->rows[i].verdict = verdict_of(&comparison->rows[i], comparison->tolerance);
        if (options->basis == BASIS_RATE)
            judge_by_rate(comparison, &comparison->rows[i]);
    }
    if (options->basis == BASIS_AUTO)
        choose_basis(comparison, options);
    for (size_t i = 0; i < comparison->count; i++)
        comparison->verdicts[comparison->rows[i].verdict]++;
}
