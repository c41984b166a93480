#include "cli/measure/run/drift.h"

#include "base/memory.h"
#include "cli/results/topdown.h"

#include <math.h>
#include <stdlib.h>

#define NOTABLE_DRIFT 0.05
#define NOTABLE_POINTS 5 /* in a share of the pipeline's slots */

/* A value for each pass of each repeat; NAN where there is none. */
struct grid {
    double *cells;
    size_t repeats, passes;
};

static void clear(const struct grid *grid)
{
    for (size_t i = 0; i < grid->repeats * grid->passes; i++)
        grid->cells[i] = NAN;
}

/* The most that a pass fell short of the greatest of its repeat, as a fraction; NAN if no two can be compared. */
static double widest_spread(const struct grid *grid)
{
    double widest = NAN;

    for (size_t repeat = 0; repeat < grid->repeats; repeat++) {
        double least = INFINITY, most = 0;
        size_t known = 0;

        for (const double *cell = &grid->cells[repeat * grid->passes]; cell < &grid->cells[(repeat + 1) * grid->passes];
             cell++)
            if (isfinite(*cell)) {
                least = fmin(least, *cell);
                most = fmax(most, *cell);
                known++;
            }
        if (known > 1 && most > 0)
            widest = fmax(widest, (most - least) / most);
    }
    return widest;
}

static double spread_of_time(const struct result *result, const struct grid *grid)
{
    clear(grid);
    for (size_t i = 0; i < result->execution_count; i++) {
        const struct execution *execution = &result->executions[i];

        grid->cells[execution->repeat * grid->passes + execution->pass] = (double)execution->elapsed_ns;
    }
    return widest_spread(grid);
}

static double spread_of_event(const struct result *result, const struct grid *grid, size_t event)
{
    clear(grid);
    for (size_t i = 0; i < result->count_count; i++) {
        const struct count *count = &result->counts[i];
        double *cell = &grid->cells[count->repeat * grid->passes + count->pass];

        /* One invalid count makes its sum infinite, and so unknown. */
        if (count->event == event && !count->region)
            *cell = (isnan(*cell) ? 0 : *cell) + (status_has_value(count->status) ? (double)count->value : INFINITY);
    }
    return widest_spread(grid);
}

/* Returns whether it is notable. */
static bool print_spread(FILE *out, const char *name, double spread)
{
    if (!isnan(spread))
        fprintf(out, "%s%.1f%% in %s", ftell(out) ? ", " : "", 100 * spread, name);
    return spread > NOTABLE_DRIFT;
}

void drift_note(struct result *result, size_t pass_count, const struct event_set *witnesses)
{
    if (pass_count < 2 || result->execution_count < 2)
        return;
    struct grid grid = { .repeats = result->executions[result->execution_count - 1].repeat + 1, .passes = pass_count };
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);

    grid.cells = xcalloc(grid.repeats * grid.passes, sizeof *grid.cells);
    bool notable = print_spread(out, "time", spread_of_time(result, &grid));

    for (size_t i = 0; i < witnesses->count; i++) {
        const size_t event = witnesses->items[i];

        notable = print_spread(out, result->events[event].name, spread_of_event(result, &grid, event)) || notable;
    }
    const char *node = NULL;
    const double points = topdown_drift(result, &node);

    if (node)
        fprintf(out, "%s%.1f points at level 1%s%s", ftell(out) ? ", " : "", points, points >= 0.05 ? ", in " : "",
                points >= 0.05 ? node : "");
    notable = notable || points > NOTABLE_POINTS;
    fclose(out);
    if (length)
        notes_add(&result->notes, notable ? NOTE_WARNING : NOTE_INFO, "pass-drift", "the %zu passes differ by %s%s",
                  pass_count, text, notable ? "; compare counts only within a pass" : "");
    free(text);
    free(grid.cells);
}
