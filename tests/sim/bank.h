/* A bank is all the boxes of one design: where their registers are, and when their counters count. */
#ifndef TESTS_SIM_BANK_H
#define TESTS_SIM_BANK_H

#include "tests/sim/topology.h"

#define MAX_BANK_BOXES 160
#define MAX_BANK_REGS 40
#define METRIC_BYTES 8

/* What the cells of a box hold. Those below COUNTING_CELLS count. */
enum cell {
    CELL_COUNTER,
    CELL_FIXED = CELL_COUNTER + 16,
    CELL_METRIC_SLOTS = CELL_FIXED + 7, /* the slots behind each byte of PERF_METRICS */
    CELL_APERF = CELL_METRIC_SLOTS + METRIC_BYTES,
    CELL_MPERF,
    CELL_IRPERF,
    CELL_PPERF,
    CELL_SMI,
    CELL_CORE_C1,
    CELL_CORE_C3,
    CELL_CORE_C6,
    CELL_CORE_C7,
    CELL_PACKAGE_C2,
    CELL_PACKAGE_C3,
    CELL_PACKAGE_C6,
    CELL_PACKAGE_C7,
    CELL_PACKAGE_C8,
    CELL_PACKAGE_C9,
    CELL_PACKAGE_C10,
    CELL_PACKAGE_THROTTLED,
    CELL_DRAM_THROTTLED,
    CELL_PACKAGE_ENERGY,
    CELL_CORE_ENERGY,
    CELL_DRAM_ENERGY,
    CELL_GRAPHICS_ENERGY,
    CELL_PLATFORM_ENERGY,
    COUNTING_CELLS,
    CELL_SELECT = COUNTING_CELLS,
    CELL_FIXED_CONTROL = CELL_SELECT + 16,
    CELL_BOX_CONTROL,
    CELL_GLOBAL,
    CELL_STATUS,
    CELL_FILTER,
    CELL_OFFCORE = CELL_FILTER + 2,
    CELL_LATENCY = CELL_OFFCORE + 4,
    CELL_FRONT_END,
    CELL_SNOOP,
    CELL_PEBS = CELL_SNOOP + 2,
    CELL_METRICS,
    CELL_CONFIGURATION, /* HWCR or TSX_FORCE_ABORT */
    CELL_EFER,
    CELL_THERMAL,
    CELL_LIMIT_REASONS,
    CELL_UNCORE_RATIO,
    CELL_PREFETCH,
    CELL_NONE,
    FIRST_FREE_CELL = CELL_APERF,
};

_Static_assert(CELL_NONE < MAX_CELLS && COUNTING_CELLS <= MAX_COUNTING_CELLS, "a box has room for every cell");

enum kind {
    KIND_CPU,
    KIND_NB,
    KIND_DF,
    KIND_L3,
    KIND_UMC,
    KIND_UNCORE,
    KIND_PCU,
    KIND_UBOX,
    KIND_CHA,
    KIND_IMC,
    KIND_HA,
    KIND_UPI,
    KIND_M2M, /* or B2CMI */
    KIND_IIO,
    KIND_HBM,
    KIND_CXLCM,
    KIND_CXLDP,
    KIND_MC, /* a client's memory controller */
    KIND_MC_TOTALS,
    KIND_SHARED, /* registers of a core or a package that belong to no box; reached as cpu:N */
};

struct bank;

/* One box: `owner` is its CPU, node or socket, and `box` its number there. */
struct place {
    const struct bank *bank;
    uint32_t owner, box;
};

/* One register, or a row of `count` of them in neighbouring cells. */
struct reg {
    unsigned cell;
    uint64_t address; /* added to the box's base */
    uint64_t valid;   /* setting any other bit faults; 0 if it is read-only */
    unsigned count, step;
    unsigned width;        /* of a counter */
    unsigned bytes;        /* outside MSR space; 0 is 4 */
    uint64_t boot;         /* also the value of a register with CELL_NONE */
    bool alias;            /* another address of a cell */
    unsigned energy_shift; /* a joule is 1 << this counts */
    uint64_t (*load)(struct place place, unsigned cell);
    void (*store)(struct place place, unsigned cell, uint64_t value);
};

struct bank {
    enum kind kind;
    enum scope scope;
    enum era era;
    enum space space;
    uint32_t boxes; /* of each owner */
    bool saturates;
    uint64_t absent, dead, inactive; /* masks of box numbers */

    /* Whether a counter with controls is switched on, and if so what it is set to. */
    bool (*enabled)(struct place place, unsigned cell);
    bool (*select)(struct place place, unsigned cell, struct selection *selection); /* false: it can see nothing */
    void (*watchdog)(uint64_t *cells, const struct bank *bank, bool on);
    void (*carry)(struct place place, unsigned cell, uint64_t wraps);

    uint64_t base[MAX_BANK_BOXES];
    struct reg regs[MAX_BANK_REGS];
    size_t reg_count;
    uint8_t widths[COUNTING_CELLS]; /* 0 where there is no counter */
    size_t first_box;
};

struct location {
    struct place place;
    const struct reg *reg;
    unsigned cell;
    unsigned byte; /* of the register, outside MSR space */
};

void banks_clear(void);
struct bank *bank_new(enum kind kind, enum scope scope, enum era era, uint32_t boxes);
void bank_add(struct bank *bank, struct reg reg);
const struct reg *bank_reg(const struct bank *bank, unsigned cell);

/* In the order they were made; NULL after the last. */
const struct bank *bank_at(size_t index);
const struct bank *bank_of_kind(enum kind kind);

/* Steps through every box that exists. Start with { 0 }. */
bool place_next(struct place *place);
bool place_exists(struct place place);
bool place_is_dead(struct place place);
struct place place_of_cpu(uint32_t cpu);
struct place place_near_cpu(const struct bank *bank, uint32_t cpu);

struct box *place_state(struct place place);
uint64_t *place_cells(struct place place); /* fills them in on first use */
void place_boot_cells(struct place place, uint64_t cells[MAX_CELLS]);

/* `offset` counts from the box's base. */
bool locate_in_box(struct place place, uint64_t offset, struct location *location);
bool locate_msr(uint32_t cpu, uint64_t address, struct location *location);

uint64_t location_read(struct location location);
void location_write(struct location location, uint64_t value);

#endif
