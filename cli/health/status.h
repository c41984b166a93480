/* What every counter is set to right now, and by whom. It writes no register. */
#ifndef CLI_HEALTH_STATUS_H
#define CLI_HEALTH_STATUS_H

#include "arch/access/access.h"
#include "arch/events/catalogue.h"
#include "arch/pmu/identify.h"
#include "arch/pmu/label.h"

enum counter_state {
    COUNTER_FREE,
    COUNTER_STOPPED, /* free too, but its control still holds an event */
    COUNTER_BLOCKED, /* enabled, but a global control or a freeze stops it */
    COUNTER_COUNTING,
    COUNTER_UNREADABLE,
};

struct status_row {
    struct unit_register at;
    uint32_t cpu;
    enum counter_state state;
    uint64_t control;
    struct encoding encoding;
    char *event; /* NULL where it is free or unreadable */
    char *perf;  /* likewise, and where perf has no spelling for it */
    bool has_value;
    uint64_t value;
    const char *blocker;
    const char *owner; /* a stable word, or NULL */
    struct label detail;
};

/* Start with { 0 }. */
struct status_report {
    const struct machine *machine;
    struct status_row *rows; /* those of one PMU are neighbours */
    size_t count;
    struct notes notes;
};

/* `cpus` is a list as -C takes it, or NULL for all. Fails if no counter can be read. Call status_report_free whatever
 * it returns. */
bool status_take(struct status_report *report, struct machine *machine, struct access *access,
                 struct catalogue *catalogue, const char *cpus, struct error *err);
void status_report_free(struct status_report *report);

#endif
