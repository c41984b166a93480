/* Whether two values are judged as counts or as rates, and by how much they differ. */
#ifndef CLI_COMPARE_VERDICTS_H
#define CLI_COMPARE_VERDICTS_H

#include "cli/compare/comparison.h"

#define SIGNIFICANT_P 0.05L

/* Of what the row is judged by: its values, or its rates. */
struct change {
    long double fraction; /* of A's mean; infinite if only that is 0 */
    bool tested;          /* both sides have repeats */
    long double p;
};

/* Gives every row its basis and verdict, and counts the verdicts. A row arrives with the verdict "agree" unless its
 * pairing has ruled that out. */
void verdicts_give(struct comparison *comparison, const struct compare_options *options);

/* Whether the result itself says that the clock ended it. */
bool result_is_window(const struct result *result);

bool durations_differ(long double a, long double b, long double tolerance);

/* Whether both sides have a value of the same kind; and also a duration. */
bool row_is_compared(const struct compared_row *row);
bool row_has_rates(const struct compared_row *row);

const struct spread *row_sample(const struct compared_row *row, unsigned side);

/* For a row that is compared. */
struct change row_change(const struct compared_row *row);

#endif
