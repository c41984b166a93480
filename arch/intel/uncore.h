/* The pieces that a generation builds its uncore units from. Source: Linux arch/x86/events/intel/uncore_snbep.c; Intel
 * PCM for the socket-wide freeze. */
#ifndef ARCH_INTEL_UNCORE_H
#define ARCH_INTEL_UNCORE_H

#include "arch/intel/intel.h"

/* clang-format off */
/* An occupancy event adds up to 128 a cycle. */
#define BOX(name_, title_, counters, width_)                                                                           \
    .name = (name_), .perf_name = "uncore_" name_, .title = (title_), .scope = SCOPE_SOCKET,                           \
    .max_counters = (counters), .width = (width_), .greatest_rate = PER_CYCLE_AT(128, 4),                              \
    .control_strobes = BIT(17)
#define CBO_BOX(width) BOX("cbox", "cache slice (CBo)", 4, width), .numbered = true, .space = SPACE_MSR
#define CHA_BOX BOX("cha", "caching and home agent", 4, 48), .numbered = true, .space = SPACE_MSR
#define PCU_BOX BOX("pcu", "power control unit", 4, 48), .space = SPACE_MSR
#define U_BOX(width) BOX("ubox", "utility box", 2, width), .space = SPACE_MSR
#define UPI_BOX BOX("upi", "UPI link", 4, 48), .numbered = true, .space = SPACE_PCI, .control_bytes = 8
#define M2M_BOX BOX("m2m", "mesh to memory bridge", 4, 48), .numbered = true, .space = SPACE_PCI

#define BANDED_PCU_BOX PCU_BOX, LIST(filter_rules, filter_rule_count, intel_pcu_band_filters)

/* Boxes that have kept their places since Haswell. */
#define HASWELL_PCU_BOX BANDED_PCU_BOX, .control = { 0x711, 1 }, .counter = { 0x717, 1 }, .filters = { 0x715 }
#define HASWELL_U_BOX(width)                                                                                           \
    U_BOX(width), .control = { 0x705, 1 }, .counter = { 0x709, 1 }, LIST(fields, field_count, intel_ubox_fields),      \
    LIST(fixed, fixed_count, intel_haswell_ubox_clock)
#define HASWELL_SLICE_ROWS .control = { 0xe01, 1 }, .counter = { 0xe08, 1 }, .filters = { 0xe05, 0xe06 }

/* A box with the usual fields. */
#define PLAIN_BOX(gates_) LIST(fields, field_count, intel_box_fields), LIST(gates, gate_count, gates_)

#define PCI_ROWS .space = SPACE_PCI, .control = { 0xd8, 4 }, .counter = { 0xa0, 8 }
#define PCI_IMC_BOX                                                                                                    \
    BOX("imc", "memory channel", 4, 48), .numbered = true, PCI_ROWS, LIST(fixed, fixed_count, intel_pci_imc_clock)
#define HA_BOX BOX("ha", "home agent", 4, 48), PCI_ROWS
#define QPI_BOX BOX("qpi", "QPI link", 4, 48), .numbered = true, PCI_ROWS
#define MMIO_IMC_BOX                                                                                                   \
    BOX("imc", "memory channel", 4, 48), .numbered = true, .space = SPACE_MMIO, .control = { 0x40, 4 },                \
    .counter = { 0x08, 8 }, LIST(fixed, fixed_count, intel_mmio_imc_clock)

#define BOX_EVENT FORMAT("event", BITS(7, 0))
#define BOX_WIDE_EVENT FORMAT("event", BITS(7, 0), BITS(21, 21))
#define BOX_UMASK FORMAT("umask", BITS(15, 8))
#define BOX_EDGE FORMAT("edge", BITS(18, 18)), FLAG("int", 20, FIELD_INTERRUPT)
#define BOX_ENABLE FLAG("enable", 22, FIELD_ENABLE)
#define BOX_INVERT FORMAT("inv", BITS(23, 23))
#define BOX_THRESHOLD(high) FORMAT("thresh", BITS(high, 24))
#define BOX_BANDS                                                                                                      \
    EXTRA("filter_band0", 7, 0), EXTRA("filter_band1", 15, 8), EXTRA("filter_band2", 23, 16),                          \
    EXTRA("filter_band3", 31, 24)
#define BOX_OCCUPANCY                                                                                                  \
    FORMAT("occ_sel", BITS(15, 14)), FORMAT("occ_invert", BITS(30, 30)), FORMAT("occ_edge", BITS(31, 31))
#define SLICE_FIELDS BOX_EVENT, BOX_UMASK, BOX_EDGE, FORMAT("tid_en", BITS(19, 19)), BOX_ENABLE
#define CBO_SECOND_FILTER                                                                                              \
    EXTRA("filter_nid", 47, 32), EXTRA("filter_opc", 60, 52), EXTRA("filter_c6", 61, 61), EXTRA("filter_nc", 62, 62),  \
    EXTRA("filter_isoc", 63, 63)

#define BOX_CLOCK(control_, counter_, width_)                                                                          \
    { .select = 0xff, .control = (control_), .counter = (counter_), .control_mask = BIT(22), .width = (width_),        \
      .enable = BIT(22) }

/* The box control up to Ice Lake, and from Sapphire Rapids on. Intel's uncore manuals (327043, 329468) mark every freeze
 * bit write-only, so a box that reads as running may be frozen. */
#define BOX_CONTROL(address_)                                                                                          \
    { .name = "box control", .kind = GATE_FREEZE, .address = (address_), .bits = BIT(8), .reset_controls = BIT(0),     \
      .reset_counters = BIT(1), .write_only = BIT(8) | MASK(17, 16) }
#define UNIT_CONTROL(address_)                                                                                         \
    { .name = "box control", .kind = GATE_FREEZE, .address = (address_), .bits = BIT(0), .reset_controls = BIT(8),     \
      .reset_counters = BIT(9), .write_only = BIT(0) }

#define SOCKET_CONTROL(address_, release, frozen_)                                                                     \
    { .name = "uncore global control", .kind = GATE_RELEASE, .address = (address_), .bits = (release),                 \
      .frozen = (frozen_), .write_only = (frozen_) }
#define IVYBRIDGE_SOCKET_CONTROL SOCKET_CONTROL(0xc00, BIT(29), BIT(31))
#define HASWELL_SOCKET_CONTROL SOCKET_CONTROL(0x700, BIT(29), BIT(31))
#define SKYLAKE_SOCKET_CONTROL SOCKET_CONTROL(0x700, BIT(61), BIT(63))

#define THREAD_FILTER(enable_bit, bits_) { .mask = BIT(enable_bit), .match = BIT(enable_bit), .bits = (bits_) }

/* A lookup counts only in the cache states that the filter names, so it reads 0 without any. */
#define STATE_FILTER(states) { .mask = 0xff, .match = 0x34, .bits = (states), .fallback = (states) }

/* In a CBo, umask bit 0 of the two request queue events asks for an opcode, and bit 6 of events 0x34 to 0x37
 * for a node. */
#define OPCODE_FILTER(bits_)                                                                                           \
    { .mask = 0x01ff, .match = 0x0135, .bits = (bits_) }, { .mask = 0x01ff, .match = 0x0136, .bits = (bits_) }
#define NODE_FILTER(nodes) { .mask = 0x40fc, .match = 0x4034, .bits = (nodes), .fallback = (nodes) }
/* clang-format on */

/* What several generations have. */
extern const struct field intel_box_fields[7], intel_ubox_fields[7], intel_qpi_fields[7];
extern const struct fixed_counter intel_pci_imc_clock[1], intel_mmio_imc_clock[1], intel_haswell_ubox_clock[1];
extern const struct filter_rule intel_pcu_band_filters[4];
extern const struct constraint intel_cha_constraints[2];
extern const struct unit intel_skylake_pcu, intel_skylake_ubox;

#endif
