/* The ways in which the boxes of an uncore unit are found. Each has a probe hook, and the data that it takes. */
#ifndef ARCH_INTEL_BOXES_H
#define ARCH_INTEL_BOXES_H

#include "arch/intel/intel.h"
#include "pci/discovery.h"
#include "pci/sockets.h"

#define BAD_FIRMWARE_REMEDY REMEDY("update the firmware; core events are not affected")

/* One socket of the machine, while its boxes of one unit are added. */
struct socket_probe {
    const struct machine *machine;
    struct access *access; /* NULL on a nominal machine */
    struct pmu *pmu;
    uint32_t socket, cpu;
    const struct socket_map *map;
    void *context;
};

typedef bool add_boxes(const struct socket_probe *probe, struct error *why);

/* Calls `add` for each socket that the machine's CPUs touch. With `ubox` NULL, NUMA nodes place PCI devices. */
bool intel_each_socket(const struct machine *machine, struct access *access, struct pmu *pmu,
                       const struct ubox_layout *ubox, add_boxes *add, void *context, struct error *why);

/* This socket's functions with that device id. The caller frees `items`, also on failure. */
bool intel_socket_functions(const struct socket_probe *probe, uint16_t id, struct pci_functions *found,
                            struct error *why);

/* Marks a box absent if its first control reads as all ones, as it does where nothing answers. */
bool intel_check_presence(const struct socket_probe *probe, struct instance *instance, struct error *why);

/* Adds an absent instance for each box in `expected` that this socket lacks. */
void intel_add_missing(const struct socket_probe *probe, uint64_t expected);

/* Fails unless this socket has a box that is present: a total without one of its sockets would mislead. */
bool intel_require_boxes(const struct socket_probe *probe, struct error *why);

/* The cores of a nominal machine's socket, but at most `most`. */
uint32_t intel_nominal_slices(const struct socket_probe *probe, uint32_t most);

/* Made-up addresses for a nominal machine's devices, and a note that says so. No memory can be at such an address. */
void intel_note_nominal(const struct socket_probe *probe);
uint64_t intel_nominal_function(const struct socket_probe *probe, uint8_t place);
uint64_t intel_nominal_address(const struct socket_probe *probe, uint32_t box);

/* ---- One box a socket, in MSRs. It takes no data. */

bool intel_probe_single_box(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why);

/* ---- A box for each cache slice, in MSRs. */

enum {
    SLICE_COUNT_MSR = 0x702
};

/* Boxes from `first` up to the next run's have the base `base` + `step` * (box - first). */
struct slice_run {
    uint32_t first, base, step;
};

struct slices {
    uint32_t most;
    struct slice_run runs[3];
    /* A PCI device with a bit for each slice, at offset 0x9c. With none, there is a slice for each core. */
    const struct ubox_layout *ubox;
    uint16_t fuse_device;
    uint64_t fuse_bits;
};

bool intel_probe_slices(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why);

/* ---- A PCI function for each box. */

#define PLACE(slot, function) ((slot) << 3 | (function))

struct pci_boxes {
    const struct ubox_layout *ubox;
    struct pci_box boxes[8]; /* by perf's box number; an id of 0 ends them */
    uint32_t usual_count;    /* what a nominal machine has */
    uint32_t expected_count; /* boxes below this number that a socket lacks are listed as absent */
    /* Not 0: boxes 0-3 and 4-7 are the channels of two controllers, and this is the id of the second's home agent. */
    uint16_t second_home_agent;
    uint32_t
        twins_from_stepping; /* not 0: from this stepping on, each box may have a second one four functions later */
};

bool intel_probe_pci_boxes(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why);

const struct pci_box *intel_pci_box(const struct unit_source *source, uint32_t box);

/* ---- Ice Lake's memory channels, in device memory that a PCI function points at. */

struct mapped_channels {
    const struct ubox_layout *ubox;
    uint16_t device;
    uint32_t usual_controllers; /* what a nominal machine has */
    bool one_spare;             /* of a controller's three channels only two work, and nothing says which */
};

bool intel_probe_mapped_channels(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why);

/* ---- Boxes that firmware lists in a discovery table. */

struct listed_boxes {
    const struct ubox_layout *ubox;
    uint16_t type;
    uint32_t usual_count;         /* what a nominal machine has; 0: one for each core */
    bool report_missing;          /* a number that the table skips is listed as absent */
    uint32_t usual_address;       /* of the box control there, unless msr_step says it; in memory, an offset */
    uint8_t usual_place;          /* of the first box there, if it is a PCI function */
    const char *usual_brand;      /* not NULL: a nominal machine has them only if its brand has this word */
    const char *optional;         /* not NULL: what they count, which a machine may well lack: "HBM" */
    bool some_sockets;            /* a socket may lack them while others have them */
    const char *doubt;            /* not NULL: a sentence on what rests on one source */
    uint32_t table_msr;           /* not 0: it has the table's address, and no PCI device does */
    uint32_t first_msr, last_msr; /* where such a box can be, if it is in MSRs */
    uint32_t msr_step;            /* not 0: the boxes are this far apart from first_msr on, and have the unit's rows */
    uint16_t hbm_type;            /* not 0: boxes of this type are HBM channels, whose traffic these do not see */
    uint32_t count_msr;           /* where it is not 0 and does not read 0, it overrides the table */
};

/* Loaded when a socket first needs them. */
struct firmware_tables {
    struct discovery discovery;
    struct iomem map;
    struct error empty_socket; /* of the first socket that has no box */
};

/* Adds one entry's box, or says why no such box can be. The probe's context is a struct firmware_tables. */
bool intel_add_listed_box(const struct socket_probe *probe, const struct discovered_box *entry, struct error *why);

bool intel_probe_listed_boxes(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why);

/* clang-format off */
#define SINGLE_BOX_SOURCE(unit_) { .unit = &(unit_), .probe = intel_probe_single_box }
#define SLICES_SOURCE(unit_, data_) { .unit = &(unit_), .data = &(data_), .probe = intel_probe_slices }
#define PCI_SOURCE(unit_, data_) { .unit = &(unit_), .data = &(data_), .probe = intel_probe_pci_boxes, .pci_box = intel_pci_box }
#define MAPPED_SOURCE(unit_, data_) { .unit = &(unit_), .data = &(data_), .probe = intel_probe_mapped_channels }
/* `gated` is the unit with the global control that the table's heading names. */
#define GATED_SOURCE(unit_, gated, data_)                                                                              \
    { .unit = &(unit_), .variants = (gated), .data = &(data_), .probe = intel_probe_listed_boxes }
#define LISTED_SOURCE(unit_, data_) { .unit = &(unit_), .data = &(data_), .probe = intel_probe_listed_boxes }
/* clang-format on */

#endif
