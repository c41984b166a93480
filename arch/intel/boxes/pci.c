/* Boxes that are PCI functions with known ids. */
#include "arch/intel/boxes.h"

#include "arch/access/access.h"
#include "base/memory.h"

#include <stdlib.h>

enum {
    TWIN_DISTANCE = 4
};

static uint32_t box_count(const struct pci_boxes *layout)
{
    uint32_t count = 0;

    while (count < ARRAY_SIZE(layout->boxes) && layout->boxes[count].id)
        count++;
    return count;
}

const struct pci_box *intel_pci_box(const struct unit_source *source, uint32_t box)
{
    const struct pci_boxes *layout = source->data;

    return box < box_count(layout) ? &layout->boxes[box] : NULL;
}

static bool shares_its_id(const struct pci_boxes *layout, uint32_t box)
{
    for (uint32_t other = 0; other < box_count(layout); other++)
        if (other != box && layout->boxes[other].id == layout->boxes[box].id)
            return true;
    return false;
}

/* `function` is not changed if the socket lacks the box. */
static bool find_box(const struct socket_probe *probe, const struct pci_boxes *layout, uint32_t box, uint64_t *function,
                     struct error *why)
{
    struct pci_functions found;
    bool ok = intel_socket_functions(probe, layout->boxes[box].id, &found, why);

    for (size_t i = 0; ok && i < found.count; i++) {
        if (shares_its_id(layout, box) && (uint8_t)found.items[i] != layout->boxes[box].place)
            continue;
        if (*function)
            ok = error_set(why, REMEDY("update the firmware, whose map from buses to sockets is wrong"),
                           "PCI devices %s and %s both claim to be %s %u of socket %u", pci_name(*function).text,
                           pci_name(found.items[i]).text, probe->pmu->unit->name, box, probe->socket);
        *function = found.items[i];
    }
    free(found.items);
    return ok;
}

/* A part with two controllers has its four channels as boxes 0, 1, 4 and 5. One with a single controller has them as
 * 0-3, and may show box 4 with nothing behind it. Source: lists of real machines' devices, in tests/machines/. */
static bool settle_channels(const struct socket_probe *probe, const struct pci_boxes *layout, uint64_t *found,
                            uint64_t *expected, struct error *why)
{
    if ((*found & MASK(5, 4)) && !(*found & MASK(3, 2)))
        *expected = MASK(5, 4) | MASK(1, 0);
    if (*found != MASK(4, 0))
        return true;
    struct pci_functions agents;
    const bool ok = intel_socket_functions(probe, layout->second_home_agent, &agents, why);

    if (agents.count == 0)
        *found = MASK(3, 0);
    free(agents.items);
    return ok;
}

/* The device id of these second boxes is not known, so they are found by slot and function. They are numbered after
 * the others. Source: Intel PCM. */
static bool add_twins(const struct socket_probe *probe, const struct pci_boxes *layout, struct error *why)
{
    struct pmu *pmu = probe->pmu;
    const size_t count = pmu->instance_count;

    if (!layout->twins_from_stepping || probe->machine->signature.stepping < layout->twins_from_stepping)
        return true;
    for (size_t i = 0; i < count; i++) {
        const struct instance first = pmu->instances[i];

        if (first.domain != probe->socket ||
            (probe->access && !pci_is_uncore(access_pci(probe->access), first.device + TWIN_DISTANCE)))
            continue;
        struct instance *twin = pmu_add_instance(pmu, probe->socket, box_count(layout) + first.box);

        twin->device = first.device + TWIN_DISTANCE;
        if (probe->access && !intel_check_presence(probe, twin, why))
            return false;
    }
    return true;
}

static bool add_found_boxes(const struct socket_probe *probe, struct error *why)
{
    const struct pci_boxes *layout = probe->pmu->source->data;
    uint64_t functions[ARRAY_SIZE(layout->boxes)] = { 0 };
    uint64_t found = 0, expected = low_bits(layout->expected_count);

    for (uint32_t box = 0; box < box_count(layout); box++) {
        if (!find_box(probe, layout, box, &functions[box], why))
            return false;
        found |= functions[box] ? BIT(box) : 0;
    }
    if (layout->second_home_agent && !settle_channels(probe, layout, &found, &expected, why))
        return false;
    for (; found; found &= found - 1) {
        struct instance *instance = pmu_add_instance(probe->pmu, probe->socket, lowest_bit(found));

        instance->device = functions[instance->box];
        if (!intel_check_presence(probe, instance, why))
            return false;
    }
    intel_add_missing(probe, expected);
    return add_twins(probe, layout, why) && intel_require_boxes(probe, why);
}

static bool add_nominal_boxes(const struct socket_probe *probe, struct error *why)
{
    const struct pci_boxes *layout = probe->pmu->source->data;

    for (uint32_t box = 0; box < layout->usual_count; box++)
        pmu_add_instance(probe->pmu, probe->socket, box)->device =
            intel_nominal_function(probe, layout->boxes[box].place);
    return add_twins(probe, layout, why);
}

bool intel_probe_pci_boxes(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    const struct pci_boxes *layout = pmu->source->data;

    return intel_each_socket(machine, access, pmu, layout->ubox, access ? add_found_boxes : add_nominal_boxes, NULL,
                             why);
}
