/* Skylake to Comet Lake, and Skylake-SP to Cooper Lake. */
#include "arch/intel/boxes.h"
#include "arch/intel/client_memory.h"
#include "arch/intel/core.h"
#include "arch/intel/features.h"
#include "arch/intel/free_running.h"
#include "arch/intel/stacks.h"
#include "arch/intel/uncore.h"

static const struct field core_fields[] = { CORE_FIELDS, ANY_THREAD_FIELD, TSX_FIELDS, MEMORY_FIELDS, FRONT_END_FIELD };

static const struct constraint core_constraints[] = {
    NEVER_CHECKPOINTED(0xffff, 0x01c0),
    CHECKPOINT_CONSTRAINT,
    ARCHITECTURAL_CONSTRAINTS,
    { .mask = 0xff00ffff, .first = 0x01c0, .counters = 0x2 }, /* with a cmask, Intel lists it for other counters */
    /* Not on counters 4-7, which exist with SMT off. Source: CounterHTOff in Intel's perfmon tables. */
    CODE_ON(0x14a3, 0xf),
    EVENT_ON(0xb7, 0xf),
    EVENT_ON(0xbb, 0xf),
    THRESHOLD_ON(0x01c0, 10, 0xd),
    CODE_ON(0x01c0, 0xf),
    CODE_ON(0x04c4, 0xf),
    CODE_ON(0x04c5, 0xf),
    EVENT_ON(0xc6, 0xf),
    EVENT_ON(0xcd, 0xf),
    EVENTS_ON(0xd0, 0xd4, 0xf),
};

static const struct second_register second_registers[] = {
    OFFCORE(0x01b7, 0x01bb, 0x3fffff8fff),
    LOAD_LATENCY(0x01cd),
    FRONT_END(0x01c6, 0x7fff17),
};

static const struct unit core = {
    CORE,
    FIXED_WITH_ANY_THREAD,
    LIST(fields, field_count, core_fields),
    LIST(constraints, constraint_count, core_constraints),
    LIST(second_registers, second_register_count, second_registers),
    .safeguard = { TSX_FORCE_ABORT, BIT(0), "tsx-aborted",
                   "these events need general counter 3, so TSX transactions on these CPUs abort while it counts, as "
                   "under perf" },
};

static const struct field cha_fields[] = {
    SLICE_FIELDS,
    BOX_INVERT,
    BOX_THRESHOLD(31),
    EXTRA("filter_tid", 8, 0),
    EXTRA("filter_state", 26, 17),
    EXTRA("filter_rem", 32, 32),
    EXTRA("filter_loc", 33, 33),
    EXTRA("filter_all_op", 35, 35),
    EXTRA("filter_nm", 36, 36),
    EXTRA("filter_not_nm", 37, 37),
    EXTRA("filter_opc0", 50, 41),
    EXTRA("filter_opc1", 60, 51),
    EXTRA("filter_nc", 62, 62),
    EXTRA("filter_isoc", 63, 63),
};

const struct constraint intel_cha_constraints[] = { EVENT_ON(0x11, 0x1), EVENT_ON(0x36, 0x1) };
static const struct constraint cha_constraints[] = { EVENT_ON(0x11, 0x1), EVENT_ON(0x36, 0x1), EVENT_ON(0x3b, 0x1) };

/* A request counts only if it passes three tests: local or remote, near memory or not, and opcode. Each is opened wide
 * unless the event narrows it. */
/* clang-format off */
#define REQUEST_FILTERS(event)                                                                                         \
    { .mask = 0xff, .match = (event), .bits = MASK(33, 32), .fallback = MASK(33, 32) },                                \
    { .mask = 0xff, .match = (event), .bits = MASK(37, 36), .fallback = MASK(37, 36) },                                \
    { .mask = 0xff, .match = (event), .bits = MASK(60, 41) | BIT(35), .fallback = BIT(35) },                           \
    { .mask = 0xff, .match = (event), .bits = MASK(63, 62) }
/* clang-format on */

static const struct filter_rule cha_filters[] = {
    THREAD_FILTER(19, MASK(8, 0)),
    STATE_FILTER(MASK(26, 17)),
    REQUEST_FILTERS(0x35),
    REQUEST_FILTERS(0x36),
};

static const struct gate cha_gates[] = { BOX_CONTROL(0xe00), SKYLAKE_SOCKET_CONTROL };

static const struct unit cha = {
    CHA_BOX,
    HASWELL_SLICE_ROWS,
    .probed_msrs = { SLICE_COUNT_MSR },
    LIST(fields, field_count, cha_fields),
    LIST(constraints, constraint_count, cha_constraints),
    LIST(filter_rules, filter_rule_count, cha_filters),
    LIST(gates, gate_count, cha_gates),
};

static const struct field pcu_fields[] = {
    BOX_EVENT,
    BOX_UMASK,
    BOX_EDGE,
    BOX_ENABLE,
    BOX_INVERT,
    BOX_THRESHOLD(28),
    FORMAT("occ_invert", BITS(30, 30)),
    FORMAT("occ_edge_det", BITS(31, 31)),
    BOX_BANDS,
};
static const struct gate pcu_gates[] = { BOX_CONTROL(0x710), SKYLAKE_SOCKET_CONTROL };

const struct unit intel_skylake_pcu = {
    HASWELL_PCU_BOX,
    LIST(fields, field_count, pcu_fields),
    LIST(gates, gate_count, pcu_gates),
};

static const struct gate ubox_gates[] = { SKYLAKE_SOCKET_CONTROL };

const struct unit intel_skylake_ubox = { HASWELL_U_BOX(48), LIST(gates, gate_count, ubox_gates) };

static const struct gate imc_gates[] = { BOX_CONTROL(0xf4), SKYLAKE_SOCKET_CONTROL };

static const struct unit imc = { PCI_IMC_BOX, PLAIN_BOX(imc_gates) };

static const struct field upi_fields[] = {
    BOX_EVENT,         FORMAT("umask", BITS(15, 8), BITS(43, 32), BITS(55, 45)), BOX_EDGE, BOX_ENABLE, BOX_INVERT,
    BOX_THRESHOLD(31),
};
static const struct gate upi_gates[] = { BOX_CONTROL(0x378), SKYLAKE_SOCKET_CONTROL };

static const struct unit upi = {
    UPI_BOX,
    .control = { 0x350, 8 },
    .counter = { 0x318, 8 },
    LIST(fields, field_count, upi_fields),
    LIST(gates, gate_count, upi_gates),
};

static const struct gate m2m_gates[] = { BOX_CONTROL(0x258), SKYLAKE_SOCKET_CONTROL };

static const struct unit m2m = { M2M_BOX, .control = { 0x228, 8 }, .counter = { 0x200, 8 }, PLAIN_BOX(m2m_gates) };

static const struct ubox_layout ubox_device = {
    .id = 0x2014,
    .node_id_offset = 0xc0,
    .node_map_offset = 0xd4,
    .owns_buses_above = true,
};

static const struct slices slices = {
    .most = 28,
    .runs = { { .step = 0x10 } },
    .ubox = &ubox_device,
    .fuse_device = 0x2083,
    .fuse_bits = MASK(27, 0),
};

static const struct pci_boxes channels = {
    .ubox = &ubox_device,
    .boxes = { { 0x2042, PLACE(0x0a, 2) },
               { 0x2046, PLACE(0x0a, 6) },
               { 0x204a, PLACE(0x0b, 2) },
               { 0x2042, PLACE(0x0c, 2) },
               { 0x2046, PLACE(0x0c, 6) },
               { 0x204a, PLACE(0x0d, 2) } },
    .usual_count = 6,
    .expected_count = 6,
};

static const struct pci_boxes links = {
    .ubox = &ubox_device,
    .boxes = { { 0x2058, PLACE(0x0e, 0) }, { 0x2058, PLACE(0x0f, 0) }, { 0x2058, PLACE(0x10, 0) } },
    .usual_count = 3,
    .twins_from_stepping = 10, /* Cooper Lake has six links */
};

static const struct pci_boxes bridges = {
    .ubox = &ubox_device,
    .boxes = { { 0x2066, PLACE(0x08, 0) }, { 0x2066, PLACE(0x09, 0) } },
    .usual_count = 2,
};

static const struct unit_source client_units[] = {
    CORE_SOURCE(core),
    SANDYBRIDGE_IMC_SOURCE,
    ENERGY_SOURCE(intel_skylake_energy),
    SKYLAKE_CLOCKS_SOURCE,
};

static const struct unit_source server_units[] = {
    CORE_SOURCE(core),
    SLICES_SOURCE(cha, slices),
    PCI_SOURCE(imc, channels),
    PCI_SOURCE(upi, links),
    SINGLE_BOX_SOURCE(intel_skylake_pcu),
    SINGLE_BOX_SOURCE(intel_skylake_ubox),
    PCI_SOURCE(m2m, bridges),
    { .unit = &intel_skylake_iio, .data = &ubox_device, .probe = intel_probe_skylake_stacks },
    ENERGY_SOURCE(intel_haswell_ep_energy),
    SKYLAKE_CLOCKS_SOURCE,
};

static const struct model_range skylake_models[] = {
    MODEL(0x4e), MODEL(0x5e), MODEL(0x8e), MODEL(0x9e), MODEL(0xa5), MODEL(0xa6),
};
static const struct product skylake_products[] = {
    CLIENT(.name = "skylake", .brand = "Intel Skylake to Comet Lake", .model = 0x5e, .stepping = 3, .tsc_mhz = 3400),
};

const struct generation intel_skylake = {
    .name = "skylake",
    .title = "Intel Skylake to Comet Lake",
    TABLES(skylake, client_units),
};

static const struct model_range skylake_sp_models[] = { STEPPINGS(0x55, 0, 4) };
static const struct product skylake_sp_products[] = {
    SERVER(.name = "skylake-sp", .brand = "Intel Skylake-SP", .model = 0x55, .stepping = 4, .tsc_mhz = 2100),
};

const struct generation intel_skylake_sp = {
    .name = "skylake-sp",
    .title = "Intel Skylake-SP",
    TABLES(skylake_sp, server_units),
};

static const struct model_range cascadelake_models[] = { STEPPINGS(0x55, 5, 15) };
static const struct product cascadelake_products[] = {
    SERVER(.name = "cascadelake", .brand = "Intel Cascade Lake", .model = 0x55, .stepping = 7, .tsc_mhz = 2100),
};

const struct generation intel_cascadelake = {
    .name = "cascadelake",
    .title = "Intel Cascade Lake",
    TABLES(cascadelake, server_units),
};
