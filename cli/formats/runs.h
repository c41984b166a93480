/* The runs of another tool that one file holds, and which of them are wanted. */
#ifndef CLI_FORMATS_RUNS_H
#define CLI_FORMATS_RUNS_H

#include "cli/results/result.h"

/* The lines of a launcher's ranks are read rank by rank. */
struct line_position {
    uint32_t rank;
    size_t line;
};

struct run_in_file {
    char *label; /* "run 2: ./solver (After:)" */
    struct line_position start;
};

/* The first reading takes all runs as repeats, and lists them. If they differ, or some are picked, there is another. */
struct runs {
    bool is_picked;
    uint64_t first, last; /* that are picked, from 1 */

    struct run_in_file *items;
    size_t count;
    bool differ;     /* they are not plainly repeats of one measurement */
    bool are_listed; /* the first reading is over */

    size_t taken; /* so far in this reading */
    char *first_command;
    size_t first_size;
};

/* Splits "FILE#2", "FILE#2-5" or "FILE#all", unless a file has that very name. Returns FILE; the caller frees it. */
char *runs_pick(struct runs *runs, const char *operand);

/* Whether each run is a region of the result, and not a repeat. */
bool runs_are_apart(const struct runs *runs);

bool runs_want_line(const struct runs *runs, struct line_position position);

/* What is known of a run that has just been read. */
struct run_facts {
    struct line_position start;
    const char *command, *caption; /* or NULL */
    size_t size;                   /* in counts; SIZE_MAX if its events are not those of the runs before */
};

bool runs_add(struct runs *runs, const struct run_facts *facts, struct error *err);

/* After the first reading. Fails if the file lacks a run that was picked. */
bool runs_settle(struct runs *runs, const char *name, struct error *err);

/* For a caller that can use only one result. Returns false. */
bool runs_ask_which(const struct runs *runs, const char *name, struct error *err);

/* Says in the result how the runs were taken. */
void runs_describe(const struct runs *runs, struct result *result, const char *name);

/* Before a reading. Unless they are listed, it forgets the runs. */
void runs_rewind(struct runs *runs);
void runs_free(struct runs *runs);

#endif
