/* Counts what a stored result counted, and sets the two side by side. */
#ifndef CLI_COMPARE_LIKE_H
#define CLI_COMPARE_LIKE_H

#include "cli/compare/comparison.h"

/* Start with { 0 }. */
struct like {
    const char *path;
    struct result stored;
    char **events; /* spellings that program here what its events did, modes included */
    size_t event_count;
    char *cpus; /* as -C takes them; NULL if it does not name any */
    bool on_every_cpu;
    struct notes notes;
};

/* Fails if none of its events can be counted on the machine, which is the speller's. Call like_free whatever it
 * returns. */
bool like_load(struct like *like, const char *path, struct machine *machine, const struct speller *speller,
               struct error *err);

/* Fails if it names CPUs that the machine does not have online. */
bool like_check_cpus(const struct like *like, const struct machine *machine, struct error *err);

/* A is the stored result. BASIS_AUTO means rates if the durations differ. Call comparison_free before like_free. */
void like_compare(const struct like *like, const struct result *measured, const struct speller *speller,
                  long double tolerance, enum basis basis, struct comparison *comparison);

void like_free(struct like *like);

#endif
