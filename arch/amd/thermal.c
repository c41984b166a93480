/*
 * The temperature, from Linux's k10temp driver. The sensor itself is behind an index register that only a lock in the
 * kernel guards, so msrstat never reads it. Source: Linux drivers/hwmon/k10temp.c.
 */
#include "arch/access/access.h"
#include "arch/amd/amd.h"
#include "base/host.h"
#include "base/text.h"

#include <stdio.h>

enum {
    FIRST_NODE_SLOT = 0x18,
    CONTROL_CHANNEL = 1, /* Tctl, which some parts raise on purpose, for their fans */
    DIE_CHANNEL = 2,     /* Tdie, which only those parts have */
};

#define NO_HWMON UINT64_MAX

static const struct field fields[] = { { .name = "event", .parts = { BITS(7, 0) } } };

static const struct free_counter sensors[] = {
    { .name = "temp-pkg",
      .select = 2,
      .address = CONTROL_CHANNEL,
      .width = 20,
      .unit_name = "C",
      .scale = 0.001,
      .readout = { COUNTER_GAUGE, READ_FIELD, .shift = 0 } },
};

static const struct unit thermal = {
    .name = "thermal",
    .perf_name = "thermal",
    .title = "temperature",
    .space = SPACE_HWMON,
    .scope = SCOPE_NODE,
    .width = 64,
    LIST(fields, field_count, fields),
    LIST(free_counters, free_counter_count, sensors),
};

static void take_number(const char *name, void *number)
{
    const char *digits = text_after(name, "hwmon");

    if (digits)
        text_to_number(digits, number);
}

static bool find_sensor(struct access *access, struct instance *instance, struct error *why)
{
    char folder[96];
    uint64_t value;

    snprintf(folder, sizeof folder, "/sys/bus/pci/drivers/k10temp/0000:00:%02x.3/hwmon",
             FIRST_NODE_SLOT + instance->domain);
    instance->device = NO_HWMON;
    host_list(folder, take_number, &instance->device);
    if (instance->device == NO_HWMON)
        return error_set(why, REMEDY("load the driver with 'modprobe k10temp'; a new CPU may need a newer kernel"),
                         "Linux's k10temp driver gives no temperature for node %u", instance->domain);
    if (access_read(access, instance_reg(instance, 0, DIE_CHANNEL, 4), &value, &(struct error){ 0 }))
        instance->base = DIE_CHANNEL - CONTROL_CHANNEL;
    return access_read(access, instance_reg(instance, 0, CONTROL_CHANNEL, 4), &value, why);
}

static bool probe(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    const struct cpuset cpus = pmu_first_cpus(machine, pmu);

    CPUSET_FOR_EACH (cpu, &cpus) {
        struct instance *instance = pmu_add_instance(pmu, machine_cpu(machine, cpu)->node, 0);

        instance->device = instance->domain;
        if (access && !find_sensor(access, instance, why))
            return false;
    }
    return true;
}

const struct unit_source *amd_health_units(const struct generation *generation, size_t *count)
{
    static const struct unit_source source = { .unit = &thermal, .probe = probe };

    generation = generation_with_units(generation);
    *count =
        generation != generation_with_units(&amd_unknown) && generation != generation_with_units(&amd_hygon_unknown);
    return &source;
}
