/* Names for Prometheus, by its conventions: lower case, base units, and _total for what only grows. */
#ifndef CLI_VIEWS_PROM_NAMES_H
#define CLI_VIEWS_PROM_NAMES_H

#include "cli/results/values/rows.h"

struct prom_family {
    char name[160];
    long double factor;  /* from the row's unit to that of the name */
    bool lacks_row_name; /* so a label must give it */
    bool lacks_row_unit; /* likewise */
};

struct prom_family prom_family_of(const struct report_row *row);

#endif
