/* Whether this machine can count, and if not why. It writes no register and does not taint the kernel. */
#ifndef CLI_HEALTH_DIAGNOSIS_H
#define CLI_HEALTH_DIAGNOSIS_H

#include "arch/pmu/machine.h"
#include "cli/print/table.h"

enum finding_verdict {
    FINDING_OK,
    FINDING_WARNING,
    FINDING_FAILED,
    FINDING_UNAVAILABLE /* of a unit */
};

struct finding {
    const char *check; /* a word, or a PMU's name */
    enum finding_verdict verdict;
    char *text, *remedy; /* the remedy may be empty */
};

/* Start with { 0 }. */
struct diagnosis {
    struct finding *findings;
    size_t count;
    struct error obstacle; /* set if not even the cores can count: what `run` would fail with */
};

/* Probes all of an identified machine that can be reached, busy counters included. */
void diagnose(struct diagnosis *diagnosis, struct machine *machine, struct access *access);

const char *finding_verdict_name(enum finding_verdict verdict);

/* The caller frees it. */
struct table diagnosis_table(const struct diagnosis *diagnosis);

void diagnosis_free(struct diagnosis *diagnosis);

#endif
