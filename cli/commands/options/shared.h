/* The options that several commands take, so that each means the same everywhere. */
#ifndef CLI_COMMANDS_OPTIONS_SHARED_H
#define CLI_COMMANDS_OPTIONS_SHARED_H

#include "cli/commands/options/outputs.h"
#include "cli/compare/comparison.h"
#include "cli/measure/selection.h"

/* clang-format off */
#define OPTION_CPUS { OPT_CPUS, 'C', "CPUS", "the CPUs to count on, as in 0-3,8, S0:0-3, big or small", false }
#define OPTION_METRIC { OPT_METRIC, 0, "NAME=EXPR", "a metric over events, as in 'ipc=instructions/cycles'", true }
#define OPTION_METRICS { OPT_METRICS, 'M', "NAMES", "Intel's or AMD's metrics; see 'msrstat list metrics'", true }
#define OPTION_TOPDOWN { OPT_TOPDOWN, 0, "LEVEL", "find the bottleneck: the top-down tree to LEVEL, or auto", false }
#define OPTION_GROUP { OPT_GROUP, 'g', "GROUP", "a group of metrics, by name or path; see 'msrstat list groups'", true }
#define OPTION_EVENTS_JSON { OPT_EVENTS_JSON, 0, "PATH", "more events, from perf's or Intel's JSON file or folder", true }
#define OPTION_DESCRIPTIONS { OPT_DESCRIPTIONS, 0, "FOLDER", "the vendor's texts, from a perfmon or Linux checkout", false }
#define OPTION_FORCE { OPT_FORCE, 0, NULL, "borrow busy counters, and program what an erratum forbids", false }
#define OPTION_PASSES { OPT_PASSES, 0, NULL, "allow more events than counters, by running the workload again", false }
#define OPTION_TOLERANCE { OPT_TOLERANCE, 0, "PERCENT", "how far two values may differ, of the greater (5)", false }

#define OPTIONS_SELECTION \
    OPTION_CPUS, \
    { OPT_ALL_CPUS, 'a', NULL, "count on every online CPU", false }, \
    { OPT_EVENT, 'e', "EVENTS", "events, separated by commas, in any tool's spelling", true }, \
    { OPT_EVENT_LIST, 0, "FILE", "events from a file: one a line, or pcm-raw's or nanoBench's list", true }, \
    OPTION_GROUP, OPTION_METRICS, OPTION_METRIC, OPTION_EVENTS_JSON, OPTION_FORCE

#define OPTIONS_RECIPE \
    { OPT_RECIPE, 0, "FILE", "a raw set-up: lines of wrmsr, rdmsr, setpci and sleep", false }, \
    { OPT_FIT, 0, NULL, "fit the recipe to this machine's CPUs, boxes and PCI buses", false }, \
    { OPT_ALLOW_ANY_REGISTER, 0, NULL, "let the recipe touch registers outside the counter units", false }

#define OPTIONS_MACHINE \
    { OPT_MODEL, 0, "NAME", "for that CPU instead of this one; see 'msrstat list models'", false }, \
    { OPT_MACHINE, 0, "FILE", "for the machine that 'msrstat doctor --dump' described", false }
/* clang-format on */

/* The machine that --model or --machine names, or else this one, identified. */
struct opened_machine {
    struct machine machine;
    struct access *access; /* NULL unless it is this one */
};

/* Whether --model or --machine was given. */
bool machine_is_named(const struct arguments *arguments);

/* Call machine_close whatever it returns. */
bool machine_open(struct opened_machine *opened, const struct arguments *arguments, struct error *err);
void machine_close(struct opened_machine *opened);

/* The machine's catalogue, with --events-json and --descriptions loaded; NULL on failure. */
struct catalogue *catalogue_from_arguments(const struct opened_machine *opened, const struct arguments *arguments,
                                           struct notes *notes, struct error *err);

/* Every value of an option that can be repeated. The caller frees `items`. */
struct text_list values_of(const struct arguments *arguments, enum option_id id);

/* --tolerance as a fraction, or the default. */
bool tolerance_from_arguments(const struct arguments *arguments, long double *tolerance, struct error *err);
bool basis_from_arguments(const struct arguments *arguments, enum basis *basis, struct error *err);

#endif
