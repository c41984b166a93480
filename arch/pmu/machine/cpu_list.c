/* Lists of CPUs as users write them: by the kernel's numbers, or by position in a core type or a domain of LIKWID's. */
#include "arch/pmu/machine.h"

#include "base/memory.h"
#include "base/text.h"
#include "msr/topology.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define FORMS                                                                                                          \
    "write CPUs as in 0-3,8, or by position in a socket (S0:0-3), die (D), L3 (C), NUMA node (M) or N:0-3; on a "      \
    "hybrid CPU, big and small name the core types"

enum {
    MOST_PARTS = 256 /* each may go through every CPU */
};

struct domain {
    char letter;
    enum core_type type; /* unless CORE_ANY, the domain is the cores of this type */
    uint32_t number;
    struct cpuset numa_cpus;
    struct cpuset l3_seen; /* L3s go by order of appearance, since their ids have gaps */
    uint32_t l3_count, l3;
};

static bool parse_domain(struct domain *domain, const char *name, struct error *err)
{
    uint64_t number = 0;

    *domain = (struct domain){ .letter = (char)toupper((unsigned char)name[0]),
                               .type = core_type_named(name),
                               .l3 = MAX_CPUS };
    if (domain->type != CORE_ANY)
        return true;
    if (!text_equal_any_case(name, "N") && (!name[0] || !strchr("SDCM", domain->letter) ||
                                            !text_to_number_in_base(name + 1, 10, &number) || number >= MAX_CPUS))
        return error_set(err, REMEDY(FORMS), "'%.80s' is not a domain of CPUs", name);
    domain->number = (uint32_t)number;
    return true;
}

static bool load_numa_node(const struct machine *machine, struct domain *domain, struct error *err)
{
    if (machine->origin != MACHINE_PROBED)
        return error_set(err, REMEDY("name a socket, as in S0:0-3, or the CPUs' own numbers"),
                         "NUMA nodes are known only for the running machine");
    domain->numa_cpus = topology_numa_cpus(domain->number);
    return true;
}

/* Must be shown the CPUs in rising order. */
static bool domain_holds(struct domain *domain, const struct cpu *cpu)
{
    if (domain->type != CORE_ANY)
        return cpu->type == domain->type;
    switch (domain->letter) {
    case 'S':
        return cpu->socket == domain->number;
    case 'D':
        return cpu->node == domain->number;
    case 'M':
        return cpuset_has(&domain->numa_cpus, cpu->id);
    case 'C':
        if (cpu->lacks_l3)
            return false;
        if (!cpuset_has(&domain->l3_seen, cpu->l3) && domain->l3_count++ == domain->number)
            domain->l3 = cpu->l3;
        cpuset_add(&domain->l3_seen, cpu->l3);
        return cpu->l3 == domain->l3;
    default:
        return true;
    }
}

/* Positions count the first thread of each core, then the others. `positions` NULL takes them all. They are positions
 * among the online CPUs, whatever the cpuset, so that a name means the same CPU in every job. */
static bool select_positions(const struct machine *machine, struct access *access, struct domain *domain,
                             const struct cpuset *positions, struct cpuset *cpus, uint32_t *size, struct error *err)
{
    struct cpuset later = { 0 };
    struct cpuset cores = { 0 };

    *size = 0;
    CPUSET_FOR_EACH (id, &machine->online) {
        struct cpu cpu;

        if (positions && cpuset_next(positions, *size) == MAX_CPUS)
            return true;
        if (!machine_place_cpu(machine, access, id, &cpu, err))
            return false;
        if (!domain_holds(domain, &cpu))
            continue;
        if (cpuset_has(&cores, cpu.core)) {
            cpuset_add(&later, id);
            continue;
        }
        cpuset_add(&cores, cpu.core);
        if (!positions || cpuset_has(positions, *size))
            cpuset_add(cpus, id);
        ++*size;
    }
    CPUSET_FOR_EACH (id, &later) {
        if (!positions || cpuset_has(positions, *size))
            cpuset_add(cpus, id);
        ++*size;
    }
    return true;
}

static bool add_domain_cpus(const struct machine *machine, struct access *access, char *text, struct cpuset *cpus,
                            struct error *err)
{
    struct domain domain;
    struct cpuset positions = { 0 };
    uint32_t size;

    if (text_after(text, "L:"))
        text += strlen("L:");
    const char *name = text_trim(strsep(&text, ":"));

    if (!parse_domain(&domain, name, err) || (text && !cpuset_parse(&positions, text, err)) ||
        (domain.letter == 'M' && !load_numa_node(machine, &domain, err)) ||
        !select_positions(machine, access, &domain, text ? &positions : NULL, cpus, &size, err))
        return false;
    if (size == 0 && domain.type != CORE_ANY)
        return error_set(err, REMEDY("only hybrid CPUs have core types; 'msrstat list cpus' shows each CPU's"),
                         "this machine has no CPUs of the type %s", name);
    if (size == 0)
        return error_set(err, REMEDY("'msrstat list cpus' shows the layout"), "this machine has no CPUs in %s", name);
    if (cpuset_next(&positions, size) != MAX_CPUS)
        return error_set(err, REMEDY("'msrstat list cpus' shows the layout"), "%s has only positions 0 to %u, not %u",
                         name, size - 1, cpuset_next(&positions, size));
    return true;
}

static bool add_numbered_cpus(const struct machine *machine, const char *text, struct cpuset *cpus, struct error *err)
{
    struct cpuset listed = { 0 };

    if (!cpuset_parse(&listed, text, err))
        return false;
    cpuset_unite(cpus, &listed);
    cpuset_subtract(&listed, &machine->online);
    const uint32_t missing = cpuset_next(&listed, 0);

    if (missing == MAX_CPUS)
        return true;
    const bool offline = machine->origin == MACHINE_PROBED && topology_is_present(missing);
    char *online = cpuset_format(&machine->online);

    error_record(err, "", "CPU %u %s", missing, offline ? "is offline" : "does not exist");
    error_remedy(err, "choose from the online CPUs, %.300s%s", online,
                 machine->origin == MACHINE_NOMINAL ? ", or give the model a size, as in genoa:sockets=2,cores=96"
                                                    : "");
    free(online);
    return false;
}

bool machine_parse_cpus(struct machine *machine, struct access *access, const char *text, struct cpuset *cpus,
                        struct error *err)
{
    size_t parts = 1;

    for (const char *next = text; *next; next++)
        parts += *next == '@';
    if (parts > MOST_PARTS)
        return error_set(err, REMEDY("list the CPUs' own numbers, as in 0-3,8"),
                         "the CPU list has more parts than the limit of %d", MOST_PARTS);
    char *copy = xstrdup(text);
    bool ok = true;

    *cpus = (struct cpuset){ 0 };
    for (char *rest = copy; ok && rest;) {
        char *part = text_trim(strsep(&rest, "@"));

        ok = isalpha((unsigned char)part[0]) ? add_domain_cpus(machine, access, part, cpus, err)
                                             : add_numbered_cpus(machine, part, cpus, err);
    }
    free(copy);
    return ok;
}
