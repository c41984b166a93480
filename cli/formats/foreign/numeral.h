/* Numbers as perf prints them, in any locale. */
#ifndef CLI_FORMATS_FOREIGN_NUMERAL_H
#define CLI_FORMATS_FOREIGN_NUMERAL_H

#include <stddef.h>

#define DIGITS "0123456789"

struct numeral {
    long double value;
    size_t decimals;
    char decimal_mark, group_mark; /* '.' or ','; 0 for none, or another */
};

/*
 * Each reads a number at the start of `text`, and returns what follows it; NULL if there is none.
 *
 * A count may be grouped. perf gives it no, two or six decimals, so a mark before three digits groups, in any locale.
 */
const char *numeral_read_count(const char *text, struct numeral *numeral);

/* Digits, and decimals after either mark. */
const char *numeral_read_plain(const char *text, struct numeral *numeral);

#endif
