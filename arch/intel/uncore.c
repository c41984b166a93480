#include "arch/intel/uncore.h"

const struct field intel_box_fields[] = { BOX_EVENT, BOX_UMASK, BOX_EDGE, BOX_ENABLE, BOX_INVERT, BOX_THRESHOLD(31) };
const struct field intel_ubox_fields[] = { BOX_EVENT, BOX_UMASK, BOX_EDGE, BOX_ENABLE, BOX_INVERT, BOX_THRESHOLD(28) };
const struct field intel_qpi_fields[] = {
    BOX_WIDE_EVENT, BOX_UMASK, BOX_EDGE, BOX_ENABLE, BOX_INVERT, BOX_THRESHOLD(31),
};

const struct fixed_counter intel_pci_imc_clock[] = { BOX_CLOCK(0xf0, 0xd0, 48) };
const struct fixed_counter intel_mmio_imc_clock[] = { BOX_CLOCK(0x54, 0x38, 48) };
const struct fixed_counter intel_haswell_ubox_clock[] = { BOX_CLOCK(0x703, 0x704, 48) };

/* Four events count the cycles at or above the frequency in their byte of the filter. */
const struct filter_rule intel_pcu_band_filters[] = {
    { .mask = 0xff, .match = 0x0b, .bits = MASK(7, 0) },
    { .mask = 0xff, .match = 0x0c, .bits = MASK(15, 8) },
    { .mask = 0xff, .match = 0x0d, .bits = MASK(23, 16) },
    { .mask = 0xff, .match = 0x0e, .bits = MASK(31, 24) },
};
