/* Writes a result to one or more outputs: its intervals as they come, and then its totals. */
#ifndef CLI_VIEWS_REPORT_H
#define CLI_VIEWS_REPORT_H

#include "cli/print/output.h"
#include "cli/results/frame.h"
#include "cli/results/values/rows.h"

enum report_format {
    REPORT_TEXT,
    REPORT_CSV,
    REPORT_JSON,
    REPORT_JSONL,
    REPORT_HTML,
    REPORT_PROM
};

struct report_options {
    enum report_scope scope;
    bool shows_arguments; /* of the workload, on a page */

    /* The counts are being taken now, and exist nowhere else. Each interval is then made safe at once, and no reader is
     * waited for: one that is behind gets several intervals as one. If an output fails, the rest of it goes to standard
     * error as text. */
    bool is_live;
};

struct report;

struct report *report_new(const struct report_options *options);

/* It takes the output over. */
void report_add_output(struct report *report, struct output *output, enum report_format format);

/* NULL past the last. */
struct output *report_output(const struct report *report, size_t index);

/* Takes intervals. It leaves a failure for report_finish to tell. */
struct sink *report_sink(struct report *report);

/* Writes the result's own counts, its metrics and its notes to every output that still works. */
bool report_finish(struct report *report, const struct result *result, struct error *err);

void report_close(struct report *report); /* takes NULL */

#endif
