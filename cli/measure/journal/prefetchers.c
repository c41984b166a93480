#include "cli/measure/journal/prefetchers.h"

#include "arch/pmu/generation.h"

/* What another run has written, CPU by CPU. */
struct neighbour {
    struct cpuset uses, switches, switches_alike;
};

static struct neighbour survey_run(const struct measurement_spec *spec, const struct journal *journal)
{
    const uint32_t control = vendor_find(spec->machine->signature.vendor)->prefetch_control;
    struct neighbour neighbour = { 0 };

    for (size_t i = 0; i < journal->entry_count; i++) {
        const struct journal_entry *entry = &journal->entries[i];
        const uint32_t cpu = (uint32_t)entry->ours.reg.device;

        /* A register that CPUs share has another identity, and says nothing of where the run's work is. */
        if (entry->ours.reg.space != SPACE_MSR || entry->canonical_reg.device != cpu)
            continue;
        cpuset_add(&neighbour.uses, cpu);
        if (entry->ours.reg.address != control)
            continue;
        cpuset_add(&neighbour.switches, cpu);
        if (entry->ours.value == prefetch_bits(&spec->selection->prefetch, cpu))
            cpuset_add(&neighbour.switches_alike, cpu);
    }
    return neighbour;
}

static bool meet_run(const struct measurement_spec *spec, const struct surveyed *run, struct notes *notes,
                     struct error *err)
{
    struct neighbour neighbour = survey_run(spec, &run->journal);

    cpuset_subtract(&neighbour.uses, &neighbour.switches_alike);
    cpuset_intersect(&neighbour.uses, &spec->selection->prefetch.reached);
    if (cpuset_count(&neighbour.uses))
        return error_set(err,
                         REMEDY("wait until it has ended ('msrstat stop' ends what was started), measure on another "
                                "core, or give both the same --prefetch"),
                         "switching the prefetchers would change what %s measures on CPU %u", run_label(run).text,
                         cpuset_next(&neighbour.uses, 0));
    cpuset_subtract(&neighbour.switches, &neighbour.switches_alike);
    cpuset_intersect(&neighbour.switches, spec->cpus);
    if (cpuset_count(&neighbour.switches))
        notes_add(notes, NOTE_WARNING, "prefetch-by-other", "%s has switched prefetchers on CPU %u, until it ends",
                  run_label(run).text, cpuset_next(&neighbour.switches, 0));
    return true;
}

bool prefetchers_apply(const struct measurement_spec *spec, struct claim *claim, struct error *err)
{
    struct plan plan = { 0 };

    for (size_t i = 0; i < claim->others.count; i++)
        if (run_stands(&claim->others.runs[i]) && !meet_run(spec, &claim->others.runs[i], claim->notes, err))
            return false;
    /* Each pass has these writes too, and finds them made. This keeps them between passes, and for a warm-up. */
    prefetch_plan(&spec->selection->prefetch, spec->cpus, &plan);
    const bool ok = plan.setup.count == 0 || claim_apply(claim, spec->machine, &plan, err);

    if (!ok)
        error_context(err, "switching the prefetchers");
    plan_free(&plan);
    return ok;
}
