/* The tables that 'msrstat list' prints. */
#ifndef CLI_COMMANDS_LIST_TOPICS_H
#define CLI_COMMANDS_LIST_TOPICS_H

#include "arch/events/search.h"
#include "cli/commands/options/shared.h"
#include "cli/print/table.h"

struct listing {
    struct opened_machine opened;
    const struct arguments *arguments;
    char *const *patterns; /* ended by NULL; without any, everything is listed */
    struct search search;  /* their words */
    bool brief;            /* for a terminal: fewer columns */
    struct table table;    /* whose first column holds the names */
    struct notes notes;
};

/* Each fills in the table. The last two do not need the target. */
bool list_events(struct listing *listing, struct error *err);
bool list_groups(struct listing *listing, struct error *err);
bool list_metrics(struct listing *listing, struct error *err);
bool list_units(struct listing *listing, struct error *err);
bool list_cpus(struct listing *listing, struct error *err);
bool list_prefetchers(struct listing *listing, struct error *err);
bool list_sources(struct listing *listing, struct error *err);
bool list_models(struct listing *listing, struct error *err);
bool list_notes(struct listing *listing, struct error *err);

#endif
