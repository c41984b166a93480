/* Regions that threads count for themselves, which on the model they never do, and that last too long to wait for. */
#include "base/user.h"
#include "cli/marker/ledger.h"
#include "tests/unit/support/check.h"

#define TURN (UINT64_C(1) << 48)

struct long_run {
    uint64_t seconds, total;
    uint64_t region_seconds, region_count;
};

static bool read_total(void *context, size_t source, uint64_t *total, uint64_t *counted_ns)
{
    (void)source;
    *counted_ns = 0;
    *total = ((const struct long_run *)context)->total;
    return true;
}

/* What is reported of one call of a region, on a 48-bit counter that may wrap in 600 s; UINT64_MAX for no number. */
static uint64_t reported(struct long_run run)
{
    struct machine machine = nominal_machine("genoa");
    const struct cpuset cpus = cpus_of("0");
    struct plan_counter counter = { .width = 48, .poll_seconds = 600 };
    struct count_source source = { .scope = SCOPE_CPU };
    const struct plan plan = { .counters = &counter, .counter_count = 1, .sources = &source, .source_count = 1 };
    const struct region_options options = { .machine = &machine,
                                            .cpus = &cpus,
                                            .plan = &plan,
                                            .workload_uid = own_user(),
                                            .read_total = read_total,
                                            .context = &run };
    struct notes notes = { 0 };
    struct region_counts counts = { 0 };
    struct regions *regions = regions_open(&options, &notes);

    assert_non_null(regions);
    struct msrstat_shared *shared = regions->channel.shared;

    regions->readers[0].kind = READ_BY_THREADS;
    regions->opened_ns -= run.seconds * NS_PER_SECOND;
    shared->region_count = 1;
    shared->regions[0] = (struct msrstat_region){ .order = 1, .name = "solve" };
    *msrstat_records(shared, 1, 0) = (struct msrstat_record){ .calls = 1,
                                                              .ns = run.region_seconds * NS_PER_SECOND,
                                                              .sums = { run.region_count % TURN } };
    regions_end(regions);
    regions_collect(regions, &counts, &notes);
    assert_int_equal(counts.count, 1);
    const uint64_t value = counts.items[0].fault ? UINT64_MAX : counts.items[0].value;

    if (value == UINT64_MAX)
        assert_noted(&notes, "region-wrapped");
    region_counts_free(&counts);
    regions_close(regions);
    notes_free(&notes);
    machine_free(&machine);
    return value;
}

static void a_long_region_has_a_number_while_the_whole_run_is_less_than_a_turn(void **state)
{
    (void)state;
    assert_int_equal(reported((struct long_run){ 606, 1818000000000, 605, 1815000000000 }), 1815000000000);
    assert_int_equal(reported((struct long_run){ 50000, TURN - 1, 605, 1815000000000 }), 1815000000000);
}

static void a_region_that_is_nearly_the_whole_run_gets_its_turns_from_the_total(void **state)
{
    (void)state;
    assert_int_equal(reported((struct long_run){ 300100, 3 * TURN + 5, 300000, 3 * TURN - 7 }), 3 * TURN - 7);
    assert_int_equal(reported((struct long_run){ 300100, 3 * TURN + 900, 300000, 3 * TURN + 7 }), 3 * TURN + 7);
}

static void a_region_whose_turns_cannot_be_told_has_no_number(void **state)
{
    (void)state;
    assert_int_equal(reported((struct long_run){ 300000, 3 * TURN, 150000, TURN + 7 }), UINT64_MAX);
}

static int start_host(void **state)
{
    (void)state;
    return host_start(&(struct error){ 0 }) ? 0 : -1;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_region_has_a_number_while_the_whole_run_is_less_than_a_turn),
        cmocka_unit_test(a_region_that_is_nearly_the_whole_run_gets_its_turns_from_the_total),
        cmocka_unit_test(a_region_whose_turns_cannot_be_told_has_no_number),
    };

    return cmocka_run_group_tests(tests, start_host, NULL);
}
