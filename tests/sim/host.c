/* base/host.h on the model. */
#include "base/host.h"

#include "tests/sim/activity.h"
#include "tests/sim/affinity.h"
#include "tests/sim/bus.h"
#include "tests/sim/clock.h"
#include "tests/sim/files.h"
#include "tests/sim/kept.h"
#include "tests/sim/pci.h"
#include "tests/sim/silicon.h"
#include "tests/sim/silicon/intel_client.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define FIRST_DESCRIPTOR (1 << 24) /* beyond any real one */
#define MAX_OPEN (3 * MAX_CPUS)
#define PAGE_BYTES 4096

struct open_file {
    struct node node;
    int mode;
};

/* Private to the process, but guarded by the machine's lock like the rest. */
static struct open_file open_files[MAX_OPEN];
static size_t open_end, first_free;

/* A window's mapping points at one of these. */
static char read_only, read_write;

static bool keeps_machine;

static const char *variable(const char *name, const char *otherwise)
{
    const char *value = getenv(name);

    return value && *value ? value : otherwise;
}

void host_keep_machine(void)
{
    keeps_machine = true;
}

bool host_start(struct error *err)
{
    const char *description = variable("MSRSTAT_SIM", "genoa"), *path = variable("MSRSTAT_SIM_STATE", NULL);

    if (keeps_machine && !path && !(path = kept_state_path(variable("TMPDIR", "/tmp"), description, err)))
        return false;
    if (!sim_open(description, path, err))
        return false;
    open_end = first_free = 0;
    banks_clear();
    if (era_is_amd(sim.model.core)) {
        amd_build();
    } else {
        intel_core_build();
        if (sim.model.uncore)
            intel_uncore_build();
        intel_client_build();
    }
    health_build();
    pci_build();
    activity_start();
    affinity_start();
    return true;
}

const char *host_simulation(void)
{
    return sim.options->name;
}

const char *host_state_directory(void)
{
    return sim_directory();
}

static int open_node(const char *path, int mode, struct node *node)
{
    const int result = files_find(path, node);

    sim.state->tallies[OPENS]++;
    return result ? result : node_open(node, mode != O_RDONLY);
}

static int new_descriptor(struct open_file file)
{
    while (first_free < open_end && open_files[first_free].node.file)
        first_free++;
    if (first_free == (size_t)MAX_OPEN)
        return -EMFILE;
    open_end += first_free == open_end;
    open_files[first_free] = file;
    return FIRST_DESCRIPTOR + (int)first_free;
}

/* NULL if it is not open, or only in the mode `unfit`. */
static struct open_file *file_of(int descriptor, int unfit)
{
    const size_t index = (size_t)descriptor - FIRST_DESCRIPTOR;

    return index < open_end && open_files[index].node.file && open_files[index].mode != unfit ? &open_files[index]
                                                                                              : NULL;
}

int host_open(const char *path, int flags)
{
    struct open_file file = { .mode = flags & O_ACCMODE };

    sim_lock();
    int result = open_node(path, file.mode, &file.node);

    if (result == 0)
        result = new_descriptor(file);
    sim_unlock();
    return result;
}

ssize_t host_pread(int descriptor, void *buffer, size_t size, uint64_t offset)
{
    sim_lock();
    const struct open_file *file = file_of(descriptor, O_WRONLY);
    const ssize_t result = file ? node_read(file->node, buffer, size, offset) : -EBADF;

    sim_unlock();
    return result;
}

ssize_t host_pwrite(int descriptor, const void *buffer, size_t size, uint64_t offset)
{
    sim_lock();
    const struct open_file *file = file_of(descriptor, O_RDONLY);
    const ssize_t result = file ? node_write(file->node, buffer, size, offset) : -EBADF;

    sim_unlock();
    return result;
}

int host_ioctl(int descriptor, unsigned long request, void *argument)
{
    sim_lock();
    const struct open_file *file = file_of(descriptor, -1);
    const struct device *device = file ? file->node.file->device : NULL;
    const int result = !file ? -EBADF : device && device->ioctl ? device->ioctl(request, argument) : -ENOTTY;

    sim_unlock();
    return result;
}

void host_close(int descriptor)
{
    sim_lock();
    struct open_file *file = file_of(descriptor, -1);

    if (file) {
        file->node.file = NULL;
        if (file < &open_files[first_free])
            first_free = (size_t)(file - open_files);
    }
    sim_unlock();
}

int host_list(const char *path, void (*visit)(const char *name, void *context), void *context)
{
    char **names;
    size_t count;

    sim_lock();
    const int result = files_list(path, &names, &count);

    sim_unlock();
    while (count-- > 0) { /* backwards, so that nobody comes to rely on an order */
        visit(names[count], context);
        free(names[count]);
    }
    free(names);
    return result;
}

int host_map(struct host_window *window, uint64_t address, size_t size, bool writable)
{
    struct node node;

    sim_lock();
    const int result = open_node("/dev/mem", writable ? O_RDWR : O_RDONLY, &node);

    sim_unlock();
    if (result)
        return result;
    if (address % PAGE_BYTES || size == 0)
        return -EINVAL;
    *window = (struct host_window){ address, size, writable ? &read_write : &read_only };
    return 0;
}

void host_unmap(struct host_window *window)
{
    *window = (struct host_window){ 0 };
}

/* A real process would crash otherwise. */
static bool is_mapped(const struct host_window *window, uint64_t address, unsigned bytes, bool writing)
{
    if (window->mapping && (!writing || window->mapping == &read_write) && (bytes == 4 || bytes == 8) &&
        address % bytes == 0 && address - window->address < window->size)
        return true;
    violation("%u bytes at %#" PRIx64 " are misaligned, or not mapped for that access", bytes, address);
    return false;
}

/* Memory cannot report a failure: the load gives all ones, and the store is lost. */
uint64_t host_load(const struct host_window *window, uint64_t address, unsigned bytes)
{
    uint64_t value;

    sim_lock();
    if (!is_mapped(window, address, bytes, false) || bus_read(SPACE_MEMORY, bytes, address, &value))
        value = low_bits(8 * bytes);
    sim_unlock();
    return value;
}

void host_store(const struct host_window *window, uint64_t address, unsigned bytes, uint64_t value)
{
    sim_lock();
    if (is_mapped(window, address, bytes, true))
        bus_write(SPACE_MEMORY, bytes, address, value & low_bits(8 * bytes));
    sim_unlock();
}

bool host_cpuid(uint32_t leaf, uint32_t subleaf, uint32_t registers[4])
{
    sim_lock();
    cpuid_execute(current_cpu(), leaf, subleaf, registers);
    sim_unlock();
    return true;
}

int host_get_affinity(pid_t thread, struct cpuset *cpus)
{
    sim_lock();
    const int result = affinity_get(thread, cpus);

    sim_unlock();
    return result;
}

int host_set_affinity(pid_t thread, const struct cpuset *cpus)
{
    sim_lock();
    const int result = affinity_set(thread, cpus);

    sim_unlock();
    return result;
}

uint64_t host_now_ns(void)
{
    return clock_now_ns();
}

uint64_t host_suspended_ns(void)
{
    sim_lock();
    const uint64_t suspended = sim.state->suspended_ns;

    sim_unlock();
    return suspended;
}

uint64_t host_cpu_epoch(uint32_t cpu)
{
    sim_lock();
    const uint64_t epoch = cpu_is_online(cpu) ? 1 + sim.state->hotplugs[cpu] : 0;

    sim_unlock();
    return epoch;
}

void host_pause(uint64_t duration_ns)
{
    if (sim.options->clock == CLOCK_IS_REAL) {
        usleep((useconds_t)(duration_ns / sim.options->speed / 1000 + 1));
        return;
    }
    sim_lock();
    sim.state->clock_ns += duration_ns;
    sim_unlock();
}

int host_wait(struct pollfd *descriptors, size_t count, uint64_t deadline_ns)
{
    return clock_wait(descriptors, count, deadline_ns);
}

void host_did_work(const struct host_work *work)
{
    sim_lock();
    activity_report(current_cpu(), work);
    if (sim.options->clock != CLOCK_IS_REAL) /* a nanosecond for each piece of work */
        sim.state->clock_ns += work->instructions + work->double_flops + work->cache_misses;
    sim_unlock();
}
