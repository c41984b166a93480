#include "cli/measure/steps/checkpoint.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/results/stored/stored.h"

#include <stdlib.h>
#include <string.h>

void checkpoint_begin(struct checkpoint *checkpoint, const struct setup *setup)
{
    const size_t count = setup->plan.counter_count;
    struct snapshot *snapshot = &checkpoint->snapshot;

    *checkpoint = (struct checkpoint){ .totals = xcalloc(setup->plan.source_count, sizeof *checkpoint->totals) };
    snapshot_allocate(snapshot, &setup->plan);
    snapshot->suspended_ns = setup->beginning.suspended_ns;
    memcpy(snapshot->readings, setup->beginning.readings, count * sizeof *snapshot->readings);
    memcpy(snapshot->cpu_epochs, setup->beginning.cpu_epochs, count * sizeof *snapshot->cpu_epochs);
}

json_t *checkpoint_to_json(const struct checkpoint *checkpoint, const struct setup *setup)
{
    json_t *json = snapshot_to_json(setup, &checkpoint->snapshot);
    json_t *totals = json_array();

    ARRAY_FOR_EACH (const struct total, total, checkpoint->totals, setup->plan.source_count)
        json_array_append_new(totals, total->fault ? json_pack("{ss}", "fault", fault_code(total->fault))
                                                   : json_pack("{soso}", "value", json_exact(total->value),
                                                               "counted_ns", json_exact(total->counted_ns)));
    json_object_set_new(json, "polls", json_exact(checkpoint->polls));
    json_object_set_new(json, "totals", totals);
    json_object_set_new(json, "notes", notes_to_json(&checkpoint->notes));
    return json;
}

static struct total total_from_json(const json_t *json)
{
    struct total total = { 0 };

    if (!member_number(json, "value", &total.value) || !member_number(json, "counted_ns", &total.counted_ns))
        total.fault = fault_of_code(json_string_value(json_object_get(json, "fault")));
    return total;
}

bool checkpoint_from_json(struct checkpoint *checkpoint, const struct setup *setup, const json_t *json,
                          struct error *err)
{
    const json_t *totals = json_object_get(json, "totals");
    const bool has_totals =
        json_array_size(totals) == setup->plan.source_count && member_number(json, "polls", &checkpoint->polls);

    checkpoint->totals = xcalloc(setup->plan.source_count, sizeof *checkpoint->totals);
    for (size_t i = 0; i < setup->plan.source_count; i++)
        checkpoint->totals[i] = total_from_json(has_totals ? json_array_get(totals, i) : NULL);
    notes_from_json(&checkpoint->notes, json_object_get(json, "notes"));
    return snapshot_from_json(&checkpoint->snapshot, setup, json, err);
}

/* What a count source counted between two checkpoints. If `since` has no total for it, counting goes on from its raw
 * reading there, which is right only for a counter that no poll can have zeroed. */
static struct total bridge(struct checkpoint *since, const struct checkpoint *later, const struct plan *plan,
                           size_t source, struct notes *notes)
{
    const size_t counter = plan->sources[source].counter;

    if (!since->snapshot.readings[counter].ok)
        return (struct total){ 0 };
    if (!since->totals[source].fault) {
        since->snapshot.readings[counter].value = later->snapshot.readings[counter].value;
        since->snapshot.readings[counter].time_ns = later->snapshot.readings[counter].time_ns;
        return total_between(since->totals[source], later->totals[source]);
    }
    if (later->totals[source].fault || !plan->counters[counter].is_zeroed)
        return (struct total){ 0 };
    fault_note(notes, FAULT_BAD_SNAPSHOT, "the snapshot has no total for %s, which may have been zeroed since",
               reg_name(plan->counters[counter].reg).text);
    return (struct total){ .fault = FAULT_BAD_SNAPSHOT };
}

void checkpoint_catch_up(struct checkpoint *since, const struct checkpoint *later, const struct plan *plan,
                         struct notes *notes)
{
    const bool is_later = later->polls > since->polls;

    for (size_t i = 0; i < plan->source_count; i++)
        since->totals[i] = is_later && plan->sources[i].counter != NO_INDEX ? bridge(since, later, plan, i, notes)
                                                                            : (struct total){ 0 };
    for (size_t i = 0; is_later && i < later->notes.count; i++)
        if (later->notes.items[i].level == NOTE_INFO)
            notes_add_all(notes, &(struct notes){ &later->notes.items[i], 1 });
    for (size_t i = 0; i < plan->source_count; i++)
        for (size_t j = 0; since->totals[i].fault && j < later->notes.count; j++)
            if (text_equal(later->notes.items[j].code, fault_code(since->totals[i].fault)))
                notes_add_all(notes, &(struct notes){ &later->notes.items[j], 1 });
}

void checkpoint_add(struct checkpoint *checkpoint, const struct sampler *sampler, const struct plan *plan)
{
    for (size_t i = 0; i < plan->source_count; i++)
        if (plan->sources[i].counter != NO_INDEX)
            total_add(&checkpoint->totals[i], sampler_total(sampler, &plan->sources[i]));
}

void checkpoint_free(struct checkpoint *checkpoint)
{
    snapshot_free(&checkpoint->snapshot);
    free(checkpoint->totals);
    notes_free(&checkpoint->notes);
}
