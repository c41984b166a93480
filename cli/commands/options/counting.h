/* What the commands that count have in common: choosing events or a recipe, and judging the counts. */
#ifndef CLI_COMMANDS_OPTIONS_COUNTING_H
#define CLI_COMMANDS_OPTIONS_COUNTING_H

#include "cli/commands/options/shared.h"
#include "cli/measure/session.h"

/* clang-format off */
#define OPTION_PAUSE_WATCHDOG { OPT_PAUSE_WATCHDOG, 0, NULL, "switch the NMI watchdog off meanwhile, to free its counter", false }
#define OPTION_PREFETCH { OPT_PREFETCH, 0, "off", "switch the prefetchers off meanwhile; or some: l2=off", false }
/* clang-format on */

/* OPTIONS_SELECTION, OPTIONS_RECIPE, and --passes or --multiplex. Call spec_free whatever it returns. */
bool spec_from_arguments(struct measurement_spec *spec, struct opened_machine *opened,
                         const struct arguments *arguments, struct error *err);

/* What a file asks to have counted: events beside those of the options, and CPUs in place of theirs. */
struct implied_selection {
    struct text_list events; /* they may be more than the counters can take at once */
    const char *cpus;        /* or NULL */
    bool all_cpus;
    bool overview; /* in place of ipc, where no events are named */
};

bool spec_with_implied(struct measurement_spec *spec, struct opened_machine *opened, const struct arguments *arguments,
                       const struct implied_selection *implied, struct error *err);

/* For a command that pins no workload: beside a recipe, -C says only where events are counted. */
bool check_cpus_apply(const struct arguments *arguments, struct error *err);

/* Fails, with the first reason, if a count was spoilt while it was taken. */
bool check_counts(const struct result *result, struct error *err);

#endif
