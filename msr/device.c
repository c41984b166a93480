#include "msr/device.h"

#include "base/bits.h"
#include "base/host.h"
#include "base/memory.h"
#include "msr/obstacle.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

enum {
    ALWAYS_AFFORDABLE = 16, /* so many descriptors are kept without asking for the limit */
    LEFT_FOR_OTHERS = 224   /* PCI functions, the journal, outputs */
};

enum driver {
    DRIVER_UNKNOWN,
    DRIVER_KERNEL,
    DRIVER_SAFE
};

struct msr_devices {
    pthread_mutex_t lock; /* over opening only, since a thread on each CPU reads at the same moment */
    _Atomic enum driver driver;
    _Atomic uint64_t open[MAX_CPUS / 64]; /* a bit for each CPU, set once its descriptor is stored */
    uint32_t open_count;
    uint64_t open_limit; /* 0 until asked */
    bool batch_tried;
    int batch;
    int *descriptors; /* by CPU; not zeroed, so that a few CPUs touch one page */
};

struct msr_devices *msr_devices_new(void)
{
    struct msr_devices *devices = xcalloc(1, sizeof *devices);

    pthread_mutex_init(&devices->lock, NULL);
    devices->batch = -1;
    devices->descriptors = allocated(malloc(MAX_CPUS * sizeof *devices->descriptors));
    return devices;
}

static bool is_open(const struct msr_devices *devices, uint32_t cpu)
{
    return cpu < MAX_CPUS && devices->open[cpu / 64] & BIT(cpu % 64);
}

void msr_devices_free(struct msr_devices *devices)
{
    for (uint32_t cpu = 0, left = devices->open_count; left; cpu++)
        if (is_open(devices, cpu)) {
            host_close(devices->descriptors[cpu]);
            left--;
        }
    if (devices->batch >= 0)
        host_close(devices->batch);
    pthread_mutex_destroy(&devices->lock);
    free(devices->descriptors);
    free(devices);
}

static bool can_keep_another(struct msr_devices *devices)
{
    struct rlimit limit;

    if (devices->open_count < ALWAYS_AFFORDABLE)
        return true;
    if (!devices->open_limit)
        devices->open_limit = getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : ALWAYS_AFFORDABLE;
    return devices->open_count + LEFT_FOR_OTHERS < devices->open_limit;
}

static int open_file(uint32_t cpu, const char *name)
{
    char path[40];

    snprintf(path, sizeof path, "/dev/cpu/%u/%s", cpu, name);
    return host_open(path, O_RDWR);
}

/* Negative on failure. The first device that opens decides the driver. */
static int open_device(struct msr_devices *devices, uint32_t cpu, struct error *err)
{
    const int kernel = devices->driver == DRIVER_SAFE ? -ENOENT : open_file(cpu, "msr");
    const int safe = kernel >= 0 || devices->driver == DRIVER_KERNEL ? -ENOENT : open_file(cpu, "msr_safe");

    if (kernel < 0 && safe < 0)
        obstacle_to_opening(cpu, devices->driver == DRIVER_SAFE ? -safe : -kernel, -safe, err);
    else if (devices->driver == DRIVER_UNKNOWN)
        devices->driver = kernel >= 0 ? DRIVER_KERNEL : DRIVER_SAFE;
    return kernel >= 0 ? kernel : safe;
}

/* With more CPUs than descriptors, the first keep theirs and the rest are opened for each access. */
struct loan {
    int descriptor;
    bool kept;
};

static bool borrow_kept(const struct msr_devices *devices, uint32_t cpu, struct loan *loan)
{
    loan->kept = is_open(devices, cpu);
    loan->descriptor = loan->kept ? devices->descriptors[cpu] : -1;
    return loan->kept;
}

static bool borrow(struct msr_devices *devices, uint32_t cpu, struct loan *loan, struct error *err)
{
    if (borrow_kept(devices, cpu, loan))
        return true;
    pthread_mutex_lock(&devices->lock);
    if (!borrow_kept(devices, cpu, loan))
        loan->descriptor = open_device(devices, cpu, err);
    if (!loan->kept && loan->descriptor >= 0 && can_keep_another(devices)) {
        devices->descriptors[cpu] = loan->descriptor;
        devices->open[cpu / 64] |= BIT(cpu % 64);
        devices->open_count++;
        loan->kept = true;
    }
    pthread_mutex_unlock(&devices->lock);
    return loan->descriptor >= 0;
}

static void give_back(struct loan loan)
{
    if (!loan.kept)
        host_close(loan.descriptor);
}

static int errno_of(ssize_t result)
{
    return result < 0 ? (int)-result : EIO;
}

bool msr_read(struct msr_devices *devices, uint32_t cpu, uint32_t address, uint64_t *value, struct error *err)
{
    struct loan loan;

    if (!borrow(devices, cpu, &loan, err))
        return false;
    const ssize_t result = host_pread(loan.descriptor, value, sizeof *value, address);

    give_back(loan);
    return result == (ssize_t)sizeof *value || obstacle_to_access("read", cpu, address, errno_of(result), err);
}

bool msr_write(struct msr_devices *devices, uint32_t cpu, uint32_t address, uint64_t value, struct error *err)
{
    struct loan loan;

    if (!borrow(devices, cpu, &loan, err))
        return false;
    const ssize_t result = host_pwrite(loan.descriptor, &value, sizeof value, address);

    give_back(loan);
    if (result == -EPERM)
        return obstacle_to_writing(err);
    return result == (ssize_t)sizeof value || obstacle_to_access("write", cpu, address, errno_of(result), err);
}

bool msr_check_open(struct msr_devices *devices, uint32_t cpu, struct error *err)
{
    struct loan loan;

    if (!borrow(devices, cpu, &loan, err))
        return false;
    give_back(loan);
    return true;
}

bool msr_check_writes(struct msr_devices *devices, uint32_t cpu, struct error *err)
{
    struct loan loan;

    if (!borrow(devices, cpu, &loan, err))
        return false;
    /* The driver checks its policy before the length. msr-safe has no policy but its list. */
    const bool allowed = devices->driver == DRIVER_SAFE || host_pwrite(loan.descriptor, "", 0, 0) != -EPERM;

    give_back(loan);
    return allowed || obstacle_to_writing(err);
}

bool msr_uses_safe(const struct msr_devices *devices)
{
    return devices->driver == DRIVER_SAFE;
}

bool msr_can_batch(struct msr_devices *devices)
{
    if (devices->driver != DRIVER_SAFE)
        return false;
    pthread_mutex_lock(&devices->lock);
    if (!devices->batch_tried) {
        devices->batch = host_open(BATCH_DEVICE, O_RDWR);
        devices->batch_tried = true;
    }
    const bool can = devices->batch >= 0;

    pthread_mutex_unlock(&devices->lock);
    return can;
}

bool msr_read_batch(struct msr_devices *devices, struct batch_operation *operations, uint32_t count)
{
    struct batch batch = { .count = count, .operations = operations };

    for (uint32_t i = 0; i < count; i++)
        operations[i].is_read = 1;
    /* A fault in one operation also fails the call, and cannot be told from a refusal, in which nothing was read. */
    return host_ioctl(devices->batch, BATCH_IOCTL, &batch) == 0;
}
