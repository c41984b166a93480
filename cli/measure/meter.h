/* What is to be counted, bound to this machine's registers: it programs one pass at a time, and takes it back. */
#ifndef CLI_MEASURE_METER_H
#define CLI_MEASURE_METER_H

#include "arch/pmu/numa.h"
#include "cli/measure/journal/ranks.h"
#include "cli/measure/journal/settings.h"
#include "cli/measure/spec.h"
#include "cli/results/result.h"

struct meter_options {
    struct settings settings;
    const struct launcher *launcher; /* or NULL */
    char *const *command;            /* for the result, or NULL */
    bool as_rank;                    /* leave to other ranks what they count already */
};

struct meter {
    struct measurement_spec spec;
    struct result *result;
    struct claim claim;
    struct ranks ranks;
    struct numa_map numa;
    struct passes passes;
    size_t pass_count;
    size_t lasting_entries;  /* of the journal: the settings, which outlast the passes */
    struct cpuset set_aside; /* CPUs that have gone offline */
    size_t stranded_entries; /* of the journal, after the lasting ones: what could not be undone on them */
    size_t planned_entries;  /* of the journal, before those of meter_amend */
    bool busy_known;         /* in this turn */
};

/* Begins `result` and our turn. On success, call meter_close. */
bool meter_open(struct meter *meter, const struct measurement_spec *spec, const struct meter_options *options,
                struct result *result, struct error *err);

/* Takes a turn, and appends passes for the chosen ones of the result's metrics. */
bool meter_add_passes(struct meter *meter, const bool *chosen, struct error *err);

/* Takes a turn, and plans a pass around what others hold now. Call plan_free whatever it returns. */
bool meter_plan(struct meter *meter, size_t pass, struct plan *plan, struct error *err);

/* Takes back the pass before, then plans and programs this one. Call meter_unprogram and plan_free whatever it
 * returns. Our turn lasts until meter_end_turn. */
bool meter_program(struct meter *meter, size_t pass, struct plan *plan, struct error *err);
bool meter_unprogram(struct meter *meter, struct error *err);
bool meter_end_turn(struct meter *meter, struct error *err);

/* In our turn, adds some writes to the pass that is programmed. On failure they are taken back. */
bool meter_amend(struct meter *meter, const struct plan *plan);

/* Takes a turn, unless a neighbour keeps it for too long. */
bool meter_try_turn(struct meter *meter);

/* Leaves CPUs that have gone offline out of the plans to come; false if there are none. Take them back before the
 * registers are restored for good. */
bool meter_set_aside_offline(struct meter *meter);
bool meter_has_cpus_back(const struct meter *meter);
void meter_take_cpus_back(struct meter *meter);

/* A count of 0 for the tally, or one that says why there can be none. */
struct count meter_blank_count(const struct meter *meter, const struct tally *tally);

bool meter_close(struct meter *meter, struct error *err);

#endif
