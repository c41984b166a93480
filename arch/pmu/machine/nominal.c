/* Machines that exist only by name: --model. */
#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_SOCKETS = 64,
    MAX_THREADS = 4,
    NEAR_MISS = 2
};

struct choice {
    const struct vendor *vendor;
    struct product product;
};

static bool find_product(const struct generation *generation, const char *name, struct product *product)
{
    *product = generation_product(generation);
    if (text_equal_any_case(generation->name, name))
        return true;
    for (size_t i = 0; i < generation->product_count; i++)
        if (text_equal_any_case(generation->products[i].name, name)) {
            *product = generation->products[i];
            return true;
        }
    return false;
}

static bool choose_by_name(struct choice *choice, const char *name)
{
    for (size_t v = 0; vendors[v]; v++) {
        choice->vendor = vendors[v];
        for (size_t g = 0; g < vendors[v]->generation_count; g++)
            if (find_product(vendors[v]->generations[g], name, &choice->product))
                return true;
    }
    return false;
}

static bool take_number(char **rest, int base, uint64_t most, uint32_t *number)
{
    uint64_t value;

    if (!*rest || !text_to_number_in_base(strsep(rest, "-"), base, &value) || value > most)
        return false;
    *number = (uint32_t)value;
    return true;
}

/* VENDOR-FAMILY-MODEL[-STEPPING], as perf writes it: the family in decimal, the rest in hexadecimal. */
static bool choose_by_cpuid(struct choice *choice, char *text)
{
    struct cpu_signature signature = { 0 };

    choice->vendor = vendor_find(strsep(&text, "-"));
    if (!choice->vendor || !take_number(&text, 10, 0x10e, &signature.family) ||
        !take_number(&text, 16, 0xff, &signature.model) ||
        (text && !take_number(&text, 16, 0xf, &signature.stepping)) || text)
        return false;
    const struct generation *generation = generation_claiming(choice->vendor, &signature);

    if (!generation)
        generation = choice->vendor->unknown;
    choice->product = generation_product(generation);
    choice->product.brand = generation->title;
    for (size_t i = generation->product_count; i-- > 0;) /* the first of a model stands for it */
        if (generation->products[i].family == signature.family && generation->products[i].model == signature.model)
            choice->product = generation->products[i];
    choice->product.family = signature.family;
    choice->product.model = signature.model;
    choice->product.stepping = signature.stepping;
    return true;
}

static const char *nearer(const char *name, const char *best, const char *candidate)
{
    return text_distance(name, candidate) < (best ? text_distance(name, best) : NEAR_MISS + 1) ? candidate : best;
}

static bool unknown_name(const char *name, struct error *err)
{
    const char *best = NULL;

    for (size_t v = 0; vendors[v]; v++)
        for (size_t g = 0; g < vendors[v]->generation_count; g++) {
            const struct generation *generation = vendors[v]->generations[g];

            best = nearer(name, best, generation->name);
            for (size_t p = 0; p < generation->product_count; p++)
                best = nearer(name, best, generation->products[p].name);
        }
    error_record(err, REMEDY("'msrstat list models' names them; perf's form, as in GenuineIntel-6-55-4, works too"),
                 "there is no CPU model called '%.80s'", name);
    if (best)
        error_remedy(err, "did you mean %s? %s", best, err->remedy);
    return false;
}

static bool choose(struct choice *choice, const char *name, struct error *err)
{
    char *copy = xstrdup(name);
    const bool found = choose_by_name(choice, name) || choose_by_cpuid(choice, copy);

    free(copy);
    return found || unknown_name(name, err);
}

static bool resize(struct product *product, char *option, struct error *err)
{
    const char *name = text_trim(strsep(&option, "="));
    const struct {
        const char *name;
        uint32_t *value;
        uint32_t least, most;
    } sizes[] = {
        { "sockets", &product->sockets, 1, MAX_SOCKETS },
        { "cores", &product->cores_per_socket, 1, MAX_CPUS },
        { "threads", &product->threads_per_core, 1, MAX_THREADS },
        { name, &product->other_cores[core_type_named(name)], 1, MAX_CPUS },
    };
    uint64_t value;

    for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
        if (!text_equal(name, sizes[i].name) || *sizes[i].value == 0)
            continue;
        if (!option || !text_to_number(text_trim(option), &value) || value < sizes[i].least || value > sizes[i].most)
            return error_set(err, REMEDY("write it as in genoa:sockets=2,cores=96"),
                             "a model's '%s' is a number from %u to %u", name, sizes[i].least, sizes[i].most);
        *sizes[i].value = (uint32_t)value;
        return true;
    }
    return error_set(err, REMEDY("the sizes are sockets, cores, threads and, on a hybrid, a core type such as small"),
                     "this model has no size called '%.80s'", name);
}

static uint32_t cpus_per_socket(const struct product *product)
{
    uint32_t count = product->cores_per_socket * product->threads_per_core;

    for (unsigned type = 0; type < CORE_TYPES; type++)
        count += product->other_cores[type];
    return count;
}

static bool size_is_possible(const struct product *product, struct error *err)
{
    if (product->sockets * cpus_per_socket(product) > MAX_CPUS)
        return error_set(err, REMEDY("ask for fewer sockets or cores"), "a machine has at most %d CPUs", MAX_CPUS);
    if (product->nodes_per_socket > 1 && product->cores_per_socket % product->nodes_per_socket != 0)
        return error_set(err, REMEDY("ask for a multiple of that"), "%u cores do not divide among a socket's %u nodes",
                         product->cores_per_socket, product->nodes_per_socket);
    return true;
}

/* As Linux numbers them: the first thread of every core, socket by socket, then the second threads. */
static struct cpu uniform_cpu(const struct product *product, uint32_t id)
{
    const uint32_t nodes = product->nodes_per_socket ? product->nodes_per_socket : 1;
    const uint32_t cores_per_node = product->cores_per_socket / nodes;
    struct cpu cpu = { .id = id, .core = id % (product->sockets * product->cores_per_socket) };

    cpu.socket = cpu.core / product->cores_per_socket;
    cpu.node = cpu.core / cores_per_node;
    cpu.l3 = product->cores_per_l3 ? cpu.core - cpu.core % cores_per_node % product->cores_per_l3 : cpu.node;
    return cpu;
}

/* The cores of the first type come first, with their threads side by side; then those of each other type. */
static struct cpu hybrid_cpu(const struct product *product, enum core_type first_type, uint32_t id)
{
    const uint32_t socket = id / cpus_per_socket(product);
    const uint32_t rank = id % cpus_per_socket(product);
    uint32_t placed = product->cores_per_socket * product->threads_per_core;
    struct cpu cpu = { .id = id, .core = id, .l3 = socket, .node = socket, .socket = socket, .type = first_type };

    if (rank < placed)
        cpu.core -= rank % product->threads_per_core;
    for (unsigned type = 0; rank >= placed; placed += product->other_cores[type++])
        cpu.type = (enum core_type)type;
    cpu.lacks_l3 = cpu.type == product->outside_l3;
    return cpu;
}

static void build(struct machine *machine, const struct choice *choice)
{
    const struct product *product = &choice->product;
    struct cpu_signature *signature = &machine->signature;

    *signature =
        (struct cpu_signature){ .family = product->family, .model = product->model, .stepping = product->stepping };
    snprintf(signature->vendor, sizeof signature->vendor, "%s", choice->vendor->id);
    snprintf(signature->brand, sizeof signature->brand, "%s", product->brand);
    machine->threads_per_core = product->threads_per_core;
    machine->tsc_hz = product->tsc_mhz * UINT64_C(1000000);
    machine_classify(machine, choice->vendor);
    const enum core_type first_type = machine->pmus[0].source->core_type;

    for (uint32_t id = 0; id < product->sockets * cpus_per_socket(product); id++) {
        *ARRAY_APPEND(machine->cpus, machine->cpu_count) =
            first_type == CORE_ANY ? uniform_cpu(product, id) : hybrid_cpu(product, first_type, id);
        cpuset_add(&machine->online, id);
    }
    machine->allowed = machine->online;
    for (size_t i = 0; i < machine->pmu_count; i++) {
        struct pmu *pmu = &machine->pmus[i];

        pmu->source->probe(machine, NULL, pmu, &pmu->unavailable);
        pmu->probed = true;
    }
}

bool machine_nominal(struct machine *machine, const char *name, struct error *err)
{
    char *copy = xstrdup(name);
    char *options = copy;
    struct choice choice = { 0 };
    bool ok = choose(&choice, text_trim(strsep(&options, ":")), err);

    *machine = (struct machine){ .origin = MACHINE_NOMINAL };
    while (ok && options)
        ok = resize(&choice.product, strsep(&options, ","), err);
    free(copy);
    if (!ok || !size_is_possible(&choice.product, err))
        return false;
    build(machine, &choice);
    return true;
}
