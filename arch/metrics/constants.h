/* What a formula may ask about the machine, such as #smt_on. */
#ifndef ARCH_METRICS_CONSTANTS_H
#define ARCH_METRICS_CONSTANTS_H

#include "arch/metrics/expression.h"
#include "arch/pmu/machine.h"

/* Where the counting is done, or was. */
struct counting_site {
    const struct machine *machine; /* NULL if a result does not say */
    struct machine *to_probe;      /* the same, or NULL where units must be taken as they are */
    struct access *access;         /* NULL unless the machine is probed */
    const struct cpuset *cpus;     /* those that are counted; NULL if a result does not say */
};

/* Whether the first `length` bytes of `name`, which starts with '#', name a constant. */
bool constant_exists(const char *name, size_t length);

/* The step that stands for it; NAN, with a note, where what needs it is to be left out. Only a constant that needs them
 * looks at CPUs that are not counted. */
bool constant_find(const struct counting_site *site, const char *name, struct postfix_step *step, struct notes *notes,
                   struct error *err);

/* How many boxes of the unit one socket has; 1 for a unit that is not numbered. */
bool constant_boxes(const struct counting_site *site, struct pmu *pmu, size_t *boxes, struct error *err);

#endif
