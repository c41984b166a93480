#include "cli/measure/journal/journal.h"

#include "base/memory.h"
#include "cli/measure/journal/zones.h"

#include <stdlib.h>

#define JOURNAL_FORMAT "msrstat-journal"
#define JOURNAL_VERSION 1

static json_t *entry_to_json(const struct journal_entry *entry)
{
    json_t *json = guard_to_json(&entry->ours);

    json_object_set_new(json, "old", json_hex(entry->old));
    if (!reg_equal(entry->canonical_reg, entry->ours.reg))
        json_object_set_new(json, "identity", reg_to_json(entry->canonical_reg));
    if (entry->blind)
        json_object_set_new(json, "blind", json_hex(entry->blind));
    if (entry->release)
        json_object_set_new(json, "release", json_hex(entry->release));
    if (entry->run_bits)
        json_object_set_new(json, "run_bits", json_hex(entry->run_bits));
    if (entry->shared)
        json_object_set_new(json, "shared", json_true());
    if (entry->is_counter)
        json_object_set_new(json, "counter", json_true());
    if (entry->owner.mask)
        json_object_set_new(json, "owner", guard_to_json(&entry->owner));
    return json;
}

json_t *journal_to_json(const struct journal *journal)
{
    json_t *json = stored_new(JOURNAL_FORMAT, JOURNAL_VERSION);
    json_t *entries = json_array();
    json_t *holdings = json_array();
    char *zones = cpuset_format(&journal->zones);

    for (size_t i = 0; i < journal->entry_count; i++)
        json_array_append_new(entries, entry_to_json(&journal->entries[i]));
    for (size_t i = 0; i < journal->holding_count; i++)
        json_array_append_new(holdings, json_hex(journal->holdings[i]));
    json_object_set_new(json, "boot", json_text(journal->boot));
    json_object_set_new(json, "pid", json_integer((json_int_t)journal->pid));
    json_object_set_new(json, "started", json_boolean(journal->started));
    json_object_set_new(json, "applied", json_boolean(journal->applied));
    json_object_set_new(json, "holdings", holdings);
    json_object_set_new(json, "rank", json_integer((json_int_t)journal->rank));
    json_object_set_new(json, "zones", json_string(zones));
    json_object_set_new(json, "entries", entries);
    free(zones);
    return json;
}

static bool entry_from_json(struct journal_entry *entry, const json_t *json)
{
    const json_t *canonical_reg = json_object_get(json, "identity");
    const json_t *owner = json_object_get(json, "owner");

    if (!guard_from_json(&entry->ours, json) || !member_number(json, "old", &entry->old))
        return false;
    entry->canonical_reg = entry->ours.reg;
    entry->shared = json_is_true(json_object_get(json, "shared"));
    entry->is_counter = json_is_true(json_object_get(json, "counter"));
    return (!json_object_get(json, "blind") || member_number(json, "blind", &entry->blind)) &&
           (!json_object_get(json, "release") || member_number(json, "release", &entry->release)) &&
           (!json_object_get(json, "run_bits") || member_number(json, "run_bits", &entry->run_bits)) &&
           (!canonical_reg || reg_from_json(&entry->canonical_reg, canonical_reg)) &&
           (!owner || guard_from_json(&entry->owner, owner));
}

bool journal_from_json(struct journal *journal, const json_t *json, struct error *err)
{
    const json_t *entries = json_object_get(json, "entries");
    const json_t *holdings = json_object_get(json, "holdings");
    const char *zones = json_string_value(json_object_get(json, "zones"));

    if (!stored_check(json, JOURNAL_FORMAT, JOURNAL_VERSION, err))
        return false;
    bool ok = boot_id_from_json(journal->boot, json) && member_number(json, "pid", &journal->pid) &&
              journal->pid <= INT32_MAX && json_is_array(entries) && json_is_array(holdings);

    if (!zones || !cpuset_parse(&journal->zones, zones, &(struct error){ 0 }))
        journal->zones = zones_everywhere();
    if (!member_number(json, "rank", &journal->rank))
        journal->rank = INT32_MAX;
    journal->started = json_is_true(json_object_get(json, "started"));
    journal->applied = json_is_true(json_object_get(json, "applied"));
    for (size_t i = 0; ok && i < json_array_size(entries); i++)
        ok = entry_from_json(ARRAY_APPEND(journal->entries, journal->entry_count), json_array_get(entries, i));
    for (size_t i = 0; ok && i < json_array_size(holdings); i++)
        ok = json_to_number(json_array_get(holdings, i), ARRAY_APPEND(journal->holdings, journal->holding_count));
    return ok || error_set(err, REMEDY(""), "a field is missing or out of range");
}

static bool are_of_same_bits(const struct journal_entry *a, const struct journal_entry *b)
{
    return reg_equal(a->ours.reg, b->ours.reg) && a->ours.mask == b->ours.mask && a->is_counter == b->is_counter &&
           a->run_bits == b->run_bits && reg_equal(a->owner.reg, b->owner.reg);
}

/* Makes `newer` put back what undoing both would. Returns the one that is no longer needed. */
static struct journal_entry *fold_pair(struct journal_entry *older, struct journal_entry *newer)
{
    const bool is_control = !older->is_counter && !older->run_bits;
    const uint64_t rewritten = is_control ? newer->old ^ older->ours.value : newer->owner.value ^ older->owner.value;

    if (is_control && !rewritten && newer->ours.value == older->ours.value)
        return newer;
    if (!rewritten)
        newer->old = older->old;
    else if (is_control && older->ours.value == older->ours.mask)
        newer->old = (newer->old & rewritten) | (older->old & ~rewritten);
    return older;
}

void journal_fold(struct journal *journal, size_t first, size_t first_new)
{
    struct journal_entry *entries = journal->entries;
    const size_t count = journal->entry_count;

    for (size_t older = first_new; older-- > first;)
        for (size_t newer = first_new; newer < count; newer++)
            if (are_of_same_bits(&entries[older], &entries[newer])) {
                fold_pair(&entries[older], &entries[newer])->ours.mask = 0;
                break;
            }
    journal->entry_count = first;
    for (size_t i = first; i < count; i++)
        if (entries[i].ours.mask)
            entries[journal->entry_count++] = entries[i];
}

void journal_free(struct journal *journal)
{
    free(journal->entries);
    free(journal->holdings);
    *journal = (struct journal){ 0 };
}
