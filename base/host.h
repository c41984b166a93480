/*
 * All access to the machine goes through here: devices, /sys, /proc, affinity and time. host_linux.c is the real
 * host; linking the register model in its place gives msrstat-sim. Users' own files and child processes are not
 * accessed through here.
 *
 * Functions that return int or ssize_t return a negated errno on failure. All may be called from several threads,
 * and descriptors and windows stay valid across fork.
 */
#ifndef BASE_HOST_H
#define BASE_HOST_H

#include "base/cpuset.h"

#include <poll.h>
#include <stddef.h>
#include <sys/types.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)
#define NO_DEADLINE UINT64_MAX

/* NULL on a real machine; else the name of the simulated one, which every output must show. */
const char *host_simulation(void);

/* Makes a simulated machine outlast this process, so that its counters can be left running. Call it before
 * host_start. It does nothing on a real machine. */
void host_keep_machine(void);

/* Called once, first of all. Only a simulation can fail, on a bad description. */
bool host_start(struct error *err);

/* A file under /dev, /sys or /proc. O_CLOEXEC is always added. */
int host_open(const char *path, int flags);
ssize_t host_pread(int descriptor, void *buffer, size_t size, uint64_t offset);
ssize_t host_pwrite(int descriptor, const void *buffer, size_t size, uint64_t offset);
int host_ioctl(int descriptor, unsigned long request, void *argument);
void host_close(int descriptor);

/* Calls `visit` with each name in a directory but "." and "..", in no particular order. */
int host_list(const char *path, void (*visit)(const char *name, void *context), void *context);

/* Whole pages of physical memory, through /dev/mem. */
struct host_window {
    uint64_t address;
    size_t size;
    void *mapping;
};

int host_map(struct host_window *window, uint64_t address, size_t size, bool writable);
void host_unmap(struct host_window *window);

/* One access of exactly `bytes` (4 or 8), at an aligned physical address inside the window. */
uint64_t host_load(const struct host_window *window, uint64_t address, unsigned bytes);
void host_store(const struct host_window *window, uint64_t address, unsigned bytes, uint64_t value);

/* The CPUID instruction, on whichever CPU this thread is on: EAX, EBX, ECX, EDX. False if this is no x86. */
bool host_cpuid(uint32_t leaf, uint32_t subleaf, uint32_t registers[4]);

/* Affinity of a thread; 0 is the calling one. As in the kernel, setting keeps only what the cpuset allows. */
int host_get_affinity(pid_t thread, struct cpuset *cpus);
int host_set_affinity(pid_t thread, const struct cpuset *cpus);

/* Changes whenever the CPU goes offline or comes back. */
uint64_t host_cpu_epoch(uint32_t cpu);

/* Monotonic time, which stands still during suspend, and the time spent suspended since boot. */
uint64_t host_now_ns(void);
uint64_t host_suspended_ns(void);

/* Sleeps for at least this long. Unlike host_wait, it also advances a simulated clock that otherwise stands still. */
void host_pause(uint64_t duration_ns);

/* poll() on ordinary descriptors until an absolute host_now_ns() deadline. Returns how many are ready. */
int host_wait(struct pollfd *descriptors, size_t count, uint64_t deadline_ns);

/* What one of selftest's kernels is known to have done on this thread. */
struct host_work {
    uint64_t instructions, branches, double_flops, cache_misses, dram_read_bytes, dram_write_bytes;
};

/* Tells a simulation what to count; real hardware ignores it. Call it with zeros before counting begins, which stops
 * the made-up activity of simulated CPUs. */
void host_did_work(const struct host_work *work);

/* Where locks and journals live: an ordinary directory that a reboot empties. It may not exist yet. */
const char *host_state_directory(void);

#endif
