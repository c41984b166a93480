/* Ice Lake's memory channels. Source: Linux arch/x86/events/intel/uncore_snbep.c. */
#include "arch/intel/boxes.h"

#include "arch/access/access.h"
#include "pci/iomem.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    BASE_OFFSET = 0xd0,
    CONTROLLER_OFFSET = 0xd8,
    FIRST_CHANNEL = 0x22800,
    CHANNEL_STEP = 0x4000,
    MOST_CONTROLLERS = 4,
    BOX_BYTES = 0x60,
    NUMBERS_PER_CONTROLLER = 3, /* of channels, and of perf's names for them */
};

/* 0 where the controller has no registers. */
static bool read_controller_base(const struct socket_probe *probe, uint64_t function, uint32_t controller,
                                 uint64_t *address, struct error *why)
{
    struct pci_config *config = access_pci(probe->access);
    uint64_t base;
    uint64_t offset;

    if (!pci_config_read(config, function, BASE_OFFSET, 4, &base, why) ||
        !pci_config_read(config, function, CONTROLLER_OFFSET + 4 * controller, 4, &offset, why))
        return false;
    *address =
        base == UINT32_MAX || offset == UINT32_MAX ? 0 : bits_of(base, 28, 0) << 23 | bits_of(offset, 10, 0) << 12;
    return true;
}

/* An offset that firmware never set can lead to another controller, which must not be counted twice. */
static bool is_known(const struct pmu *pmu, uint64_t address)
{
    for (size_t i = 0; i < pmu->instance_count; i++)
        if (pmu->instances[i].base == address)
            return true;
    return false;
}

static bool find_channel(const struct socket_probe *probe, uint64_t controller_base, struct instance *channel,
                         struct error *why)
{
    const uint64_t address =
        controller_base + FIRST_CHANNEL + (uint64_t)CHANNEL_STEP * (channel->box % NUMBERS_PER_CONTROLLER);

    channel->absent = !controller_base || is_known(probe->pmu, address);
    if (channel->absent)
        return true;
    const char *obstacle = iomem_obstacle(probe->context, access_pci(probe->access), address, BOX_BYTES);

    if (obstacle)
        return error_set(why, BAD_FIRMWARE_REMEDY,
                         "firmware puts memory channel %u of socket %u at 0x%" PRIx64 ", in %s", channel->box,
                         probe->socket, address, obstacle);
    channel->base = address;
    return intel_check_presence(probe, channel, why);
}

static bool add_channel(const struct socket_probe *probe, uint32_t box, uint64_t controller_base, struct error *why)
{
    const struct mapped_channels *layout = probe->pmu->source->data;
    struct instance *channel = pmu_add_instance(probe->pmu, probe->socket, box);

    channel->spare_among = layout->one_spare ? NUMBERS_PER_CONTROLLER : 0;
    if (!find_channel(probe, controller_base, channel, why))
        return false;
    /* A channel is reported as absent only if this CPU model usually has it. */
    if (channel->absent && box >= NUMBERS_PER_CONTROLLER * layout->usual_controllers)
        probe->pmu->instance_count--;
    return true;
}

static bool add_found_channels(const struct socket_probe *probe, struct error *why)
{
    const struct mapped_channels *layout = probe->pmu->source->data;
    struct pci_functions found;
    bool ok = intel_socket_functions(probe, layout->device, &found, why);

    for (uint32_t controller = 0; ok && found.count && controller < MOST_CONTROLLERS; controller++) {
        uint64_t base;

        ok = read_controller_base(probe, found.items[0], controller, &base, why);
        for (uint32_t channel = 0; ok && channel < NUMBERS_PER_CONTROLLER; channel++)
            ok = add_channel(probe, NUMBERS_PER_CONTROLLER * controller + channel, base, why);
    }
    free(found.items);
    return ok && intel_require_boxes(probe, why);
}

static bool add_nominal_channels(const struct socket_probe *probe, struct error *why)
{
    const struct mapped_channels *layout = probe->pmu->source->data;

    (void)why;
    for (uint32_t box = 0; box < NUMBERS_PER_CONTROLLER * layout->usual_controllers; box++)
        pmu_add_instance(probe->pmu, probe->socket, box)->base = intel_nominal_address(probe, box);
    return true;
}

bool intel_probe_mapped_channels(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    const struct mapped_channels *layout = pmu->source->data;
    struct iomem map = { 0 };
    const bool ok = (!access || iomem_load(&map, why)) &&
                    intel_each_socket(machine, access, pmu, layout->ubox,
                                      access ? add_found_channels : add_nominal_channels, &map, why);

    iomem_free(&map);
    return ok;
}
