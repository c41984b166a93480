#include "arch/events/translate.h"

#include "arch/events/spelling/dialects.h"
#include "arch/events/spelling/rules.h"
#include "arch/pmu/codec.h"
#include "arch/pmu/identify.h"
#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

const char *tool_title(enum tool tool)
{
    static const char *const titles[TOOL_COUNT] = { "perf", "libpfm4", "LIKWID", "PCM", "wrmsr" };

    return titles[tool];
}

/* Linux 6.12 does not know the vendor's codes for most fixed counters, but puts the real events there. */
static struct event as_linux_takes_it(const struct speller *speller, const struct event *event)
{
    static const char *const real_events[] = { "instructions", "cycles", [4] = "topdown-bad-spec", "topdown-fe-bound",
                                               "topdown-retiring" };
    const struct unit *unit = event->pmu->unit;
    const int fixed = pmu_is_core(event->pmu) ? unit_fixed_index(unit, event->encoding.control) : -1;
    struct event real = *event;
    struct encoding code;

    if (fixed >= 0 && (size_t)fixed < ARRAY_SIZE(real_events) && real_events[fixed] &&
        names_encode(speller, event->pmu, real_events[fixed], &code)) {
        real.encoding.control = (event->encoding.control & ~unit->fixed[fixed].select) | code.control;
        real.canonical = NULL;
    }
    return real;
}

static bool is_beyond_perf(const struct speller *speller, const struct event *event)
{
    struct rules limits = rules_open("perf_limits", speller->machine, event->pmu);
    uint64_t mask;

    return rules_next(&limits, event->pmu->unit->perf_name) && text_to_number(limits.definition, &mask) &&
           (mask == UINT64_MAX || (event->encoding.control & mask));
}

static char *perf_spell(const struct speller *speller, const struct event *event)
{
    const struct unit *unit = event->pmu->unit;
    const uint64_t guest_bit = unit_field_mask(unit, "guest"), host_bit = unit_field_mask(unit, "host");
    const uint64_t others = event->encoding.control & unit_role_mask(unit, FIELD_OTHER);

    if ((others & ~(guest_bit | host_bit)) || is_beyond_perf(speller, event))
        return NULL;
    char *plain = codec_perf_string(unit, event->box, event->encoding);
    char *text = xasprintf("%s%s%s", plain, others & guest_bit ? "G" : "", others & host_bit ? "H" : "");

    free(plain);
    return text;
}

static const struct instance *first_instance(const struct event *event)
{
    for (size_t i = 0; i < event->pmu->instance_count; i++)
        if (event->box == ALL_BOXES || event->pmu->instances[i].box == (uint32_t)event->box)
            return &event->pmu->instances[i];
    return NULL;
}

static void print_write(struct reg reg, uint64_t value, const char *end, FILE *out)
{
    fprintf(out, "wrmsr -p %" PRIu64 " 0x%" PRIx64 " 0x%" PRIx64 "%s", reg.device, reg.address, value, end);
}

static void print_writes(const struct event *event, const struct instance *instance, uint32_t cpu, unsigned counter,
                         FILE *out)
{
    const struct unit *unit = event->pmu->unit;
    const struct encoding encoding = event->encoding;
    const struct second_register *second = unit_second_register(unit, encoding.control);

    if (second && encoding.extra)
        print_write(reg_msr(cpu, second->slots[second_register_slot(second, encoding.control)].address), encoding.extra,
                    "; ", out);
    for (unsigned i = 0; i < ARRAY_SIZE(unit->filters); i++)
        if (filter_half(unit_filter_mask(unit, encoding), i))
            print_write(register_of(unit, instance, cpu, REGISTER_FILTER, i), filter_half(encoding.extra, i), "; ",
                        out);
    if (unit_constraint(unit, encoding.control).flags & CONSTRAINT_MERGED)
        print_write(control_of(unit, instance, cpu, counter + 1), unit->merge_control, "; ", out);
    print_write(control_of(unit, instance, cpu, counter), translate_control(event), "", out);
}

static char *wrmsr_spell(const struct speller *speller, const struct event *event)
{
    const struct unit *unit = event->pmu->unit;
    const struct instance *instance = first_instance(event);
    const struct cpu *cpu =
        instance ? instance_cpu(speller->machine, event->pmu, instance, &speller->machine->online) : NULL;
    const struct free_counter *free_counter = unit_free_counter(unit, event->encoding.control);
    const uint64_t counters = translate_counters(event);
    char *text;
    size_t length;

    if (!cpu || instance->space != SPACE_MSR || (!free_counter && !(counters & CONTROLLED_COUNTERS)))
        return NULL;
    if (free_counter)
        return xasprintf("rdmsr -p %" PRIu32 " 0x%" PRIx32, cpu->id, free_counter->address);
    FILE *out = xmemstream(&text, &length);

    print_writes(event, instance, cpu->id, lowest_bit(counters), out);
    fclose(out);
    return text;
}

uint64_t translate_control(const struct event *event)
{
    const struct unit *unit = event->pmu->unit;
    const int fixed = unit_fixed_index(unit, event->encoding.control);

    return fixed < 0 ? event->encoding.control : fixed_encode(unit, (unsigned)fixed, event->encoding.control);
}

uint64_t translate_counters(const struct event *event)
{
    const struct unit *unit = event->pmu->unit;
    const struct instance *instance = first_instance(event);
    const uint64_t control = event->encoding.control;
    const int fixed = unit_fixed_index(unit, control);
    uint64_t counters = event->counters & unit_constraint(unit, control).counters;

    if (fixed >= 0)
        return FIXED_COUNTER(fixed);
    if (unit_share_index(unit, control) >= 0)
        return BIT(SHARES_COUNTER);
    for (unsigned i = 0; i < unit->fixed_count; i++)
        if (!fixed_can_count(unit, i, control))
            counters &= ~FIXED_COUNTER(i);
    return unit->max_counters == 0 ? 0 : counters & (instance ? instance->counters : low_bits(unit->max_counters));
}

char *translate_event(const struct speller *speller, const struct event *event, enum tool tool)
{
    if (event->lacking)
        return NULL;
    const struct event real = as_linux_takes_it(speller, event);

    switch (tool) {
    case TOOL_PERF:
        return perf_spell(speller, &real);
    case TOOL_LIBPFM:
        return libpfm_spell(speller, &real);
    case TOOL_LIKWID:
        return likwid_spell(speller, event);
    case TOOL_PCM:
        return pcm_spell(speller, event);
    default:
        return wrmsr_spell(speller, event);
    }
}

/* perf's spelling gives a fixed counter and its general twin the same code. */
char *translate_key(const struct speller *speller, const struct event *event)
{
    const struct unit *unit = event->pmu->unit;
    struct event whole = *event;

    whole.box = ALL_BOXES;
    whole.encoding.control |= unit_mode_mask(unit);
    char *key = translate_event(speller, &whole, TOOL_PERF);

    return key ? key
               : xasprintf("%s %" PRIx64 " %" PRIx64, unit->perf_name,
                           whole.encoding.control & ~unit_role_mask(unit, FIELD_INTERRUPT), whole.encoding.extra);
}
