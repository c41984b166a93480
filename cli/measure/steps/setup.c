#include "cli/measure/steps/setup.h"

#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/results/stored/stored.h"

#define SETUP_FORMAT "msrstat-setup"
#define SNAPSHOT_FORMAT "msrstat-snapshot"

enum {
    SETUP_VERSION = 1,
    SNAPSHOT_VERSION = 1
};

/* ---- Snapshots */

json_t *snapshot_to_json(const struct setup *setup, const struct snapshot *snapshot)
{
    json_t *json = stored_new(SNAPSHOT_FORMAT, SNAPSHOT_VERSION);
    json_t *readings = json_array();

    for (size_t i = 0; i < setup->plan.counter_count; i++) {
        const struct reading *reading = &snapshot->readings[i];

        json_array_append_new(readings, json_pack("{sosososo}", "register", reg_to_json(reading->reg), "value",
                                                  reading->ok ? json_hex(reading->value) : json_null(), "time_ns",
                                                  json_exact(reading->time_ns), "cpu_epoch",
                                                  json_exact(snapshot->cpu_epochs[i])));
    }
    json_object_set_new(json, "simulation", json_text(setup->result.simulation));
    json_object_set_new(json, "boot", json_text(setup->boot));
    json_object_set_new(json, "setup", json_hex(setup->id));
    json_object_set_new(json, "suspended_ns", json_exact(snapshot->suspended_ns));
    json_object_set_new(json, "readings", readings);
    return json;
}

static bool reading_from_json(struct snapshot *snapshot, size_t index, struct reg expected, const json_t *json)
{
    struct reading *reading = &snapshot->readings[index];

    reading->ok = !json_is_null(json_object_get(json, "value"));
    return reg_from_json(&reading->reg, json_object_get(json, "register")) && reg_equal(reading->reg, expected) &&
           (!reading->ok || member_number(json, "value", &reading->value)) &&
           member_number(json, "time_ns", &reading->time_ns) && reading->time_ns <= host_now_ns() &&
           member_number(json, "cpu_epoch", &snapshot->cpu_epochs[index]);
}

bool snapshot_from_json(struct snapshot *snapshot, const struct setup *setup, const json_t *json, struct error *err)
{
    static const char remedy[] = "take a new one with 'msrstat read -o FILE'";
    const json_t *readings = json_object_get(json, "readings");
    char boot[BOOT_ID_SIZE];
    uint64_t id;

    if (!stored_check(json, SNAPSHOT_FORMAT, SNAPSHOT_VERSION, err))
        return false;
    bool whole = boot_id_from_json(boot, json) && member_number(json, "setup", &id);

    if (whole && !text_equal(boot, setup->boot))
        return error_set(err, REMEDY(remedy), "the snapshot is of another boot, or of another machine");
    if (whole && id != setup->id)
        return error_set(err, REMEDY(remedy), "the snapshot is of another set-up than the one that is counting now");
    snapshot_allocate(snapshot, &setup->plan);
    whole = whole && member_number(json, "suspended_ns", &snapshot->suspended_ns) &&
            json_array_size(readings) == setup->plan.counter_count;
    for (size_t i = 0; whole && i < setup->plan.counter_count; i++)
        whole = reading_from_json(snapshot, i, setup->plan.counters[i].reg, json_array_get(readings, i));
    return whole || error_set(err, REMEDY(remedy), "the snapshot is damaged: a field is missing or out of range");
}

/* ---- The set-up */

static json_t *index_to_json(size_t index)
{
    return index == NO_INDEX ? json_null() : json_integer((json_int_t)index);
}

static bool index_from_json(size_t *index, size_t limit, const json_t *json)
{
    uint64_t number = NO_INDEX;
    const bool ok = json_is_null(json) || (json_to_number(json, &number) && number < limit);

    *index = number;
    return ok;
}

static json_t *counter_to_json(const struct plan *plan, const struct plan_counter *counter)
{
    json_t *guards = json_array();

    for (size_t i = 0; i < counter->guard_count; i++)
        json_array_append_new(guards, guard_to_json(&plan->guards[counter->guards[i]]));
    return json_pack("{sosisbsIsososisisi}", "register", reg_to_json(counter->reg), "width", counter->width,
                     "saturates", counter->overflow == OVERFLOW_SATURATES, "poll_seconds",
                     (json_int_t)counter->poll_seconds, "slots",
                     index_to_json(counter_has_base(counter) ? counter->base : NO_INDEX), "guards", guards, "kind",
                     counter->readout.kind, "method", counter->readout.method, "shift", counter->readout.shift);
}

json_t *setup_to_json(const struct setup *setup)
{
    const struct plan *plan = &setup->plan;
    json_t *json = stored_new(SETUP_FORMAT, SETUP_VERSION);
    json_t *counters = json_array();
    json_t *sources = json_array();

    for (size_t i = 0; i < plan->counter_count; i++)
        json_array_append_new(counters, counter_to_json(plan, &plan->counters[i]));
    for (size_t i = 0; i < plan->source_count; i++)
        json_array_append_new(sources, json_pack("{sosi}", "counter", index_to_json(plan->sources[i].counter), "share",
                                                 plan->sources[i].share));
    json_object_set_new(json, "counters", counters);
    json_object_set_new(json, "tallies", sources);
    json_object_set_new(json, "result", result_to_json(&setup->result));
    json_object_set_new(json, "beginning", snapshot_to_json(setup, &setup->beginning));
    return json;
}

/* "slots" is the index of the base. Where no method is stored, only shares have one. */
static bool readout_from_json(struct plan *plan, struct plan_counter *counter, const json_t *json)
{
    if (!index_from_json(&counter->base, plan->counter_count - 1, json_object_get(json, "slots")))
        return false;
    uint64_t kind = COUNTER_CUMULATIVE, method = counter->base == NO_INDEX ? READ_FIELD : READ_SHARES, shift = 0;

    if (json_object_get(json, "method") &&
        !(member_number(json, "kind", &kind) && member_number(json, "method", &method) &&
          member_number(json, "shift", &shift)))
        return false;
    if (kind > COUNTER_GAUGE || method >= READ_METHODS || shift > 63 ||
        (method == READ_FIELD) != (counter->base == NO_INDEX))
        return false;
    counter->readout = (struct readout){ (enum counter_kind)kind, (enum read_method)method, (uint8_t)shift };
    counter->is_zeroed = counter->overflow == OVERFLOW_SATURATES;
    if (method == READ_SHARES)
        counter->is_zeroed = plan->counters[counter->base].is_zeroed = true;
    return true;
}

static bool add_counter(struct plan *plan, const json_t *json)
{
    struct plan_counter *counter = ARRAY_APPEND(plan->counters, plan->counter_count);
    const json_t *guards = json_object_get(json, "guards");
    uint64_t width, poll_seconds;

    if (!reached_reg_from_json(&counter->reg, json_object_get(json, "register")) ||
        !member_number(json, "width", &width) || width > 64 || !member_number(json, "poll_seconds", &poll_seconds) ||
        poll_seconds > UINT32_MAX || json_array_size(guards) > MAX_GUARDS)
        return false;
    counter->width = (uint8_t)width;
    counter->poll_seconds = (uint32_t)poll_seconds;
    counter->overflow = json_is_true(json_object_get(json, "saturates")) ? OVERFLOW_SATURATES : OVERFLOW_WRAPS;
    for (size_t i = 0; i < json_array_size(guards); i++) {
        struct guard guard;

        if (!guard_from_json(&guard, json_array_get(guards, i)))
            return false;
        plan_guard(plan, plan->counter_count - 1, guard.reg, guard.mask, guard.value);
    }
    return readout_from_json(plan, counter, json);
}

static bool add_source(struct plan *plan, const json_t *json)
{
    struct count_source *source = ARRAY_APPEND(plan->sources, plan->source_count);
    uint64_t share;

    if (!index_from_json(&source->counter, plan->counter_count, json_object_get(json, "counter")) ||
        !member_number(json, "share", &share) || share >= MAX_PARTS)
        return false;
    source->share = (uint8_t)share;
    return true;
}

bool setup_from_json(struct setup *setup, const json_t *json, struct error *err)
{
    const json_t *counters = json_object_get(json, "counters");
    const json_t *sources = json_object_get(json, "tallies");
    const json_t *beginning = json_object_get(json, "beginning");

    if (!stored_check(json, SETUP_FORMAT, SETUP_VERSION, err) ||
        !result_from_json(&setup->result, json_object_get(json, "result"), err))
        return false;
    bool whole = boot_id_from_json(setup->boot, beginning) && member_number(beginning, "setup", &setup->id) &&
                 json_array_size(sources) == setup->result.count_count;

    for (size_t i = 0; whole && i < json_array_size(counters); i++)
        whole = add_counter(&setup->plan, json_array_get(counters, i));
    for (size_t i = 0; whole && i < json_array_size(sources); i++)
        whole = add_source(&setup->plan, json_array_get(sources, i));
    if (!whole)
        return error_set(err, REMEDY(""), "a field is missing or out of range");
    return snapshot_from_json(&setup->beginning, setup, beginning, err);
}

void setup_free(struct setup *setup)
{
    plan_free(&setup->plan);
    result_free(&setup->result);
    snapshot_free(&setup->beginning);
}
