/* A real machine's dump (tests/machines/README.md): its CPUs, and the registers and devices that were recorded. */
#ifndef TESTS_SIM_DUMP_H
#define TESTS_SIM_DUMP_H

#include "base/cpuset.h"
#include "tests/sim/models.h"
#include "tests/sim/scope.h"

#define MAX_DUMP_SOCKETS 32
#define MAX_DUMP_FACTS 65536
#define MAX_DUMP_FUNCTIONS 4096
#define NOT_STATED UINT32_MAX

enum {
    EAX,
    EBX,
    ECX,
    EDX
};

struct dump_cpu {
    uint32_t line;                         /* of the file; 0 if the CPU is not listed */
    uint32_t apic, socket, core, l3, numa; /* as written */

    uint32_t index[SCOPE_COUNT]; /* as the model numbers them: through the machine, and but for NUMA without gaps */
    uint32_t core_in_socket, sibling;
    bool small;
    uint32_t design; /* the number that CPUID gives the design of a small core */
};

enum fact_kind {
    FACT_CPUID,
    FACT_MSR,
    FACT_CONFIG
};

/* What a register holds on a run of CPUs, or on one PCI function. */
struct fact {
    enum fact_kind kind;
    uint32_t first, last;
    uint64_t address; /* CPUID's subleaf is in the upper half */
    uint64_t values[4];
    uint64_t rate;
    bool has_rate, faults;
};

struct dump_function {
    uint32_t address; /* domain << 16 | bus << 8 | devfn */
    uint32_t vendor, device, class, numa;
};

/* It has no pointers, as it lives in the machine's shared state. */
struct dump {
    uint32_t cpu_count, fact_count, function_count;
    uint32_t scope_counts[SCOPE_COUNT];
    struct cpuset offline;
    struct dump_cpu cpus[MAX_CPUS];
    struct fact facts[MAX_DUMP_FACTS];
    struct dump_function functions[MAX_DUMP_FUNCTIONS];
};

bool dump_read(struct dump *dump, const char *path, struct error *err);

/* The last step of dump_read: checks that the CPUs make a machine, and numbers its parts. */
bool dump_arrange(struct dump *dump, const char *path, struct error *err);

/* The lowest online CPU, which speaks for the machine. */
uint32_t dump_home_cpu(const struct dump *dump);

/* NULL where nothing was recorded. */
const struct fact *dump_fact(const struct dump *dump, enum fact_kind kind, uint32_t target, uint64_t address);
const struct fact *dump_cpuid(const struct dump *dump, uint32_t cpu, uint32_t leaf, uint32_t subleaf);

/* One register of a leaf; 0 where it was not recorded. */
uint64_t dump_cpuid_word(const struct dump *dump, uint32_t cpu, uint32_t leaf, uint32_t subleaf, unsigned word);

/* False if it was not recorded. */
bool dump_brand(const struct dump *dump, char brand[48]);

struct options;

/* The model of the dump's generation, changed to be this machine; and the options that the dump decides. */
struct model dump_model(const struct dump *dump);
void dump_set_options(const struct dump *dump, struct options *options);

#endif
