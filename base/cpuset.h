/* Sets of CPUs, by the kernel's numbers. */
#ifndef BASE_CPUSET_H
#define BASE_CPUSET_H

#include "base/error.h"

#include <stdint.h>

#define MAX_CPUS 8192 /* the most that an x86 kernel can be built for */

/* Start with { 0 }. The layout is that of the kernel's affinity masks. */
struct cpuset {
    uint64_t words[MAX_CPUS / 64];
};

void cpuset_add(struct cpuset *set, uint32_t cpu); /* cpu < MAX_CPUS */
bool cpuset_has(const struct cpuset *set, uint32_t cpu);
uint32_t cpuset_count(const struct cpuset *set);
void cpuset_unite(struct cpuset *set, const struct cpuset *other);
void cpuset_intersect(struct cpuset *set, const struct cpuset *other);
void cpuset_subtract(struct cpuset *set, const struct cpuset *other);

/* The lowest member from `cpu` up, or MAX_CPUS. */
uint32_t cpuset_next(const struct cpuset *set, uint32_t cpu);

#define CPUSET_FOR_EACH(cpu, set)                                                                                      \
    for (uint32_t(cpu) = cpuset_next((set), 0); (cpu) < MAX_CPUS; (cpu) = cpuset_next((set), (cpu) + 1))

/* Reads a list such as "0-3,8" or "0-14:2". Blanks around items are allowed; an empty list is an error. */
bool cpuset_parse(struct cpuset *set, const char *text, struct error *err);

/* "0-3,8"; the caller frees it. */
char *cpuset_format(const struct cpuset *set);

/* A set of CPUs with the order in which they were named. Start with { 0 }. */
struct cpu_order {
    struct cpuset set;
    uint32_t count;
    uint16_t cpus[MAX_CPUS];
};

/* A CPU that is there already keeps its place. */
void cpu_order_add(struct cpu_order *order, uint32_t cpu);
void cpu_order_add_all(struct cpu_order *order, const struct cpuset *cpus);

/* Adds a list as cpuset_parse reads it, in which a range may also fall, as in "3-0". */
bool cpu_order_parse(struct cpu_order *order, const char *text, struct error *err);

#endif
