/* The wording that text and HTML share. */
#ifndef CLI_VIEWS_DESCRIBE_H
#define CLI_VIEWS_DESCRIBE_H

#include "cli/print/number.h"
#include "cli/results/values/rows.h"

/* The PMU of the core type that the row is of, or NULL. */
const char *describe_core_type(const struct result *result, const struct report_row *row);

/* Whether it is a volume, or a count that a metric is made from: what a view that lacks room leaves out first. */
bool describe_is_secondary(const struct result *result, const struct report_row *row);

/* The caller frees each of these texts. */

/* "./stream on CPU 2 of node7 (AMD EPYC 9654)", or "8 results from 2 hosts". `command` may be NULL. */
char *describe_run(const struct result *result, const char *command);

/* "uncore_imc_2" for one box, else the row's PMU. */
char *describe_pmu(const struct report_row *row);

/* "0000:17" for a row of one I/O stack whose PCI bus is known, else NULL. It belongs to the result. */
const char *describe_bus(const struct result *result, const struct report_row *row);

/* "socket0 uncore_imc_2", or "socket0 uncore_iio_1 (bus 0000:17)" */
char *describe_place(const struct result *result, const struct report_row *row);

/* The same after its host, where several results are merged. */
char *describe_host_and_place(const struct result *result, const struct report_row *row);

/* The row's name, with its core type where it has one. */
char *describe_name(const struct result *result, const struct report_row *row);

/* "+- 0.12%  scaled from 50.0% of the time  pass 2  [erratum-1291]" */
char *describe_remarks(const struct result *result, const struct report_row *row, bool with_pass);

/* The value, or its status in angle brackets. */
struct label describe_value(const struct report_row *row);

/* Means over the executions. */
struct times {
    struct spread elapsed, user, system; /* in seconds */
    size_t failures;
    int exit_status; /* of the last that failed */
};

struct times describe_times(const struct result *result);

#endif
