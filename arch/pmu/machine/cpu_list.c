/* Lists of CPUs as users write them: by the kernel's numbers, or by position in a core type or a domain of LIKWID's. */
#include "arch/pmu/machine.h"

#include "base/memory.h"
#include "base/text.h"
#include "msr/topology.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define FORMS                                                                                                          \
    "write CPUs as in 0-3,8, S0:0-3, E:S0:4:1:2 or S:scatter, with S for a socket, D a die, C an L3, M a NUMA node "   \
    "and N the machine; on a hybrid CPU, big and small name the core types"
#define SEE_LAYOUT REMEDY("'msrstat list cpus' shows the layout")

enum {
    MOST_PARTS = 256, /* each may go through every CPU */
    MOST_NUMA_NODES = 1024
};

/* The online CPUs in rising order. Finding where one lies may mean running on it, so that is done only on demand. */
struct layout {
    const struct machine *machine;
    struct access *access;
    struct cpu *cpus;
    size_t count;
};

struct member {
    uint32_t id;
    uint32_t core, thread; /* its core's position in the domain, and its own in that core */
};

struct members {
    struct member *items;
    size_t count;
    size_t share; /* how many of them a spread takes */
};

enum spread {
    SCATTER,
    BALANCED,
    CORES_BALANCED,
    NO_SPREAD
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

static int by_cores_first(const void *left, const void *right)
{
    const struct member *a = left, *b = right;

    return a->thread != b->thread ? ORDER(a->thread, b->thread) : ORDER(a->core, b->core);
}

static int by_siblings_together(const void *left, const void *right)
{
    const struct member *a = left, *b = right;

    return a->core != b->core ? ORDER(a->core, b->core) : ORDER(a->thread, b->thread);
}

static void sort_members(struct members *members, size_t count, int (*compare)(const void *, const void *))
{
    if (members->items)
        qsort(members->items, count, sizeof *members->items, compare);
}

/* Lists the first thread of each core, then the second ones, and stops once it has `enough` cores. It takes the online
 * CPUs, whatever the cpuset, so that a name means the same CPU in every job. The caller frees the items. */
static bool find_members(struct layout *layout, struct domain *domain, uint32_t enough, struct members *members,
                         struct error *err)
{
    struct {
        uint16_t position, threads;
    } cores[MAX_CPUS] = { 0 };
    uint16_t core_count = 0;
    size_t index = 0;

    if (domain->letter == 'M' && !load_numa_node(layout->machine, domain, err))
        return false;
    CPUSET_FOR_EACH (id, &layout->machine->online) {
        if (core_count == enough)
            break;
        if (index == layout->count &&
            !machine_place_cpu(layout->machine, layout->access, id, ARRAY_APPEND(layout->cpus, layout->count), err))
            return false;
        const struct cpu *cpu = &layout->cpus[index++];

        if (!domain_holds(domain, cpu))
            continue;
        if (cores[cpu->core].threads == 0)
            cores[cpu->core].position = core_count++;
        *ARRAY_APPEND(members->items, members->count) =
            (struct member){ id, cores[cpu->core].position, cores[cpu->core].threads++ };
    }
    sort_members(members, members->count, by_cores_first);
    return true;
}

static bool refuse_empty(const char *name, struct error *err)
{
    if (core_type_named(name) != CORE_ANY)
        return error_set(err, REMEDY("only hybrid CPUs have core types; 'msrstat list cpus' shows each CPU's"),
                         "this machine has no CPUs of the type %s", name);
    return error_set(err, SEE_LAYOUT, "this machine has no CPUs in %s", name);
}

static bool find_named(struct layout *layout, const char *name, uint32_t enough, struct members *members,
                       struct error *err)
{
    struct domain domain;

    return parse_domain(&domain, name, err) && find_members(layout, &domain, enough, members, err) &&
           (members->count || refuse_empty(name, err));
}

/* S0:0-3 */
static bool add_positions(struct layout *layout, const char *name, const char *list, struct cpu_order *order,
                          struct error *err)
{
    struct domain domain;
    struct cpu_order positions = { 0 };
    struct members members = { 0 };
    uint32_t highest = 0;

    if (!parse_domain(&domain, name, err) || !cpu_order_parse(&positions, list, err))
        return false;
    CPUSET_FOR_EACH (position, &positions.set)
        highest = position;
    bool ok = find_named(layout, name, highest + 1, &members, err);

    if (ok && highest >= members.count)
        ok = error_set(err, SEE_LAYOUT, "%s has only positions 0 to %zu, not %u", name, members.count - 1,
                       cpuset_next(&positions.set, (uint32_t)members.count));
    for (uint32_t i = 0; ok && members.items && i < positions.count; i++)
        cpu_order_add(order, members.items[positions.cpus[i]].id);
    free(members.items);
    return ok;
}

static bool take_number(char **fields, const char *meaning, uint64_t least, uint64_t *number, struct error *err)
{
    const char *field = *fields ? text_trim(strsep(fields, ":")) : "";

    if (text_to_number_in_base(field, 10, number) && *number >= least && *number <= MAX_CPUS)
        return true;
    return error_set(err, REMEDY("write E:DOMAIN:COUNT, E:DOMAIN:COUNT:CHUNK:STRIDE or S:scatter:COUNT"),
                     "the %s in a CPU expression must be a number from %u to %d, not '%.40s'", meaning, (unsigned)least,
                     MAX_CPUS, field);
}

static bool refuse_more(const char *fields, struct error *err)
{
    return !fields || error_set(err, REMEDY(FORMS), "':%.40s' is too much at the end of a CPU expression", fields);
}

static bool check_count(const char *name, size_t found, uint64_t wanted, struct error *err)
{
    return found >= wanted || error_set(err, SEE_LAYOUT, "the expression finds only %zu CPUs in %s, not %u", found,
                                        name, (unsigned)wanted);
}

/* What follows E:S0, which is COUNT[:CHUNK:STRIDE[:OFFSET]]. NULL takes the whole domain. */
static bool add_chunks(struct layout *layout, const char *name, char *fields, struct cpu_order *order,
                       struct error *err)
{
    uint64_t count = 0, chunk = 1, stride = 1, offset = 0;
    struct members members = { 0 };
    size_t found = 0, end = 0;

    if ((fields && !take_number(&fields, "count", 1, &count, err)) ||
        (fields &&
         !(take_number(&fields, "chunk", 1, &chunk, err) && take_number(&fields, "stride", 1, &stride, err))) ||
        (fields && !take_number(&fields, "offset", 0, &offset, err)) || !refuse_more(fields, err))
        return false;
    const bool ok = find_named(layout, name, MAX_CPUS, &members, err);

    sort_members(&members, members.count, by_siblings_together);
    if (count == 0)
        count = members.count;
    for (size_t start = offset; start < members.count; start += stride)
        for (end = MAX(start, end); end < MIN(start + chunk, members.count) && found < count; end++, found++)
            cpu_order_add(order, members.items[end].id);
    free(members.items);
    return ok && check_count(name, found, count, err);
}

/* A letter alone names every domain of its kind. Those without CPUs are left out. */
static bool find_domains(struct layout *layout, const char *name, struct members **domains, size_t *count,
                         struct error *err)
{
    const char letter = (char)toupper((unsigned char)name[0]);
    size_t missing = cpuset_count(&layout->machine->online);

    if (strlen(name) != 1 || !strchr("SDCM", letter))
        return find_named(layout, name, MAX_CPUS, ARRAY_APPEND(*domains, *count), err);
    for (uint32_t number = 0; missing && number < (letter == 'M' ? MOST_NUMA_NODES : MAX_CPUS); number++) {
        struct domain domain = { .letter = letter, .type = CORE_ANY, .number = number, .l3 = MAX_CPUS };
        struct members *members = ARRAY_APPEND(*domains, *count);

        if (!find_members(layout, &domain, MAX_CPUS, members, err))
            return false;
        missing -= members->count;
        if (members->count > 0)
            continue;
        --*count;
        if (letter == 'C') /* L3s have no gaps, but some CPUs have no L3 */
            break;
    }
    return *count || refuse_empty(name, err);
}

/* The domains take turns until `count` CPUs are dealt or none is left. Returns how many that were. */
static size_t deal(struct members *domains, size_t domain_count, size_t count, struct cpu_order *dealt)
{
    size_t found = 0;

    for (size_t before = SIZE_MAX; found != before;) {
        before = found;
        for (size_t i = 0; i < domain_count && found < count; i++) {
            if (domains[i].share == domains[i].count)
                continue;
            if (dealt)
                cpu_order_add(dealt, domains[i].items[domains[i].share].id);
            domains[i].share++;
            found++;
        }
    }
    return found;
}

/* S:scatter, S:balanced or S:cbalanced; `fields` is the count, or NULL for all. */
static bool add_spread(struct layout *layout, const char *name, enum spread spread, char *fields,
                       struct cpu_order *order, struct error *err)
{
    struct members *domains = NULL;
    size_t domain_count = 0;
    uint64_t count = 0;

    if ((fields && !take_number(&fields, "count", 1, &count, err)) || !refuse_more(fields, err))
        return false;
    const bool ok =
        find_domains(layout, name, &domains, &domain_count, err) &&
        check_count(name, deal(domains, domain_count, count ? count : MAX_CPUS, spread == SCATTER ? order : NULL),
                    count, err);

    for (size_t i = 0; i < domain_count; i++) {
        struct members *members = &domains[i];

        sort_members(members, spread == BALANCED ? members->count : members->share, by_siblings_together);
        for (size_t j = 0; spread != SCATTER && j < members->share; j++)
            cpu_order_add(order, members->items[j].id);
        free(members->items);
    }
    free(domains);
    return ok;
}

static enum spread spread_named(const char *word)
{
    static const char *const names[] = {
        [SCATTER] = "scatter", [BALANCED] = "balanced", [CORES_BALANCED] = "cbalanced"
    };

    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        if (text_equal_any_case(word, names[i]))
            return (enum spread)i;
    return NO_SPREAD;
}

static bool add_domain_cpus(struct layout *layout, char *text, struct cpu_order *order, struct error *err)
{
    const char *name = text_trim(strsep(&text, ":"));
    const bool in_chunks = text_equal_any_case(name, "E");

    if (text && (in_chunks || text_equal_any_case(name, "L")))
        name = text_trim(strsep(&text, ":"));
    if (in_chunks || !text)
        return add_chunks(layout, name, text, order, err);
    text = text_trim(text);
    if (!isalpha((unsigned char)text[0]))
        return add_positions(layout, name, text, order, err);
    const char *word = text_trim(strsep(&text, ":"));
    const enum spread spread = spread_named(word);

    if (spread == NO_SPREAD)
        return error_set(err, REMEDY("write positions, as in S0:0-3, or scatter, balanced or cbalanced"),
                         "'%.80s' is no way to choose CPUs", word);
    return add_spread(layout, name, spread, text, order, err);
}

static bool add_numbered_cpus(const struct machine *machine, const char *text, struct cpu_order *order,
                              struct error *err)
{
    if (!cpu_order_parse(order, text, err))
        return false;
    struct cpuset listed = order->set;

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

bool machine_parse_cpu_order(struct machine *machine, struct access *access, const char *text, struct cpu_order *order,
                             struct error *err)
{
    size_t parts = 1;

    for (const char *next = text; *next; next++)
        parts += *next == '@';
    if (parts > MOST_PARTS)
        return error_set(err, REMEDY("list the CPUs' own numbers, as in 0-3,8"),
                         "the CPU list has more parts than the limit of %d", MOST_PARTS);
    struct layout layout = { .machine = machine, .access = access };
    char *copy = xstrdup(text);
    bool ok = true;

    *order = (struct cpu_order){ 0 };
    for (char *rest = copy; ok && rest;) {
        char *part = text_trim(strsep(&rest, "@"));

        ok = isalpha((unsigned char)part[0]) ? add_domain_cpus(&layout, part, order, err)
                                             : add_numbered_cpus(machine, part, order, err);
    }
    free(layout.cpus);
    free(copy);
    return ok;
}

bool machine_parse_cpus(struct machine *machine, struct access *access, const char *text, struct cpuset *cpus,
                        struct error *err)
{
    struct cpu_order order;

    if (!machine_parse_cpu_order(machine, access, text, &order, err))
        return false;
    *cpus = order.set;
    return true;
}
