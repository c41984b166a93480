/* For tools that print a table of named values at a fixed pace. */
#ifndef CLI_FORMATS_FOREIGN_SAMPLES_H
#define CLI_FORMATS_FOREIGN_SAMPLES_H

#include "cli/formats/foreign/intake.h"
#include "cli/results/values/levels.h"

struct sample_column {
    uint32_t event;
    struct place place;
};

/* Start with { loading }. */
struct samples {
    struct loading *loading;
    struct count *counts; /* of the present sample, and before them those of a first one whose length is not known */
    size_t count, first_size;
    size_t taken;
    uint64_t clock_ns, time_ns; /* at the end of the last sample: on the tool's clock, and from the start */
};

/* Adds a cell to the present sample. One that is empty, or that the tool marked as unknown, is not counted. */
bool samples_add(struct samples *samples, struct sample_column column, const char *cell, struct error *err);

/* Each ends the present sample: as an interval that ends so long after the start, as one that ends at a time on some
 * clock, or as a repeat whose `span_ns` may be 0. */
bool samples_end_interval(struct samples *samples, uint32_t pass, uint64_t time_ns, struct error *err);
bool samples_end_at(struct samples *samples, uint64_t clock_ns, struct error *err);
bool samples_end_untimed(struct samples *samples, uint64_t span_ns, struct error *err);

/* Call it whatever came before. False if `err` is set. */
bool samples_close(struct samples *samples, struct error *err);

/* The cells of a line, which is split in place. The caller frees `items`. */
struct cells {
    char **items;
    size_t count;
};

/* With ' ' as the separator, any run of blanks is one. Empty cells at the end are dropped. */
bool cells_split(struct cells *cells, char *line, char separator, struct error *err);

/* Fails for a row with the wrong number of cells, unless it is the file's last and was cut off. */
bool samples_refuse_row(const struct samples *samples, size_t cells, size_t wanted, struct error *err);

#endif
