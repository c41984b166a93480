/* Switching a core's prefetchers off for one measurement. */
#ifndef ARCH_PMU_PREFETCH_H
#define ARCH_PMU_PREFETCH_H

#include "arch/pmu/plan.h"

/* The note `prefetch-off` starts with this, and goes on with their names. */
#define PREFETCH_OFF_TEXT "these prefetchers are switched off for this run: "

struct prefetcher {
    const char *name; /* its cache and a hyphen come first, so that "l2" can stand for several */
    unsigned bit;     /* of the vendor's prefetch_control; set, it switches the prefetcher off */
    const char *description;
    const char *doubt; /* not NULL: what the bit rests on, where that is one source or an inference */
};

/* Those of one kind of core. */
struct prefetchers {
    const struct prefetcher *items;
    size_t count;
    bool of_module; /* several cores share an L2, and its prefetchers */
};

struct prefetch_switch {
    struct reg reg;
    uint64_t bits;
};

/* Start with { 0 }, which switches nothing. */
struct prefetch {
    struct prefetch_switch *switches;
    size_t count;
    struct cpuset asked, reached; /* the CPUs that were named; those, and all that share prefetchers with them */
    struct notes notes;
};

/* False, with the reason, where none of this CPU's can be switched. */
bool prefetchers_of(const struct machine *machine, struct access *access, const struct cpu *cpu,
                    struct prefetchers *prefetchers, struct error *err);

/* `text` is "off", or a list such as "l2=off,l1-stride=off". `cpus` must have been probed. It writes no register. Call
 * prefetch_free whatever it returns. */
bool prefetch_resolve(struct prefetch *prefetch, const struct machine *machine, struct access *access,
                      const struct cpuset *cpus, const char *text, struct error *err);

/* The bits that it sets on this CPU; 0 if none. */
uint64_t prefetch_bits(const struct prefetch *prefetch, uint32_t cpu);

/* Adds the writes and notes, and guards every counter. `cpus` are those of the asked CPUs that are still measured. */
void prefetch_plan(const struct prefetch *prefetch, const struct cpuset *cpus, struct plan *plan);

/* Only the guards: a count holds only while the prefetchers stay off. */
void prefetch_guard(const struct prefetch *prefetch, const struct cpuset *cpus, struct plan *plan);

void prefetch_free(struct prefetch *prefetch);

#endif
