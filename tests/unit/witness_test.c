/* Holds every constraint, second register, field, address and poll period in arch/ to a witness outside it. */
#include "tests/unit/support/check.h"

#include "arch/access/access.h"
#include "arch/pmu/codec.h"
#include "arch/pmu/generation.h"
#include "arch/pmu/plan.h"
#include "base/lines.h"
#include "base/memory.h"
#include "base/text.h"
#include "pci/config.h"
#include "tests/sim/script.h"
#include "tests/unit/support/model_facts.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_SHOWN = 40
};

/* One PMU of a generation's first product, as --model has it and as it is probed on the register model. */
struct subject {
    const char *generation;
    const struct unit *unit;
    struct pmu *nominal, *probed;
    const struct machine *machine; /* the probed one */
    uint32_t cpu;                  /* that has the first instance */
};

static unsigned checked, differences;

static void expect(bool holds, const struct subject *subject, const char *format, ...) PRINTF_LIKE(3, 4);
static void expect(bool holds, const struct subject *subject, const char *format, ...)
{
    char text[256];
    va_list arguments;

    checked++;
    if (holds || differences++ >= MOST_SHOWN)
        return;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    print_error("%s %s: %s\n", subject->generation, subject->unit->perf_name, text);
}

static void sweep_generation(const struct generation *generation, void (*check)(const struct subject *))
{
    /* Of Sapphire Rapids, only this part has every unit. */
    const char *part =
        text_equal(generation->name, "sapphirerapids") ? "xeon-max" : generation_product(generation).name;
    struct machine nominal = nominal_machine(part), machine;
    struct error err = { 0 };

    simulate("%s%s", part, nominal.cpus[0].type == CORE_ANY ? ":threads=1,counts=exact" : ":counts=exact");
    struct access *access = access_new();

    assert_done(machine_identify(&machine, access, &err), &err);
    assert_done(machine_probe_cpus(&machine, access, &machine.online, &err), &err);
    assert_ptr_equal(machine.generation, generation);
    for (size_t i = 0; i < machine.pmu_count; i++) {
        struct pmu *pmu = &machine.pmus[i];

        assert_done(machine_probe_pmu(&machine, access, pmu), &pmu->unavailable);
        check(&(struct subject){ generation->name, pmu->unit, &nominal.pmus[i], pmu, &machine,
                                 instance_cpu(&machine, pmu, pmu->instances, &machine.online)->id });
    }
    machine_free(&machine);
    machine_free(&nominal);
    access_free(access);
}

/* `at_least` facts must have been checked, so that a witness that has fallen silent shows. */
static void sweep(void (*check)(const struct subject *), unsigned at_least)
{
    checked = differences = 0;
    for (size_t v = 0; vendors[v]; v++)
        for (size_t g = 0; g < vendors[v]->generation_count; g++)
            if (vendors[v]->generations[g] != vendors[v]->unknown) /* it claims only what CPUID says */
                sweep_generation(vendors[v]->generations[g], check);
    assert_int_equal(differences, 0);
    assert_in_range(checked, at_least, UINT32_MAX);
}

/* Calls `visit` with each line that is no comment, until it returns false. */
static void read_witness(const char *path, const struct subject *subject,
                         bool (*visit)(const struct subject *, char *line))
{
    struct lines lines;
    struct error err = { 0 };

    assert_done(lines_open(&lines, path, (struct line_limits){ 1 << 14, 1 << 20 }, &err), &err);
    while (lines_next(&lines, &err) && (lines.text[0] == '#' || visit(subject, lines.text)))
        continue;
    lines_close(&lines);
    assert_false(error_is_set(&err));
}

static uint64_t next_number(char **words)
{
    uint64_t number = 0;

    assert_true(*words && text_to_number(strsep(words, " "), &number));
    return number;
}

static const char *name_in_model(const struct subject *subject)
{
    const char *name = subject->unit->name;

    if (text_equal(name, "imc") && !machine_pmu(subject->machine, "pcu"))
        return "mc"; /* a client's */
    return pmu_is_core(subject->probed) ? "core"
           : text_equal(name, "b2cmi")  ? "m2m"
           : text_equal(name, "cbox")   ? "cha"
           : text_equal(name, "qpi")    ? "upi"
                                        : name;
}

static uint64_t general_counters_for(const struct subject *subject, uint64_t control)
{
    const struct unit *unit = subject->unit;

    return unit_constraint(unit, control | unit_mode_mask(unit)).counters & low_bits(unit->max_counters);
}

/* ---- Intel's event lists */

static bool check_intel_fact(const struct subject *subject, char *line)
{
    if (!text_equal(strsep(&line, " "), subject->generation) ||
        !text_equal(strsep(&line, " "), subject->unit->perf_name))
        return true;
    const bool is_register = text_equal(strsep(&line, " "), "register");
    const uint64_t fact = next_number(&line);

    while (line) {
        const uint64_t control = next_number(&line);
        const uint64_t counters = general_counters_for(subject, control);
        const struct second_register *second = unit_second_register(subject->unit, control);

        if (is_register) {
            const uint64_t bits = next_number(&line);

            expect(second && second->slots[second_register_slot(second, control)].address == fact &&
                       !(bits & ~second->valid),
                   subject, "0x%" PRIx64 " sets bits 0x%" PRIx64 " of MSR 0x%" PRIx64, control, bits, fact);
        } else {
            const uint64_t agreed =
                fact & model_counters_for(name_in_model(subject), subject->cpu, control & 0xff, control >> 8 & 0xff);

            /* Nor may it be denied one of the lower four that both witnesses allow. */
            expect(counters && !(counters & ~fact) && !(agreed & MASK(3, 0) & ~counters), subject,
                   "0x%" PRIx64 " gets counters 0x%" PRIx64 ", but Intel allows 0x%" PRIx64, control, counters, fact);
        }
    }
    return true;
}

static void check_intel_facts(const struct subject *subject)
{
    read_witness("tests/unit/data/intel_facts.txt", subject, check_intel_fact);
}

static void every_code_gets_only_the_counters_and_second_register_that_intel_lists(void **state)
{
    (void)state;
    sweep(check_intel_facts, 3000);
}

/* ---- Linux's constraints, as the model has them */

static void check_constraints(const struct subject *subject)
{
    const struct unit *unit = subject->unit;
    const struct field *event = unit_field(unit, "event");
    const uint64_t codes = unit->max_counters ? BIT(MIN(field_width(event), 9)) : 0;

    for (uint64_t code = 0; code < codes; code++)
        for (uint64_t umask = 0; umask <= 0xff; umask++) {
            struct encoding encoding = { .control = umask << 8 };

            assert_true(field_set(event, code, &encoding, &(struct error){ 0 }));
            const uint64_t ours = general_counters_for(subject, encoding.control);
            const uint64_t theirs = model_counters_for(name_in_model(subject), subject->cpu, code, umask);

            expect(!(ours & ~theirs), subject,
                   "0x%" PRIx64 " gets counters 0x%" PRIx64 ", but counts only on 0x%" PRIx64, encoding.control, ours,
                   theirs);
        }
}

static void no_code_gets_a_counter_that_linux_keeps_it_off(void **state)
{
    (void)state;
    sweep(check_constraints, 5000000);
}

/* ---- perf's format files */

static bool matches_any(const char *patterns, const char *name)
{
    char *copy = xstrdup(patterns);
    bool any = false;

    for (char *rest = copy; rest && !any;)
        any = fnmatch(strsep(&rest, " "), name, 0) == 0;
    free(copy);
    return any;
}

static bool is_one_of(const struct subject *subject, const char *generations, const char *units)
{
    return matches_any(generations, subject->generation) && matches_any(units, subject->unit->name);
}

/* "0-7,32-35" */
static uint64_t mask_of_ranges(char *ranges)
{
    uint64_t mask = 0;

    while (ranges) {
        char *high = strsep(&ranges, ",");
        const char *low = strsep(&high, "-");

        mask |= MASK(strtoul(high ? high : low, NULL, 10), strtoul(low, NULL, 10));
    }
    return mask;
}

/* Where msrstat means to differ from Linux's format files. A mask of 0: it has no such field. */
static const struct {
    const char *generations, *unit, *field;
    uint64_t mask;
} departures[] = {
    /* The file has one line for all Intel cores. Linux shows a field only on those that have it. */
    { "nehalem* westmere* sandybridge* ivybridge* sierraforest alderlake-n", "core", "in_tx in_tx_cp frontend", 0 },
    { "haswell* broadwell*", "core", "frontend", 0 },
    { "icelake* tigerlake rocketlake *rapids sierraforest alderlake* bartlettlake meteorlake arrowlake-u", "core*",
      "any", 0 },
    { "*", "core-e", "in_tx in_tx_cp frontend", 0 },
    /* Linux's three bits cannot name the sixteen cores of an L3. */
    { "zen5 zen6", "l3", "coreid", MASK(45, 42) },
    /* Intel's events set ExtSel, bit 21, which Linux's format leaves out. */
    { "sandybridge-ep ivybridge-ep", "pcu", "event", 0x2000ff },
    /* Linux's range 14-51 is a slip: its own mask of valid bits has bit 31. */
    { "*-ep broadwell-de", "pcu", "occ_edge", BIT(31) },
    /* Linux's range runs over the two occupancy bits. */
    { "skylake-sp cascadelake icelake-*", "pcu", "thresh", MASK(28, 24) },
    /* msrstat does not program the UBox's filter. */
    { "haswell-ep", "ubox", "filter_tid filter_cid", 0 },
    /* Linux gives all these boxes one format, but writes only 32 bits of a control in memory. */
    { "*rapids *forest", "imc hbm cxl*", "umask", MASK(15, 8) },
};

static uint64_t expected_mask(const struct subject *subject, const char *field, uint64_t in_linux)
{
    for (size_t i = 0; i < ARRAY_SIZE(departures); i++)
        if (is_one_of(subject, departures[i].generations, departures[i].unit) &&
            matches_any(departures[i].field, field))
            return departures[i].mask;
    return in_linux;
}

static bool check_format_line(const struct subject *subject, char *line)
{
    const struct unit *unit = subject->unit;
    const char *generations = strsep(&line, "\t");
    const char *box_suffix = text_after(strsep(&line, "\t"), unit->perf_name);
    uint64_t seen = 0;

    if (!box_suffix || (*box_suffix && !text_equal(box_suffix, "_0")) || !matches_any(generations, subject->generation))
        return true;
    while (line) {
        const char *name = strsep(&line, "=");
        const bool in_extra = text_equal(strsep(&line, ":"), "config1");
        const uint64_t mask = expected_mask(subject, name, mask_of_ranges(strsep(&line, " ")));
        const struct field *field = unit_field(unit, name);

        expect(unit_field_mask(unit, name) == mask && (!field || field->in_extra == in_extra), subject,
               "%s is 0x%" PRIx64 ", but should be 0x%" PRIx64, name, unit_field_mask(unit, name), mask);
        seen |= field ? BIT(field - unit->fields) : 0;
    }
    for (size_t i = 0; i < unit->field_count; i++) {
        const struct field *field = &unit->fields[i];

        if (field->role == FIELD_FORMAT && !(seen & BIT(i)))
            expect(field_mask(field) == expected_mask(subject, field->name, 0), subject,
                   "Linux has no %s at 0x%" PRIx64, field->name, field_mask(field));
    }
    return false;
}

static void check_formats(const struct subject *subject)
{
    const unsigned before = checked;

    if (subject->unit->free_counter_count || is_one_of(subject, "sapphirerapids emeraldrapids", "ubox"))
        return; /* those have no controls, and Linux has no format for this one */
    read_witness("tests/peers/data/perf-formats.tsv", subject, check_format_line);
    expect(checked > before, subject, "no line of perf-formats.tsv is for it");
}

static void every_field_has_the_bits_of_linuxs_format_file(void **state)
{
    (void)state;
    sweep(check_formats, 900);
}

/* ---- The model's registers */

struct address_check {
    const struct subject *subject;
    const struct instance *instance;
    uint32_t cpu;
};

static struct model_register in_model(struct reg reg)
{
    if (reg.space == SPACE_MSR)
        return model_msr((uint32_t)reg.device, reg.address);
    return reg.space == SPACE_PCI ? model_config(pci_name(reg.device).text, reg.address) : model_memory(reg.address);
}

/* That the model has this very register there, and that --model has it as far from the start of its box. */
static struct model_register check_register(const struct address_check *at, enum register_role role, unsigned index,
                                            const char *role_there, unsigned index_there)
{
    const struct subject *subject = at->subject;
    const struct instance *nominal = subject->nominal->instances;
    const struct reg reg = register_of(subject->unit, at->instance, at->cpu, role, index);
    const struct reg in_plan = register_of(subject->unit, nominal, at->cpu, role, index);
    const struct model_register found = in_model(reg);
    const bool is_absolute = role == REGISTER_GATE && subject->unit->gates[index].kind == GATE_RELEASE;

    expect(found.unit && text_equal(found.role, role_there) && found.index == index_there &&
               (is_absolute || text_equal(found.unit, "shared") || role == REGISTER_FREE_COUNTER ||
                text_equal(found.unit, name_in_model(subject))),
           subject, "%s is not %s %u in the model", reg_name(reg).text, role_there, index_there);
    expect(is_absolute || reg.address - at->instance->base == in_plan.address - nominal->base, subject,
           "%s %u is %s, but --model has %s", role_there, index_there, reg_name(reg).text, reg_name(in_plan).text);
    return found;
}

static void check_counter(const struct address_check *at, unsigned counter)
{
    const struct unit *unit = at->subject->unit;
    const bool fixed = counter >= FIRST_FIXED_COUNTER;
    const unsigned index = counter % FIRST_FIXED_COUNTER;
    const struct model_register control = fixed
                                              ? check_register(at, REGISTER_FIXED_CONTROL, counter, "fixed control", 0)
                                              : check_register(at, REGISTER_CONTROL, counter, "control", index);
    const struct model_register count =
        check_register(at, REGISTER_COUNTER, counter, fixed ? "fixed counter" : "counter", index);
    const struct model_register load = in_model(counter_load_of(unit, at->instance, at->cpu, counter));
    const uint64_t without_tsx = is_one_of(at->subject, "*", "core-p") ? ~MASK(33, 32) : UINT64_MAX;
    const uint64_t bits = fixed ? control_run_bits(unit, counter) : unit_defined_mask(unit) & without_tsx;

    /* Sources differ on Haswell's UBox, and a difference at the narrower width is right for both. */
    expect(count.width == counter_width(unit, at->instance, counter) +
                              (is_one_of(at->subject, "haswell-ep broadwell-*", "ubox") && !fixed ? 4 : 0),
           at->subject, "counter %u has %u bits", counter, count.width);
    expect(load.role == count.role && load.index == index, at->subject, "counter %u is loaded elsewhere", counter);
    expect(!(bits & ~control.valid), at->subject, "bits 0x%" PRIx64 " of control %u are reserved",
           bits & ~control.valid, counter);
}

static void check_second_registers(const struct address_check *at)
{
    const struct unit *unit = at->subject->unit;

    for (unsigned i = 0; i < 2 * unit->second_register_count; i++) {
        const struct second_register *second = &unit->second_registers[i / 2];

        if (!second->slots[i % 2].address)
            continue;
        /* The four off-module registers are listed in pairs, or alone. */
        const unsigned index =
            second->slots[i % 2].address >> 2 == 0x3e0 >> 2 ? second->slots[i % 2].address % 4 : i % 2;
        const struct model_register found = check_register(at, REGISTER_SECOND, i, second->field, index);
        const uint64_t select = second->slots[i % 2].select, value = second->valid & 0xf;

        expect(!(second->valid & ~found.valid), at->subject, "bits 0x%" PRIx64 " of %s are reserved",
               second->valid & ~found.valid, second->field);
        if (!found.unit)
            continue;
        const unsigned counter = lowest_bit(general_counters_for(at->subject, select));

        simctl("poke cpu:%u %u %" PRIu64 " poke cpu:%u %u 0 poke cpu:%u %u %" PRIu64, at->cpu,
               second->slots[i % 2].address, value, at->cpu, 0xc1 + counter, at->cpu, 0x186 + counter,
               select | 0x430000);
        simctl("inject cpu:%u %" PRIu64 "/%" PRIu64 ",extra=%" PRIu64 " 7", at->cpu, select & 0xff, select >> 8, value);
        expect(simctl_number("peek cpu:%u %u", at->cpu, 0xc1 + counter) == 7, at->subject,
               "0x%" PRIx64 " does not heed MSR 0x%x", select, second->slots[i % 2].address);
        simctl("poke cpu:%u %u 0 poke cpu:%u %u 0", at->cpu, 0x186 + counter, at->cpu, second->slots[i % 2].address);
    }
}

static void check_free_counter(const struct address_check *at, unsigned index)
{
    const struct free_counter *counter = &at->subject->unit->free_counters[index];
    const char *name = text_equal(counter->name, "energy-core") ? "energy-cores" : counter->name;

    if (counter->address == 0x10 || at->instance->space == SPACE_HWMON)
        return;              /* the model computes it, and has no cell for it */
    if (counter->width == 1) /* a bit of a status register */
        name = counter->address == 0x1b1 ? "temp-pkg" : "limit reasons";
    /* The model numbers a memory controller's totals, in the same order. */
    const struct model_register found = at->instance->space == SPACE_MMIO
                                            ? check_register(at, REGISTER_FREE_COUNTER, index, "fixed counter", index)
                                            : check_register(at, REGISTER_FREE_COUNTER, index, name, 0);

    expect(counter->readout.kind == COUNTER_GAUGE || found.width == counter->width, at->subject, "%s has %u bits", name,
           found.width);
}

static void check_instance(const struct address_check *at)
{
    const struct unit *unit = at->subject->unit;

    if (instance_is_spare(at->subject->probed, at->instance))
        return;
    for (uint64_t rest = at->instance->counters; rest; rest &= rest - 1)
        if (unit->free_counter_count)
            check_free_counter(at, lowest_bit(rest));
        else if (lowest_bit(rest) == SHARES_COUNTER)
            check_register(at, REGISTER_COUNTER, SHARES_COUNTER, "shares", 0);
        else
            check_counter(at, lowest_bit(rest));
    for (unsigned i = 0; i < unit->gate_count; i++)
        check_register(at, REGISTER_GATE, i, unit->gates[i].kind == GATE_FREEZE ? "box control" : "global control", 0);
    for (unsigned i = 0; i < ARRAY_SIZE(unit->filters); i++)
        if (unit->filters[i])
            check_register(at, REGISTER_FILTER, i, "filter", i);
    check_second_registers(at);
}

static void check_addresses(const struct subject *subject)
{
    const struct pmu *pmu = subject->probed;

    for (const struct instance *instance = pmu->instances; instance < pmu->instances + pmu->instance_count; instance++)
        check_instance(&(struct address_check){
            subject, instance, instance_cpu(subject->machine, pmu, instance, &subject->machine->online)->id });
    if (is_one_of(subject, "graniterapids *forest", "pcu"))
        return; /* only firmware knows where it is */
    for (size_t i = 0; i < MIN(pmu->instance_count, subject->nominal->instance_count); i++)
        expect(pmu->instances[i].space != SPACE_MSR || pmu->instances[i].box != subject->nominal->instances[i].box ||
                   pmu->instances[i].base == subject->nominal->instances[i].base,
               subject, "box %u is at 0x%" PRIx64 ", but --model has 0x%" PRIx64, pmu->instances[i].box,
               pmu->instances[i].base, subject->nominal->instances[i].base);
}

static void every_register_is_where_the_model_has_it_when_probed_and_with_model(void **state)
{
    (void)state;
    sweep(check_addresses, 20000);
}

/* ---- Poll periods */

/* What real parts reach, in counts a second. */
static double real_rate(const struct subject *subject)
{
    const char *name = subject->unit->perf_name;

    if (text_after(name, "power"))
        return 1000 * 65536.0; /* a platform's 1 kW, in 2^-16 J */
    if (text_equal(name, "throttle"))
        return 1024; /* all of the time, in its usual unit */
    if (text_equal(name, "msr"))
        return 1e4; /* SMIs of 100 microseconds, back to back */
    if (text_after(name, "uncore_") && subject->unit->free_counter_count)
        return 80e9 / 64; /* the lines of two channels of DDR4-5000 */
    if (text_after(name, "uncore_"))
        return 128 * 4e9; /* a full queue's occupancy */
    return 64 * 6.2e9;    /* Zen 5's FLOPs a cycle, at the clock of a Core i9-14900KS */
}

static void check_periods(const struct subject *subject)
{
    const struct instance *instance = subject->probed->instances;
    const enum register_role role = subject->unit->free_counter_count ? REGISTER_FREE_COUNTER : REGISTER_COUNTER;
    struct plan plan = { 0 };

    for (uint64_t rest = instance->counters & ~BIT(SHARES_COUNTER); rest; rest &= rest - 1)
        plan_add_counter(&plan, &(struct unit_register){ subject->probed, instance, role, lowest_bit(rest), 0 },
                         subject->cpu);
    for (const struct plan_counter *counter = plan.counters; counter < plan.counters + plan.counter_count; counter++) {
        if (counter->readout.kind == COUNTER_GAUGE)
            continue;
        const double turn = (double)low_bits(counter->width) / real_rate(subject);

        expect(counter->width == 64 ? counter->poll_seconds == 0
                                    : counter->poll_seconds <= turn && counter->poll_seconds > turn / 10,
               subject, "%u bits can wrap in %.0f s, and are trusted for %u s", counter->width, turn,
               counter->poll_seconds);
    }
    plan_free(&plan);
}

static void every_counter_is_read_before_it_can_wrap_and_not_much_more_often(void **state)
{
    (void)state;
    sweep(check_periods, 700);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_code_gets_only_the_counters_and_second_register_that_intel_lists),
        cmocka_unit_test(no_code_gets_a_counter_that_linux_keeps_it_off),
        cmocka_unit_test(every_field_has_the_bits_of_linuxs_format_file),
        cmocka_unit_test(every_register_is_where_the_model_has_it_when_probed_and_with_model),
        cmocka_unit_test(every_counter_is_read_before_it_can_wrap_and_not_much_more_often),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
