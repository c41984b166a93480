/* Small pieces of work whose event counts are known beforehand. */
#ifndef CLI_HEALTH_SELFTEST_KERNELS_H
#define CLI_HEALTH_SELFTEST_KERNELS_H

#include "base/host.h"

/* Memory for the kernels, near the CPU that made it. */
struct arena {
    uint64_t *words;
};

bool arena_open(struct arena *arena, struct error *err);
void arena_close(struct arena *arena);

/* Takes it out of every cache, so that the answers do not depend on their sizes. */
void arena_flush(const struct arena *arena);

struct kernel {
    void (*run)(const struct arena *arena);
    bool uses_arena;
    struct host_work work; /* only what is known; the rest is 0 */
};

extern const struct kernel integer_kernel, flop_kernel, miss_kernel, read_kernel, write_kernel;

#endif
