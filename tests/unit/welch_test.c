/* Welch's test, against SciPy 1.10.1: scipy.stats.ttest_ind_from_stats(*b, *a, equal_var=False). */
#include "base/memory.h"
#include "cli/compare/welch.h"
#include "tests/unit/support/check.h"

#include <math.h>

struct sample {
    double mean, deviation;
    size_t count;
};

static const struct {
    struct sample a, b;
    double t, p;
} by_scipy[] = {
    { { 20.82, 2.8, 15 }, { 22.99, 1.95, 15 }, 2.46310111076, 0.0210102871214 },
    { { 20.6, 3, 10 }, { 22.1, 0.95, 20 }, 1.54293145726, 0.154142152059 },
    { { 100, 1, 2 }, { 150, 9, 2 }, 7.80868809443, 0.0774357150866 },
    { { 100, 1, 2 }, { 100.5, 3, 2 }, 0.22360679775, 0.854636543268 },
    { { 1, 0.005, 5 }, { 0.921, 0.004, 5 }, -27.5879966829, 6.36786994584e-09 },
    { { 5, 0, 3 }, { 4, 1, 4 }, -2, 0.139325968559 },
    { { 10, 2, 7 }, { 10.001, 2, 9 }, 0.000992156741649, 0.99922338621 },
    { { 1e+15, 1000000000, 30 }, { 1.000001e+15, 3000000000, 3 }, 0.574169251763, 0.622708490645 },
    { { 50, 5, 100000 }, { 50.04, 5, 100000 }, 1.788854382, 0.0736397830115 },
    { { 50, 5, 100000 }, { 49.99, 7, 80000 }, -0.340502612303, 0.733478566851 },
    { { 3, 1, 40 }, { 9, 1, 40 }, 26.83281573, 3.8888982647e-41 },
    { { 7, 1, 3 }, { 7, 2, 3 }, 0, 1 },
};

static struct welch_test test_of(struct sample a, struct sample b)
{
    return welch_test(&(struct spread){ .count = a.count, .mean = a.mean, .deviation = a.deviation },
                      &(struct spread){ .count = b.count, .mean = b.mean, .deviation = b.deviation });
}

static void t_and_p_are_those_of_scipy_to_eight_digits(void **state)
{
    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(by_scipy); i++) {
        const struct welch_test test = test_of(by_scipy[i].a, by_scipy[i].b);

        if (!(fabsl(test.t - by_scipy[i].t) <= 1e-8 * fabs(by_scipy[i].t) &&
              fabsl(test.p - by_scipy[i].p) <= 1e-8 * by_scipy[i].p))
            fail_msg("case %zu: t = %.12Lg, p = %.12Lg", i, test.t, test.p);
    }
}

static void samples_that_do_not_vary_differ_surely_or_not_at_all(void **state)
{
    (void)state;
    assert_true(test_of((struct sample){ 5, 0, 3 }, (struct sample){ 5, 0, 2 }).p == 1);
    assert_true(test_of((struct sample){ 5, 0, 3 }, (struct sample){ 6, 0, 2 }).p == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(t_and_p_are_those_of_scipy_to_eight_digits),
        cmocka_unit_test(samples_that_do_not_vary_differ_surely_or_not_at_all),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
