#include "arch/pmu/prefetch.h"

#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "base/sysfs.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SPELLING_REMEDY                                                                                                \
    REMEDY("write 'off' for all, or a list such as l2=off,l1-stride=off; 'msrstat list prefetchers' has their names")

/* One item of the option. */
struct choice {
    const char *name; /* NULL: all */
    bool matched;
};

struct resolver {
    struct prefetch *prefetch;
    const struct machine *machine;
    struct choice *choices;
    size_t choice_count;
    const char **names; /* of those switched off */
    size_t name_count;
};

bool prefetchers_of(const struct machine *machine, struct access *access, const struct cpu *cpu,
                    struct prefetchers *prefetchers, struct error *err)
{
    if (machine->signature.hypervisor[0])
        return error_set(err, REMEDY("measure on bare metal"), "a virtual machine cannot switch the prefetchers");
    *prefetchers = vendor_find(machine->signature.vendor)->prefetchers(machine, access, cpu);
    return prefetchers->count || error_set(err, REMEDY("the firmware set-up may have switches for them"),
                                           "msrstat knows no register that switches the prefetchers of this CPU (%s)",
                                           machine->generation->title);
}

/* The choices point into `text`. */
static bool read_choices(struct resolver *resolver, char *text, struct error *err)
{
    for (char *rest = text; rest;) {
        char *state = text_trim(strsep(&rest, ","));
        const char *name = strchr(state, '=') ? text_trim(strsep(&state, "=")) : NULL;

        if (!text_equal_any_case(text_trim(state), "off"))
            return error_set(err, SPELLING_REMEDY,
                             "--prefetch can only switch prefetchers off, and '%.80s' is not 'off'", state);
        *ARRAY_APPEND(resolver->choices, resolver->choice_count) = (struct choice){ name, false };
    }
    return true;
}

static bool is_chosen(const struct resolver *resolver, const struct prefetcher *prefetcher)
{
    bool chosen = false;

    ARRAY_FOR_EACH (struct choice, choice, resolver->choices, resolver->choice_count) {
        const size_t length = choice->name ? strlen(choice->name) : 0;

        if (!choice->name || (strncasecmp(prefetcher->name, choice->name, length) == 0 &&
                              (prefetcher->name[length] == '\0' || prefetcher->name[length] == '-')))
            chosen = choice->matched = true;
    }
    return chosen;
}

static void remember(struct resolver *resolver, const struct prefetcher *prefetcher)
{
    if (prefetcher->doubt)
        notes_add(&resolver->prefetch->notes, NOTE_INFO, "few-sources", "%s", prefetcher->doubt);
    for (size_t i = 0; i < resolver->name_count; i++)
        if (text_equal(resolver->names[i], prefetcher->name))
            return;
    *ARRAY_APPEND(resolver->names, resolver->name_count) = prefetcher->name;
}

static void add_threads(struct cpuset *threads, const struct cpu *cpus, size_t count, uint32_t core)
{
    for (size_t i = 0; i < count; i++)
        if (cpus[i].core == core)
            cpuset_add(threads, cpus[i].id);
}

/* Sources differ on whether these CPUs have one register or one each. All are saved, and then all are written, which is
 * right either way. */
static struct cpuset sharers_of(const struct machine *machine, const struct cpu *cpu, bool of_module)
{
    struct cpuset sharers = { 0 };

    if (of_module && machine->origin == MACHINE_PROBED)
        sysfs_read_cpus(&sharers, "/sys/devices/system/cpu/cpu%u/cache/index2/shared_cpu_list", cpu->id);
    add_threads(&sharers, machine->cpus, machine->cpu_count, cpu->core);
    add_threads(&sharers, machine->siblings, machine->sibling_count, cpu->core);
    cpuset_intersect(&sharers, &machine->online);
    return sharers;
}

static void add_switches(struct resolver *resolver, const struct cpu *cpu, struct prefetchers prefetchers)
{
    struct prefetch *prefetch = resolver->prefetch;
    const uint32_t address = vendor_find(resolver->machine->signature.vendor)->prefetch_control;
    struct cpuset sharers = sharers_of(resolver->machine, cpu, prefetchers.of_module);
    uint64_t bits = 0;

    for (size_t i = 0; i < prefetchers.count; i++)
        if (is_chosen(resolver, &prefetchers.items[i])) {
            bits |= BIT(prefetchers.items[i].bit);
            remember(resolver, &prefetchers.items[i]);
        }
    if (!bits)
        return;
    cpuset_subtract(&sharers, &prefetch->reached);
    cpuset_unite(&prefetch->reached, &sharers);
    CPUSET_FOR_EACH (id, &sharers)
        *ARRAY_APPEND(prefetch->switches, prefetch->count) = (struct prefetch_switch){ reg_msr(id, address), bits };
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void add_notes(const struct resolver *resolver)
{
    struct prefetch *prefetch = resolver->prefetch;
    struct cpuset others = prefetch->reached;
    char names[256] = "";

    if (resolver->name_count)
        qsort((void *)resolver->names, resolver->name_count, sizeof *resolver->names, by_name);
    for (size_t i = 0; i < resolver->name_count; i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", i ? ", " : "", resolver->names[i]);
    notes_add(&prefetch->notes, NOTE_WARNING, "prefetch-off", PREFETCH_OFF_TEXT "%s", names);
    cpuset_subtract(&others, &prefetch->asked);
    char *list = cpuset_format(&others);

    if (*list)
        notes_add(&prefetch->notes, NOTE_INFO, "prefetch-shared",
                  "they are off too on the CPUs that share a core or an L2 with the measured ones: %.300s", list);
    free(list);
}

static bool resolve(struct resolver *resolver, struct access *access, struct error *err)
{
    struct prefetchers prefetchers;

    CPUSET_FOR_EACH (id, &resolver->prefetch->asked) {
        const struct cpu *cpu = machine_cpu(resolver->machine, id);

        if (cpuset_has(&resolver->prefetch->reached, id))
            continue;
        if (!prefetchers_of(resolver->machine, access, cpu, &prefetchers, err))
            return false;
        add_switches(resolver, cpu, prefetchers);
    }
    for (size_t i = 0; i < resolver->choice_count; i++)
        if (!resolver->choices[i].matched)
            return error_set(err, SPELLING_REMEDY, "the measured CPUs have no prefetcher '%.80s'",
                             resolver->choices[i].name ? resolver->choices[i].name : "");
    add_notes(resolver);
    return true;
}

bool prefetch_resolve(struct prefetch *prefetch, const struct machine *machine, struct access *access,
                      const struct cpuset *cpus, const char *text, struct error *err)
{
    struct resolver resolver = { .prefetch = prefetch, .machine = machine };
    char *copy = xstrdup(text);

    *prefetch = (struct prefetch){ .asked = *cpus };
    const bool ok = read_choices(&resolver, copy, err) && resolve(&resolver, access, err);

    free((void *)resolver.names);
    free(resolver.choices);
    free(copy);
    return ok;
}

static const struct prefetch_switch *switch_of(const struct prefetch *prefetch, uint64_t cpu)
{
    for (size_t i = 0; i < prefetch->count; i++)
        if (prefetch->switches[i].reg.device == cpu)
            return &prefetch->switches[i];
    return NULL;
}

uint64_t prefetch_bits(const struct prefetch *prefetch, uint32_t cpu)
{
    const struct prefetch_switch *found = switch_of(prefetch, cpu);

    return found ? found->bits : 0;
}

void prefetch_guard(const struct prefetch *prefetch, const struct cpuset *cpus, struct plan *plan)
{
    for (size_t i = 0; prefetch->count && i < plan->counter_count; i++) {
        const struct reg reg = plan->counters[i].reg;
        const struct prefetch_switch *own =
            switch_of(prefetch, reg.space == SPACE_MSR ? reg.device : cpuset_next(cpus, 0));

        if (own)
            plan_guard(plan, i, own->reg, own->bits, own->bits);
    }
}

void prefetch_plan(const struct prefetch *prefetch, const struct cpuset *cpus, struct plan *plan)
{
    for (size_t i = 0; i < prefetch->count; i++) {
        const struct prefetch_switch *each = &prefetch->switches[i];
        const uint32_t cpu = (uint32_t)each->reg.device;

        if (cpuset_has(cpus, cpu) || !cpuset_has(&prefetch->asked, cpu))
            ops_add(&plan->setup, OP_CONTROL, each->reg, each->bits, each->bits, "switch prefetchers off")->shared =
                true;
    }
    prefetch_guard(prefetch, cpus, plan);
    notes_add_all(&plan->notes, &prefetch->notes);
}

void prefetch_free(struct prefetch *prefetch)
{
    free(prefetch->switches);
    notes_free(&prefetch->notes);
    *prefetch = (struct prefetch){ 0 };
}
