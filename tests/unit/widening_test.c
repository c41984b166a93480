/* From a register's readings to totals and counts. */
#include "base/host.h"
#include "cli/measure/sampling/widened_counter.h"
#include "tests/unit/support/check.h"

static struct total feed(struct widened_counter *widened, uint64_t value, uint64_t seconds)
{
    struct notes notes = { 0 };

    widened_advance(widened, value, seconds * NS_PER_SECOND, &notes);
    notes_free(&notes);
    return widened_total(widened, 0);
}

static void random_steps_add_up_across_wraps_at_any_width(void **state)
{
    uint64_t seed = 14;

    (void)state;
    for (uint8_t width = 24; width <= 48; width += 4) {
        struct widened_counter widened = { .counter = &(struct plan_counter){ .width = width, .poll_seconds = 8 } };
        uint64_t truth = 0;

        for (uint64_t second = 1; second <= 500; second++) {
            truth += next_random(&seed) % (BIT(width) / 8);
            assert_int_equal(feed(&widened, truth % BIT(width), second).value, truth);
        }
        assert_true(truth > 20 * BIT(width));
        assert_int_equal(widened.counted_ns, 500 * NS_PER_SECOND);
    }
}

static enum fault fault_after(enum overflow overflow, uint64_t value, uint64_t seconds)
{
    const struct plan_counter counter = { .width = 48, .poll_seconds = 600, .overflow = overflow };
    struct widened_counter widened = { .counter = &counter };

    widened_begin(&widened, 5000, 0);
    return feed(&widened, value, seconds).fault;
}

static void a_write_a_long_gap_and_saturation_are_told_apart(void **state)
{
    (void)state;
    assert_int_equal(fault_after(OVERFLOW_WRAPS, 6000, 600), FAULT_NONE);
    assert_int_equal(fault_after(OVERFLOW_WRAPS, 6000, 601), FAULT_UNSEEN_WRAP);
    assert_int_equal(fault_after(OVERFLOW_WRAPS, 10, 1), FAULT_COUNTER_CHANGED);
    assert_int_equal(fault_after(OVERFLOW_SATURATES, 6000, 601), FAULT_NONE);
    assert_int_equal(fault_after(OVERFLOW_SATURATES, BIT(48) - 1, 1), FAULT_SATURATED);
}

static void a_counter_that_begins_again_keeps_its_total_and_leaves_out_the_hole(void **state)
{
    struct widened_counter widened = { .counter = &(struct plan_counter){ .width = 48, .poll_seconds = 600 } };

    (void)state;
    feed(&widened, 1000, 1);
    feed(&widened, 3, 2);
    assert_int_equal(feed(&widened, 5000, 3).value, 1000);
    widened.fault = FAULT_NONE;
    widened_begin(&widened, 5000, 3 * NS_PER_SECOND);
    assert_int_equal(feed(&widened, 5020, 4).value, 1020);
    assert_int_equal(widened.counted_ns, 2 * NS_PER_SECOND);
}

static void each_byte_is_a_share_of_the_base_and_fails_with_it(void **state)
{
    struct widened_counter slots = { .counter = &(struct plan_counter){ .width = 48, .poll_seconds = 600 } };
    struct widened_counter shares = { .counter = &(struct plan_counter){ .width = 64, .readout.method = READ_SHARES },
                                      .base = &slots };

    (void)state;
    feed(&slots, 2550, 1);
    assert_int_equal(feed(&shares, 0xcc000033, 1).value, 510);
    assert_int_equal(widened_total(&shares, 3).value, 2040);
    feed(&slots, 7, 2);
    assert_int_equal(feed(&shares, 0xcc000033, 2).fault, FAULT_COUNTER_CHANGED);
}

static void a_gauge_below_its_base_gives_its_mean_over_time_even_when_it_falls(void **state)
{
    const struct plan_counter limit = { .width = 8, .readout = { COUNTER_GAUGE, READ_FIELD, 16 } };
    const struct plan_counter margin = { .width = 7, .readout = { COUNTER_GAUGE, READ_BELOW_BASE, 16 } };
    struct widened_counter base = { .counter = &limit }, gauge = { .counter = &margin, .base = &base };
    const struct result result = { .events = &(struct result_event){ .gauge = true } };

    (void)state;
    widened_begin(&base, 0x05640a00, 0);  /* 100 */
    widened_begin(&gauge, 0x88140000, 0); /* 80 */
    feed(&gauge, 0x883c0000, 1);          /* 40 */
    const struct count count = count_of_total(&result, (struct count){ 0 }, feed(&gauge, 0x883c0000, 4));

    assert_int_equal(count.status, COUNT_OK);
    assert_int_equal(count.value, 45 * GAUGE_STEPS); /* 60 for one second, and 40 for three */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_steps_add_up_across_wraps_at_any_width),
        cmocka_unit_test(a_write_a_long_gap_and_saturation_are_told_apart),
        cmocka_unit_test(a_counter_that_begins_again_keeps_its_total_and_leaves_out_the_hole),
        cmocka_unit_test(each_byte_is_a_share_of_the_base_and_fails_with_it),
        cmocka_unit_test(a_gauge_below_its_base_gives_its_mean_over_time_even_when_it_falls),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
