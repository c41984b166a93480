/* Stands in for LIKWID's header: msrstat.h's marks, and the calls that place a thread. MIT licence. */
#ifndef MSRSTAT_LIKWID_MARKER_H
#define MSRSTAT_LIKWID_MARKER_H

#include <../msrstat.h> /* beside the folder that -I names */

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
/* The C library's functions under other names, since a strict -std hides their declarations. */
int likwid_getProcessorId(void) __asm__("sched_getcpu");
int msrstat_set_affinity(int thread, size_t bytes, const uint64_t *mask) __asm__("sched_setaffinity");
#ifdef __cplusplus
}
#endif

/* Returns 1 if the calling thread now has only that CPU, else 0. */
static inline int likwid_pinThread(int cpu)
{
    uint64_t mask[128] = { 0 };

    if (cpu < 0 || cpu >= 128 * 64)
        return 0;
    mask[cpu / 64] = UINT64_C(1) << cpu % 64;
    return msrstat_set_affinity(0, sizeof mask, mask) == 0;
}

static inline int likwid_pinProcess(int cpu)
{
    return likwid_pinThread(cpu);
}

#endif
