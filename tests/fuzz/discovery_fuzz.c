/* Entries of firmware's discovery table. The input is a list of changes to a true table: a slot, and bits to flip. */
#include "tests/fuzz/support/fuzz.h"

#include "arch/access/access.h"
#include "arch/intel/boxes.h"
#include "cli/measure/selection.h"
#include "tests/sim/script.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    ENTRY_BYTES = 8 * DISCOVERY_ENTRY_WORDS,
    SLOTS = 64
};

/* Made once. */
struct bench {
    struct machine machine;
    struct event_selection selection;
    struct firmware_tables tables;
    uint64_t true_entries[SLOTS][DISCOVERY_ENTRY_WORDS];
};

static void set_up(struct bench *bench)
{
    const char *events = "uncore_imc/event=5/,uncore_cha/event=5/,uncore_upi/event=5/,uncore_pcu/event=5/";
    const struct selection_options options = { .cpus = "0", .events = { &events, 1 } };
    struct firmware_tables *tables = &bench->tables;
    struct error err = { 0 };

    simulate("graniterapids:counts=exact,clock=manual");
    struct access *access = access_new();

    insist_done(machine_identify(&bench->machine, access, &err) &&
                    selection_resolve(&bench->selection, &bench->machine, access, &options, &err) &&
                    discovery_find(&tables->discovery, access_pci(access), &err) && iomem_load(&tables->map, &err) &&
                    discovery_read(tables->discovery.tables, access_pci(access), &tables->map, &err),
                &err);
    for (uint64_t slot = 0; slot < SLOTS; slot++)
        for (uint64_t word = 0; word < DISCOVERY_ENTRY_WORDS; word++)
            bench->true_entries[slot][word] = simctl_number(
                "peek mem:8 %#" PRIx64, tables->discovery.tables->address + (slot + 1) * ENTRY_BYTES + 8 * word);
}

static struct discovery_table changed_table(const struct bench *bench, const uint8_t *data, size_t size)
{
    struct discovery_table table = { 0 };

    for (; size > ENTRY_BYTES; data += 1 + ENTRY_BYTES, size -= 1 + ENTRY_BYTES) {
        uint64_t words[DISCOVERY_ENTRY_WORDS];

        memcpy(words, data + 1, sizeof words);
        for (size_t i = 0; i < DISCOVERY_ENTRY_WORDS; i++)
            words[i] ^= bench->true_entries[data[0] % SLOTS][i];
        discovery_add_entry(&table, words);
    }
    return table;
}

static void list_boxes(struct bench *bench, struct pmu *pmu, const struct discovery_table *table)
{
    const struct socket_probe probe = {
        .machine = &bench->machine, .access = bench->selection.access, .pmu = pmu, .context = &bench->tables
    };
    const struct listed_boxes *listed = pmu->source->data;

    pmu->instance_count = 0;
    notes_free(&pmu->notes);
    for (size_t i = 0; i < table->box_count; i++) {
        struct error why = { 0 };

        if (table->boxes[i].type == listed->type)
            accepted(intel_add_listed_box(&probe, &table->boxes[i], &why), &why);
    }
    for (size_t i = 0; i < pmu->instance_count; i++) /* the table's heading is not changed */
        pmu->instances[i].global_control = bench->tables.discovery.tables->global_control;
}

/* The model's RAM is below 2 GiB, and its uncore MSRs are from 0x2000 to 0x3fff. */
static void check_register(struct reg reg)
{
    insist(reg.space != SPACE_MSR || (reg.address >= 0x2000 && reg.address <= 0x3fff));
    insist(reg.space != SPACE_PCI || (reg.address >= 0x40 && reg.address + reg.bytes <= 0x1000));
    insist(reg.space != SPACE_MMIO || (reg.address >= BIT(31) && reg.address % reg.bytes == 0));
}

static void check_plan(const struct event_selection *selection)
{
    struct plan plan;

    selection_plan(selection, NULL, &plan, &(struct error){ 0 });
    for (size_t i = 0; i < plan.setup.count; i++)
        check_register(plan.setup.items[i].reg);
    for (size_t i = 0; i < plan.counter_count; i++)
        check_register(plan.counters[i].reg);
    plan_free(&plan);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct bench bench;

    if (!bench.selection.machine)
        set_up(&bench);
    const struct discovery_table table = changed_table(&bench, data, size);

    for (size_t i = 0; i < bench.selection.events.count; i++)
        list_boxes(&bench, bench.selection.events.items[i].pmu, &table);
    check_plan(&bench.selection);
    free(table.boxes);
    return 0;
}
