/* The sources of an event table, beside the vendors' JSON. */
#ifndef ARCH_EVENTS_IMPORT_IMPORT_H
#define ARCH_EVENTS_IMPORT_IMPORT_H

#include "arch/events/catalogue/table.h"

bool libpfm_start(struct error *err);

/* Appends every event of one of libpfm4's PMUs, as EVENT or EVENT.UMASK. */
bool libpfm_add_events(struct rows *rows, const struct unit *unit, const char *pmu, struct error *err);

/* The version that a perfmon checkout gives to the files in one of its folders; NULL on failure. The caller frees it.
 */
char *perfmon_version(const char *checkout, const char *folder, struct error *err);

/* Appends the events of the table that is being replaced, as deprecated, so that none is lost when its source drops or
 * renames it. */
bool previous_add_events(struct rows *rows, const struct machine *machine, struct error *err);

/* Applies the lines of an amendments file that name this machine's generation. */
bool amendments_apply(struct rows *rows, const struct machine *machine, const char *path, struct error *err);

#endif
