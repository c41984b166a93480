/* Entries of the discovery table that firmware got wrong, on a simulated Granite Rapids. */
#include "arch/access/access.h"
#include "arch/intel/boxes.h"
#include "arch/pmu/identify.h"
#include "tests/sim/script.h"
#include "tests/unit/support/check.h"

#include <stdlib.h>

static struct machine machine;
static struct firmware_tables tables;
static struct socket_probe probe = { .machine = &machine, .context = &tables };
static struct error err;

static int boot(void **state)
{
    (void)state;
    simulate("graniterapids:counts=exact");
    probe.access = access_new();
    assert_done(machine_identify(&machine, probe.access, &err), &err);
    assert_done(discovery_find(&tables.discovery, access_pci(probe.access), &err), &err);
    assert_done(iomem_load(&tables.map, &err), &err);
    assert_done(discovery_read(&tables.discovery.tables[0], access_pci(probe.access), &tables.map, &err), &err);
    return 0;
}

static int shut_down(void **state)
{
    (void)state;
    discovery_free(&tables.discovery);
    iomem_free(&tables.map);
    machine_free(&machine);
    access_free(probe.access);
    return 0;
}

/* Starts the unit afresh, and returns the first of its true entries. */
static struct discovered_box entry_of(const char *name)
{
    const struct discovered_box *entry = tables.discovery.tables[0].boxes;

    probe.pmu = machine_pmu(&machine, name);
    probe.pmu->instance_count = 0;
    while (entry->type != ((const struct listed_boxes *)probe.pmu->source->data)->type)
        entry++;
    return *entry;
}

#define assert_spoilt(name, member, value, words)                                                                      \
    do {                                                                                                               \
        struct discovered_box entry = entry_of(name);                                                                  \
                                                                                                                       \
        entry.member = (value);                                                                                        \
        assert_refused(intel_add_listed_box(&probe, &entry, &err), &err, (words));                                     \
        assert_int_equal(probe.pmu->instance_count, 0);                                                                \
    } while (0)

static void an_address_where_no_such_box_can_be_is_refused(void **state)
{
    (void)state;
    assert_spoilt("imc", address, 0x1000000, "System RAM");
    assert_spoilt("imc", address, 0xfee00000, "Local APIC");
    assert_spoilt("imc", address, UINT64_MAX - 7, "no physical memory");
    assert_spoilt("imc", address, tables.discovery.tables[0].address + 8, "the table itself");
    assert_spoilt("cha", address, 0x2004, "another unit's MSRs");
    assert_spoilt("cha", address, 0x100002000, "another unit's MSRs");
    assert_spoilt("pcu", address, 0x2000, "another unit's MSRs");
    assert_spoilt("pcu", address, 0x3ffe, "another unit's MSRs");
    assert_spoilt("upi", address, 0x10, "not the uncore's");
    assert_spoilt("upi", address, 0xffc, "not the uncore's");
    assert_spoilt("upi", function, PCI_FUNCTION(0, 1, 0, 0), "not the uncore's");
}

static void a_layout_that_no_such_box_can_have_is_refused(void **state)
{
    (void)state;
    assert_spoilt("imc", access, DISCOVERY_MSR, "address space");
    assert_spoilt("imc", counters, 0, "number or width");
    assert_spoilt("imc", width, 65, "number or width");
    assert_spoilt("imc", address, entry.address + 4, "unaligned");
    assert_spoilt("imc", control_offset, 0x10, "on top of");
    assert_spoilt("cha", counter_offset, 0x18, "does not have");
}

static void a_box_that_is_listed_twice_is_counted_once(void **state)
{
    struct discovered_box entry = entry_of("imc");

    (void)state;
    assert_done(intel_add_listed_box(&probe, &entry, &err), &err);
    entry.id++;
    assert_done(intel_add_listed_box(&probe, &entry, &err), &err);
    assert_int_equal(probe.pmu->instance_count, 1);
    entry.address += 8;
    assert_refused(intel_add_listed_box(&probe, &entry, &err), &err, "another box");
}

static void two_boxes_with_one_id_are_both_counted(void **state)
{
    struct discovered_box entry = entry_of("cha");

    (void)state;
    assert_done(intel_add_listed_box(&probe, &entry, &err), &err);
    entry.address += 0x10;
    assert_done(intel_add_listed_box(&probe, &entry, &err), &err);
    assert_int_equal(probe.pmu->instance_count, 2);
    assert_int_not_equal(probe.pmu->instances[0].box, probe.pmu->instances[1].box);
}

static void whatever_an_entry_says_an_accepted_box_stays_within_the_uncores_msrs(void **state)
{
    uint64_t seed = 7;
    unsigned accepted = 0;

    (void)state;
    for (unsigned i = 0; i < 20000; i++) {
        struct discovery_table table = { 0 };
        const uint64_t words[] = { next_random(&seed) & MASK(31, 0) & ~BIT(23), 0x1000 + next_random(&seed) % 0x4000,
                                   4 };

        entry_of("pcu");
        discovery_add_entry(&table, words);
        if (table.box_count && intel_add_listed_box(&probe, table.boxes, &(struct error){ 0 })) {
            const struct instance *box = probe.pmu->instances;

            accepted++;
            for (uint64_t rest = box->counters; rest; rest &= rest - 1) {
                assert_in_range(register_of(probe.pmu->unit, box, 0, REGISTER_CONTROL, lowest_bit(rest)).address,
                                0x2000, 0x3fff);
                assert_in_range(register_of(probe.pmu->unit, box, 0, REGISTER_COUNTER, lowest_bit(rest)).address,
                                0x2000, 0x3fff);
            }
        }
        free(table.boxes);
    }
    assert_true(accepted > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_where_no_such_box_can_be_is_refused),
        cmocka_unit_test(a_layout_that_no_such_box_can_have_is_refused),
        cmocka_unit_test(a_box_that_is_listed_twice_is_counted_once),
        cmocka_unit_test(two_boxes_with_one_id_are_both_counted),
        cmocka_unit_test(whatever_an_entry_says_an_accepted_box_stays_within_the_uncores_msrs),
    };

    return cmocka_run_group_tests(tests, boot, shut_down);
}
