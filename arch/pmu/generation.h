/* What arch/amd and arch/intel say about CPUs. Only they ask which CPU this is. */
#ifndef ARCH_PMU_GENERATION_H
#define ARCH_PMU_GENERATION_H

#include "arch/pmu/machine.h"

struct prefetchers;

struct model_range {
    uint32_t family, first_model, last_model;
    uint32_t first_stepping, last_stepping; /* both 0: any */
};

/* A real part, for --model. */
struct product {
    const char *name;
    const char *brand;
    uint32_t family, model, stepping;
    uint32_t sockets, nodes_per_socket, cores_per_socket, cores_per_l3, threads_per_core;
    /* On a hybrid those cores are of the generation's first type. These are the others, with one thread each. */
    uint32_t other_cores[CORE_TYPES];
    enum core_type outside_l3; /* the type whose cores have no L3, if there is one */
    uint32_t tsc_mhz;
    uint32_t memory_controllers; /* of a socket, where that is not the generation's usual number */
};

/* A box that a unit can have as a PCI function. */
struct pci_box {
    uint16_t id;
    uint8_t place; /* slot and function; it tells boxes apart only where they share an id */
};

/* A unit, and how to find its instances. */
struct unit_source {
    const struct unit *unit;
    const struct unit *const *variants; /* units that the probe hook may use instead; ended by NULL, or NULL */
    enum core_type core_type;           /* the CPUs that have it */
    const char *design;                 /* of those cores, where its ending would suggest another type: "crestmont" */
    const void *data;                   /* for the hooks */
    /* Adds the instances that machine->cpus touch, or says why there are none. With `access` NULL it adds those of a
     * nominal machine. */
    bool (*probe)(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why);
    /* The box with this number on a socket that has them all, or NULL. The hook is NULL unless the ids are fixed. */
    const struct pci_box *(*pci_box)(const struct unit_source *source, uint32_t box);
};

struct generation {
    const char *name;  /* for --model, and the key of its events, groups and notes: "zen4" */
    const char *title; /* "AMD Zen 4" */
    /* If not NULL, this generation inherits that one's groups, caveats and spellings. It also inherits the event
     * table, the units and the first product, unless it has its own. */
    const struct generation *like;
    bool has_own_events;
    const char *doubt; /* not NULL: what its description rests on, where that is one source or an inference */
    const struct model_range *models;
    size_t model_count;
    const struct product *products; /* the first stands for the generation */
    size_t product_count;
    const struct unit_source *units; /* the core first */
    size_t unit_count;
};

struct vendor {
    const char *id; /* as CPUID spells it */
    const struct generation *const *generations;
    size_t generation_count;
    const struct generation *unknown; /* for an unlisted model: only what CPUID announces */
    /* Whether a guest has been given counters. Needs no privilege. */
    bool (*has_pmu)(const struct machine *machine, struct access *access);
    /* Completes a CPU whose id, core and socket are known, and whose l3 and node are so far its socket. It adds to
     * `alike` any CPUs that it finds to differ from this one only in id and core. */
    bool (*place_cpu)(const struct machine *machine, struct access *access, struct cpu *cpu, struct cpuset *alike,
                      struct error *err);
    bool (*read_tsc_hz)(const struct machine *machine, struct access *access, uint64_t *hz, struct error *err);
    /* The generation's units of idle states, heat and throttling, which come after those that it lists itself. */
    const struct unit_source *(*health_units)(const struct generation *generation, size_t *count);
    uint32_t prefetch_control; /* an MSR */
    /* Those that it switches on this CPU, which may be none. */
    struct prefetchers (*prefetchers)(const struct machine *machine, struct access *access, const struct cpu *cpu);
};

extern const struct vendor amd_vendor, hygon_vendor, intel_vendor;

/* Ended by NULL. */
extern const struct vendor *const vendors[];

/* NULL if there is none. */
const struct vendor *vendor_find(const char *id);
const struct generation *generation_named(const struct vendor *vendor, const char *name);
const struct generation *generation_claiming(const struct vendor *vendor, const struct cpu_signature *signature);

/* The first generation that has this data of its own, following `like` from the one given. */
const struct generation *generation_with_events(const struct generation *generation);
const struct generation *generation_with_units(const struct generation *generation);

/* What --model gives for the generation's name. */
struct product generation_product(const struct generation *generation);

/* Sets the generation of an identified machine, and adds its PMUs, as yet without instances. */
void machine_adopt(struct machine *machine, const struct generation *generation);

/* The same with the generation that lists the machine's model, or else the vendor's `unknown`. */
void machine_classify(struct machine *machine, const struct vendor *vendor);

#endif
