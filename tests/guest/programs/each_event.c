/*
 * Preloaded into perf, it tries out each event that perf opens, alone. It pins copies of the event until Linux has no
 * counter left for one, has the bridge report the counters that then run, and closes the copies again. Reports are
 * numbered from FIRST_REPORT on, in the order of the events that Linux accepts. An event that is the
 * same as the one before it is not tried again: the output then has "same NUMBER".
 */
#include "tests/guest/bridge/mailbox.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MOST_COPIES 17 /* one more than any unit has counters */
#define ARGUMENTS 6

static long real_syscall(long number, const long arguments[ARGUMENTS])
{
    long (*real)(long, ...);
    const void *symbol = dlsym(RTLD_NEXT, "syscall");

    memcpy(&real, &symbol, sizeof real);
    return real(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
}

static void report(uint64_t number)
{
    const int device = open("/dev/cpu/0/msr", O_WRONLY);

    if (pwrite(device, &number, sizeof number, MSR_SNAPSHOT) != sizeof number)
        abort();
    close(device);
}

/* A pinned event that finds no counter reads as the end of a file. */
static bool is_counting(int event)
{
    uint64_t values[8];

    return read(event, values, sizeof values) > 0;
}

static void try_out(struct perf_event_attr attributes, long cpu, uint64_t number)
{
    int copies[MOST_COPIES];
    size_t count = 0;

    report(number); /* of nothing, but it clears the second registers */
    attributes.pinned = 1;
    attributes.disabled = attributes.enable_on_exec = 0;
    do
        copies[count] = (int)real_syscall(SYS_perf_event_open, (long[ARGUMENTS]){ (long)&attributes, -1, cpu, -1 });
    while (is_counting(copies[count++]) && count < MOST_COPIES);
    report(number);
    while (count)
        close(copies[--count]);
}

static void take(const struct perf_event_attr *attributes, long cpu)
{
    static struct perf_event_attr last;
    static uint64_t taken;
    const char *first = getenv("FIRST_REPORT");
    const uint64_t number = (first ? strtoull(first, NULL, 10) : 0) + taken++;

    if (memcmp((const char *)attributes, (const char *)&last, sizeof last) == 0)
        dprintf(STDOUT_FILENO, "same %" PRIu64 "\n", number);
    else
        try_out(*attributes, cpu, number);
    last = *attributes;
}

long syscall(long sysno, ...)
{
    long arguments[ARGUMENTS];
    const struct perf_event_attr *attributes;
    va_list list;

    va_start(list, sysno);
    for (size_t i = 0; i < ARGUMENTS; i++)
        arguments[i] = va_arg(list, long);
    va_end(list);
    const long result = real_syscall(sysno, arguments);

    memcpy(&attributes, &arguments[0], sizeof arguments[0]);
    if (sysno == SYS_perf_event_open && result >= 0 && attributes->type != PERF_TYPE_SOFTWARE)
        take(attributes, arguments[2]);
    return result;
}
