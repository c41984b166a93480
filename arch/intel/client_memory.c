/* Source: Linux arch/x86/events/intel/uncore_snb.c; Intel PCM has the same free-running counters. */
#include "arch/intel/client_memory.h"

#include "arch/access/access.h"
#include "arch/intel/uncore.h"

#include <inttypes.h>

#define WINDOW_REMEDY REMEDY("measure on bare metal; a VM has no memory controller, and firmware can hide it")

enum {
    HOST_BRIDGE = 0, /* 0000:00:00.0 */
    WINDOW_OFFSET = 0x48,
    CONTROLLER_STEP = 0x10000,
    EARLY_COUNTERS = 0x5000,
    LATER_COUNTERS = 0xd800,
    PROGRAMMABLE_COUNTERS = 0xd900,
    GLOBAL_CONTROL = 0xc0,
    BOX_BYTES = 0x110,
    TIGER_LAKE_U = 0x8c,
};

/* clang-format off */
#define CONTROLLER(name_, title_)                                                                                      \
    .name = (name_), .perf_name = "uncore_" name_, .title = (title_), .space = SPACE_MMIO, .scope = SCOPE_SOCKET
#define LINES(name_, select_, address_, width_)                                                                        \
    { .name = (name_), .select = (select_), .address = (address_), .width = (width_) }
#define MAPPED_GLOBAL_CONTROL                                                                                          \
    { .name = "global control", .kind = GATE_RELEASE, .frozen = BIT(0), .write_only = BIT(0), .in_memory = true }
#define ALDERLAKE_BOX_CONTROL                                                                                          \
    { .name = "box control", .kind = GATE_FREEZE, .address = 0xc4, .bits = BIT(0), .reset_controls = BIT(1),           \
      .reset_counters = BIT(2), .write_only = BIT(0) }
#define ALDERLAKE_IMC(gates_)                                                                                          \
    CONTROLLER("imc", "memory controller"), .numbered = true, .max_counters = 5, .width = 64, .control = { 0xd0, 4 },  \
    .counter = { 0xe8, 8 }, LIST(fields, field_count, alderlake_fields), LIST(gates, gate_count, gates_)
#define PANTHERLAKE_IMC(gates_)                                                                                        \
    BOX("imc", "memory controller", 5, 48), .numbered = true, .space = SPACE_MMIO, .control = { 0x40, 4 },             \
    .counter = { 0x08, 8 }, LIST(fields, field_count, pantherlake_fields), LIST(gates, gate_count, gates_)
/* clang-format on */

static const struct field sandybridge_fields[] = { BOX_EVENT };
static const struct free_counter sandybridge_counters[] = {
    LINES("data_reads", 1, 0x50, 32),  LINES("data_writes", 2, 0x54, 32), LINES("gt_requests", 3, 0x40, 32),
    LINES("ia_requests", 4, 0x44, 32), LINES("io_requests", 5, 0x48, 32),
};

const struct unit intel_sandybridge_imc = {
    CONTROLLER("imc", "memory controller"),
    .width = 32,
    .greatest_rate = 2000000000, /* 128 GB/s, more than two channels of DDR4 can carry */
    LIST(fields, field_count, sandybridge_fields),
    LIST(free_counters, free_counter_count, sandybridge_counters),
};

static const struct field free_running_fields[] = { BOX_EVENT, BOX_UMASK };
static const struct free_counter free_running_counters[] = {
    LINES("data_read", 0x20ff, 0x58, 64),
    LINES("data_write", 0x30ff, 0xa0, 64),
    LINES("data_total", 0x10ff, 0x40, 64),
};

const struct unit intel_free_running_imc = {
    CONTROLLER("imc_free_running", "memory controller's totals"),
    .numbered = true,
    .width = 64,
    LIST(fields, field_count, free_running_fields),
    LIST(free_counters, free_counter_count, free_running_counters),
};

static const struct field alderlake_fields[] = { BOX_EVENT, FORMAT("chmask", BITS(11, 8)),
                                                 FORMAT("edge", BITS(18, 18)) };
static const struct gate alderlake_gates[] = { ALDERLAKE_BOX_CONTROL };
static const struct gate alderlake_global_gates[] = { ALDERLAKE_BOX_CONTROL, MAPPED_GLOBAL_CONTROL };
static const struct unit alderlake_gated = { ALDERLAKE_IMC(alderlake_global_gates) };

const struct unit intel_alderlake_imc = { ALDERLAKE_IMC(alderlake_gates) };
const struct unit *const intel_alderlake_imc_variants[] = { &alderlake_gated, NULL };

static const struct field pantherlake_fields[] = { BOX_EVENT, BOX_UMASK, BOX_EDGE, BOX_INVERT, BOX_THRESHOLD(31) };
static const struct gate pantherlake_gates[] = { UNIT_CONTROL(0) };
static const struct gate pantherlake_global_gates[] = { UNIT_CONTROL(0), MAPPED_GLOBAL_CONTROL };
static const struct unit pantherlake_gated = { PANTHERLAKE_IMC(pantherlake_global_gates) };

const struct unit intel_pantherlake_imc = { PANTHERLAKE_IMC(pantherlake_gates) };
const struct unit *const intel_pantherlake_imc_variants[] = { &pantherlake_gated, NULL };

static bool read_window(struct access *access, uint64_t *window, struct error *why)
{
    struct pci_config *config = access_pci(access);
    uint64_t id;

    if (!pci_config_read(config, HOST_BRIDGE, 0, 4, &id, why) ||
        !pci_config_read(config, HOST_BRIDGE, WINDOW_OFFSET, 8, window, why))
        return false;
    if (bits_of(id, 15, 0) != PCI_VENDOR_INTEL || !(*window & BIT(0)) || (uint32_t)*window == UINT32_MAX)
        return error_set(why, WINDOW_REMEDY, "PCI device %s shows no window of memory controller registers (MCHBAR)",
                         pci_name(HOST_BRIDGE).text);
    *window &= ~MASK(11, 0);
    return true;
}

static uint64_t box_offset(const struct socket_probe *probe, uint32_t box)
{
    const struct unit *unit = probe->pmu->unit;
    const bool early = unit == &intel_sandybridge_imc || probe->machine->signature.model == TIGER_LAKE_U;

    return (uint64_t)CONTROLLER_STEP * box + (!unit->free_counter_count ? PROGRAMMABLE_COUNTERS
                                              : early                   ? EARLY_COUNTERS
                                                                        : LATER_COUNTERS);
}

/* A controller with memory has been read from since it was reset. Where there is none, its count of reads stays at 0
 * or at all ones. It is read twice, as a live one passes those values, and a failed load gives all ones. */
static bool check_traffic(const struct socket_probe *probe, struct instance *box, struct error *why)
{
    const struct free_counter *reads = probe->pmu->unit->free_counters;
    const struct reg reg = instance_reg(box, probe->cpu, reads->address, reads->width / 8U);
    uint64_t value;

    box->absent = true;
    for (unsigned tries = 0; box->absent && tries < 2; tries++) {
        if (!access_read(probe->access, reg, &value, why))
            return false;
        box->absent = value == 0 || value == reg_mask(reg);
    }
    return true;
}

static bool check_box(const struct socket_probe *probe, struct instance *box, struct error *why)
{
    const char *obstacle = iomem_obstacle(probe->context, access_pci(probe->access), box->base, BOX_BYTES);

    if (obstacle)
        return error_set(why, BAD_FIRMWARE_REMEDY, "firmware puts memory controller %u at 0x%" PRIx64 ", in %s",
                         box->box, box->base, obstacle);
    return probe->pmu->unit->free_counter_count ? check_traffic(probe, box, why)
                                                : intel_check_presence(probe, box, why);
}

/* The second controller's global control can freeze both. */
static void use_global_control(struct pmu *pmu)
{
    struct instance *second = &pmu->instances[pmu->instance_count - 1], *first = second - 1;

    if (second->absent)
        return;
    first->global_control = second->global_control = second->base + GLOBAL_CONTROL;
    pmu->unit = pmu->source->variants[0];
}

static bool add_controllers(const struct socket_probe *probe, struct error *why)
{
    struct pmu *pmu = probe->pmu;
    const uint32_t count = pmu->unit->numbered ? 2 : 1;
    uint64_t window;
    bool any = false;

    if (!probe->access)
        window = intel_nominal_address(probe, 0);
    else if (!read_window(probe->access, &window, why))
        return false;
    for (uint32_t number = 0; number < count; number++) {
        struct instance *box = pmu_add_instance(pmu, probe->socket, number);

        box->base = window + box_offset(probe, number);
        box->spare_among = count > 1 ? (uint8_t)count : 0; /* some parts have one, or use only one */
        if (probe->access && !check_box(probe, box, why))
            return false;
        any |= !box->absent;
    }
    if (pmu->source->variants)
        use_global_control(pmu);
    return any || error_set(why, WINDOW_REMEDY, "the window at 0x%" PRIx64 " shows no %s that counts", window,
                            pmu->unit->perf_name);
}

bool intel_probe_client_memory(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    struct iomem map = { 0 };
    bool ok = !access || iomem_load(&map, why);

    ok = ok && intel_each_socket(machine, access, pmu, NULL, add_controllers, &map, why);
    iomem_free(&map);
    return ok;
}
