/* The TSC's rate. What a CPU states is only a rating: firmware, spread spectrum and overclocking all move the true one.
 */
#include "arch/access/access.h"
#include "arch/pmu/generation.h"
#include "base/host.h"

#include <math.h>

#define FIRST_PAUSE_NS (2 * NS_PER_MS)
#define LAST_PAUSE_NS (32 * NS_PER_MS)
#define WANTED_ERROR 0.0005
#define CLOCK_SLEW 0.0001 /* by which NTP usually bends the kernel's clock, at most */
#define SLOWEST_HZ 1e8
#define FASTEST_HZ 2e10
#define ROUNDED_TO_HZ 10000

enum {
    TRIES = 5
};

/* The TSC had this value within `doubt_ns` of that time. */
struct tick {
    uint64_t value, time_ns, doubt_ns;
};

/* The quickest of a few reads, as any one may be interrupted. */
static bool read_tick(struct access *access, uint32_t cpu, struct tick *best)
{
    struct error ignored = { 0 };

    best->doubt_ns = UINT64_MAX;
    for (unsigned i = 0; i < TRIES; i++) {
        const uint64_t before_ns = host_now_ns();
        uint64_t value;

        if (!access_read(access, reg_msr(cpu, MSR_TSC), &value, &ignored))
            continue;
        const uint64_t half_ns = (host_now_ns() - before_ns) / 2;

        if (half_ns < best->doubt_ns)
            *best = (struct tick){ value, before_ns + half_ns, half_ns };
    }
    return best->doubt_ns != UINT64_MAX;
}

/* Measures the rate against the clock that times every count; `error` is the relative uncertainty. It needs the MSR
 * device. */
static bool measure_rate(struct access *access, uint32_t cpu, double *hz, double *error)
{
    struct tick first, last;

    if (!read_tick(access, cpu, &first))
        return false;
    *error = 1;
    for (uint64_t pause_ns = FIRST_PAUSE_NS; pause_ns <= LAST_PAUSE_NS && *error > WANTED_ERROR; pause_ns *= 2) {
        host_pause(pause_ns);
        if (!read_tick(access, cpu, &last) || last.time_ns <= first.time_ns)
            return false;
        const double span_ns = (double)(last.time_ns - first.time_ns);

        *hz = (double)(last.value - first.value) / span_ns * NS_PER_SECOND;
        *error = (double)(first.doubt_ns + last.doubt_ns) / span_ns;
    }
    return *hz >= SLOWEST_HZ && *hz <= FASTEST_HZ;
}

bool machine_probe_tsc(struct machine *machine, struct access *access, struct error *err)
{
    struct error unstated = { 0 };
    uint64_t stated = 0;
    double measured = 0, error = 0;

    if (machine->tsc_hz)
        return true;
    if (machine->origin != MACHINE_PROBED)
        return error_set(err, REMEDY("run 'msrstat doctor --dump' as root"), "the machine's description lacks it");
    if (!vendor_find(machine->signature.vendor)->read_tsc_hz(machine, access, &stated, &unstated))
        stated = 0;
    machine->tsc_hz = stated;
    /* The rate that the CPU states is more precise than the measured one, so it is used unless the measurement
     * contradicts it. */
    if (measure_rate(access, machine_home_cpu(machine), &measured, &error) &&
        fabs(measured - (double)stated) > (error + CLOCK_SLEW) * measured)
        machine->tsc_hz = (uint64_t)llround(measured / ROUNDED_TO_HZ) * ROUNDED_TO_HZ;
    return machine->tsc_hz || error_set(err, unstated.remedy, "%s", unstated.cause);
}
