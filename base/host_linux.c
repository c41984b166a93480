#include "base/host.h"

#include "base/user.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

static int or_errno(int result)
{
    return result < 0 ? -errno : result;
}

const char *host_simulation(void)
{
    return NULL;
}

void host_keep_machine(void)
{
}

bool host_start(struct error *err)
{
    (void)err;
    return true;
}

int host_open(const char *path, int flags)
{
    return or_errno(open(path, flags | O_CLOEXEC));
}

ssize_t host_pread(int descriptor, void *buffer, size_t size, uint64_t offset)
{
    const ssize_t done = pread(descriptor, buffer, size, (off_t)offset);

    return done < 0 ? -errno : done;
}

ssize_t host_pwrite(int descriptor, const void *buffer, size_t size, uint64_t offset)
{
    const ssize_t done = pwrite(descriptor, buffer, size, (off_t)offset);

    return done < 0 ? -errno : done;
}

int host_ioctl(int descriptor, unsigned long request, void *argument)
{
    return or_errno(ioctl(descriptor, request, argument));
}

void host_close(int descriptor)
{
    close(descriptor);
}

int host_list(const char *path, void (*visit)(const char *name, void *context), void *context)
{
    DIR *directory = opendir(path);

    if (!directory)
        return -errno;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            visit(entry->d_name, context);
    closedir(directory);
    return 0;
}

int host_map(struct host_window *window, uint64_t address, size_t size, bool writable)
{
    /* O_SYNC makes the mapping uncached. */
    const int descriptor = host_open("/dev/mem", (writable ? O_RDWR : O_RDONLY) | O_SYNC);

    if (descriptor < 0)
        return descriptor;
    void *mapping = mmap(NULL, size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, descriptor, (off_t)address);
    const int result = mapping == MAP_FAILED ? -errno : 0;

    close(descriptor);
    if (result == 0)
        *window = (struct host_window){ .address = address, .size = size, .mapping = mapping };
    return result;
}

void host_unmap(struct host_window *window)
{
    munmap(window->mapping, window->size);
    *window = (struct host_window){ 0 };
}

static volatile void *mapped(const struct host_window *window, uint64_t address)
{
    return (char *)window->mapping + (address - window->address);
}

uint64_t host_load(const struct host_window *window, uint64_t address, unsigned bytes)
{
    return bytes == 8 ? *(volatile uint64_t *)mapped(window, address) : *(volatile uint32_t *)mapped(window, address);
}

void host_store(const struct host_window *window, uint64_t address, unsigned bytes, uint64_t value)
{
    if (bytes == 8)
        *(volatile uint64_t *)mapped(window, address) = value;
    else
        *(volatile uint32_t *)mapped(window, address) = (uint32_t)value;
}

bool host_cpuid(uint32_t leaf, uint32_t subleaf, uint32_t registers[4])
{
    memset(registers, 0, 4 * sizeof *registers);
#ifdef __x86_64__
    __cpuid_count(leaf, subleaf, registers[0], registers[1], registers[2], registers[3]);
    return true;
#else
    (void)leaf;
    (void)subleaf;
    return false;
#endif
}

int host_get_affinity(pid_t thread, struct cpuset *cpus)
{
    return or_errno(sched_getaffinity(thread, sizeof cpus->words, (cpu_set_t *)cpus->words));
}

int host_set_affinity(pid_t thread, const struct cpuset *cpus)
{
    return or_errno(sched_setaffinity(thread, sizeof cpus->words, (const cpu_set_t *)cpus->words));
}

/* The kernel removes this directory with the CPU, and makes it anew under another inode number. */
uint64_t host_cpu_epoch(uint32_t cpu)
{
    char path[64];
    struct stat status;

    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%u/topology", cpu);
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

static uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t host_now_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

uint64_t host_suspended_ns(void)
{
    const uint64_t awake = clock_ns(CLOCK_MONOTONIC);
    const uint64_t since_boot = clock_ns(CLOCK_BOOTTIME);

    return since_boot > awake ? since_boot - awake : 0;
}

void host_pause(uint64_t duration_ns)
{
    const uint64_t deadline_ns = host_now_ns() + duration_ns;

    while (host_wait(NULL, 0, deadline_ns) == -EINTR)
        continue;
}

int host_wait(struct pollfd *descriptors, size_t count, uint64_t deadline_ns)
{
    const uint64_t now = host_now_ns();
    const uint64_t left = deadline_ns > now ? deadline_ns - now : 0;
    const struct timespec timeout = { (time_t)(left / NS_PER_SECOND), (long)(left % NS_PER_SECOND) };

    return or_errno(ppoll(descriptors, count, deadline_ns == NO_DEADLINE ? NULL : &timeout, NULL));
}

const char *host_state_directory(void)
{
    static _Thread_local char own[32];
    const uid_t user = own_user();

    if (user == 0)
        return "/run/msrstat";
    snprintf(own, sizeof own, "/dev/shm/msrstat-%u", user); /* with msr-safe */
    return own;
}

void host_did_work(const struct host_work *work)
{
    (void)work;
}
