/* What msrstat has to say of each node that can be the bottleneck. */
#ifndef CLI_RESULTS_TOPDOWN_ADVICE_H
#define CLI_RESULTS_TOPDOWN_ADVICE_H

#include <stdbool.h>

/* One sentence, which starts in lower case and has no full stop; NULL for any other name. The caller frees it. */
char *topdown_advice(const char *node);

/* Whether the node also covers what its siblings measure, so that it says less than they do. */
bool topdown_overlaps_siblings(const char *node);

#endif
