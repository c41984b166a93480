/* Sapphire Rapids to Granite Rapids and Clearwater Forest, whose boxes firmware lists. Their controls have no enable
 * bit: any that is not 0 counts. Source for the MSRs of the CHA and the UBox: Intel PCM. */
#include "arch/intel/boxes.h"
#include "arch/intel/cove.h"
#include "arch/intel/free_running.h"
#include "arch/intel/lioncove.h"
#include "arch/intel/stacks.h"
#include "arch/intel/uncore.h"

enum box_type {
    TYPE_CHA = 0,
    TYPE_PCU = 4,
    TYPE_UBOX = 5,
    TYPE_IMC = 6,
    TYPE_M2M = 7,
    TYPE_UPI = 8,
    TYPE_CXL_LINK = 12,
    TYPE_CXL_DATA = 13,
    TYPE_HBM = 14, /* on Sapphire Rapids */
    TYPE_B2CMI = 16
};

/* The uncore's MSRs: first the CHAs, then the other boxes. */
enum {
    FIRST_CHA_MSR = 0x2000,
    FIRST_OTHER_MSR = 0x2c00,
    CHA_COUNT_MSR = 0x2ffe,
    LAST_OTHER_MSR = 0x3fff
};

static const struct field plain_fields[] = { BOX_EVENT, BOX_UMASK, BOX_EDGE, BOX_INVERT, BOX_THRESHOLD(31) };

static const struct field cha_fields[] = {
    BOX_EVENT,
    FORMAT("umask", BITS(15, 8), BITS(63, 32)),
    FORMAT("tid_en", BITS(16, 16)),
    BOX_EDGE,
    BOX_INVERT,
    BOX_THRESHOLD(31),
    EXTRA("filter_tid", 9, 0),
};

static const struct field upi_fields[] = {
    BOX_EVENT, FORMAT("umask", BITS(15, 8), BITS(55, 32)), BOX_EDGE, BOX_INVERT, BOX_THRESHOLD(31),
};

static const struct constraint cxl_link_constraints[] = {
    EVENT_ON(0x02, 0x0f), EVENT_ON(0x05, 0x0f), EVENTS_ON(0x40, 0x43, 0xf0), EVENT_ON(0x4b, 0xf0), EVENT_ON(0x52, 0xf0),
};

static const struct filter_rule cha_filters[] = { THREAD_FILTER(16, MASK(9, 0)) };

/* clang-format off */
#define SAPPHIRE_SOCKET_CONTROL SOCKET_CONTROL(0x2ff0, 0, BIT(0))
#define CHA(gates_)                                                                                                    \
    CHA_BOX, .control = { 2, 1 }, .counter = { 8, 1 }, .filters = { 0xe }, LIST(fields, field_count, cha_fields),      \
    LIST(constraints, constraint_count, intel_cha_constraints), LIST(filter_rules, filter_rule_count, cha_filters),    \
    LIST(gates, gate_count, gates_)
#define PLAIN(gates_) LIST(fields, field_count, plain_fields), LIST(gates, gate_count, gates_)
#define MSR_ROWS .control = { 2, 1 }, .counter = { 8, 1 }
#define BRIDGE_ROWS(gates_)                                                                                            \
    .control = { 0x30, 8 }, .counter = { 0x08, 8 }, .control_bytes = 8, LIST(fields, field_count, upi_fields),         \
    LIST(gates, gate_count, gates_)
#define CXL_ROWS .numbered = true, .space = SPACE_MMIO, .control = { 0x50, 8 }, .counter = { 0x08, 8 }
#define CXL_LINK(gates_)                                                                                               \
    BOX("cxlcm", "CXL link", 8, 48), CXL_ROWS, PLAIN(gates_), LIST(constraints, constraint_count, cxl_link_constraints)
#define CXL_DATA(gates_) BOX("cxldp", "CXL data path", 4, 48), CXL_ROWS, PLAIN(gates_)

#define BRIDGES(type_, count)                                                                                          \
    .type = (type_), .usual_count = (count), .usual_address = 0x438, .usual_place = PLACE(0x0c, 0)
#define CXL_PORTS(type_)                                                                                               \
    .type = (type_), .usual_count = 4, .usual_address = 0x100 * (type_), .optional = "CXL port", .some_sockets = true

#define CHAS .type = TYPE_CHA, .first_msr = FIRST_CHA_MSR, .last_msr = FIRST_OTHER_MSR - 1, .msr_step = 0x10
#define OTHER_BOX(type_, usual)                                                                                        \
    .type = (type_), .usual_count = 1, .usual_address = (usual), .first_msr = FIRST_OTHER_MSR,                         \
    .last_msr = LAST_OTHER_MSR
/* clang-format on */

/* ---- Sapphire and Emerald Rapids */

static const struct gate sapphire_gates[] = { UNIT_CONTROL(0), SAPPHIRE_SOCKET_CONTROL };
static const struct gate sapphire_upi_gates[] = { UNIT_CONTROL(0x318), SAPPHIRE_SOCKET_CONTROL };
static const struct gate sapphire_ubox_gates[] = { UNIT_CONTROL(0x2fd0), SAPPHIRE_SOCKET_CONTROL };
static const struct fixed_counter sapphire_ubox_clock[] = { BOX_CLOCK(0x2fde, 0x2fdf, 48) };
static const struct constraint sapphire_pcu_constraints[] = { EVENT_ON(0x06, 0x1) };
static const struct constraint sapphire_ubox_constraints[] = { EVENTS_ON(0x4c, 0x4f, 0x1) };

static const struct unit sapphire_cha = { CHA(sapphire_gates), .probed_msrs = { CHA_COUNT_MSR } };
static const struct unit sapphire_imc = { MMIO_IMC_BOX, PLAIN(sapphire_gates) };
static const struct unit sapphire_pcu = { PCU_BOX, MSR_ROWS, PLAIN(sapphire_gates),
                                          LIST(constraints, constraint_count, sapphire_pcu_constraints) };

static const struct unit sapphire_m2m = { M2M_BOX, BRIDGE_ROWS(sapphire_gates) };
static const struct unit sapphire_iio = { LISTED_IIO(sapphire_gates) };
static const struct unit sapphire_cxl_link = { CXL_LINK(sapphire_gates) };
static const struct unit sapphire_cxl_data = { CXL_DATA(sapphire_gates) };

static const struct unit sapphire_hbm = {
    BOX("hbm", "HBM channel", 4, 48), .numbered = true,       .space = SPACE_MMIO,
    .control = { 0x40, 4 },           .counter = { 0x08, 8 }, PLAIN(sapphire_gates),
};

static const struct unit sapphire_upi = {
    UPI_BOX,
    .control = { 0x350, 8 },
    .counter = { 0x320, 8 },
    LIST(fields, field_count, upi_fields),
    LIST(gates, gate_count, sapphire_upi_gates),
};

static const struct unit sapphire_ubox = {
    U_BOX(48),
    .control = { 0x2fd2, 1 },
    .counter = { 0x2fd8, 1 },
    PLAIN(sapphire_ubox_gates),
    LIST(constraints, constraint_count, sapphire_ubox_constraints),
    LIST(fixed, fixed_count, sapphire_ubox_clock),
};

static const struct ubox_layout ubox_device = { .id = 0x3250, .node_id_offset = 0xc0, .node_map_offset = 0xd4 };

/* The table has the wrong number of CHAs on some parts, and the MSR reads 0 on others. */
static const struct listed_boxes sapphire_chas = { .ubox = &ubox_device, CHAS, .count_msr = CHA_COUNT_MSR };
static const struct listed_boxes sapphire_channels = {
    .ubox = &ubox_device,
    .type = TYPE_IMC,
    .hbm_type = TYPE_HBM,
    .usual_count = 8,
    .report_missing = true,
};
static const struct listed_boxes sapphire_pcus = { .ubox = &ubox_device, OTHER_BOX(TYPE_PCU, 0x2fc0) };
static const struct listed_boxes sapphire_bridges = { .ubox = &ubox_device, BRIDGES(TYPE_M2M, 4) };
static const struct listed_boxes sapphire_stacks = { .ubox = &ubox_device,
                                                     LISTED_STACKS(SAPPHIRE_FIRST_STACK_MSR, 12) };
static const struct listed_boxes sapphire_cxl_links = { .ubox = &ubox_device, CXL_PORTS(TYPE_CXL_LINK) };
static const struct listed_boxes sapphire_cxl_paths = { .ubox = &ubox_device, CXL_PORTS(TYPE_CXL_DATA) };
static const struct listed_boxes sapphire_hbm_channels = {
    .ubox = &ubox_device,
    .type = TYPE_HBM,
    .usual_count = 32,
    .usual_address = 0x100 * TYPE_HBM,
    .usual_brand = "Max",
    .optional = "HBM",
    .report_missing = true,
    .doubt = "that an HBM command moves 32 bytes is from Intel PCM alone; LIKWID's groups take 64 bytes on 16 of the "
             "32 channels, which agrees only where traffic is even",
};

/* The table's UPI entries are broken, so the devices are looked for by id. */
static const struct pci_boxes sapphire_links = {
    .ubox = &ubox_device,
    .boxes = { { 0x3241, PLACE(0x01, 1) },
               { 0x3241, PLACE(0x02, 1) },
               { 0x3241, PLACE(0x03, 1) },
               { 0x3241, PLACE(0x04, 1) } },
    .usual_count = 4,
};

#define SAPPHIRE_UNCORE                                                                                                \
    LISTED_SOURCE(sapphire_cha, sapphire_chas), LISTED_SOURCE(sapphire_imc, sapphire_channels),                        \
        PCI_SOURCE(sapphire_upi, sapphire_links), LISTED_SOURCE(sapphire_pcu, sapphire_pcus),                          \
        SINGLE_BOX_SOURCE(sapphire_ubox), LISTED_SOURCE(sapphire_m2m, sapphire_bridges),                               \
        STACKS_SOURCE(sapphire_iio, NULL, sapphire_stacks), LISTED_SOURCE(sapphire_cxl_link, sapphire_cxl_links),      \
        LISTED_SOURCE(sapphire_cxl_data, sapphire_cxl_paths)

static const struct unit_source emerald_units[] = {
    CORE_SOURCE(intel_golden_cove),
    SAPPHIRE_UNCORE,
    ENERGY_SOURCE(intel_sapphirerapids_energy),
    SKYLAKE_CLOCKS_SOURCE,
};

static const struct unit_source sapphire_units[] = {
    CORE_SOURCE(intel_golden_cove),
    SAPPHIRE_UNCORE,
    LISTED_SOURCE(sapphire_hbm, sapphire_hbm_channels),
    ENERGY_SOURCE(intel_sapphirerapids_energy),
    SKYLAKE_CLOCKS_SOURCE,
};

static const struct model_range sapphirerapids_models[] = { MODEL(0x8f) };
static const struct product sapphirerapids_products[] = {
    SERVER(.name = "sapphirerapids", .brand = "Intel Sapphire Rapids", .model = 0x8f, .stepping = 8, .tsc_mhz = 3700),
    SERVER(.name = "xeon-max", .brand = "Intel Xeon Max", .model = 0x8f, .stepping = 8, .tsc_mhz = 2200),
};

const struct generation intel_sapphirerapids = {
    .name = "sapphirerapids",
    .title = "Intel Sapphire Rapids",
    TABLES(sapphirerapids, sapphire_units),
};

static const struct model_range emeraldrapids_models[] = { MODEL(0xcf) };
static const struct product emeraldrapids_products[] = {
    SERVER(.name = "emeraldrapids", .brand = "Intel Emerald Rapids", .model = 0xcf, .stepping = 2, .tsc_mhz = 3900),
};

const struct generation intel_emeraldrapids = {
    .name = "emeraldrapids",
    .title = "Intel Emerald Rapids",
    TABLES(emeraldrapids, emerald_units),
};

/* ---- Granite Rapids and Sierra Forest */

static const struct gate granite_gates[] = { UNIT_CONTROL(0) };
static const struct gate granite_global_gates[] = { UNIT_CONTROL(0), SOCKET_CONTROL(0, 0, BIT(0)) };

/* clang-format off */
#define GRANITE_IMC(gates_) MMIO_IMC_BOX, PLAIN(gates_)
#define GRANITE_PCU(gates_) PCU_BOX, .numbered = true, MSR_ROWS, PLAIN(gates_)
#define GRANITE_UBOX(gates_) U_BOX(48), MSR_ROWS, PLAIN(gates_)
#define GRANITE_B2CMI(gates_)                                                                                          \
    BOX("b2cmi", "mesh to memory bridge", 4, 48), .numbered = true, .space = SPACE_PCI, BRIDGE_ROWS(gates_)
#define GRANITE_UPI(gates_)                                                                                            \
    UPI_BOX, .control = { 0x38, 8 }, .counter = { 0x08, 8 }, LIST(fields, field_count, upi_fields),                    \
    LIST(gates, gate_count, gates_)

/* Each unit, and its variant for where the table's heading names the global control. */
#define GRANITE_UNIT(name, members)                                                                                    \
    static const struct unit name = { members(granite_gates) }, name##_gated = { members(granite_global_gates) };      \
    static const struct unit *const name##_variants[] = { &name##_gated, NULL }
#define GRANITE_SOURCE(name, boxes) GATED_SOURCE(name, name##_variants, boxes)
/* clang-format on */

GRANITE_UNIT(granite_cha, CHA);
GRANITE_UNIT(granite_imc, GRANITE_IMC);
GRANITE_UNIT(granite_pcu, GRANITE_PCU);
GRANITE_UNIT(granite_ubox, GRANITE_UBOX);
GRANITE_UNIT(granite_upi, GRANITE_UPI);
GRANITE_UNIT(granite_b2cmi, GRANITE_B2CMI);
GRANITE_UNIT(granite_iio, LISTED_IIO);
GRANITE_UNIT(granite_cxl_link, CXL_LINK);
GRANITE_UNIT(granite_cxl_data, CXL_DATA);

static const struct listed_boxes granite_chas = { CHAS };
static const struct listed_boxes granite_channels = {
    .type = TYPE_IMC,
    .usual_count = 12,
    .report_missing = true,
};
static const struct listed_boxes sierra_channels = {
    .type = TYPE_IMC,
    .usual_count = 8,
    .report_missing = true,
};
static const struct listed_boxes granite_links = {
    .type = TYPE_UPI, .usual_count = 4, .usual_address = 0x318, .usual_place = PLACE(1, 1)
};
static const struct listed_boxes granite_bridges = { BRIDGES(TYPE_B2CMI, 12) };
static const struct listed_boxes granite_stacks = { LISTED_STACKS(GRANITE_FIRST_STACK_MSR, 16) };
static const struct listed_boxes granite_cxl_links = { CXL_PORTS(TYPE_CXL_LINK) };
static const struct listed_boxes granite_cxl_paths = { CXL_PORTS(TYPE_CXL_DATA) };
static const struct listed_boxes granite_pcus = { OTHER_BOX(TYPE_PCU, 0x2fc0) };
static const struct listed_boxes granite_uboxes = { OTHER_BOX(TYPE_UBOX, 0x3ff0) };

#define GRANITE_UNCORE(channels)                                                                                       \
    GRANITE_SOURCE(granite_cha, granite_chas), GRANITE_SOURCE(granite_imc, channels),                                  \
        GRANITE_SOURCE(granite_upi, granite_links), GRANITE_SOURCE(granite_pcu, granite_pcus),                         \
        GRANITE_SOURCE(granite_ubox, granite_uboxes), GRANITE_SOURCE(granite_b2cmi, granite_bridges),                  \
        STACKS_SOURCE(granite_iio, granite_iio_variants, granite_stacks),                                              \
        GRANITE_SOURCE(granite_cxl_link, granite_cxl_links), GRANITE_SOURCE(granite_cxl_data, granite_cxl_paths),      \
        ENERGY_SOURCE(intel_graniterapids_energy)

static const struct unit_source granite_units[] = {
    CORE_SOURCE(intel_redwood_cove),
    GRANITE_UNCORE(granite_channels),
    SKYLAKE_CLOCKS_SOURCE,
};

static const struct unit_source sierra_units[] = {
    CORE_SOURCE(intel_crestmont),
    GRANITE_UNCORE(sierra_channels),
    SKYLAKE_CLOCKS_SOURCE,
};

static const struct model_range graniterapids_models[] = { MODEL(0xad), MODEL(0xae) };
static const struct product graniterapids_products[] = {
    SERVER(.name = "graniterapids", .brand = "Intel Granite Rapids", .model = 0xad, .stepping = 1, .tsc_mhz = 2000),
};

const struct generation intel_graniterapids = {
    .name = "graniterapids",
    .title = "Intel Granite Rapids",
    TABLES(graniterapids, granite_units),
};

static const struct model_range sierraforest_models[] = { MODEL(0xaf) };
static const struct product sierraforest_products[] = {
    PRODUCT(.name = "sierraforest", .brand = "Intel Sierra Forest", .model = 0xaf, .stepping = 3, .cores_per_socket = 8,
            .threads_per_core = 1, .tsc_mhz = 2000),
};

const struct generation intel_sierraforest = {
    .name = "sierraforest",
    .title = "Intel Sierra Forest",
    TABLES(sierraforest, sierra_units),
};

/* Linux drives its uncore as that of Granite Rapids. */
static const struct unit_source clearwater_units[] = {
    VERSION_6_SOURCE(intel_darkmont, CORE_ANY),
    GRANITE_UNCORE(granite_channels),
    SKYLAKE_CLOCKS_SOURCE,
};

static const struct model_range clearwaterforest_models[] = { MODEL(0xdd) };

const struct generation intel_clearwaterforest = {
    .name = "clearwaterforest",
    .title = "Intel Clearwater Forest",
    .like = &intel_sierraforest,
    .has_own_events = true,
    LIST(models, model_count, clearwaterforest_models),
    LIST(units, unit_count, clearwater_units),
};

/* ---- Diamond Rapids. No source has its uncore's events, or says where its energy counters are. */

static const struct unit_source diamond_units[] = { VERSION_6_SOURCE(intel_panther_cove, CORE_ANY), CLOCKS_SOURCE };
static const struct model_range diamondrapids_models[] = { FAMILY_MODEL(0x13, 0x01) };
static const struct product diamondrapids_products[] = {
    { .name = "diamondrapids",
      .brand = "Intel Diamond Rapids",
      .family = 0x13,
      .model = 0x01,
      .sockets = 1,
      .nodes_per_socket = 1,
      .cores_per_socket = 8,
      .threads_per_core = 1,
      .tsc_mhz = 2000 },
};

const struct generation intel_diamondrapids = {
    .name = "diamondrapids",
    .title = "Intel Diamond Rapids",
    .doubt = "Diamond Rapids is known only from Linux's patches, and Intel has published no event list: it has the "
             "architectural events, perf's generic ones and raw codes; check with 'msrstat selftest'",
    TABLES(diamondrapids, diamond_units),
};
