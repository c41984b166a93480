#include "tests/sim/bus.h"

#include "base/bits.h"
#include "tests/sim/affinity.h"
#include "tests/sim/clock.h"
#include "tests/sim/pci.h"
#include "tests/sim/physical.h"
#include "tests/sim/recorded.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

static bool serving;

void bus_serve_others(void)
{
    serving = true;
}

/* A machine in memory keeps less, so that a long run does not grow. */
size_t bus_log_capacity(void)
{
    return sim.in_file ? MAX_LOG : MAX_LOG / 8;
}

static int record(char op, enum space space, uint32_t target, uint64_t address, uint64_t value, int result)
{
    if (sim.state->log_count < bus_log_capacity())
        sim.state->log[sim.state->log_count] =
            (struct access){ address, value, target, sim.pid, op, (uint8_t)space, (uint8_t)-result };
    sim.state->log_count++;
    return result;
}

void bus_mark(void)
{
    record('M', SPACE_MSR, current_cpu(), 0, 0, 0);
}

int bus_refuse(enum space space, uint32_t target, uint64_t address, uint64_t value, int error)
{
    sim.state->tallies[WRITES]++;
    return record('W', space, target, address, value, -error);
}

static bool is_its_turn(uint64_t *countdown)
{
    return *countdown && --*countdown == 0;
}

static int begin(enum tally tally, enum space space, uint32_t target, uint64_t address)
{
    struct options *options = sim.options;

    if (is_its_turn(&options->kill)) {
        kill(getpid(), SIGKILL); /* with the lock held, so that no other thread gets an access in */
        pause();
    }
    if (!serving)
        clock_note_access();
    sim.state->tallies[tally]++;
    sim.state->tallies[REMOTE] += space == SPACE_MSR && target != current_cpu();
    if (is_its_turn(&options->fail) || (options->broken && options->broken == address))
        return -EIO;
    return space == SPACE_MSR && !cpu_is_online(target) ? -ENXIO : 0;
}

static int read_msr(uint32_t cpu, uint64_t address, uint64_t *value)
{
    struct location location;

    if (sim.options->no_pmu)
        return 0;
    if (recorded_to_fault(cpu, address))
        return -EIO;
    if (!locate_msr(cpu, address, &location))
        return recorded_read(cpu, address, value) ? 0 : -EIO;
    *value = location_read(location);
    return 0;
}

static int write_msr(uint32_t cpu, uint64_t address, uint64_t value)
{
    struct location location;

    if (sim.options->no_pmu || sim.options->writes_dropped)
        return 0;
    if (recorded_to_fault(cpu, address) || !locate_msr(cpu, address, &location) || !location.reg->valid ||
        (value & ~location.reg->valid))
        return -EIO;
    location_write(location, value);
    return 0;
}

int bus_read(enum space space, uint32_t target, uint64_t address, uint64_t *value)
{
    int result = begin(READS, space, target, address);

    *value = 0;
    if (result == 0 && space == SPACE_MSR)
        result = read_msr(target, address, value);
    else if (result == 0)
        *value = space == SPACE_PCI ? pci_read(target, address) : physical_load(address, target);
    return record('R', space, target, address, *value, result);
}

int bus_write(enum space space, uint32_t target, uint64_t address, uint64_t value)
{
    int result = begin(WRITES, space, target, address);
    const bool arrives = result == 0 && !sim.options->writes_dropped;

    if (result == 0 && space == SPACE_MSR)
        result = write_msr(target, address, value);
    else if (arrives && space == SPACE_PCI)
        pci_write(target, address, (uint32_t)value);
    else if (arrives)
        physical_store(address, target, value);
    return record('W', space, target, address, value, result);
}

uint64_t location_read_part(struct location location, unsigned bytes)
{
    return location_read(location) >> 8 * location.byte & low_bits(8 * bytes);
}

void location_write_part(struct location location, unsigned bytes, uint64_t value)
{
    const uint64_t part = low_bits(8 * bytes) << 8 * location.byte;
    const uint64_t bits = value << 8 * location.byte & part;

    if ((bits & ~location.reg->valid) && !place_is_dead(location.place))
        violation("reserved bits %#" PRIx64 " were written to a box's register at offset %#" PRIx64,
                  bits & ~location.reg->valid, location.reg->address);
    location_write(location, ((location_read(location) & ~part) | bits) & location.reg->valid);
}
