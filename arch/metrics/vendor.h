/* Intel's and AMD's own metrics, and the top-down tree among them (docs/topdown.md). */
#ifndef ARCH_METRICS_VENDOR_H
#define ARCH_METRICS_VENDOR_H

#include "arch/metrics/binder.h"

#define VENDOR_FOLDER "arch/metrics/vendors/"

/* A line of a file in that folder. Texts may be empty, but are never NULL. */
struct vendor_metric {
    const char *name, *parent, *unit;
    const char *groups; /* separated by blanks, as the traits are */
    /* sampled: it needs a retire latency, and has no formula. estimate: a typical latency stands in. percore: it needs
     * a sum over a core beside a thread's own count, and has no formula. core: with SMT it holds only for whole cores.
     */
    const char *traits;
    const char *formula, *threshold;
    const char *provided; /* what the vendor's threshold also asks of the node's ancestors */
    const char *source;
    enum core_type core_type;
    unsigned level; /* in the top-down tree, from 1; 0 outside it */

    bool is_named, is_in_named_group, is_in_tree; /* why it is wanted */
    char *lack;                                   /* why it could not be bound, or NULL */
};

/* The tree's nodes come first, each before its children. */
struct vendor_metrics {
    struct vendor_metric *items;
    size_t count;
    char *texts[CORE_TYPES];
};

/* Those of the core types that the site counts on. Fails, with nothing to free, if there are none. */
bool vendor_metrics_load(struct vendor_metrics *table, const struct counting_site *site, struct error *err);
void vendor_metrics_free(struct vendor_metrics *table);

/* As the vendor has it, with what it asks of the ancestors. The caller frees it. */
char *vendor_metric_threshold(const struct vendor_metric *metric);

/* Marks the metric or the metric group of that name, in any spelling. A refusal has suggestions. */
bool vendor_metrics_choose(struct vendor_metrics *table, const char *name, struct notes *notes, struct error *err);

/* Those suggestions, separated by commas, or NULL. The caller frees them. */
char *vendor_metrics_like(const struct vendor_metrics *table, const char *name);

/* Whether -M takes that name for any of the machine's core types. */
bool vendor_has_metric(const struct machine *machine, const char *name);

/* Appends the marked ones to `bound`, and says in `lack` why any is missing there. `knows_places` is false where a
 * count may be a sum over sockets already, as in another tool's file. */
void vendor_metrics_bind(struct vendor_metrics *table, const struct event_source *source, bool knows_places,
                         struct metric_list *bound, struct notes *notes);

/* Only says in `lack` why any of the marked ones could not be counted on the site. */
void vendor_metrics_find_lacks(struct vendor_metrics *table, struct speller speller, const struct counting_site *site);

/* What -M and --topdown ask for. */
struct vendor_request {
    const char **lists; /* of names, separated by commas */
    size_t list_count;
    unsigned levels; /* of the tree; 0 for no tree */
    bool descends;   /* --topdown auto: below level 1, only the children of nodes over their thresholds */
};

/* All of the above. The new metrics replace any of their names in `metrics`. */
bool vendor_metrics_add(struct metric_list *metrics, const struct vendor_request *request,
                        const struct event_source *source, bool knows_places, struct notes *notes, struct error *err);

#endif
