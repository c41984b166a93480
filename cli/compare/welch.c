#include "cli/compare/welch.h"

#include <math.h>

#define CONVERGED 1e-16L
#define SAME_MEAN 1e-14L /* a CSV keeps 15 digits of a metric */
#define NEARLY_ZERO 1e-300L

enum {
    MOST_STEPS = 10000 /* the fraction needs about the square root of the degrees of freedom */
};

static long double away_from_zero(long double value)
{
    return fabsl(value) < NEARLY_ZERO ? NEARLY_ZERO : value;
}

/* 1 + d1 / (1 + d2 / ...), with the terms of DLMF 8.17.23, by Lentz's method. */
static long double beta_fraction(long double x, long double a, long double b)
{
    long double fraction = 1, numerators = 1, denominators = 0;

    for (unsigned term = 1; term <= MOST_STEPS; term++) {
        const long double m = term >> 1;
        const long double d = x * (term & 1 ? -(a + m) * (a + b + m) : m * (b - m)) / ((a + term - 1) * (a + term));

        numerators = away_from_zero(1 + d / numerators);
        denominators = 1 / away_from_zero(1 + d * denominators);
        fraction *= numerators * denominators;
        if (fabsl(numerators * denominators - 1) < CONVERGED)
            break;
    }
    return fraction;
}

/* The regularised incomplete beta function (DLMF 8.17.22). It converges quickly for x below (a + 1) / (a + b + 2). */
static long double incomplete_beta(long double x, long double a, long double b)
{
    return powl(x, a) * powl(1 - x, b) * expl(lgammal(a + b) - lgammal(a) - lgammal(b)) / (a * beta_fraction(x, a, b));
}

/* The chance that Student's t lies further from 0 than `t`. */
static long double both_tails(long double t, long double degrees_of_freedom)
{
    const long double a = degrees_of_freedom / 2, b = 0.5L, sum = degrees_of_freedom + t * t;

    if (degrees_of_freedom / sum < (a + 1) / (a + b + 2))
        return incomplete_beta(degrees_of_freedom / sum, a, b);
    return 1 - incomplete_beta(t * t / sum, b, a);
}

static long double variance_of_mean(const struct spread *sample)
{
    return sample->deviation * sample->deviation / sample->count;
}

struct welch_test welch_test(const struct spread *a, const struct spread *b)
{
    const long double of_a = variance_of_mean(a), of_b = variance_of_mean(b), variance = of_a + of_b;

    if (variance == 0)
        return (struct welch_test){ .p = fabsl(a->mean - b->mean) <= SAME_MEAN * fabsl(a->mean) };
    const long double t = (b->mean - a->mean) / sqrtl(variance);
    const long double freedom = variance * variance / (of_a * of_a / (a->count - 1) + of_b * of_b / (b->count - 1));

    return (struct welch_test){ .t = t, .degrees_of_freedom = freedom, .p = both_tails(t, freedom) };
}
