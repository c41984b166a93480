#include "cli/measure/journal/settings.h"

#include "arch/access/access.h"

#include <inttypes.h>

enum {
    RDPMC_FOR_ALL = 2
};

/* Returns false if this kernel has no such switch. */
static bool add_switch(struct plan *plan, struct access *access, enum setting setting, uint64_t value)
{
    struct error absent = { 0 };
    uint64_t now;

    if (!access_read(access, reg_setting(setting), &now, &absent))
        return false;
    ops_add(&plan->setup, OP_CONTROL, reg_setting(setting), UINT64_MAX, value, "a kernel switch")->shared = true;
    return true;
}

/* Before Linux 4.0 the switch stores 1 for any value but 0, and 1 lets every process use RDPMC. */
static bool has_two_states(const struct claim *claim)
{
    return reg_equal(claim->refused.reg, reg_setting(SETTING_RDPMC)) && claim->refused.mask == (RDPMC_FOR_ALL ^ 1);
}

static bool allow_rdpmc(struct claim *claim, const struct machine *machine, struct error *err)
{
    struct plan plan = { 0 };
    struct error why = { 0 };
    bool any = false;

    for (enum setting setting = SETTING_RDPMC; setting <= SETTING_RDPMC_ATOM; setting++)
        any = add_switch(&plan, claim->access, setting, RDPMC_FOR_ALL) || any;
    if (!any)
        return error_set(err, REMEDY("run as root on a kernel with a PMU driver, or leave --rdpmc out"),
                         "cannot reach the rdpmc switch under /sys/bus/event_source/devices");
    const bool ok = claim_apply(claim, machine, &plan, &why) || has_two_states(claim);

    plan_free(&plan);
    return ok || error_set(err, why.remedy, "%s", why.cause);
}

static bool another_run_paused_watchdog(const struct survey *others)
{
    for (size_t i = 0; i < others->count; i++) {
        const struct journal *journal = &others->runs[i].journal;

        for (size_t j = 0; run_stands(&others->runs[i]) && j < journal->entry_count; j++)
            if (reg_equal(journal->entries[j].ours.reg, reg_setting(SETTING_NMI_WATCHDOG)))
                return true;
    }
    return false;
}

static bool is_fixed_control(const struct machine *machine, struct reg reg)
{
    const struct unit *core = machine->pmus[0].unit;

    return reg.space == SPACE_MSR && core->fixed_count && reg.address == core->fixed[0].control;
}

/* To stop the watchdog, Linux rewrites the fixed counters' common control on every CPU, from a copy of its own. */
static bool check_fixed_counters(const struct claim *claim, const struct machine *machine, struct error *err)
{
    for (size_t i = 0; i < claim->others.count; i++) {
        const struct surveyed *run = &claim->others.runs[i];

        for (size_t j = 0; run_stands(run) && j < run->journal.entry_count; j++) {
            const struct guard *theirs = &run->journal.entries[j].ours;

            if (theirs->value && is_fixed_control(machine, theirs->reg) && watchdog_is_on(claim->access))
                return error_set(err,
                                 REMEDY("wait until it has ended ('msrstat stop' ends what was started), or leave "
                                        "--pause-watchdog out"),
                                 "pausing the watchdog would stop the fixed counters of every CPU, and %s uses one "
                                 "on CPU %" PRIu64,
                                 run_label(run).text, theirs->reg.device);
        }
    }
    return true;
}

bool settings_apply(struct settings settings, struct claim *claim, const struct machine *machine, struct error *err)
{
    struct plan plan = { 0 };

    if (settings.pause_watchdog && !check_fixed_counters(claim, machine, err))
        return false;
    /* We may get the counter that another run freed by pausing the watchdog, so the pause must last until we end
     * too. */
    if (settings.pause_watchdog || another_run_paused_watchdog(&claim->others))
        add_switch(&plan, claim->access, SETTING_NMI_WATCHDOG, 0);
    const bool ok = plan.setup.count == 0 || claim_apply(claim, machine, &plan, err);

    plan_free(&plan);
    return ok && (!settings.rdpmc || allow_rdpmc(claim, machine, err));
}

bool watchdog_is_on(struct access *access)
{
    uint64_t value;

    return access_read(access, reg_setting(SETTING_NMI_WATCHDOG), &value, &(struct error){ 0 }) && value;
}
