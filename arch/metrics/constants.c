#include "arch/metrics/constants.h"

#include "base/memory.h"
#include "base/smbios.h"
#include "base/text.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#define NUMBER_REMEDY REMEDY("name the machine with --model or --machine, or write the number itself")

enum constant {
    CONSTANT_TSC_HZ,
    CONSTANT_HAS_PMEM,
    CONSTANT_SMT_ON,
    CONSTANT_THREADS_PER_CORE,
    CONSTANT_CPUS,
    CONSTANT_CORE_WIDE,
    CONSTANT_CORES,
    CONSTANT_CORES_PER_SOCKET,
    CONSTANT_NODES,
    CONSTANT_SOCKETS,
    CONSTANT_MEM_SPEED,
    CONSTANT_NONE
};

/* msrstat's name, then perf's and Intel's. */
static const char *const names[CONSTANT_NONE][3] = {
    [CONSTANT_TSC_HZ] = { "#tsc_hz", "#system_tsc_freq" },
    [CONSTANT_HAS_PMEM] = { "#has_pmem" },
    [CONSTANT_SMT_ON] = { "#smt_on", "#hyperthreading_on" },
    [CONSTANT_THREADS_PER_CORE] = { "#threads_per_core" },
    [CONSTANT_CPUS] = { "#cpus", "#num_cpus_online", "#num_cpus" },
    [CONSTANT_CORE_WIDE] = { "#core_wide" },
    [CONSTANT_CORES] = { "#cores", "#num_cores" },
    [CONSTANT_CORES_PER_SOCKET] = { "#cores_per_socket" },
    [CONSTANT_NODES] = { "#nodes", "#num_dies" },
    [CONSTANT_SOCKETS] = { "#sockets", "#num_packages", "#socket_count" },
    [CONSTANT_MEM_SPEED] = { "#mem_speed" },
};

static enum constant constant_named(const char *name, size_t length)
{
    for (enum constant constant = 0; constant < CONSTANT_NONE; constant++)
        for (size_t i = 0; i < ARRAY_SIZE(names[constant]) && names[constant][i]; i++)
            if (strncasecmp(names[constant][i], name, length) == 0 && !names[constant][i][length])
                return constant;
    return CONSTANT_NONE;
}

bool constant_exists(const char *name, size_t length)
{
    return constant_named(name, length) != CONSTANT_NONE;
}

/* How many cores, nodes or sockets have an online CPU. */
static bool count_domains(const struct counting_site *site, enum scope scope, double *count, struct error *err)
{
    struct cpuset domains = { 0 };

    CPUSET_FOR_EACH (id, &site->machine->online) {
        struct cpu cpu;

        if (!machine_place_cpu(site->machine, site->access, id, &cpu, err))
            return false;
        cpuset_add(&domains, cpu_domain(&cpu, scope));
    }
    *count = cpuset_count(&domains);
    return true;
}

/* Whether every thread of the counted cores is counted. */
static bool find_core_wide(const struct counting_site *site, double *value, struct error *err)
{
    struct cpuset counted_cores = { 0 }, other_cores = { 0 };

    *value = 1;
    if (site->machine->threads_per_core <= 1)
        return true;
    if (!site->cpus)
        return error_set(err, REMEDY("write 1 or 0 in its place"), "the result does not say which CPUs were counted");
    CPUSET_FOR_EACH (id, &site->machine->online) {
        struct cpu cpu;

        if (!machine_place_cpu(site->machine, site->access, id, &cpu, err))
            return false;
        cpuset_add(cpuset_has(site->cpus, id) ? &counted_cores : &other_cores, cpu.core);
    }
    cpuset_intersect(&counted_cores, &other_cores);
    *value = cpuset_count(&counted_cores) == 0;
    return true;
}

static bool ask_machine(const struct counting_site *site, enum constant constant, double *value, struct error *err)
{
    double sockets;

    switch (constant) {
    case CONSTANT_SMT_ON:
        *value = site->machine->threads_per_core > 1;
        return true;
    case CONSTANT_THREADS_PER_CORE:
        *value = site->machine->threads_per_core;
        return true;
    case CONSTANT_CPUS:
        *value = cpuset_count(&site->machine->online);
        return true;
    case CONSTANT_CORE_WIDE:
        return find_core_wide(site, value, err);
    case CONSTANT_CORES:
        return count_domains(site, SCOPE_CORE, value, err);
    case CONSTANT_CORES_PER_SOCKET:
        if (!count_domains(site, SCOPE_CORE, value, err) || !count_domains(site, SCOPE_SOCKET, &sockets, err))
            return false;
        *value /= sockets;
        return true;
    default:
        return count_domains(site, constant == CONSTANT_NODES ? SCOPE_NODE : SCOPE_SOCKET, value, err);
    }
}

static double find_mem_speed(const struct counting_site *site, struct notes *notes)
{
    struct error why = { 0 };
    uint32_t speed = 0;

    if (!site->machine || site->machine->origin != MACHINE_PROBED)
        error_record(&why, NUMBER_REMEDY, "only the machine's own firmware can tell it");
    else if (smbios_memory_speed(&speed, &why))
        notes_add(
            notes, NOTE_INFO, "peak-by-firmware",
            "the memory's speed, %u MT/s, is the firmware's word alone; mem_peak is for the channels that had any "
            "traffic",
            speed);
    if (!error_is_set(&why))
        return speed;
    notes_add(notes, NOTE_INFO, "peak-unknown", "mem_peak, or whatever needs the memory's speed, is left out: %s",
              why.cause);
    return NAN;
}

bool constant_find(const struct counting_site *site, const char *name, struct postfix_step *step, struct notes *notes,
                   struct error *err)
{
    const enum constant constant = constant_named(name, strlen(name));

    *step = (struct postfix_step){ .kind = constant == CONSTANT_TSC_HZ ? STEP_TSC_HZ : STEP_NUMBER };
    if (constant == CONSTANT_NONE)
        return error_set(err,
                         REMEDY("use #smt_on, #threads_per_core, #core_wide, #cpus, #cores, #cores_per_socket, #nodes "
                                "or #sockets"),
                         "there is no constant %.80s", name);
    if (constant == CONSTANT_HAS_PMEM)
        notes_add(notes, NOTE_INFO, "constant-assumed",
                  "#has_pmem is taken as 0: msrstat does not look for persistent memory");
    if (constant == CONSTANT_MEM_SPEED)
        step->number = find_mem_speed(site, notes);
    if (constant == CONSTANT_TSC_HZ || constant == CONSTANT_HAS_PMEM || constant == CONSTANT_MEM_SPEED)
        return true;
    if (!site->machine)
        return error_set(err, NUMBER_REMEDY, "%s depends on the machine, and the file does not say which it was", name);
    if (ask_machine(site, constant, &step->number, err))
        return true;
    if (site->machine->origin != MACHINE_PROBED && site->cpus)
        error_remedy(err, NUMBER_REMEDY);
    error_context(err, "%s", name);
    return false;
}

bool constant_boxes(const struct counting_site *site, struct pmu *pmu, size_t *boxes, struct error *err)
{
    const struct machine *machine = site->machine;
    struct cpuset seen = { 0 };

    *boxes = !pmu->unit->numbered;
    if (*boxes)
        return true;
    if (site->to_probe && !machine_probe_pmu(site->to_probe, site->access, pmu))
        return error_set(err, pmu->unavailable.remedy, "%s", pmu->unavailable.cause);
    ARRAY_FOR_EACH (const struct cpu, cpu, machine->cpus, machine->cpu_count) {
        struct cpuset domains = { 0 };
        size_t count = 0;

        if (cpuset_has(&seen, cpu->socket) || (site->cpus && !cpuset_has(site->cpus, cpu->id)))
            continue;
        cpuset_add(&seen, cpu->socket);
        for (const struct cpu *other = cpu; other < machine->cpus + machine->cpu_count; other++)
            if (other->socket == cpu->socket)
                cpuset_add(&domains, cpu_domain(other, pmu->unit->scope));
        for (size_t i = 0; i < pmu->instance_count; i++)
            count += !pmu->instances[i].absent && cpuset_has(&domains, pmu->instances[i].domain);
        if (*boxes && count != *boxes)
            return error_set(err, REMEDY("count on one socket at a time"), "one socket has %zu %s boxes, another %zu",
                             *boxes, pmu->unit->perf_name, count);
        *boxes = count;
    }
    return *boxes || error_set(err, NUMBER_REMEDY, "the number of %s boxes is not known", pmu->unit->perf_name);
}
