/* What the files of arch/intel share. */
#ifndef ARCH_INTEL_INTEL_H
#define ARCH_INTEL_INTEL_H

#include "arch/pmu/generation.h"
#include "msr/cpuid.h"

/* The rows of core_types. */
#define CORE_BIG ((enum core_type)1)
#define CORE_SMALL ((enum core_type)2)
#define CORE_LOW_POWER ((enum core_type)3) /* a second design of small core */

/* clang-format off */
#define FAMILY_MODEL(family_, number) { .family = (family_), .first_model = (number), .last_model = (number) }
#define MODEL(number) FAMILY_MODEL(6, number)
#define STEPPINGS(number, first, last) { 6, (number), (number), (first), (last) }

/* A part of family 6 with one socket, as --model gives it unless told otherwise. Each takes a product's named fields. */
#define PRODUCT(...) { .family = 6, .sockets = 1, .nodes_per_socket = 1, __VA_ARGS__ }
#define SERVER(...) PRODUCT(.cores_per_socket = 8, .threads_per_core = 2, __VA_ARGS__)
#define CLIENT(...) PRODUCT(.cores_per_socket = 4, .threads_per_core = 2, __VA_ARGS__)

/* A generation whose tables are PREFIX_models, PREFIX_products and `units_`. */
#define TABLES(prefix, units_)                                                                                         \
    LIST(models, model_count, prefix##_models), LIST(products, product_count, prefix##_products),                      \
    LIST(units, unit_count, units_)

/* Rows of a constraint table. A code is umask << 8 | event. */
#define EVENT_ON(event, counters_) { .mask = 0xff, .first = (event), .counters = (counters_) }
#define EVENTS_ON(first_, last_, counters_)                                                                            \
    { .mask = 0xff, .first = (first_), .last = (last_), .counters = (counters_) }
#define CODE_ON(code, counters_) { .mask = 0xffff, .first = (code), .counters = (counters_) }

#define FORMAT(name_, ...) { .name = (name_), .parts = { __VA_ARGS__ } }
#define EXTRA(name_, high, low) { .name = (name_), .parts = { BITS(high, low) }, .in_extra = true }
#define FLAG(name_, bit, role_) { .name = (name_), .parts = { BITS(bit, bit) }, .role = (role_) }

/* Every generation, in the order of 'msrstat list models'. */
#define INTEL_GENERATIONS(EACH)                                                                                        \
    EACH(nehalem) EACH(nehalem_client) EACH(nehalem_ex) EACH(westmere) EACH(westmere_client) EACH(westmere_ex)         \
    EACH(sandybridge) EACH(sandybridge_ep) EACH(ivybridge) EACH(ivybridge_ep) EACH(haswell) EACH(haswell_ep)           \
    EACH(broadwell) EACH(broadwell_de) EACH(broadwell_ep) EACH(skylake) EACH(skylake_sp) EACH(cascadelake)             \
    EACH(icelake) EACH(tigerlake) EACH(rocketlake) EACH(icelake_sp) EACH(icelake_d) EACH(sapphirerapids)               \
    EACH(emeraldrapids) EACH(graniterapids) EACH(sierraforest) EACH(clearwaterforest) EACH(diamondrapids)              \
    EACH(alderlake) EACH(alderlake_n) EACH(bartlettlake) EACH(meteorlake) EACH(arrowlake_u) EACH(arrowlake)            \
    EACH(lunarlake) EACH(pantherlake) EACH(novalake) EACH(unknown)
/* clang-format on */

#define DECLARE_GENERATION(name) extern const struct generation intel_##name;
INTEL_GENERATIONS(DECLARE_GENERATION)
#undef DECLARE_GENERATION

/* CPUID as any CPU answers it. */
bool intel_cpuid(const struct machine *machine, struct access *access, uint32_t leaf, uint32_t subleaf,
                 uint32_t registers[4], struct error *err);

struct prefetchers intel_prefetchers(const struct machine *machine, struct access *access, const struct cpu *cpu);

/* Fails on a package of two dies, each of which has its own uncore and energy counters. */
bool intel_require_one_die(const struct machine *machine, struct access *access, struct error *err);

#endif
