/* What is to be counted, bound to this machine's registers: it programs one pass at a time, and takes it back. */
#ifndef CLI_MEASURE_SESSION_H
#define CLI_MEASURE_SESSION_H

#include "arch/pmu/numa.h"
#include "cli/measure/journal/ranks.h"
#include "cli/measure/journal/settings.h"
#include "cli/measure/spec.h"
#include "cli/results/result.h"

struct session_options {
    struct settings settings;
    const struct launcher *launcher; /* or NULL */
    char *const *command;            /* for the result, or NULL */
    bool as_rank;                    /* leave to other ranks what they count already */
};

struct pmu_session {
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
    size_t planned_entries;  /* of the journal, before those of session_amend */
    bool busy_known;         /* in this turn */
};

/* Begins `result` and our turn. On success, call session_close. */
bool session_open(struct pmu_session *session, const struct measurement_spec *spec,
                  const struct session_options *options, struct result *result, struct error *err);

/* Takes a turn, and appends passes for the chosen ones of the result's metrics. */
bool session_add_passes(struct pmu_session *session, const bool *chosen, struct error *err);

/* Takes a turn, and plans a pass around what others hold now. Call plan_free whatever it returns. */
bool session_plan(struct pmu_session *session, size_t pass, struct plan *plan, struct error *err);

/* Takes back the pass before, then plans and programs this one. Call session_unprogram and plan_free whatever it
 * returns. Our turn lasts until session_end_turn. */
bool session_program(struct pmu_session *session, size_t pass, struct plan *plan, struct error *err);
bool session_unprogram(struct pmu_session *session, struct error *err);
bool session_end_turn(struct pmu_session *session, struct error *err);

/* In our turn, adds some writes to the pass that is programmed. On failure they are taken back. */
bool session_amend(struct pmu_session *session, const struct plan *plan);

/* Takes a turn, unless a neighbour keeps it for too long. */
bool session_try_turn(struct pmu_session *session);

/* Leaves CPUs that have gone offline out of the plans to come; false if there are none. Take them back before the
 * registers are restored for good. */
bool session_set_aside_offline(struct pmu_session *session);
bool session_has_cpus_back(const struct pmu_session *session);
void session_take_cpus_back(struct pmu_session *session);

/* A count of 0 for the count source, or one that says why there can be none. */
struct count session_blank_count(const struct pmu_session *session, const struct count_source *source);

bool session_close(struct pmu_session *session, struct error *err);

#endif
