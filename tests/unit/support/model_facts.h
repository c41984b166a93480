/* What the register model knows of the machine that is being simulated, in terms that do not clash with arch/. */
#ifndef TESTS_UNIT_SUPPORT_MODEL_FACTS_H
#define TESTS_UNIT_SUPPORT_MODEL_FACTS_H

#include <stdbool.h>
#include <stdint.h>

struct model_register {
    const char *unit; /* "core", "cha"; "shared" for a register of no box; NULL if the model has none there */
    const char *role; /* "control", "counter", "fixed control", "fixed counter", "gate", "filter", "offcore_rsp"... */
    unsigned index;   /* among those of its role */
    unsigned box;
    unsigned width; /* of a counter */
    uint64_t valid; /* the bits that may be set */
};

struct model_register model_msr(uint32_t cpu, uint64_t address);
struct model_register model_config(const char *function, uint64_t offset); /* `function` is as in 0000:3f:10.0 */
struct model_register model_memory(uint64_t address);

/* The general counters on which a unit, named as above, counts an event. For a core, `cpu` gives its type. */
uint64_t model_counters_for(const char *unit, uint32_t cpu, uint64_t code, uint64_t umask);

#endif
