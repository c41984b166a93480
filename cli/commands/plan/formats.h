/* The ways to print plans. */
#ifndef CLI_COMMANDS_PLAN_FORMATS_H
#define CLI_COMMANDS_PLAN_FORMATS_H

#include "arch/pmu/identify.h"
#include "arch/pmu/plan.h"
#include "cli/print/table.h"

struct printed_plans {
    const struct machine *machine;
    const struct event_list *events;
    const struct plan *plans; /* one for each pass */
    size_t count;
    size_t first_number, passes; /* 1 and `count`, unless one pass was picked */
    struct cpuset pinned;        /* may be empty */
    const char *workload;        /* a recipe's own line for it, or NULL */
    uint32_t wait_line;
    struct notes notes; /* of the plans, their events and their machine */
};

/* Its `pmu` is NULL if the count source has no counter. */
struct unit_register printed_counter(const struct printed_plans *printed, const struct plan *plan,
                                     const struct count_source *source);

/* The event's encoding as it is written to this source's counter: a second offcore event gets another code. */
struct encoding printed_encoding(const struct printed_plans *printed, const struct plan *plan,
                                 const struct count_source *source);

void plan_print_listing(const struct printed_plans *printed, enum table_format format, FILE *out);

void plan_print_brief(const struct printed_plans *printed, FILE *out);

/* Of the first plan. */
void plan_print_script(const struct printed_plans *printed, FILE *out);

void plan_print_allowlist(const struct printed_plans *printed, FILE *out);

#endif
