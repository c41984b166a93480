/* The shared memory and the doorbell through which a workload's threads reach the launcher. The workload inherits no
 * descriptor for either, so that they work whatever it closes, and through scripts. */
#ifndef CLI_MARKER_CHANNEL_H
#define CLI_MARKER_CHANNEL_H

#include "base/error.h"
#include "cli/marker/msrstat.h"

#include <sys/types.h>

struct channel {
    struct msrstat_shared *shared; /* the workload can write any of it at any time */
    int doorbell;
    char variable[48];
};

bool channel_open(struct channel *channel, uint32_t cpu_count, uid_t workload_uid, struct error *err);

/* Calls `answer` with a private copy of each waiting request; it returns the subject to reply with, and may
 * put more of the answer in the copy's other fields. */
void channel_serve(struct channel *channel, uint32_t (*answer)(struct msrstat_request *request, void *context),
                   void *context);

/* From now on marks do nothing, and no thread waits. */
void channel_shut(struct channel *channel);
void channel_close(struct channel *channel);

#endif
