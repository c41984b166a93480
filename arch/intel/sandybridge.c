/* Sandy Bridge and Ivy Bridge. */
#include "arch/intel/boxes.h"
#include "arch/intel/client_memory.h"
#include "arch/intel/core.h"
#include "arch/intel/free_running.h"
#include "arch/intel/uncore.h"

static const struct field core_fields[] = { CORE_FIELDS, ANY_THREAD_FIELD, MEMORY_FIELDS };

static const struct constraint core_constraints[] = {
    ARCHITECTURAL_CONSTRAINTS, EVENT_ON(0x48, 0x4), CODE_ON(0x02a3, 0x4),   CODE_ON(0x06a3, 0x4),
    CODE_ON(0x01c0, 0x2),      EVENT_ON(0xcd, 0x8), LEAKING_EVENTS(0, 0xf), LOW_COUNTER_EVENTS,
};

static const struct second_register client_second_registers[] = {
    OFFCORE(0x01b7, 0x01bb, 0x3f807f8fff),
    LOAD_LATENCY(0x01cd),
};
static const struct second_register server_second_registers[] = {
    OFFCORE(0x01b7, 0x01bb, 0x3fffff8fff),
    LOAD_LATENCY(0x01cd),
};

static const struct unit client_core = { CORE, FIXED_WITH_ANY_THREAD,
                                         DESIGN(core_fields, core_constraints, client_second_registers) };
static const struct unit server_core = { CORE, FIXED_WITH_ANY_THREAD,
                                         DESIGN(core_fields, core_constraints, server_second_registers) };

static const struct field cbo_fields[] = {
    SLICE_FIELDS,
    BOX_INVERT,
    BOX_THRESHOLD(31),
    EXTRA("filter_tid", 4, 0),
    EXTRA("filter_nid", 17, 10),
    EXTRA("filter_state", 22, 18),
    EXTRA("filter_opc", 31, 23),
};

static const struct constraint cbo_constraints[] = {
    EVENT_ON(0x01, 0x1),        EVENTS_ON(0x02, 0x07, 0x3), EVENT_ON(0x09, 0x3),        EVENT_ON(0x11, 0x1),
    EVENTS_ON(0x12, 0x14, 0x3), EVENTS_ON(0x1b, 0x1e, 0xc), EVENT_ON(0x1f, 0xe),        EVENT_ON(0x21, 0x3),
    EVENT_ON(0x23, 0x3),        EVENT_ON(0x36, 0x1),        EVENTS_ON(0x31, 0x39, 0x3), EVENT_ON(0x3b, 0x1),
    EVENT_ON(0x3c, 0x3),
};

static const struct filter_rule cbo_filters[] = {
    THREAD_FILTER(19, MASK(4, 0)),
    STATE_FILTER(MASK(22, 18)),
    OPCODE_FILTER(MASK(31, 23)),
    NODE_FILTER(MASK(17, 10)),
};

static const struct gate cbo_gates[] = { BOX_CONTROL(0xd04) };

#define CBO                                                                                                            \
    CBO_BOX(44), .control = { 0xd10, 1 }, .counter = { 0xd16, 1 }, LIST(constraints, constraint_count, cbo_constraints)

static const struct unit cbo = {
    CBO,
    .filters = { 0xd14 },
    LIST(fields, field_count, cbo_fields),
    LIST(filter_rules, filter_rule_count, cbo_filters),
    LIST(gates, gate_count, cbo_gates),
};

static const struct field pcu_fields[] = {
    BOX_WIDE_EVENT, BOX_OCCUPANCY, BOX_EDGE, BOX_ENABLE, BOX_INVERT, BOX_THRESHOLD(28), BOX_BANDS,
};
static const struct gate pcu_gates[] = { BOX_CONTROL(0xc24) };

#define PCU BANDED_PCU_BOX, .control = { 0xc30, 1 }, .counter = { 0xc36, 1 }, .filters = { 0xc34 }

static const struct unit pcu = {
    PCU,
    LIST(fields, field_count, pcu_fields),
    LIST(gates, gate_count, pcu_gates),
};

/* Sources give the clock 44 or 48 bits; a difference at 44 is right either way. */
static const struct fixed_counter ubox_clock[] = { BOX_CLOCK(0xc08, 0xc09, 44) };

#define UBOX                                                                                                           \
    U_BOX(44), .control = { 0xc10, 1 }, .counter = { 0xc16, 1 }, LIST(fields, field_count, intel_ubox_fields),         \
               LIST(fixed, fixed_count, ubox_clock)

static const struct unit ubox = { UBOX };

static const struct gate pci_gates[] = { BOX_CONTROL(0xf4) };

static const struct unit imc = { PCI_IMC_BOX, PLAIN_BOX(pci_gates) };

static const struct unit ha = { HA_BOX, PLAIN_BOX(pci_gates) };

static const struct unit qpi = {
    QPI_BOX,
    LIST(fields, field_count, intel_qpi_fields),
    LIST(gates, gate_count, pci_gates),
};

static const struct ubox_layout ubox_device = { .id = 0x3ce0, .node_id_offset = 0x40, .node_map_offset = 0x54 };
static const struct slices slices = { .most = 8, .runs = { { .step = 0x20 } } };

static const struct pci_boxes channels = {
    .ubox = &ubox_device,
    .boxes = { { 0x3cb0, PLACE(0x10, 0) },
               { 0x3cb1, PLACE(0x10, 1) },
               { 0x3cb4, PLACE(0x10, 4) },
               { 0x3cb5, PLACE(0x10, 5) } },
    .usual_count = 4,
    .expected_count = 4,
};

static const struct pci_boxes home_agents = {
    .ubox = &ubox_device,
    .boxes = { { 0x3c46, PLACE(0x0e, 1) } },
    .usual_count = 1,
};

static const struct pci_boxes links = {
    .ubox = &ubox_device,
    .boxes = { { 0x3c41, PLACE(0x08, 2) }, { 0x3c42, PLACE(0x09, 2) } },
    .usual_count = 2,
};

static const struct unit_source client_units[] = {
    CORE_SOURCE(client_core),
    SANDYBRIDGE_IMC_SOURCE,
    ENERGY_SOURCE(intel_sandybridge_energy),
    CLOCKS_SOURCE,
};

static const struct unit_source server_units[] = {
    CORE_SOURCE(server_core),
    SLICES_SOURCE(cbo, slices),
    PCI_SOURCE(imc, channels),
    PCI_SOURCE(ha, home_agents),
    PCI_SOURCE(qpi, links),
    SINGLE_BOX_SOURCE(pcu),
    SINGLE_BOX_SOURCE(ubox),
    ENERGY_SOURCE(intel_sandybridge_ep_energy),
    CLOCKS_SOURCE,
};

static const struct model_range sandybridge_models[] = { MODEL(0x2a) };
static const struct product sandybridge_products[] = {
    CLIENT(.name = "sandybridge", .brand = "Intel Sandy Bridge", .model = 0x2a, .stepping = 7, .tsc_mhz = 3400),
};

const struct generation intel_sandybridge = {
    .name = "sandybridge",
    .title = "Intel Sandy Bridge",
    TABLES(sandybridge, client_units),
};

static const struct model_range sandybridge_ep_models[] = { MODEL(0x2d) };
static const struct product sandybridge_ep_products[] = {
    SERVER(.name = "xeon-e5-2680", .brand = "Intel Xeon E5-2680", .model = 0x2d, .stepping = 7, .tsc_mhz = 2700),
};

const struct generation intel_sandybridge_ep = {
    .name = "sandybridge-ep",
    .title = "Intel Sandy Bridge-EP",
    TABLES(sandybridge_ep, server_units),
};

/* ---- Ivy Bridge, where it differs */

static const struct constraint ivy_core_constraints[] = {
    ARCHITECTURAL_CONSTRAINTS, CODE_ON(0x0148, 0x4),         CODE_ON(0x08a3, 0x4),
    CODE_ON(0x0ca3, 0x4),      CODE_ON(0x01c0, 0x2),         EVENT_ON(0xcd, 0x8),
    LEAKING_EVENTS(0, 0xf),    THRESHOLD_ON(0x01b1, 1, 0xf), LOW_COUNTER_EVENTS,
};

static const struct unit ivy_client_core = { CORE, FIXED_WITH_ANY_THREAD,
                                             DESIGN(core_fields, ivy_core_constraints, client_second_registers) };
static const struct unit ivy_server_core = { CORE, FIXED_WITH_ANY_THREAD,
                                             DESIGN(core_fields, ivy_core_constraints, server_second_registers) };

static const struct field ivy_cbo_fields[] = {
    SLICE_FIELDS,
    BOX_THRESHOLD(31),
    EXTRA("filter_tid", 4, 0),
    EXTRA("filter_link", 8, 5),
    EXTRA("filter_state", 22, 17),
    CBO_SECOND_FILTER,
};

static const struct filter_rule ivy_cbo_filters[] = {
    THREAD_FILTER(19, MASK(4, 0)),
    STATE_FILTER(MASK(22, 17)),
    OPCODE_FILTER(MASK(63, 52)),
    NODE_FILTER(MASK(47, 32)),
    { .mask = 0x10ff, .match = 0x1031, .bits = MASK(8, 5) },
};

static const struct gate ivy_cbo_gates[] = { BOX_CONTROL(0xd04), IVYBRIDGE_SOCKET_CONTROL };

static const struct unit ivy_cbo = {
    CBO,
    .filters = { 0xd14, 0xd1a },
    LIST(fields, field_count, ivy_cbo_fields),
    LIST(filter_rules, filter_rule_count, ivy_cbo_filters),
    LIST(gates, gate_count, ivy_cbo_gates),
};

static const struct field ivy_pcu_fields[] = {
    BOX_WIDE_EVENT, BOX_OCCUPANCY, BOX_EDGE, BOX_ENABLE, BOX_THRESHOLD(28), BOX_BANDS,
};
static const struct gate ivy_pcu_gates[] = { BOX_CONTROL(0xc24), IVYBRIDGE_SOCKET_CONTROL };

static const struct unit ivy_pcu = {
    PCU,
    LIST(fields, field_count, ivy_pcu_fields),
    LIST(gates, gate_count, ivy_pcu_gates),
};

static const struct gate ivy_ubox_gates[] = { IVYBRIDGE_SOCKET_CONTROL };

static const struct unit ivy_ubox = { UBOX, LIST(gates, gate_count, ivy_ubox_gates) };

static const struct gate ivy_pci_gates[] = { BOX_CONTROL(0xf4), IVYBRIDGE_SOCKET_CONTROL };

static const struct unit ivy_imc = { PCI_IMC_BOX, PLAIN_BOX(ivy_pci_gates) };

static const struct unit ivy_ha = { HA_BOX, .numbered = true, PLAIN_BOX(ivy_pci_gates) };

static const struct field ivy_qpi_fields[] = { BOX_WIDE_EVENT, BOX_UMASK, BOX_EDGE, BOX_ENABLE, BOX_THRESHOLD(31) };

static const struct unit ivy_qpi = {
    QPI_BOX,
    LIST(fields, field_count, ivy_qpi_fields),
    LIST(gates, gate_count, ivy_pci_gates),
};

static const struct ubox_layout ivy_ubox_device = { .id = 0x0e1e, .node_id_offset = 0x40, .node_map_offset = 0x54 };
static const struct slices ivy_slices = { .most = 15, .runs = { { .step = 0x20 } } };

static const struct pci_boxes ivy_channels = {
    .ubox = &ivy_ubox_device,
    .boxes = { { 0x0eb4, PLACE(0x10, 4) },
               { 0x0eb5, PLACE(0x10, 5) },
               { 0x0eb0, PLACE(0x10, 0) },
               { 0x0eb1, PLACE(0x10, 1) },
               { 0x0ef4, PLACE(0x1e, 4) },
               { 0x0ef5, PLACE(0x1e, 5) },
               { 0x0ef0, PLACE(0x1e, 0) },
               { 0x0ef1, PLACE(0x1e, 1) } },
    .usual_count = 8,
    .expected_count = 4,
    .second_home_agent = 0x0e38,
};

static const struct pci_boxes ivy_home_agents = {
    .ubox = &ivy_ubox_device,
    .boxes = { { 0x0e30, PLACE(0x0e, 1) }, { 0x0e38, PLACE(0x1c, 1) } },
    .usual_count = 2,
};

static const struct pci_boxes ivy_links = {
    .ubox = &ivy_ubox_device,
    .boxes = { { 0x0e32, PLACE(0x08, 2) }, { 0x0e33, PLACE(0x09, 2) }, { 0x0e3a, PLACE(0x18, 2) } },
    .usual_count = 3,
};

static const struct unit_source ivy_client_units[] = {
    CORE_SOURCE(ivy_client_core),
    SANDYBRIDGE_IMC_SOURCE,
    ENERGY_SOURCE(intel_sandybridge_energy),
    CLOCKS_SOURCE,
};

static const struct unit_source ivy_server_units[] = {
    CORE_SOURCE(ivy_server_core),
    SLICES_SOURCE(ivy_cbo, ivy_slices),
    PCI_SOURCE(ivy_imc, ivy_channels),
    PCI_SOURCE(ivy_ha, ivy_home_agents),
    PCI_SOURCE(ivy_qpi, ivy_links),
    SINGLE_BOX_SOURCE(ivy_pcu),
    SINGLE_BOX_SOURCE(ivy_ubox),
    ENERGY_SOURCE(intel_sandybridge_ep_energy),
    CLOCKS_SOURCE,
};

static const struct model_range ivybridge_models[] = { MODEL(0x3a) };
static const struct product ivybridge_products[] = {
    CLIENT(.name = "ivybridge", .brand = "Intel Ivy Bridge", .model = 0x3a, .stepping = 9, .tsc_mhz = 3400),
};

const struct generation intel_ivybridge = {
    .name = "ivybridge",
    .title = "Intel Ivy Bridge",
    TABLES(ivybridge, ivy_client_units),
};

static const struct model_range ivybridge_ep_models[] = { MODEL(0x3e) };
static const struct product ivybridge_ep_products[] = {
    SERVER(.name = "ivybridge-ep", .brand = "Intel Ivy Bridge-EP", .model = 0x3e, .stepping = 4, .tsc_mhz = 2600),
};

const struct generation intel_ivybridge_ep = {
    .name = "ivybridge-ep",
    .title = "Intel Ivy Bridge-EP",
    TABLES(ivybridge_ep, ivy_server_units),
};
