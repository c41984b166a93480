/* Ice Lake, Tiger Lake and Rocket Lake. */
#include "arch/intel/boxes.h"
#include "arch/intel/client_memory.h"
#include "arch/intel/core.h"
#include "arch/intel/free_running.h"
#include "arch/intel/stacks.h"
#include "arch/intel/uncore.h"

static const struct field core_fields[] = { CORE_FIELDS, TSX_FIELDS, MEMORY_FIELDS, FRONT_END_FIELD };

static const struct constraint core_constraints[] = {
    CHECKPOINT_CONSTRAINT,      ARCHITECTURAL_CONSTRAINTS,  EVENTS_ON(0x03, 0x0a, 0xf), EVENTS_ON(0x1f, 0x28, 0xf),
    EVENT_ON(0x32, 0xf),        EVENTS_ON(0x48, 0x56, 0xf), EVENTS_ON(0x60, 0x8b, 0xf), CODE_ON(0x04a3, 0xff),
    CODE_ON(0x10a3, 0xff),      CODE_ON(0x14a3, 0xff),      EVENT_ON(0xa3, 0xf),        EVENTS_ON(0xa8, 0xb0, 0xf),
    EVENTS_ON(0xb7, 0xbd, 0xf), EVENTS_ON(0xd0, 0xe6, 0xf), EVENTS_ON(0xef, 0xf4, 0xf),
};

static const struct second_register second_registers[] = {
    OFFCORE(0x01b7, 0x01bb, 0x3fffffbfff),
    LOAD_LATENCY(0x01cd),
    FRONT_END(0x01c6, 0x7fff17),
};

static const struct unit core = {
    CORE,
    FIXED_WITH_SLOTS(4),
    LIST(fields, field_count, core_fields),
    LIST(constraints, constraint_count, core_constraints),
    LIST(second_registers, second_register_count, second_registers),
};

static const struct field cha_fields[] = {
    BOX_EVENT,         FORMAT("umask", BITS(15, 8), BITS(57, 32)),
    BOX_EDGE,          FORMAT("tid_en", BITS(19, 19)),
    BOX_ENABLE,        BOX_INVERT,
    BOX_THRESHOLD(31), EXTRA("filter_tid", 9, 0),
};

static const struct filter_rule cha_filters[] = { THREAD_FILTER(19, MASK(9, 0)) };
static const struct gate leading_gates[] = { BOX_CONTROL(0), SKYLAKE_SOCKET_CONTROL };

static const struct unit cha = {
    CHA_BOX,
    .control = { 1, 1 },
    .counter = { 8, 1 },
    .filters = { 5 },
    .probed_msrs = { SLICE_COUNT_MSR },
    LIST(fields, field_count, cha_fields),
    LIST(constraints, constraint_count, intel_cha_constraints),
    LIST(filter_rules, filter_rule_count, cha_filters),
    LIST(gates, gate_count, leading_gates),
};

static const struct unit imc = {
    MMIO_IMC_BOX,
    LIST(fields, field_count, intel_box_fields),
    LIST(gates, gate_count, leading_gates),
};

static const struct field upi_fields[] = {
    BOX_EVENT, FORMAT("umask", BITS(15, 8), BITS(55, 32)), BOX_EDGE, BOX_ENABLE, BOX_INVERT, BOX_THRESHOLD(31),
};
static const struct gate upi_gates[] = { BOX_CONTROL(0x318), SKYLAKE_SOCKET_CONTROL };

static const struct unit upi = {
    UPI_BOX,
    .control = { 0x350, 8 },
    .counter = { 0x320, 8 },
    LIST(fields, field_count, upi_fields),
    LIST(gates, gate_count, upi_gates),
};

static const struct field m2m_fields[] = {
    BOX_EVENT, FORMAT("umask", BITS(15, 8), BITS(39, 32)), BOX_EDGE, BOX_ENABLE, BOX_INVERT, BOX_THRESHOLD(31),
};
static const struct gate m2m_gates[] = { BOX_CONTROL(0x438), SKYLAKE_SOCKET_CONTROL };

static const struct unit m2m = {
    M2M_BOX,
    .control = { 0x468, 8 },
    .counter = { 0x440, 8 },
    .control_bytes = 8,
    LIST(fields, field_count, m2m_fields),
    LIST(gates, gate_count, m2m_gates),
};

#define UBOX_DEVICE .id = 0x3450, .node_id_offset = 0xc0, .node_map_offset = 0xd4

static const struct ubox_layout ubox_device = { UBOX_DEVICE };

/* The fuses are on the bus after the UBox's: boot logs show 7e:00.0 and 7f:1e.3. */
static const struct ubox_layout ubox_of_fuses = { UBOX_DEVICE, .owns_buses_above = true };

static const struct slices slices = {
    .most = 40,
    .runs = { { 0, 0xe00, 14 }, { 18, 0xf0a, 14 }, { 34, 0xb60, 14 } },
    .ubox = &ubox_of_fuses,
    .fuse_device = 0x345b,
    .fuse_bits = UINT64_MAX,
};

static const struct mapped_channels sp_channels = {
    .ubox = &ubox_device,
    .device = 0x3451,
    .usual_controllers = 4,
    .one_spare = true,
};

static const struct mapped_channels d_channels = {
    .ubox = &ubox_device,
    .device = 0x3451,
    .usual_controllers = 1,
};

static const struct pci_boxes links = {
    .ubox = &ubox_device,
    .boxes = { { 0x3441, PLACE(0x02, 1) }, { 0x3441, PLACE(0x03, 1) }, { 0x3441, PLACE(0x04, 1) } },
    .usual_count = 3,
};

static const struct pci_boxes bridges = {
    .ubox = &ubox_device,
    .boxes = { { 0x344a, PLACE(0x0c, 0) },
               { 0x344a, PLACE(0x0d, 0) },
               { 0x344a, PLACE(0x0e, 0) },
               { 0x344a, PLACE(0x0f, 0) } },
    .usual_count = 4,
};

static const struct unit_source client_units[] = {
    CORE_SOURCE(core),
    SANDYBRIDGE_IMC_SOURCE,
    ENERGY_SOURCE(intel_skylake_energy),
    SKYLAKE_CLOCKS_SOURCE,
};

static const struct unit_source tigerlake_units[] = {
    CORE_SOURCE(core),
    FREE_RUNNING_IMC_SOURCE,
    ENERGY_SOURCE(intel_skylake_energy),
    SKYLAKE_CLOCKS_SOURCE,
};

static const struct unit_source sp_units[] = {
    CORE_SOURCE(core),
    SLICES_SOURCE(cha, slices),
    MAPPED_SOURCE(imc, sp_channels),
    PCI_SOURCE(upi, links),
    SINGLE_BOX_SOURCE(intel_skylake_pcu),
    SINGLE_BOX_SOURCE(intel_skylake_ubox),
    PCI_SOURCE(m2m, bridges),
    { .unit = &intel_icelake_iio, .probe = intel_probe_icelake_stacks },
    ENERGY_SOURCE(intel_haswell_ep_energy),
    SKYLAKE_CLOCKS_SOURCE,
};

static const struct unit_source d_units[] = {
    CORE_SOURCE(core),
    SLICES_SOURCE(cha, slices),
    MAPPED_SOURCE(imc, d_channels),
    SINGLE_BOX_SOURCE(intel_skylake_pcu),
    SINGLE_BOX_SOURCE(intel_skylake_ubox),
    PCI_SOURCE(m2m, bridges),
    { .unit = &intel_icelake_iio, .probe = intel_probe_icelake_stacks },
    ENERGY_SOURCE(intel_haswell_ep_energy),
    SKYLAKE_CLOCKS_SOURCE,
};

static const struct model_range icelake_models[] = { MODEL(0x7d), MODEL(0x7e) };
static const struct product icelake_products[] = {
    CLIENT(.name = "icelake", .brand = "Intel Ice Lake", .model = 0x7e, .stepping = 5, .tsc_mhz = 1500),
};

const struct generation intel_icelake = {
    .name = "icelake",
    .title = "Intel Ice Lake",
    TABLES(icelake, client_units),
};

static const struct model_range tigerlake_models[] = { MODEL(0x8c), MODEL(0x8d) };
static const struct product tigerlake_products[] = {
    CLIENT(.name = "tigerlake", .brand = "Intel Tiger Lake", .model = 0x8c, .stepping = 1, .tsc_mhz = 2800),
    CLIENT(.name = "tigerlake-h", .brand = "Intel Tiger Lake-H", .model = 0x8d, .stepping = 1, .tsc_mhz = 2300),
};

const struct generation intel_tigerlake = {
    .name = "tigerlake",
    .title = "Intel Tiger Lake",
    TABLES(tigerlake, tigerlake_units),
};

static const struct model_range rocketlake_models[] = { MODEL(0xa7) };
static const struct product rocketlake_products[] = {
    CLIENT(.name = "rocketlake", .brand = "Intel Rocket Lake", .model = 0xa7, .stepping = 1, .tsc_mhz = 3400),
};

const struct generation intel_rocketlake = {
    .name = "rocketlake",
    .title = "Intel Rocket Lake",
    TABLES(rocketlake, client_units),
};

static const struct model_range icelake_sp_models[] = { MODEL(0x6a) };
static const struct product icelake_sp_products[] = {
    SERVER(.name = "icelake-sp", .brand = "Intel Ice Lake-SP", .model = 0x6a, .stepping = 6, .tsc_mhz = 2800),
};

const struct generation intel_icelake_sp = {
    .name = "icelake-sp",
    .title = "Intel Ice Lake-SP",
    TABLES(icelake_sp, sp_units),
};

static const struct model_range icelake_d_models[] = { MODEL(0x6c) };
static const struct product icelake_d_products[] = {
    SERVER(.name = "icelake-d", .brand = "Intel Ice Lake-D", .model = 0x6c, .stepping = 1, .tsc_mhz = 2300),
};

const struct generation intel_icelake_d = {
    .name = "icelake-d",
    .title = "Intel Ice Lake-D",
    .like = &intel_icelake_sp,
    TABLES(icelake_d, d_units),
};
