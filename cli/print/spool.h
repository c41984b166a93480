/* Holds output back while its reader is not ready, so that a pager or a stopped terminal cannot hold up a run. */
#ifndef CLI_PRINT_SPOOL_H
#define CLI_PRINT_SPOOL_H

#include <stdbool.h>
#include <stdio.h>

struct spool {
    int descriptor;
    FILE *stream; /* in memory: write to this */
    char *text;
    size_t size, sent;
};

/* NULL for a regular file, which waits for nobody. */
struct spool *spool_open(int descriptor);

/* Sends what the reader takes now; or, with `wait`, everything. On failure errno is set. */
bool spool_send(struct spool *spool, bool wait);
bool spool_is_empty(const struct spool *spool);

void spool_close(struct spool *spool); /* takes NULL */

#endif
