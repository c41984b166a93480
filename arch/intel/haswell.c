/* Haswell and Broadwell, whose uncores differ only in device ids and constraints. */
#include "arch/intel/boxes.h"
#include "arch/intel/client_memory.h"
#include "arch/intel/core.h"
#include "arch/intel/free_running.h"
#include "arch/intel/uncore.h"

static const struct field core_fields[] = { CORE_FIELDS, ANY_THREAD_FIELD, TSX_FIELDS, MEMORY_FIELDS };

static const struct constraint haswell_constraints[] = {
    NEVER_CHECKPOINTED(0xffff, 0x01c0),
    NEVER_CHECKPOINTED(0xff, 0xcd),
    LEAKING_EVENTS(CHECKPOINTED, 0x4),
    CHECKPOINT_CONSTRAINT,
    ARCHITECTURAL_CONSTRAINTS,
    CODE_ON(0x0148, 0x4),
    CODE_ON(0x08a3, 0x4),
    CODE_ON(0x0ca3, 0x4),
    CODE_ON(0x01c0, 0x2),
    EVENT_ON(0xcd, 0x8),
    LEAKING_EVENTS(0, 0xf),
    CODE_ON(0x01b1, 0xf),
    EVENT_ON(0xbc, 0xf),
    EVENT_ON(0xc9, 0xf),
    LOW_COUNTER_EVENTS,
};

/* Broadwell's counters 4-7 stay at 0 unless they count both user and kernel mode. Source: LIKWID's PORT_USAGE group,
 * and its users' reports. */
/* clang-format off */
#define IN_ONE_MODE(mask_, code, counters_)                                                                            \
    { .mask = MASK(17, 16) | (mask_), .first = BIT(16) | (code), .counters = (counters_) },                            \
    { .mask = MASK(17, 16) | (mask_), .first = BIT(17) | (code), .counters = (counters_) }
/* clang-format on */

static const struct constraint broadwell_constraints[] = {
    NEVER_CHECKPOINTED(0xffff, 0x01c0),
    NEVER_CHECKPOINTED(0xffff, 0x01cd),
    CHECKPOINT_CONSTRAINT,
    IN_ONE_MODE(0xffff, 0x00c0, 0xf | FIXED_COUNTER(0)),
    IN_ONE_MODE(0xffff, 0x003c, 0xf | FIXED_COUNTER(1)),
    ARCHITECTURAL_CONSTRAINTS,
    CODE_ON(0x0148, 0x4),
    { .mask = 0x08ff, .first = 0x08a3, .counters = 0x4 },
    CODE_ON(0x01c0, 0x2),
    CODE_ON(0x01cd, 0x8),
    EVENT_ON(0xa0, 0xf),
    CODE_ON(0x01b1, 0xf),
    EVENT_ON(0xbc, 0xf),
    EVENT_ON(0xc7, 0xf),
    EVENT_ON(0xc9, 0xf),
    LOW_COUNTER_EVENTS,
    IN_ONE_MODE(0, 0, 0xf),
};

static const struct second_register second_registers[] = {
    OFFCORE(0x01b7, 0x01bb, 0x3fffff8fff),
    LOAD_LATENCY(0x01cd),
};

static const struct unit haswell_core = { CORE, FIXED_WITH_ANY_THREAD,
                                          DESIGN(core_fields, haswell_constraints, second_registers) };
static const struct unit broadwell_core = { CORE, FIXED_WITH_ANY_THREAD,
                                            DESIGN(core_fields, broadwell_constraints, second_registers) };

/* Intel asks that each control of these uncores be written twice. Source: LIKWID, which quotes the E5 v4 manual; PCM
 * writes twice too. */
#define TWICE .written_twice = true

static const struct field cbo_fields[] = {
    SLICE_FIELDS,
    BOX_THRESHOLD(31),
    EXTRA("filter_tid", 5, 0),
    EXTRA("filter_link", 8, 6),
    EXTRA("filter_state", 23, 17),
    CBO_SECOND_FILTER,
};

static const struct constraint haswell_cbo_constraints[] = {
    EVENT_ON(0x01, 0x1), EVENT_ON(0x09, 0x1), EVENT_ON(0x11, 0x1), EVENT_ON(0x36, 0x1),
    EVENT_ON(0x38, 0x3), EVENT_ON(0x3b, 0x1), EVENT_ON(0x3e, 0x1),
};

static const struct constraint ha_constraints[] = { EVENTS_ON(0x61, 0x62, 0x7), EVENTS_ON(0x64, 0x65, 0x7) };

static const struct constraint broadwell_cbo_constraints[] = {
    EVENT_ON(0x09, 0x3),
    EVENT_ON(0x11, 0x1),
    EVENT_ON(0x36, 0x1),
    EVENT_ON(0x3e, 0x1),
};

static const struct filter_rule cbo_filters[] = {
    THREAD_FILTER(19, MASK(5, 0)),
    STATE_FILTER(MASK(23, 17)),
    OPCODE_FILTER(MASK(63, 52)),
    NODE_FILTER(MASK(47, 32)),
};

static const struct gate cbo_gates[] = { BOX_CONTROL(0xe00), HASWELL_SOCKET_CONTROL };

#define CBO                                                                                                            \
    CBO_BOX(48), TWICE, HASWELL_SLICE_ROWS, LIST(fields, field_count, cbo_fields),                                     \
        LIST(filter_rules, filter_rule_count, cbo_filters), LIST(gates, gate_count, cbo_gates)

static const struct unit haswell_cbo = { CBO, LIST(constraints, constraint_count, haswell_cbo_constraints) };
static const struct unit broadwell_cbo = { CBO, LIST(constraints, constraint_count, broadwell_cbo_constraints) };

static const struct field pcu_fields[] = {
    BOX_EVENT, BOX_OCCUPANCY, BOX_EDGE, BOX_ENABLE, BOX_INVERT, BOX_THRESHOLD(28), BOX_BANDS,
};
static const struct gate pcu_gates[] = { BOX_CONTROL(0x710), HASWELL_SOCKET_CONTROL };
static const struct constraint broadwell_pcu_constraints[] = { { .mask = 0x80, .first = 0x80, .counters = 0xe } };

#define PCU HASWELL_PCU_BOX, TWICE, LIST(fields, field_count, pcu_fields), LIST(gates, gate_count, pcu_gates)

static const struct unit haswell_pcu = { PCU };
static const struct unit broadwell_pcu = { PCU, LIST(constraints, constraint_count, broadwell_pcu_constraints) };

static const struct gate ubox_gates[] = { HASWELL_SOCKET_CONTROL };

/* Sources give Haswell's counters 44 or 48 bits; a difference at 44 is right either way. */
static const struct unit ubox = { HASWELL_U_BOX(44), TWICE, LIST(gates, gate_count, ubox_gates) };

static const struct gate pci_gates[] = { BOX_CONTROL(0xf4), HASWELL_SOCKET_CONTROL };

static const struct unit imc = { PCI_IMC_BOX, TWICE, PLAIN_BOX(pci_gates) };

static const struct unit ha = {
    HA_BOX, TWICE, .numbered = true, PLAIN_BOX(pci_gates), LIST(constraints, constraint_count, ha_constraints),
};

static const struct unit qpi = {
    QPI_BOX,
    TWICE,
    LIST(fields, field_count, intel_qpi_fields),
    LIST(gates, gate_count, pci_gates),
};

/* clang-format off */
#define CHANNELS(ubox_, ids, usual, expected)                                                                          \
    { .ubox = &(ubox_), .usual_count = (usual), .expected_count = (expected), .second_home_agent = (ids) + 0x38,       \
      .boxes = { { (ids) + 0xb0, PLACE(0x14, 0) }, { (ids) + 0xb1, PLACE(0x14, 1) }, { (ids) + 0xb4, PLACE(0x15, 0) }, \
                 { (ids) + 0xb5, PLACE(0x15, 1) }, { (ids) + 0xd0, PLACE(0x17, 0) }, { (ids) + 0xd1, PLACE(0x17, 1) }, \
                 { (ids) + 0xd4, PLACE(0x18, 0) }, { (ids) + 0xd5, PLACE(0x18, 1) } } }
#define HOME_AGENTS(ubox_, ids)                                                                                        \
    { .ubox = &(ubox_), .usual_count = 2,                                                                              \
      .boxes = { { (ids) + 0x30, PLACE(0x12, 1) }, { (ids) + 0x38, PLACE(0x12, 5) } } }
#define LINKS(ubox_, ids)                                                                                              \
    { .ubox = &(ubox_), .usual_count = 3,                                                                              \
      .boxes = { { (ids) + 0x32, PLACE(0x08, 2) }, { (ids) + 0x33, PLACE(0x09, 2) },                                   \
                 { (ids) + 0x3a, PLACE(0x0a, 2) } } }
/* clang-format on */

static const struct ubox_layout haswell_ubox = { .id = 0x2f1e, .node_id_offset = 0x40, .node_map_offset = 0x54 };
static const struct slices haswell_slices = { .most = 18, .runs = { { .step = 0x10 } } };
static const struct pci_boxes haswell_channels = CHANNELS(haswell_ubox, 0x2f00, 8, 4);
static const struct pci_boxes haswell_home_agents = HOME_AGENTS(haswell_ubox, 0x2f00);
static const struct pci_boxes haswell_links = LINKS(haswell_ubox, 0x2f00);

static const struct ubox_layout broadwell_ubox = { .id = 0x6f1e, .node_id_offset = 0x40, .node_map_offset = 0x54 };
static const struct slices broadwell_slices = { .most = 24, .runs = { { .step = 0x10 } } };
static const struct pci_boxes broadwell_channels = CHANNELS(broadwell_ubox, 0x6f00, 8, 4);
static const struct pci_boxes broadwell_home_agents = HOME_AGENTS(broadwell_ubox, 0x6f00);
static const struct pci_boxes broadwell_links = LINKS(broadwell_ubox, 0x6f00);
static const struct pci_boxes broadwell_de_channels = CHANNELS(broadwell_ubox, 0x6f00, 2, 2);

static const struct unit_source haswell_units[] = {
    CORE_SOURCE(haswell_core),
    SANDYBRIDGE_IMC_SOURCE,
    ENERGY_SOURCE(intel_haswell_energy),
    CLOCKS_SOURCE,
};

static const struct unit_source broadwell_units[] = {
    CORE_SOURCE(broadwell_core),
    SANDYBRIDGE_IMC_SOURCE,
    ENERGY_SOURCE(intel_haswell_energy),
    CLOCKS_SOURCE,
};

static const struct unit_source haswell_ep_units[] = {
    CORE_SOURCE(haswell_core),
    SLICES_SOURCE(haswell_cbo, haswell_slices),
    PCI_SOURCE(imc, haswell_channels),
    PCI_SOURCE(ha, haswell_home_agents),
    PCI_SOURCE(qpi, haswell_links),
    SINGLE_BOX_SOURCE(haswell_pcu),
    SINGLE_BOX_SOURCE(ubox),
    ENERGY_SOURCE(intel_haswell_ep_energy),
    CLOCKS_SOURCE,
};

static const struct unit_source broadwell_ep_units[] = {
    CORE_SOURCE(broadwell_core),
    SLICES_SOURCE(broadwell_cbo, broadwell_slices),
    PCI_SOURCE(imc, broadwell_channels),
    PCI_SOURCE(ha, broadwell_home_agents),
    PCI_SOURCE(qpi, broadwell_links),
    SINGLE_BOX_SOURCE(broadwell_pcu),
    SINGLE_BOX_SOURCE(ubox),
    ENERGY_SOURCE(intel_haswell_ep_energy),
    CLOCKS_SOURCE,
};

static const struct unit_source broadwell_de_units[] = {
    CORE_SOURCE(broadwell_core),
    SLICES_SOURCE(broadwell_cbo, broadwell_slices),
    PCI_SOURCE(imc, broadwell_de_channels),
    PCI_SOURCE(ha, broadwell_home_agents),
    SINGLE_BOX_SOURCE(broadwell_pcu),
    SINGLE_BOX_SOURCE(ubox),
    ENERGY_SOURCE(intel_haswell_ep_energy),
    CLOCKS_SOURCE,
};

static const struct model_range haswell_models[] = { MODEL(0x3c), MODEL(0x45), MODEL(0x46) };
static const struct product haswell_products[] = {
    CLIENT(.name = "haswell", .brand = "Intel Haswell", .model = 0x3c, .stepping = 3, .tsc_mhz = 3400),
};

const struct generation intel_haswell = {
    .name = "haswell",
    .title = "Intel Haswell",
    TABLES(haswell, haswell_units),
};

static const struct model_range haswell_ep_models[] = { MODEL(0x3f) };
static const struct product haswell_ep_products[] = {
    SERVER(.name = "haswell-ep", .brand = "Intel Haswell-EP", .model = 0x3f, .stepping = 2, .tsc_mhz = 2400),
};

const struct generation intel_haswell_ep = {
    .name = "haswell-ep",
    .title = "Intel Haswell-EP",
    TABLES(haswell_ep, haswell_ep_units),
};

static const struct model_range broadwell_models[] = { MODEL(0x3d), MODEL(0x47) };
static const struct product broadwell_products[] = {
    CLIENT(.name = "broadwell", .brand = "Intel Broadwell", .model = 0x47, .stepping = 1, .tsc_mhz = 3300),
};

const struct generation intel_broadwell = {
    .name = "broadwell",
    .title = "Intel Broadwell",
    TABLES(broadwell, broadwell_units),
};

static const struct model_range broadwell_de_models[] = { MODEL(0x56) };
static const struct product broadwell_de_products[] = {
    SERVER(.name = "broadwell-de", .brand = "Intel Broadwell-DE", .model = 0x56, .stepping = 3, .tsc_mhz = 2100),
};

const struct generation intel_broadwell_de = {
    .name = "broadwell-de",
    .title = "Intel Broadwell-DE",
    TABLES(broadwell_de, broadwell_de_units),
};

static const struct model_range broadwell_ep_models[] = { MODEL(0x4f) };
static const struct product broadwell_ep_products[] = {
    SERVER(.name = "broadwell-ep", .brand = "Intel Broadwell-EP", .model = 0x4f, .stepping = 1, .tsc_mhz = 2100),
};

const struct generation intel_broadwell_ep = {
    .name = "broadwell-ep",
    .title = "Intel Broadwell-EP",
    TABLES(broadwell_ep, broadwell_ep_units),
};
