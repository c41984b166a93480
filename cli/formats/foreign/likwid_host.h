/* What LIKWID says of the machine, above its tables and timelines. */
#ifndef CLI_FORMATS_FOREIGN_LIKWID_HOST_H
#define CLI_FORMATS_FOREIGN_LIKWID_HOST_H

#include "cli/results/result.h"

/* Start with { 0 }. */
struct likwid_host {
    char name[128];
    char model[MODEL_NAME_BYTES];
    uint64_t tsc_hz;
    bool names_differ, clocks_differ; /* from one heading to the next */
};

/* False if the line gives neither the CPU's name, its type nor its clock. */
bool likwid_host_read(struct likwid_host *host, const char *line);

/* Marks the result as LIKWID's, and gives its origins what all the headings so far agree on. */
void likwid_host_apply(const struct likwid_host *host, struct result *result);

/* Warns that the result has several groups. */
void likwid_note_groups(struct result *result);

#endif
