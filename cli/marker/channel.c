#include "cli/marker/channel.h"

#include "base/memory.h"
#include "base/user.h"

#include <linux/futex.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <unistd.h>

static bool share_memory(struct channel *channel, uint32_t cpu_count, uid_t workload_uid)
{
    const size_t per_cpu = sizeof(struct msrstat_cpu) + MSRSTAT_MAX_REGIONS * sizeof(struct msrstat_record);
    const int id = shmget(IPC_PRIVATE, sizeof *channel->shared + cpu_count * per_cpu, SHM_NORESERVE | 0600);
    struct shmid_ds owner = { .shm_perm = { .uid = workload_uid, .mode = 0600 } };

    if (id < 0)
        return false;
    void *memory = shmat(id, NULL, 0);
    const int failure = (intptr_t)memory == -1 ? errno : 0;

    if (workload_uid != own_user())
        shmctl(id, IPC_SET, &owner);
    shmctl(id, IPC_RMID, NULL); /* Linux keeps it open to newcomers until its last user has gone */
    errno = failure;
    if (failure)
        return false;
    channel->shared = memory;
    channel->shared->magic = MSRSTAT_MAGIC;
    channel->shared->cpu_count = cpu_count;
    snprintf(channel->variable, sizeof channel->variable, MSRSTAT_VARIABLE "=%d", id);
    return true;
}

static bool hang_doorbell(struct channel *channel)
{
    struct sockaddr address = { .sa_family = AF_UNIX }; /* with no name, the kernel picks a short abstract one */
    socklen_t size = sizeof address;

    channel->doorbell = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (channel->doorbell < 0 || bind(channel->doorbell, &address, sizeof address.sa_family) != 0 ||
        getsockname(channel->doorbell, &address, &size) != 0)
        return false;
    memcpy(channel->shared->doorbell, &address, sizeof address);
    channel->shared->doorbell_size = size;
    return true;
}

bool channel_open(struct channel *channel, uint32_t cpu_count, uid_t workload_uid, struct error *err)
{
    *channel = (struct channel){ .doorbell = -1 };
    if (share_memory(channel, cpu_count, workload_uid) && hang_doorbell(channel))
        return true;
    error_record(err, REMEDY("allow System V shared memory and Unix sockets"), "%s", strerror(errno));
    channel_close(channel);
    return false;
}

static uint32_t request_count(const struct channel *channel)
{
    const uint32_t claimed = MSRSTAT_LOAD(channel->shared->request_count);

    return MIN(claimed, MSRSTAT_MAX_REQUESTS);
}

static void wake(struct msrstat_request *request)
{
    syscall(SYS_futex, &request->state, FUTEX_WAKE, 1);
}

void channel_serve(struct channel *channel, uint32_t (*answer)(struct msrstat_request *request, void *context),
                   void *context)
{
    struct mmsghdr rings[64] = { 0 };

    recvmmsg(channel->doorbell, rings, ARRAY_SIZE(rings), 0, NULL);
    for (uint32_t i = 0, count = request_count(channel); i < count; i++) {
        struct msrstat_request *request = &channel->shared->requests[i];

        if (MSRSTAT_LOAD(request->state) != MSRSTAT_ASKED)
            continue;
        struct msrstat_request copy = { .kind = MSRSTAT_LOAD(request->kind),
                                        .region = MSRSTAT_LOAD(request->region),
                                        .subject = MSRSTAT_LOAD(request->subject) };

        request->subject = answer(&copy, context);
        request->kind = copy.kind;
        request->region = copy.region;
        __sync_bool_compare_and_swap(&request->state, MSRSTAT_ASKED, MSRSTAT_ANSWERED);
        wake(request);
    }
}

void channel_shut(struct channel *channel)
{
    MSRSTAT_STORE(channel->shared->closed, 1);
    for (uint32_t i = 0, count = request_count(channel); i < count; i++)
        if (MSRSTAT_LOAD(channel->shared->requests[i].state) == MSRSTAT_ASKED)
            wake(&channel->shared->requests[i]);
}

void channel_close(struct channel *channel)
{
    if (channel->shared) {
        channel_shut(channel);
        shmdt(channel->shared);
    }
    if (channel->doorbell >= 0)
        close(channel->doorbell);
}
