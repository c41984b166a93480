/* A machine as data: probed, read from a file, or nominal. Everything from here to a plan is pure. */
#ifndef ARCH_PMU_MACHINE_H
#define ARCH_PMU_MACHINE_H

#include "arch/pmu/core_type.h"
#include "arch/pmu/unit.h"
#include "base/cpuset.h"
#include "base/note.h"

#include <jansson.h>

struct access;
struct generation;
struct unit_source;

struct cpu_signature {
    char vendor[13];
    uint32_t family, model, stepping;
    char brand[49];
    char hypervisor[13]; /* empty on bare metal */
};

/* Each id is unique in the machine. It is worked out from this CPU alone, so ids may have gaps. A core, and an L3
 * that does not use its node's id, has the number of its lowest CPU, as in perf. All are below MAX_CPUS. */
struct cpu {
    uint32_t id, core, l3, node, socket;
    enum core_type type; /* CORE_ANY unless the machine is hybrid */
    bool lacks_l3;       /* it is outside the L3 that `l3` names, as a low-power core is */
};

/* Whether virtualisation is switched on, which a unit's guest_filter depends on. */
enum guest_support {
    GUESTS_NOT_ASKED,
    GUESTS_UNREADABLE,
    GUESTS_OFF,
    GUESTS_ON
};

/* One piece of hardware of some unit: a CPU's core counters, a socket's Data Fabric, one memory channel. */
struct instance {
    uint32_t domain; /* the id of the CPU, core, L3, node or socket that has it, as the unit's scope says */
    uint32_t box;    /* perf's N in uncore_imc_N; 0 where the unit is not numbered */
    enum space space;
    uint64_t device;                      /* PCI function; an MSR instance is reached through any CPU of its domain */
    uint64_t base;                        /* added to the unit's addresses */
    struct register_row control, counter; /* the unit's, unless firmware says otherwise */
    uint64_t counters;                    /* the usable counters; for a free-running unit, a bit for each index */
    uint64_t costly;                      /* the counters that need the unit's safeguard, and so are taken last */
    uint8_t width;
    bool full_width_alias;
    uint64_t lacking_bits;   /* of the unit's control, which this CPU does not have */
    uint64_t global_control; /* the address of a GATE_RELEASE, where firmware gives it */
    char root_bus[12];       /* the PCI bus that an I/O stack serves, as "0000:17"; empty if it is not known */
    uint8_t spare_among;     /* not 0: one box in each group of this many is absent by design */
    double scale;            /* of its free counters */
    bool absent;             /* its device exists, but has no hardware behind it */
    bool general_in_doubt;   /* CPUID says that general counters cannot count cycles or instructions */

    /* The counters that other programs use, from machine_probe_busy. */
    uint64_t busy;
    uint64_t found_controls[16]; /* of the general counters, so that a refusal can say what is there */
    uint64_t found_extra[2];     /* of the filters */
    uint64_t unreadable;         /* counters with a register that could not be read; they are in `busy` too */
    bool extras_in_doubt;        /* a read failed, so its filters or second registers may be in use */

    enum guest_support guests; /* from machine_probe_guests */
};

/* A unit on this machine. */
struct pmu {
    const struct unit *unit;
    const struct unit_source *source;
    bool probed;
    struct error unavailable; /* set if it cannot count here */
    bool not_fitted;          /* it cannot, because firmware lists no such box: nothing goes uncounted */
    struct error unread;      /* the first read that failed in machine_probe_busy */
    struct instance *instances;
    size_t instance_count;
    struct notes notes; /* shown with its counts */
};

enum machine_origin {
    MACHINE_PROBED,
    MACHINE_NOMINAL,
    MACHINE_FROM_FILE
};

struct machine {
    enum machine_origin origin;
    struct cpu_signature signature;
    const struct generation *generation; /* never NULL; an unknown model gets its vendor's `unknown` */
    struct cpuset online, allowed;
    struct cpuset asked; /* all that machine_probe_cpus has been given */
    struct cpu *cpus;    /* by rising id; a probed machine has only those asked for, and some neighbours */
    size_t cpu_count;
    struct cpu *siblings; /* threads of the same cores, found on the way, that were not asked for */
    size_t sibling_count;
    uint32_t threads_per_core;
    bool ignores_neighbours; /* see machine_mind_neighbours */
    uint64_t tsc_hz;         /* 0: not known */
    struct pmu *pmus;        /* fixed once the machine is identified, so that pointers to them last */
    size_t pmu_count;
    struct notes notes; /* such as that the model is unknown */
};

/* Probing goes in steps, so that a small run pays only for what it uses. The steps after the first do nothing on a
 * nominal or stored machine. Except for machine_probe_busy, a step that is repeated does no work again. */

/* Identity, generation, the online and allowed sets, and the list of PMUs. Needs no privilege. */
bool machine_identify(struct machine *machine, struct access *access, struct error *err);

/* A CPU that is always accessible, for reading what is the same on all CPUs. */
uint32_t machine_home_cpu(const struct machine *machine);

/* The topology of these online CPUs. Pointers into `cpus` become invalid, and PMUs must be probed again. */
bool machine_probe_cpus(struct machine *machine, struct access *access, const struct cpuset *cpus, struct error *err);

/* The same for one CPU, which is not added to the machine. */
bool machine_place_cpu(const struct machine *machine, struct access *access, uint32_t id, struct cpu *cpu,
                       struct error *err);

/* False, with the cause, in a virtual machine that has been given no counters. */
bool machine_check_guest(const struct machine *machine, struct access *access, struct error *err);

/* The instances that the CPUs probed so far touch. On failure the reason is in pmu->unavailable. It may add
 * neighbours to `cpus`. */
bool machine_probe_pmu(struct machine *machine, struct access *access, struct pmu *pmu);

#define MSR_TSC 0x10

/* The rate that the CPU states, or the measured one where they differ. It takes some milliseconds. */
bool machine_probe_tsc(struct machine *machine, struct access *access, struct error *err);

/* The widest scope in which two counters of this unit can conflict. */
enum scope unit_sharing_scope(const struct unit *unit);

/* Whether an event with this control can conflict with what other CPUs count. */
bool unit_minds_neighbours(const struct unit *unit, uint64_t control);

/* If no event can conflict with other CPUs, machine_probe_pmu need not add neighbouring CPUs. After a change, PMUs
 * must be probed again. */
void machine_mind_neighbours(struct machine *machine, bool mind);

/* Reads which counters others use, in the instances that `cpus` touch and those that share resources with them. A
 * counter that cannot be read is taken as busy; it fails only if that leaves an instance none. */
bool machine_probe_busy(struct machine *machine, struct access *access, struct pmu *pmu, const struct cpuset *cpus,
                        struct error *err);

/* Reads the switch that this control needs on `cpus`, if it has a bit of the unit's guest_filter. */
void machine_probe_guests(const struct machine *machine, struct access *access, struct pmu *pmu,
                          const struct cpuset *cpus, uint64_t control);

/* `name` is a --model value, with an optional size: "genoa", "genoa:sockets=2,cores=96", "GenuineIntel-6-55-4". */
bool machine_nominal(struct machine *machine, const char *name, struct error *err);

/* Holds the CPUs and PMUs that have been probed. */
json_t *machine_to_json(const struct machine *machine);

/* On failure there is nothing to free. */
bool machine_from_json(struct machine *machine, const json_t *json, struct error *err);

void machine_free(struct machine *machine);

/* NULL if there is none. */
const struct cpu *machine_cpu(const struct machine *machine, uint32_t id);
struct pmu *machine_pmu(const struct machine *machine, const char *name); /* the unit's name or perf_name */

/* A bit for each core type that has a PMU of its own here; 0 unless the machine is of a hybrid generation. */
uint64_t machine_core_types(const struct machine *machine);

/* Whether this is a CPU's own programmable counters, of whichever core type. */
bool pmu_is_core(const struct pmu *pmu);

/* "cpu", "core", "l3", "node" or "socket". */
const char *scope_name(enum scope scope);

uint32_t cpu_domain(const struct cpu *cpu, enum scope scope);

/* The lowest of `cpus` that has this instance, or NULL. */
const struct cpu *instance_cpu(const struct machine *machine, const struct pmu *pmu, const struct instance *instance,
                               const struct cpuset *cpus);

/* Whether the instance is absent by design, and so is not reported as absent. */
bool instance_is_spare(const struct pmu *pmu, const struct instance *instance);

/* The register at one of the unit's addresses, reached through `cpu`. */
struct reg instance_reg(const struct instance *instance, uint32_t cpu, uint32_t address, unsigned bytes);

/* For probe hooks: the lowest known CPU of each domain that can have an instance. */
struct cpuset pmu_first_cpus(const struct machine *machine, const struct pmu *pmu);

/* For probe hooks: adds an instance with the unit's space, rows, width and all its counters. */
struct instance *pmu_add_instance(struct pmu *pmu, uint32_t domain, uint32_t box);

/* Reads -C's argument: "0-3,8", a core type, or LIKWID's "S0:0-3". Refuses CPUs that are offline or do not exist. */
bool machine_parse_cpus(struct machine *machine, struct access *access, const char *text, struct cpuset *cpus,
                        struct error *err);

/* The same, with the order in which the text names them. */
bool machine_parse_cpu_order(struct machine *machine, struct access *access, const char *text, struct cpu_order *order,
                             struct error *err);

#endif
