/* Reads a machine file. It may have been edited, so every bound that later code relies on is checked here. */
#include "arch/pmu/generation.h"
#include "arch/pmu/machine/json.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define MAKE_ANEW REMEDY("make the file anew with 'msrstat doctor --dump'")
#define MOST_TSC_HZ UINT64_C(100000000000)

enum {
    MOST_INSTANCES = 4 * MAX_CPUS,
    MOST_NOTES = 64
};

static bool bad(const char *key, struct error *err)
{
    return error_set(err, MAKE_ANEW, "'%s' is missing, or has a value that it cannot have", key);
}

/* The getters that start with "maybe" leave their result alone where the key is missing. */
static bool maybe_wide(const json_t *object, const char *key, uint64_t most, uint64_t *number, struct error *err)
{
    const json_t *json = json_object_get(object, key);

    return !json || (json_to_number(json, number) && *number <= most) || bad(key, err);
}

static bool maybe_number(const json_t *object, const char *key, uint32_t most, uint32_t *number, struct error *err)
{
    uint64_t wide = *number;
    const bool ok = maybe_wide(object, key, most, &wide, err);

    *number = (uint32_t)wide;
    return ok;
}

static bool get_number(const json_t *object, const char *key, uint32_t most, uint32_t *number, struct error *err)
{
    return json_object_get(object, key) ? maybe_number(object, key, most, number, err) : bad(key, err);
}

static bool maybe_flag(const json_t *object, const char *key, bool *flag, struct error *err)
{
    const json_t *json = json_object_get(object, key);

    *flag = json_is_true(json);
    return !json || json_is_boolean(json) || bad(key, err);
}

static bool maybe_choice(const json_t *object, const char *key, const char *const *names, unsigned *choice,
                         struct error *err)
{
    const json_t *json = json_object_get(object, key);

    for (unsigned i = 0; json_is_string(json) && names[i]; i++)
        if (text_equal(json_string_value(json), names[i])) {
            *choice = i;
            return true;
        }
    return !json || bad(key, err);
}

static bool maybe_values(const json_t *object, const char *key, uint64_t *values, size_t most, struct error *err)
{
    const json_t *json = json_object_get(object, key);
    bool ok = !json || (json_is_array(json) && json_array_size(json) <= most);

    for (size_t i = 0; ok && i < json_array_size(json); i++)
        ok = json_to_number(json_array_get(json, i), &values[i]);
    return ok || bad(key, err);
}

static bool maybe_notes(const json_t *object, struct notes *notes, struct error *err)
{
    const json_t *json = json_object_get(object, "notes");

    return !json || (json_array_size(json) <= MOST_NOTES && notes_from_json(notes, json)) || bad("notes", err);
}

static bool get_text(const json_t *object, const char *key, char *text, size_t size, struct error *err)
{
    const char *value = json_string_value(json_object_get(object, key));

    if (!value || strlen(value) >= size)
        return bad(key, err);
    snprintf(text, size, "%s", value);
    return true;
}

static bool get_cpuset(const json_t *object, const char *key, struct cpuset *cpus, struct error *err)
{
    const char *text = json_string_value(json_object_get(object, key));

    return (text && cpuset_parse(cpus, text, &(struct error){ 0 })) || bad(key, err);
}

static bool read_signature(struct machine *machine, const json_t *json, struct error *err)
{
    struct cpu_signature *signature = &machine->signature;
    char name[64];

    if (!get_text(json, "vendor", signature->vendor, sizeof signature->vendor, err) ||
        !get_number(json, "family", 0x10e, &signature->family, err) ||
        !get_number(json, "model", 0xff, &signature->model, err) ||
        !get_number(json, "stepping", 0xf, &signature->stepping, err) ||
        !get_text(json, "brand", signature->brand, sizeof signature->brand, err) ||
        !get_text(json, "hypervisor", signature->hypervisor, sizeof signature->hypervisor, err) ||
        !get_text(json, "generation", name, sizeof name, err))
        return false;
    const struct vendor *vendor = vendor_find(signature->vendor);
    const struct generation *generation = vendor ? generation_named(vendor, name) : NULL;

    if (!generation)
        return error_set(err, REMEDY("read it with the msrstat that wrote it, or a later one"),
                         "this msrstat knows no generation '%s' of '%s'", name, signature->vendor);
    machine_adopt(machine, generation);
    return true;
}

static bool read_cpu(struct machine *machine, const json_t *json, struct error *err)
{
    const json_t *type = json_object_get(json, "type");
    struct cpu cpu = { 0 };

    if (!get_number(json, "id", MAX_CPUS - 1, &cpu.id, err) || !get_number(json, "core", cpu.id, &cpu.core, err) ||
        !get_number(json, "l3", MAX_CPUS - 1, &cpu.l3, err) ||
        !get_number(json, "node", MAX_CPUS - 1, &cpu.node, err) ||
        !get_number(json, "socket", MAX_CPUS - 1, &cpu.socket, err) ||
        !maybe_flag(json, "lacks_l3", &cpu.lacks_l3, err))
        return false;
    if (type && !core_type_parse(json_string_value(type), &cpu.type))
        return bad("type", err);
    if (machine->cpu_count && cpu.id <= machine->cpus[machine->cpu_count - 1].id)
        return error_set(err, MAKE_ANEW, "CPU %u is out of order, or comes twice", cpu.id);
    if (!cpuset_has(&machine->online, cpu.id))
        return error_set(err, MAKE_ANEW, "CPU %u is described, but is not online", cpu.id);
    *ARRAY_APPEND(machine->cpus, machine->cpu_count) = cpu;
    return true;
}

static bool read_addresses(struct instance *instance, const json_t *json, struct error *err)
{
    unsigned space = instance->space;
    const bool ok = maybe_choice(json, "space", instance_space_names, &space, err);

    instance->space = (enum space)space;
    return ok && maybe_wide(json, "device", MASK(47, 0), &instance->device, err) &&
           maybe_wide(json, "base", UINT64_MAX, &instance->base, err) &&
           maybe_number(json, "control_base", UINT32_MAX, &instance->control.base, err) &&
           maybe_number(json, "control_stride", UINT8_MAX, &instance->control.stride, err) &&
           maybe_number(json, "counter_base", UINT32_MAX, &instance->counter.base, err) &&
           maybe_number(json, "counter_stride", UINT8_MAX, &instance->counter.stride, err);
}

static bool read_counters(const struct unit *unit, struct instance *instance, const json_t *json, struct error *err)
{
    const uint64_t possible = instance->counters;
    const json_t *scale = json_object_get(json, "scale");
    uint32_t width = instance->width;

    if (!maybe_wide(json, "counters", UINT64_MAX, &instance->counters, err) ||
        !maybe_wide(json, "busy", UINT64_MAX, &instance->busy, err) || !maybe_number(json, "width", 64, &width, err))
        return false;
    if (instance->counters & ~possible)
        return bad("counters", err);
    if (!maybe_wide(json, "costly", unit->safeguard.address ? low_bits(unit->max_counters) : 0, &instance->costly, err))
        return false;
    if (instance->busy & ~instance->counters)
        return bad("busy", err);
    if (width == 0 && instance->width != 0)
        return bad("width", err);
    instance->width = (uint8_t)width;
    instance->scale = json_number_value(scale);
    return (!scale || instance->scale > 0 || bad("scale", err)) &&
           maybe_flag(json, "full_width_alias", &instance->full_width_alias, err) &&
           maybe_flag(json, "general_in_doubt", &instance->general_in_doubt, err) &&
           maybe_flag(json, "absent", &instance->absent, err) &&
           maybe_values(json, "found_controls", instance->found_controls, ARRAY_SIZE(instance->found_controls), err) &&
           maybe_values(json, "found_extra", instance->found_extra, ARRAY_SIZE(instance->found_extra), err);
}

static bool read_quirks(const struct unit *unit, struct instance *instance, const json_t *json, struct error *err)
{
    uint32_t spare_among = 0;
    const bool ok = maybe_wide(json, "lacking_bits", UINT64_MAX, &instance->lacking_bits, err) &&
                    maybe_wide(json, "global_control", unit->space == SPACE_MMIO ? UINT64_MAX : UINT32_MAX,
                               &instance->global_control, err) &&
                    (!json_object_get(json, "root_bus") ||
                     get_text(json, "root_bus", instance->root_bus, sizeof instance->root_bus, err)) &&
                    maybe_number(json, "spare_among", UINT8_MAX, &spare_among, err);

    instance->spare_among = (uint8_t)spare_among;
    for (size_t i = 0; ok && i < unit->gate_count; i++)
        if (unit->gates[i].kind == GATE_RELEASE && !unit->gates[i].address && !instance->global_control &&
            !instance->absent)
            return bad("global_control", err);
    return ok;
}

static bool read_instance(struct pmu *pmu, const json_t *json, struct error *err)
{
    struct instance *instance = pmu_add_instance(pmu, 0, 0);

    return get_number(json, "domain", MAX_CPUS - 1, &instance->domain, err) &&
           get_number(json, "box", UINT16_MAX, &instance->box, err) && read_addresses(instance, json, err) &&
           read_counters(pmu->unit, instance, json, err) && read_quirks(pmu->unit, instance, json, err);
}

static int by_value(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

/* An instance that is listed twice would be counted twice. */
static bool instances_differ(const struct pmu *pmu, struct error *err)
{
    int32_t *keys = xcalloc(pmu->instance_count + 1, sizeof *keys);
    bool ok = true;

    for (size_t i = 0; i < pmu->instance_count; i++)
        keys[i] = (int32_t)(pmu->instances[i].domain << 16 | pmu->instances[i].box);
    qsort(keys, pmu->instance_count, sizeof *keys, by_value);
    for (size_t i = 1; ok && i < pmu->instance_count; i++)
        if (keys[i] == keys[i - 1])
            ok = error_set(err, MAKE_ANEW, "box %d of domain %d comes twice", keys[i] & UINT16_MAX, keys[i] >> 16);
    free(keys);
    return ok;
}

static bool read_variant(struct pmu *pmu, const json_t *json, struct error *err)
{
    uint32_t count = 0;
    uint32_t variant = 0;

    while (pmu->source->variants && pmu->source->variants[count])
        count++;
    if (!maybe_number(json, "variant", count, &variant, err))
        return false;
    if (variant && count)
        pmu->unit = pmu->source->variants[variant - 1];
    return true;
}

static bool read_pmu(struct pmu *pmu, const json_t *json, struct error *err)
{
    const json_t *instances = json_object_get(json, "instances");
    const json_t *unavailable = json_object_get(json, "unavailable");
    struct error *why = &pmu->unavailable;

    pmu->probed = true;
    if (!read_variant(pmu, json, err) || !maybe_notes(json, &pmu->notes, err) ||
        !maybe_flag(json, "not_fitted", &pmu->not_fitted, err) ||
        (unavailable && (!get_text(unavailable, "cause", why->cause, sizeof why->cause, err) ||
                         !get_text(unavailable, "remedy", why->remedy, sizeof why->remedy, err))))
        return false;
    if (!json_is_array(instances) || json_array_size(instances) > MOST_INSTANCES)
        return bad("instances", err);
    for (size_t i = 0; i < json_array_size(instances); i++)
        if (!read_instance(pmu, json_array_get(instances, i), err)) {
            error_context(err, "instances[%zu]", i);
            return false;
        }
    return instances_differ(pmu, err);
}

static bool read_named_pmu(struct machine *machine, const json_t *json, struct error *err)
{
    char name[64];

    if (!get_text(json, "name", name, sizeof name, err))
        return false;
    struct pmu *pmu = machine_pmu(machine, name);

    if (!pmu)
        return error_set(err, REMEDY("read it with the msrstat that wrote it, or a later one"),
                         "%s has no unit '%s' in this msrstat", machine->generation->name, name);
    return pmu->probed ? error_set(err, MAKE_ANEW, "%s comes twice", name) : read_pmu(pmu, json, err);
}

static bool read_each(struct machine *machine, const json_t *object, const char *key,
                      bool (*read_one)(struct machine *, const json_t *, struct error *), struct error *err)
{
    const json_t *array = json_object_get(object, key);

    for (size_t i = 0; i < json_array_size(array); i++)
        if (!read_one(machine, json_array_get(array, i), err)) {
            error_context(err, "%s[%zu]", key, i);
            return false;
        }
    return json_is_array(array) || bad(key, err);
}

static bool read_sets(struct machine *machine, const json_t *json, struct error *err)
{
    if (!get_cpuset(json, "online", &machine->online, err) || !get_cpuset(json, "allowed", &machine->allowed, err))
        return false;
    cpuset_intersect(&machine->allowed, &machine->online);
    return cpuset_count(&machine->allowed) > 0 || bad("allowed", err);
}

bool machine_from_json(struct machine *machine, const json_t *json, struct error *err)
{
    *machine = (struct machine){ .origin = MACHINE_FROM_FILE };
    if (!stored_check(json, MACHINE_FORMAT, MACHINE_VERSION, err) || !read_signature(machine, json, err) ||
        !read_sets(machine, json, err) || !get_number(json, "threads_per_core", 8, &machine->threads_per_core, err) ||
        !(machine->threads_per_core > 0 || bad("threads_per_core", err)) ||
        !maybe_wide(json, "tsc_hz", MOST_TSC_HZ, &machine->tsc_hz, err) || !maybe_notes(json, &machine->notes, err) ||
        !read_each(machine, json, "cpus", read_cpu, err) || !read_each(machine, json, "pmus", read_named_pmu, err)) {
        machine_free(machine);
        return false;
    }
    for (size_t i = 0; i < machine->pmu_count; i++)
        if (!machine->pmus[i].probed)
            error_record(&machine->pmus[i].unavailable, MAKE_ANEW, "the machine's description lacks %s",
                         machine->pmus[i].unit->perf_name);
    return true;
}
