/* A machine as a stored file (docs/formats.md). An instance states only where it differs from its unit. */
#include "arch/pmu/machine/json.h"

#include "arch/pmu/generation.h"
#include "base/json.h"
#include "base/memory.h"

#include <stdlib.h>

const char *const instance_space_names[] = { [SPACE_MSR] = "msr", [SPACE_PCI] = "pci", [SPACE_MMIO] = "mmio", NULL };

static json_t *cpuset_to_json(const struct cpuset *cpus)
{
    char *text = cpuset_format(cpus);
    json_t *json = json_string(text);

    free(text);
    return json;
}

static json_t *cpu_to_json(const struct cpu *cpu)
{
    json_t *json = json_pack("{si si si si si}", "id", (int)cpu->id, "core", (int)cpu->core, "l3", (int)cpu->l3, "node",
                             (int)cpu->node, "socket", (int)cpu->socket);

    if (cpu->type != CORE_ANY)
        json_object_set_new(json, "type", json_string(core_types[cpu->type].name));
    if (cpu->lacks_l3)
        json_object_set_new(json, "lacks_l3", json_true());
    return json;
}

static void set_unless(json_t *json, const char *key, uint64_t value, uint64_t usual)
{
    if (value != usual)
        json_object_set_new(json, key, json_hex(value));
}

static json_t *values_to_json(const uint64_t *values, size_t count)
{
    json_t *array = json_array();

    while (count > 0 && values[count - 1] == 0)
        count--;
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_hex(values[i]));
    return array;
}

static json_t *instance_to_json(const struct unit *unit, const struct instance *instance)
{
    json_t *json = json_pack("{sI sI so}", "domain", (json_int_t)instance->domain, "box", (json_int_t)instance->box,
                             "counters", json_hex(instance->counters));

    if (instance->space != unit->space)
        json_object_set_new(json, "space", json_string(instance_space_names[instance->space]));
    set_unless(json, "costly", instance->costly, 0);
    set_unless(json, "device", instance->device, 0);
    set_unless(json, "base", instance->base, 0);
    set_unless(json, "control_base", instance->control.base, unit->control.base);
    set_unless(json, "control_stride", instance->control.stride, unit->control.stride);
    set_unless(json, "counter_base", instance->counter.base, unit->counter.base);
    set_unless(json, "counter_stride", instance->counter.stride, unit->counter.stride);
    set_unless(json, "lacking_bits", instance->lacking_bits, 0);
    set_unless(json, "global_control", instance->global_control, 0);
    set_unless(json, "spare_among", instance->spare_among, 0);
    if (instance->root_bus[0])
        json_object_set_new(json, "root_bus", json_text(instance->root_bus));
    if (instance->width != unit->width)
        json_object_set_new(json, "width", json_integer(instance->width));
    if (instance->full_width_alias)
        json_object_set_new(json, "full_width_alias", json_true());
    if (instance->scale > 0)
        json_object_set_new(json, "scale", json_real(instance->scale));
    if (instance->absent)
        json_object_set_new(json, "absent", json_true());
    if (instance->general_in_doubt)
        json_object_set_new(json, "general_in_doubt", json_true());
    if (instance->busy) {
        json_object_set_new(json, "busy", json_hex(instance->busy));
        json_object_set_new(json, "found_controls",
                            values_to_json(instance->found_controls, ARRAY_SIZE(instance->found_controls)));
        json_object_set_new(json, "found_extra",
                            values_to_json(instance->found_extra, ARRAY_SIZE(instance->found_extra)));
    }
    return json;
}

static json_t *pmu_to_json(const struct pmu *pmu)
{
    json_t *json = json_pack("{ss}", "name", pmu->unit->perf_name);
    json_t *instances = json_array();

    for (size_t i = 0; pmu->source->variants && pmu->source->variants[i]; i++)
        if (pmu->source->variants[i] == pmu->unit)
            json_object_set_new(json, "variant", json_integer((json_int_t)i + 1));
    if (error_is_set(&pmu->unavailable))
        json_object_set_new(json, "unavailable",
                            json_pack("{so so}", "cause", json_text(pmu->unavailable.cause), "remedy",
                                      json_text(pmu->unavailable.remedy)));
    if (pmu->not_fitted)
        json_object_set_new(json, "not_fitted", json_true());
    if (pmu->notes.count)
        json_object_set_new(json, "notes", notes_to_json(&pmu->notes));
    for (size_t i = 0; i < pmu->instance_count; i++)
        json_array_append_new(instances, instance_to_json(pmu->unit, &pmu->instances[i]));
    json_object_set_new(json, "instances", instances);
    return json;
}

json_t *machine_to_json(const struct machine *machine)
{
    const struct cpu_signature *signature = &machine->signature;
    json_t *json = stored_new(MACHINE_FORMAT, MACHINE_VERSION);
    json_t *cpus = json_array();
    json_t *pmus = json_array();

    for (size_t i = 0; i < machine->cpu_count; i++)
        json_array_append_new(cpus, cpu_to_json(&machine->cpus[i]));
    for (size_t i = 0; i < machine->pmu_count; i++)
        if (machine->pmus[i].probed)
            json_array_append_new(pmus, pmu_to_json(&machine->pmus[i]));
    json_object_update_new(json, json_pack("{so si si si so so ss}", "vendor", json_text(signature->vendor), "family",
                                           (int)signature->family, "model", (int)signature->model, "stepping",
                                           (int)signature->stepping, "brand", json_text(signature->brand), "hypervisor",
                                           json_text(signature->hypervisor), "generation", machine->generation->name));
    json_object_update_new(json, json_pack("{so so si sI so so so}", "online", cpuset_to_json(&machine->online),
                                           "allowed", cpuset_to_json(&machine->allowed), "threads_per_core",
                                           (int)machine->threads_per_core, "tsc_hz", (json_int_t)machine->tsc_hz,
                                           "notes", notes_to_json(&machine->notes), "cpus", cpus, "pmus", pmus));
    return json;
}
