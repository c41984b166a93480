/* The parts of a machine that counts are summed over. */
#ifndef CLI_RESULTS_DOMAIN_H
#define CLI_RESULTS_DOMAIN_H

#include "base/label.h"
#include "base/memory.h"
#include "cli/results/result.h"

/* How finely to sum. */
struct grain {
    unsigned level; /* an enum scope, LEVEL_NUMA or LEVEL_TOTAL */
    bool by_box;
};

struct domain {
    unsigned level;
    uint32_t id;
    int32_t box; /* ALL_BOXES where they are summed */
};

#define TOTAL_DOMAIN ((struct domain){ .level = LEVEL_TOTAL, .box = ALL_BOXES })

/* UNKNOWN_ID where the place does not say. */
uint32_t place_id(const struct place *place, unsigned level);

/* The domain of that grain around a place; the total where the place does not say, but the socket for a NUMA node. */
struct domain domain_around(const struct place *place, struct grain grain);

int domain_compare(struct domain a, struct domain b);

/* "total", "cpu3", "l3-1", "socket0"; and back, to a place that has only that id. */
struct label domain_name(struct domain domain);
bool place_from_name(struct place *place, const char *name);

/* "cpu", "core", "l3", "node", "socket", "numa" or "total". */
const char *level_name(unsigned level);

#endif
