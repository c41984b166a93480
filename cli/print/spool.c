#include "cli/print/spool.h"

#include "base/memory.h"

#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct spool *spool_open(int descriptor)
{
    struct stat file;

    if (fstat(descriptor, &file) != 0 || S_ISREG(file.st_mode))
        return NULL;
    struct spool *spool = xcalloc(1, sizeof *spool);

    spool->descriptor = descriptor;
    spool->stream = xmemstream(&spool->text, &spool->size);
    return spool;
}

/* O_NONBLOCK would reach the workload, which shares the stream. A pipe that is ready takes PIPE_BUF bytes at once. */
bool spool_send(struct spool *spool, bool wait)
{
    struct pollfd reader = { .fd = spool->descriptor, .events = POLLOUT };

    fflush(spool->stream);
    while (!spool_is_empty(spool) && (wait || poll(&reader, 1, 0) > 0)) {
        const size_t left = spool->size - spool->sent;
        const ssize_t done = write(spool->descriptor, spool->text + spool->sent, MIN(left, PIPE_BUF));

        if (done < 0)
            return false;
        spool->sent += (size_t)done;
    }
    if (spool_is_empty(spool)) {
        rewind(spool->stream);
        spool->size = spool->sent = 0;
    }
    return true;
}

bool spool_is_empty(const struct spool *spool)
{
    return spool->sent == spool->size;
}

void spool_close(struct spool *spool)
{
    if (!spool)
        return;
    fclose(spool->stream);
    free(spool->text);
    free(spool);
}
