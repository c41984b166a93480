/* The options with which `run` sets its result beside another tool's: --cross-check and --like. */
#ifndef CLI_COMMANDS_RUN_COMPARING_H
#define CLI_COMMANDS_RUN_COMPARING_H

#include "cli/commands/options/counting.h"
#include "cli/compare/cross_check.h"
#include "cli/compare/like.h"

/* clang-format off */
#define OPTIONS_COMPARING \
    { OPT_CROSS_CHECK, 0, NULL, "have perf stat count too, and exit 1 if the counts differ", false }, \
    { OPT_PERF_EVENT, 0, "EVENTS", "give perf these strings, not msrstat's translations", true }, \
    { OPT_LIKE, 0, "FILE", "count what this result of perf or LIKWID counted, and compare", false }, \
    { OPT_BASIS, 0, "BASIS", "judge --like by count or by rate (rate if the durations differ)", false }, \
    OPTION_TOLERANCE
/* clang-format on */

/* Start with { 0 }. */
struct comparing {
    long double tolerance;
    enum basis basis;
    struct cross_check *cross_check; /* or NULL */
    struct like like;                /* has no path without --like */
    struct speller speller;          /* for `like` */
    struct implied_selection implied;
};

/* Before the CPUs and events are chosen: checks the options, and reads the file of --like into `implied`. */
bool comparing_open(struct comparing *comparing, struct opened_machine *opened, const struct arguments *arguments,
                    struct error *err);

/* Once they are chosen: lets a cross-check take part in the measurement. */
bool comparing_attach(struct comparing *comparing, const struct measurement_spec *spec, struct measure_options *options,
                      const struct arguments *arguments, struct error *err);

/* After a measurement that went well: prints the comparison, if one was asked for, and returns the exit status. */
int comparing_finish(struct comparing *comparing, const struct result *measured, const struct measure_options *options,
                     struct launcher *launcher, struct error *err);

void comparing_close(struct comparing *comparing);

#endif
