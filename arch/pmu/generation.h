/* What arch/amd and arch/intel say about CPUs. Only they ask which CPU this is. */
#ifndef ARCH_PMU_GENERATION_H
#define ARCH_PMU_GENERATION_H

#include "arch/pmu/machine.h"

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
    uint32_t small_cores; /* beside cores_per_socket, with one thread each */
    uint32_t tsc_mhz;
    uint32_t memory_controllers; /* of a socket, where that is not the generation's usual number */
};

/* A unit, and how to find its instances. */
/* A box that a unit can have as a PCI function. */
struct pci_box {
    uint16_t id;
    uint8_t place; /* slot and function; it tells boxes apart only where they share an id */
};

struct unit_source {
    const struct unit *unit;
    const struct unit *const *variants; /* what the hook may put in its place; ended by NULL, or NULL */
    enum core_type core_type;           /* the CPUs that have it */
    const void *data;                   /* for the hooks */
    /* Adds the instances that machine->cpus touch, or says why there are none. With `access` NULL it adds those of a
     * nominal machine. */
    bool (*probe)(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why);
    /* The box with this number on a socket that has them all, or NULL. The hook is NULL unless the ids are fixed. */
    const struct pci_box *(*pci_box)(const struct unit_source *source, uint32_t box);
};

struct generation {
    const char *name;   /* for --model, and the key of its events, groups and notes: "zen4" */
    const char *title;  /* "AMD Zen 4" */
    const char *events; /* the name of its event table, where that is not `name` */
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
    const struct generation *unknown; /* for a model that none claims: what CPUID vouches for */
    /* Whether a guest has been given counters. Needs no privilege. */
    bool (*has_pmu)(const struct machine *machine, struct access *access);
    /* Completes a CPU whose id, core and socket are known, and whose l3 and node are so far its socket. It adds to
     * `alike` any CPUs that it finds to differ from this one only in id and core. */
    bool (*place_cpu)(const struct machine *machine, struct access *access, struct cpu *cpu, struct cpuset *alike,
                      struct error *err);
    bool (*read_tsc_hz)(const struct machine *machine, struct access *access, uint64_t *hz, struct error *err);
};

extern const struct vendor amd_vendor, intel_vendor;

/* Ended by NULL. */
extern const struct vendor *const vendors[];

/* NULL if there is none. */
const struct vendor *vendor_find(const char *id);
const struct generation *generation_named(const struct vendor *vendor, const char *name);
const struct generation *generation_claiming(const struct vendor *vendor, const struct identity *identity);

/* Gives a machine that has its identity its generation, and PMUs without instances. */
void machine_adopt(struct machine *machine, const struct generation *generation);

/* The same with the generation that claims its model, or else the vendor's unknown one. */
void machine_classify(struct machine *machine, const struct vendor *vendor);

#endif
