/* Frames: adding them up over time, and over places into rows. */
#include "cli/results/values/schema.h"
#include "tests/unit/support/check.h"

enum {
    EVENTS,
    LEVEL
};

static char events_name[] = "events", gauge_name[] = "level", pmu[] = "unit", none[] = "", host[] = "host";
static struct result_event events[] = {
    [EVENTS] = { .name = events_name, .pmu = pmu, .unit = none },
    [LEVEL] = { .name = gauge_name, .pmu = pmu, .unit = none, .gauge = true },
};
static struct origin origin = { .host = host };
static const struct result plain = { .origins = &origin, .origin_count = 1, .events = events, .event_count = 2 };

static struct count count_of(uint32_t event, uint32_t socket, uint64_t value, uint64_t ns)
{
    return (struct count){ .event = event,
                           .place = place_known_as(SCOPE_SOCKET, socket),
                           .value = value,
                           .scale = 1,
                           .counted_ns = ns,
                           .span_ns = ns };
}

static void add(struct accumulator *accumulator, const struct result *result, struct count first, struct count second)
{
    accumulator_add(accumulator, result, &(struct frame){ .counts = (struct count[]){ first, second }, .count = 2 });
}

static void counts_are_summed_and_gauges_averaged_over_time_in_any_order(void **state)
{
    struct accumulator accumulator = { 0 };

    (void)state;
    add(&accumulator, &plain, count_of(EVENTS, 0, 80, 100), count_of(LEVEL, 0, 80, 100));
    add(&accumulator, &plain, count_of(LEVEL, 0, 40, 300), count_of(EVENTS, 0, 40, 300));
    assert_int_equal(accumulator.sum.count, 2);
    assert_int_equal(accumulator.sum.counts[EVENTS].value, 120);
    assert_int_equal(accumulator.sum.counts[LEVEL].value, 50);
    assert_int_equal(accumulator.sum.counts[LEVEL].counted_ns, 400);
    accumulator_free(&accumulator);
}

static void a_spoiled_interval_spoils_the_sum_but_a_missed_turn_only_lowers_its_coverage(void **state)
{
    struct accumulator accumulator = { 0 };
    struct result multiplexed = plain;
    struct count spoiled = count_of(EVENTS, 0, 0, 100), missed = count_of(EVENTS, 1, 0, 100);

    (void)state;
    multiplexed.multiplexed = true;
    spoiled.status = COUNT_DISTURBED;
    missed.status = COUNT_NOT_COUNTED;
    add(&accumulator, &multiplexed, spoiled, missed);
    add(&accumulator, &multiplexed, count_of(EVENTS, 0, 7, 100), count_of(EVENTS, 1, 7, 100));
    assert_int_equal(accumulator.sum.counts[0].status, COUNT_DISTURBED);
    assert_true(status_has_value(accumulator.sum.counts[1].status));
    assert_int_equal(accumulator.sum.counts[1].counted_ns, 100);
    assert_int_equal(accumulator.sum.counts[1].span_ns, 200);
    accumulator_free(&accumulator);
}

static void a_schema_serves_later_frames_and_follows_a_change_of_series(void **state)
{
    struct count counts[] = { count_of(EVENTS, 0, 10, 100), count_of(EVENTS, 1, 30, 100), count_of(LEVEL, 0, 10, 100),
                              count_of(LEVEL, 1, 30, 100) };
    struct frame frame = { .counts = counts, .count = 4 };
    struct schema schema = { .scope = REPORT_TOTAL };
    const struct rows *rows = schema_evaluate(&schema, &plain, &frame);

    (void)state;
    assert_int_equal(rows->count, 2);
    assert_int_equal((int)rows->items[EVENTS].value, 40);
    assert_int_equal((int)rows->items[LEVEL].value, 20);
    counts[1].counted_ns = counts[3].counted_ns = 50;
    rows = schema_evaluate(&schema, &plain, &frame);
    assert_int_equal((int)rows->items[EVENTS].value, 70);
    assert_int_equal((int)rows->items[LEVEL].value, 20);
    frame.count = 3;
    assert_int_equal((int)schema_evaluate(&schema, &plain, &frame)->items[LEVEL].value, 10);
    schema_free(&schema);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_summed_and_gauges_averaged_over_time_in_any_order),
        cmocka_unit_test(a_spoiled_interval_spoils_the_sum_but_a_missed_turn_only_lowers_its_coverage),
        cmocka_unit_test(a_schema_serves_later_frames_and_follows_a_change_of_series),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
