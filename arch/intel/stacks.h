/* The I/O stacks (IIO), each of which serves one PCI root bus. Source: Linux arch/x86/events/intel/uncore_snbep.c. */
#ifndef ARCH_INTEL_STACKS_H
#define ARCH_INTEL_STACKS_H

#include "arch/intel/boxes.h"

enum {
    SAPPHIRE_FIRST_STACK_MSR = 0x3000, /* source: Intel PCM */
    GRANITE_FIRST_STACK_MSR = 0x2900,
    STACK_MSR_STEP = 0x10,
};

extern const struct unit intel_skylake_iio, intel_icelake_iio;
extern const struct field intel_listed_iio_fields[8];
extern const struct constraint intel_iio_constraints[6];

/* The `complete` hook of the units from Ice Lake on. */
void intel_open_all_ports(struct encoding *encoding);

/* Each finds the boxes, and then their buses. The first takes a struct ubox_layout, the last a struct
 * listed_boxes. */
bool intel_probe_skylake_stacks(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why);
bool intel_probe_icelake_stacks(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why);
bool intel_probe_listed_stacks(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why);

/* clang-format off */
#define IIO_BOX BOX("iio", "I/O stack", 4, 48), .numbered = true, .space = SPACE_MSR
#define LISTED_IIO(gates_)                                                                                             \
    IIO_BOX, .control = { 2, 1 }, .counter = { 8, 1 }, LIST(fields, field_count, intel_listed_iio_fields),             \
    LIST(constraints, constraint_count, intel_iio_constraints), LIST(gates, gate_count, gates_),                       \
    .complete = intel_open_all_ports
#define LISTED_STACKS(first, count)                                                                                    \
    .type = 1, .usual_count = (count), .first_msr = (first), .last_msr = (first) + 0xff, .msr_step = STACK_MSR_STEP
#define STACKS_SOURCE(unit_, gated, data_)                                                                             \
    { .unit = &(unit_), .variants = (gated), .data = &(data_), .probe = intel_probe_listed_stacks }
/* clang-format on */

#endif
