/* Numbers as text, the same in every locale. */
#ifndef CLI_PRINT_NUMBER_H
#define CLI_PRINT_NUMBER_H

#include "base/label.h"

#include <stdbool.h>
#include <stdint.h>

/* For programs: every digit of a whole number, and 15 of any other. */
struct label number_exact(long double value, bool whole);

/* For people: "1,234,567", "1,211.6", "0.0123". */
struct label number_readable(long double value, bool whole);

/* "1.000000000" */
struct label number_of_seconds(uint64_t ns);

/* "2024-02-29T23:59:59.000001Z", from the time since 1970. */
struct label number_as_date(uint64_t ns);

#endif
