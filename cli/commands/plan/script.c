/* A plan as a POSIX shell script for msr-tools, setpci and BusyBox's devmem, which is also a recipe. */
#include "arch/access/access.h"
#include "arch/access/regmap.h"
#include "arch/pmu/codec.h"
#include "arch/pmu/label.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/commands/labels.h"
#include "cli/commands/plan/formats.h"
#include "cli/print/prose.h"
#include "pci/config.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    SHELL_BITS = 63,       /* some shells cannot read a number with bit 63 set */
    MSR_TOOLS_CPUS = 256,  /* msr-tools 1.3 refuses -p beyond */
    STATUS_NO_COUNT = 125, /* as of msrstat run */
};

struct writer {
    const struct printed_plans *printed;
    const struct plan *plan;
    FILE *out;
    const struct op **changes; /* the first op to change each register; its old value is in $oldINDEX */
    size_t change_count;
    struct regmap saved_bytes;
};

static bool is_two_dwords(struct reg reg)
{
    return reg.space == SPACE_PCI && reg.bytes == 8;
}

static struct label pci_register(struct reg reg, unsigned dword)
{
    return label_of("%" PRIx64 ".%c", reg.address + 4 * (uint64_t)dword, "?bw?l???l"[reg.bytes]);
}

/* A command that prints the register, or one dword of a PCI register; in C's notation but for setpci. */
static struct label read_command(struct reg reg, unsigned dword)
{
    if (reg.space == SPACE_MSR)
        return label_of("rdmsr -p %" PRIu64 " -c 0x%" PRIx64, reg.device, reg.address);
    if (reg.space == SPACE_PCI)
        return label_of("setpci -s %s %s", pci_name(reg.device).text, pci_register(reg, dword).text);
    if (reg.space == SPACE_HWMON)
        return label_of("cat %s", reg_name(reg).text);
    return label_of("busybox devmem 0x%" PRIx64 " %u", reg.address, 8U * reg.bytes);
}

static struct label read_bits_command(struct reg reg, unsigned high, unsigned low)
{
    if (reg.space != SPACE_MSR)
        return read_command(reg, 0);
    return label_of("rdmsr -p %" PRIu64 " -f %u:%u -c 0x%" PRIx64, reg.device, high, low, reg.address);
}

/* All but the value. */
static struct label write_command(struct reg reg)
{
    if (reg.space == SPACE_MSR)
        return label_of("wrmsr -p %" PRIu64 " 0x%" PRIx64, reg.device, reg.address);
    return reg.space == SPACE_PCI ? label_of("setpci -s %s", pci_name(reg.device).text) : read_command(reg, 0);
}

static int print_pci_value(FILE *out, struct reg reg, unsigned dword, uint64_t mask, uint64_t value)
{
    const uint64_t all = reg_mask(reg) & MASK(31, 0);

    mask = mask >> 32 * dword & all;
    if (!mask)
        return 0;
    const int length = fprintf(out, " %s=%" PRIx64, pci_register(reg, dword).text, value >> 32 * dword & mask);

    return length + (mask == all ? 0 : fprintf(out, ":%" PRIx64, mask));
}

/* Returns its length. */
static int print_write(FILE *out, struct reg reg, uint64_t mask, uint64_t value)
{
    const uint64_t readable = low_bits(SHELL_BITS);
    const bool negative = value & ~readable;
    int length = fprintf(out, "%s", write_command(reg).text);

    if (reg.space == SPACE_PCI) {
        for (unsigned dword = 0; dword <= is_two_dwords(reg); dword++)
            length += print_pci_value(out, reg, dword, mask, value);
        return length;
    }
    if (mask == reg_mask(reg))
        return length + fprintf(out, " 0x%" PRIx64, value);
    if (reg.space == SPACE_MSR)
        return length +
               fprintf(out, " %s$(($(%s) & ~0x%" PRIx64 " | 0x%" PRIx64 "%s))", negative ? "-- " : "",
                       (mask & ~readable ? read_bits_command(reg, SHELL_BITS - 1, 0) : read_command(reg, 0)).text,
                       mask & readable, value & readable, negative ? " | 1 << 63" : "");
    return length +
           fprintf(out, " $(($(%s) & ~0x%" PRIx64 " | 0x%" PRIx64 "))", read_command(reg, 0).text, mask, value);
}

static void end_with_comment(FILE *out, int length, const char *comment)
{
    fprintf(out, "%*s# ", length < 46 ? 48 - length : 2, "");
    text_print_safe(out, comment);
    fputc('\n', out);
}

static void end_with_register(const struct writer *writer, int length, struct reg reg)
{
    struct unit_register at;

    if (register_identify(writer->printed->machine, reg, &at))
        end_with_comment(writer->out, length, register_label(&at).text);
    else
        fputc('\n', writer->out);
}

static void print_ops(const struct writer *writer, const struct ops *ops)
{
    ARRAY_FOR_EACH (const struct op, op, ops->items, ops->count)
        if (op_writes(op))
            end_with_comment(writer->out, print_write(writer->out, op->reg, op->mask, op->value), op->comment);
        else if (op->kind == OP_READ)
            end_with_comment(writer->out, fprintf(writer->out, "%s", read_command(op->reg, 0).text), op->comment);
}

/* ---- Saving and restoring */

static void find_changes(struct writer *writer, const struct ops *ops)
{
    ARRAY_FOR_EACH (const struct op, op, ops->items, ops->count) {
        uint64_t saved_bytes = 0;

        regmap_get(&writer->saved_bytes, op->reg, &saved_bytes);
        if ((op->kind != OP_CONTROL && op->kind != OP_COUNTER) || saved_bytes >= op->reg.bytes)
            continue;
        regmap_put(&writer->saved_bytes, op->reg, op->reg.bytes);
        *ARRAY_APPEND(writer->changes, writer->change_count) = op;
    }
}

static void print_saves(const struct writer *writer)
{
    fputs("\n# Save the registers that will change\n", writer->out);
    for (size_t i = 0; i < writer->change_count; i++) {
        const struct reg reg = writer->changes[i]->reg;

        end_with_register(writer, fprintf(writer->out, "old%zu=$(%s)", i, read_command(reg, 0).text), reg);
        if (is_two_dwords(reg))
            fprintf(writer->out, "old%zu_high=$(%s)\n", i, read_command(reg, 1).text);
    }
}

static void print_restore(const struct writer *writer, size_t change)
{
    const struct reg reg = writer->changes[change]->reg;

    fprintf(writer->out, "    %s ", write_command(reg).text);
    if (reg.space != SPACE_PCI)
        fprintf(writer->out, "\"$old%zu\"", change);
    else
        fprintf(writer->out, "%s=\"$old%zu\"", pci_register(reg, 0).text, change);
    if (is_two_dwords(reg))
        fprintf(writer->out, " %s=\"$old%zu_high\"", pci_register(reg, 1).text, change);
    fputc('\n', writer->out);
}

static void print_releases(FILE *out, const struct ops *ops)
{
    ARRAY_FOR_EACH (const struct op, op, ops->items, ops->count)
        if (op->release)
            fprintf(out, "    %s 0x%" PRIx64 "\n", write_command(op->reg).text, op->release);
}

/* Counters come last, when what we started has stopped. */
static void print_restores(const struct writer *writer)
{
    fputs("\n# Put them back on the way out: controls, then counters\nrestore() {\n    set +e\n", writer->out);
    print_releases(writer->out, &writer->plan->setup);
    print_releases(writer->out, &writer->plan->closing);
    for (int counters = 0; counters <= 1; counters++)
        for (size_t i = writer->change_count; i-- > 0;)
            if ((writer->changes[i]->kind == OP_COUNTER) == counters)
                print_restore(writer, i);
    fputs("}\ntrap restore EXIT\ntrap 'exit 130' HUP INT QUIT PIPE TERM\n", writer->out);
}

/* ---- Checks, which a recipe's reader passes over, as msrstat makes its own */

static void print_test(FILE *out, struct guard guard)
{
    const uint64_t mask = guard.mask & low_bits(is_two_dwords(guard.reg) ? 32 : SHELL_BITS);

    fprintf(out, "[ $((%s$(%s) & 0x%" PRIx64 ")) -eq $((0x%" PRIx64 ")) ] || ",
            guard.reg.space == SPACE_PCI ? "0x" : "", read_bits_command(guard.reg, SHELL_BITS - 1, 0).text, mask,
            guard.value & mask);
}

/* One that the plan borrows, by --force, is known to be busy. */
static void print_busy_check(const struct writer *writer, struct reg counter)
{
    struct unit_register at;

    if (!register_identify(writer->printed->machine, counter, &at) || at.pmu->unit->free_counter_count ||
        at.instance->busy & BIT(at.index))
        return;
    const struct reg control = control_of(at.pmu->unit, at.instance, (uint32_t)counter.device, at.index);

    if (!regmap_has(&writer->saved_bytes, control))
        return;
    print_test(writer->out, (struct guard){ .reg = control, .mask = control_run_bits(at.pmu->unit, at.index) });
    fprintf(writer->out, "busy='%s'\n", register_label(&at).text);
}

static void print_busy_checks(const struct writer *writer)
{
    fputs("\n# Leave alone a counter that someone else is using\nbusy=\n", writer->out);
    for (size_t i = 0; i < writer->plan->counter_count; i++)
        if (!counter_has_base(&writer->plan->counters[i]))
            print_busy_check(writer, writer->plan->counters[i].reg);
    fprintf(writer->out,
            "[ -z \"$busy\" ] || echo \"$0: $busy is in use, as by perf or the NMI watchdog\" >&2\n"
            "[ -z \"$busy\" ] || exit %d\n",
            STATUS_NO_COUNT);
}

/* $faultN is empty while counter N can be trusted. Whole seconds can be one short, hence -lt. */
static void print_fault_checks(const struct writer *writer, size_t index)
{
    const struct plan_counter *counter = &writer->plan->counters[index];

    fprintf(writer->out, "fault%zu=\n", index);
    if (counter->overflow == OVERFLOW_SATURATES)
        fprintf(writer->out, "[ $((end%zu)) -lt $((0x%" PRIx64 ")) ] || fault%zu=overflowed\n", index,
                low_bits(counter->width), index);
    else if (counter->poll_seconds && counter->readout.kind == COUNTER_CUMULATIVE)
        fprintf(writer->out, "[ $((ended - began)) -lt %" PRIu32 " ] || fault%zu=overflowed\n", counter->poll_seconds,
                index);
    for (size_t i = 0; i < counter->guard_count; i++) {
        print_test(writer->out, writer->plan->guards[counter->guards[i]]);
        fprintf(writer->out, "fault%zu=disturbed\n", index);
    }
    fprintf(writer->out, "[ -z \"$fault%zu\" ] || status=%d\n", index, STATUS_NO_COUNT);
}

/* ---- Counting */

static unsigned shell_width(const struct plan_counter *counter)
{
    return MIN(counter->width, SHELL_BITS);
}

static void print_sample(const struct writer *writer, const char *name, size_t index)
{
    const struct plan_counter *counter = &writer->plan->counters[index];
    const struct reg reg = counter->reg;

    if (!is_two_dwords(reg)) {
        end_with_register(
            writer,
            fprintf(
                writer->out, "%s%zu=$(%s)", name, index,
                read_bits_command(reg, counter->readout.shift + shell_width(counter) - 1, counter->readout.shift).text),
            reg);
        return;
    }
    /* If the low half carried between the reads of the high one, its top bit tells whether before or after. */
    fprintf(writer->out, "high=0x$(%s); low=0x$(%s); again=0x$(%s)\n", read_command(reg, 1).text,
            read_command(reg, 0).text, read_command(reg, 1).text);
    end_with_register(
        writer, fprintf(writer->out, "%s%zu=$(((again + (low >> 31) * (high - again)) << 32 | low))", name, index),
        reg);
}

static bool has_split_counters(const struct plan *plan)
{
    for (size_t i = 0; i < plan->counter_count; i++)
        if (is_two_dwords(plan->counters[i].reg))
            return true;
    return false;
}

static bool is_share(const struct plan *plan, const struct count_source *source)
{
    return source->counter != NO_INDEX && plan->counters[source->counter].readout.method == READ_SHARES;
}

static void print_samples(const struct writer *writer, const char *name)
{
    for (size_t i = 0; i < writer->plan->counter_count; i++)
        if (writer->plan->counters[i].readout.method != READ_SHARES)
            print_sample(writer, name, i);
}

static void print_share_samples(const struct writer *writer)
{
    const struct plan *plan = writer->plan;

    ARRAY_FOR_EACH (const struct count_source, source, plan->sources, plan->source_count)
        if (is_share(plan, source))
            fprintf(writer->out, "share%td=$(%s)\n", source - plan->sources,
                    read_bits_command(plan->counters[source->counter].reg, 8U * source->share + 7, 8U * source->share)
                        .text);
}

/* The mean of its two readings, in whole steps. */
static void print_gauge(FILE *out, const struct plan *plan, size_t index)
{
    const struct plan_counter *counter = &plan->counters[index];

    fprintf(out, "\"${fault%zu:-$(((", index);
    if (counter->readout.method == READ_BELOW_BASE)
        fprintf(out, "start%zu + end%zu - ", counter->base, counter->base);
    fprintf(out, "(start%zu + end%zu)) / 2))}\" ", index, index);
}

static void print_count(const struct writer *writer, const struct count_source *source)
{
    const struct plan *plan = writer->plan;
    const struct event *event = &writer->printed->events->items[source->event];
    char *name = text_safe(event->name);

    fputs("printf '%s\\t%s\\t%s\\t%s\\n' ", writer->out);
    if (source->counter == NO_INDEX)
        fputs("unavailable ", writer->out);
    else if (plan->counters[source->counter].readout.kind == COUNTER_GAUGE)
        print_gauge(writer->out, plan, source->counter);
    else if (is_share(plan, source))
        fprintf(writer->out, "\"${fault%zu:-$((end%zu * share%td / 255))}\" ", plan->counters[source->counter].base,
                plan->counters[source->counter].base, source - plan->sources);
    else
        fprintf(writer->out, "\"${fault%zu:-$(((end%zu - start%zu) & 0x%" PRIx64 "))}\" ", source->counter,
                source->counter, source->counter, low_bits(shell_width(&plan->counters[source->counter])));
    text_print_shell_word(writer->out, name);
    fprintf(writer->out, " %s %s", printed_pmu_label(event->pmu->unit, source->instance).text,
            printed_scope_label(writer->printed->machine, source->scope, source->cpu).text);
    if (source->unit_name)
        fprintf(writer->out, "  # in units of %.9g %s", source->scale, source->unit_name);
    fputc('\n', writer->out);
    free(name);
}

static void print_limits(const struct writer *writer)
{
    uint32_t seconds = UINT32_MAX;
    bool many_cpus = false;

    for (size_t i = 0; i < writer->plan->counter_count; i++) {
        const struct plan_counter *counter = &writer->plan->counters[i];

        if (counter->poll_seconds && counter->readout.kind == COUNTER_CUMULATIVE && counter->poll_seconds < seconds)
            seconds = counter->poll_seconds;
        many_cpus = many_cpus || (counter->reg.space == SPACE_MSR && counter->reg.device >= MSR_TOOLS_CPUS);
    }
    if (seconds != UINT32_MAX)
        fprintf(writer->out, "# It does not poll, so from %" PRIu32 " seconds on a count may be 'overflowed'.\n",
                seconds);
    if (many_cpus)
        fprintf(writer->out, "# warning: msr-tools 1.3 refuses CPU numbers from %d up.\n", MSR_TOOLS_CPUS);
}

static bool has_example_addresses(const struct writer *writer)
{
    for (size_t i = 0; writer->printed->machine->origin == MACHINE_NOMINAL && i < writer->change_count; i++)
        if (writer->changes[i]->reg.space != SPACE_MSR)
            return true;
    return false;
}

static void print_head(const struct writer *writer)
{
    const struct printed_plans *printed = writer->printed;

    fprintf(writer->out, "#!/bin/sh\n# Made by msrstat plan, for %s.\n", printed_machine_label(printed->machine).text);
    if (printed->passes > 1)
        fprintf(writer->out, "# This is pass %zu of %zu.\n", printed->first_number, printed->passes);
    fputs("# As root: sh THIS_FILE COMMAND...   or: msrstat run --recipe THIS_FILE -- COMMAND...\n"
          "# It prints count, event, PMU and place, separated by tabs, and puts back what it found.\n",
          writer->out);
    print_limits(writer);
    notes_print(&printed->notes, "# ", writer->out);
    fputs("set -eu\n: \"${1:?name the command to measure}\"\n", writer->out);
    if (has_example_addresses(writer))
        fputs(
            ": \"${ADDRESSES_CHECKED:?set this once the PCI and memory addresses below are those of this machine}\"\n",
            writer->out);
}

void plan_print_script(const struct printed_plans *printed, FILE *out)
{
    struct writer writer = { .printed = printed, .plan = printed->plans, .out = out };
    char *cpus = cpuset_format(&printed->pinned);

    find_changes(&writer, &writer.plan->setup);
    find_changes(&writer, &writer.plan->closing);
    print_head(&writer);
    print_busy_checks(&writer);
    print_saves(&writer);
    print_restores(&writer);
    fputs("\n# Set up\n", out);
    print_ops(&writer, &writer.plan->setup);
    fputs("\n# Read the counters, run the command, read them again\nstatus=0\nbegan=$(date +%s)\n", out);
    if (has_split_counters(writer.plan))
        fputs("# A PCI counter comes in halves, so the high one is read twice, to catch a carry\n", out);
    print_samples(&writer, "start");
    fprintf(out, "%s%s%s\"$@\" || status=$?\n", *cpus ? "taskset -c " : "", cpus, *cpus ? " " : "");
    print_samples(&writer, "end");
    print_share_samples(&writer);
    fputs("ended=$(date +%s)\n\n# No number for a counter that may have overflowed, or whose controls were changed\n",
          out);
    for (size_t i = 0; i < writer.plan->counter_count; i++)
        if (writer.plan->counters[i].readout.method != READ_SHARES)
            print_fault_checks(&writer, i);
    print_ops(&writer, &writer.plan->closing);
    fputs("\n# Report each difference; its mask undoes a wrap\n", out);
    for (size_t i = 0; i < writer.plan->source_count; i++)
        print_count(&writer, &writer.plan->sources[i]);
    fputs("exit $status\n", out);
    regmap_free(&writer.saved_bytes);
    free(writer.changes);
    free(cpus);
}
