#include "tests/unit/support/model_facts.h"

#include "base/memory.h"
#include "base/text.h"
#include "tests/sim/pci.h"
#include "tests/sim/physical.h"
#include "tests/sim/silicon.h"

static const char *const units[] = {
    [KIND_CPU] = "core",      [KIND_NB] = "nb",         [KIND_DF] = "df",   [KIND_L3] = "l3",
    [KIND_UMC] = "umc",       [KIND_UNCORE] = "uncore", [KIND_PCU] = "pcu", [KIND_UBOX] = "ubox",
    [KIND_CHA] = "cha",       [KIND_IMC] = "imc",       [KIND_HA] = "ha",   [KIND_UPI] = "upi",
    [KIND_SHARED] = "shared", [KIND_M2M] = "m2m",       [KIND_IIO] = "iio", [KIND_HBM] = "hbm",
    [KIND_CXLCM] = "cxlcm",   [KIND_CXLDP] = "cxldp",   [KIND_MC] = "mc",   [KIND_MC_TOTALS] = "totals",
};

/* By rising cell; each role reaches up to the next. */
static const struct {
    unsigned first_cell;
    const char *name;
} roles[] = {
    { CELL_COUNTER, "counter" },
    { CELL_FIXED, "fixed counter" },
    { CELL_APERF, "aperf" },
    { CELL_MPERF, "mperf" },
    { CELL_IRPERF, "irperf" },
    { CELL_PPERF, "pperf" },
    { CELL_SMI, "smi" },
    { CELL_CORE_C1, "c1-residency" },
    { CELL_CORE_C3, "c3-residency" },
    { CELL_CORE_C6, "c6-residency" },
    { CELL_CORE_C7, "c7-residency" },
    { CELL_PACKAGE_C2, "c2-residency" },
    { CELL_PACKAGE_C3, "c3-residency" },
    { CELL_PACKAGE_C6, "c6-residency" },
    { CELL_PACKAGE_C7, "c7-residency" },
    { CELL_PACKAGE_C8, "c8-residency" },
    { CELL_PACKAGE_C9, "c9-residency" },
    { CELL_PACKAGE_C10, "c10-residency" },
    { CELL_PACKAGE_THROTTLED, "time-pkg" },
    { CELL_DRAM_THROTTLED, "time-ram" },
    { CELL_PACKAGE_ENERGY, "energy-pkg" },
    { CELL_CORE_ENERGY, "energy-cores" },
    { CELL_DRAM_ENERGY, "energy-ram" },
    { CELL_GRAPHICS_ENERGY, "energy-gpu" },
    { CELL_PLATFORM_ENERGY, "energy-psys" },
    { CELL_SELECT, "control" },
    { CELL_FIXED_CONTROL, "fixed control" },
    { CELL_BOX_CONTROL, "box control" },
    { CELL_GLOBAL, "global control" },
    { CELL_STATUS, "status" },
    { CELL_FILTER, "filter" },
    { CELL_OFFCORE, "offcore_rsp" },
    { CELL_LATENCY, "ldlat" },
    { CELL_FRONT_END, "frontend" },
    { CELL_SNOOP, "snoop_rsp" },
    { CELL_PEBS, "pebs" },
    { CELL_METRICS, "shares" },
    { CELL_CONFIGURATION, "other" },
    { CELL_THERMAL, "temp-pkg" },
    { CELL_LIMIT_REASONS, "limit reasons" },
    { CELL_UNCORE_RATIO, "uncore-clock" },
    { CELL_PREFETCH, "other" },
    { CELL_NONE, "other" },
};

static struct model_register describe(bool found, const struct location *location)
{
    size_t role = ARRAY_SIZE(roles) - 1;

    if (!found || location->byte)
        return (struct model_register){ 0 };
    const struct bank *bank = location->place.bank;

    while (roles[role].first_cell > location->cell)
        role--;
    return (struct model_register){ .unit = units[bank->kind],
                                    .role = roles[role].name,
                                    .index = location->cell - roles[role].first_cell,
                                    .box = location->place.box,
                                    .width = location->cell < COUNTING_CELLS ? bank->widths[location->cell] : 0,
                                    .valid = location->reg->valid };
}

struct model_register model_msr(uint32_t cpu, uint64_t address)
{
    struct location location;

    return describe(locate_msr(cpu, address, &location), &location);
}

struct model_register model_config(const char *function, uint64_t offset)
{
    struct location location;
    char name[PCI_NAME_SIZE];

    for (uint32_t i = 0; i < pci_count(); i++) {
        pci_function_name(i, name);
        if (text_equal(name, function) && pci_at(i)->role == PCI_BOX)
            return describe(locate_in_box(pci_at(i)->box, offset, &location), &location);
    }
    return (struct model_register){ 0 };
}

struct model_register model_memory(uint64_t address)
{
    struct location location;

    return describe(locate_in_memory(address, &location), &location);
}

uint64_t model_counters_for(const char *unit, uint32_t cpu, uint64_t code, uint64_t umask)
{
    const struct event event = { .code = code, .umask = umask };
    const enum era era = place_of_cpu(cpu).bank->era;
    unsigned kind = KIND_CPU;

    while (!text_equal(units[kind], unit))
        kind++;
    if (era_is_amd(era))
        return era == FAM15H && kind == KIND_CPU ? fam15h_counters_for(&event) : UINT64_MAX;
    return intel_counters_for(kind, kind == KIND_CPU ? era : sim.model.uncore, &event);
}
