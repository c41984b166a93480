/* What Linux's k10temp driver shows. Source: Linux Documentation/hwmon/k10temp.rst. */
#include "tests/sim/files.h"
#include "tests/sim/topology.h"

#include <inttypes.h>

enum {
    FAN_OFFSET = 27000 /* of Tctl over Tdie, as on the first Threadrippers */
};

static bool has_driver(uint32_t node)
{
    (void)node;
    return era_is_amd(sim.model.core) && !sim.options->no_pmu && sim.options->k10temp != K10TEMP_NONE;
}

static bool has_offset(uint32_t node)
{
    return has_driver(node) && sim.options->k10temp == K10TEMP_OFFSET;
}

static void print_temperature(FILE *out, uint32_t node, unsigned offset)
{
    const uint32_t socket = scope_of(PER_SOCKET, scope_first_cpu(PER_NODE, node));

    fprintf(out, "%" PRIu64 "\n",
            45125 + (uint64_t)sim.options->warmer * 1000 + (uint64_t)socket * 10000 + (has_offset(node) ? offset : 0));
}

const struct file hwmon_files[] = {
    { "/sys/bus/pci/drivers/k10temp/0000:00:%s.3/hwmon/hwmon%h/name", .text = "k10temp", .exists = has_driver },
    { "/sys/class/hwmon/hwmon%h/temp1_input", print_temperature, FAN_OFFSET, .exists = has_driver },
    { "/sys/class/hwmon/hwmon%h/temp2_input", print_temperature, 0, .exists = has_offset },
    { 0 },
};
