/* One line of perf stat's output, in any of its three layouts. */
#ifndef CLI_FORMATS_FOREIGN_PERF_ROW_H
#define CLI_FORMATS_FOREIGN_PERF_ROW_H

#include "cli/formats/foreign/intake.h"
#include "cli/formats/foreign/numeral.h"

enum row_shape {
    SHAPE_OTHER,   /* not a counter's line */
    SHAPE_DAMAGED, /* begins or ends as one */
    SHAPE_REMARK,  /* goes on with the line before, and may have its percentage */
    SHAPE_COUNT,
};

struct perf_row {
    bool timed;
    uint64_t time_ns;
    char label[80]; /* "CPU3", "S0-D0-C1", "app-4711"; or empty */
    bool is_thread;
    bool is_metric; /* of --metric-only */
    bool no_cpus;   /* the count source of CPUs under the label is 0 */
    enum count_status status;
    struct numeral number;
    char unit[32];
    char event[SPELLING_MAX_BYTES + 1]; /* with its cgroup after a blank */
    uint64_t running_ns;                /* summed over CPUs, threads and boxes; 0 if not given */
    struct numeral percent;             /* of the time, for which it ran */
};

#define EMPTY_PERF_ROW ((struct perf_row){ .percent = { .value = 100 } })

/* Each reads a field at the start of `text`, and returns what follows it; NULL if it is not there. */
const char *perf_read_time(const char *text, struct perf_row *row);
const char *perf_read_label(const char *text, struct perf_row *row);
const char *perf_read_state(const char *text, struct perf_row *row);

/* The label "COMMAND-PID" before the first `separator` that ends one. It returns what follows the separator. */
const char *perf_read_thread(const char *text, const char *separator, struct perf_row *row);

/* Whether a count source of CPUs follows the row's label. */
bool perf_has_source(const struct perf_row *row);

/* False if it does not fit. */
bool perf_set_text(char *field, size_t size, const char *text, size_t length);

/* Whether a word can hardly be anything but an event. */
bool perf_is_surely_event(const char *word);

enum row_shape perf_text_row(const char *line, struct perf_row *row);
enum row_shape perf_json_row(const char *line, struct perf_row *row);

/* Reads the time and the label of an object. False if either is damaged. */
bool perf_json_place(const char *line, struct perf_row *row);

/* Start with { 0 }: the first whole row says what the separator is. */
struct csv_dialect {
    char separator[9];
    bool without_times; /* rows may end after the event, as they did in old versions */
};

enum row_shape perf_csv_row(const char *line, struct csv_dialect *dialect, struct perf_row *row);

/* Whether the line has only a further metric of the row before: its own fields are empty. */
bool perf_is_csv_remark(const char *line, const struct csv_dialect *dialect);

#endif
