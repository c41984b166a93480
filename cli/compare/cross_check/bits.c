#include "cli/compare/cross_check/bits.h"

#include "arch/events/translate.h"
#include "arch/pmu/codec.h"
#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    OTHER_UNIT = 129 /* a distance beyond that of any two encodings */
};

/* The event's encoding as it would have to be in that counter. A fixed counter has a code of its own, and the code
 * says which slot of a second register is used. */
static struct encoding expected_in(const struct speller *speller, const struct own_event *own,
                                   const struct running_counter *counter)
{
    const struct unit *unit = own->event->pmu->unit;
    const unsigned index = counter->at.index, fixed = index - FIRST_FIXED_COUNTER;
    struct encoding expected = own->event->encoding;
    const struct second_register *second = unit_second_register(unit, expected.control);
    struct event_list twin = { 0 };
    char *formula = NULL;

    if (index >= FIRST_FIXED_COUNTER && fixed_can_count(unit, fixed, expected.control) &&
        (unit_fixed_index(unit, expected.control) == (int)fixed ||
         unit_constraint(unit, expected.control).counters & BIT(index)))
        return fixed_decode(unit, fixed, fixed_encode(unit, fixed, expected.control));
    if (unit_fixed_index(unit, expected.control) >= 0 &&
        spelling_resolve(speller, own->perf, &twin, &formula, &(struct error){ 0 }) && twin.count)
        expected = twin.items->encoding;
    if (second && second == unit_second_register(unit, counter->found.encoding.control))
        expected.control = (expected.control & ~second->mask) | (counter->found.encoding.control & second->mask);
    event_list_free(&twin);
    free(formula);
    return expected;
}

/* perf always asks for an interrupt, which changes no count. Host-only is named apart. */
static struct encoding differing_bits(const struct unit *unit, struct encoding a, struct encoding b)
{
    const uint64_t ignored = unit_role_mask(unit, FIELD_INTERRUPT) | unit_role_mask(unit, FIELD_ENABLE) |
                             unit->control_strobes | unit->guest_filter.host;

    return (struct encoding){ (a.control ^ b.control) & ~ignored, a.extra ^ b.extra };
}

static unsigned distance(const struct lineup *lineup, const struct own_event *own,
                         const struct running_counter *counter)
{
    if (counter->at.pmu != own->event->pmu)
        return OTHER_UNIT;
    const struct encoding bits =
        differing_bits(counter->at.pmu->unit, expected_in(&lineup->speller, own, counter), counter->found.encoding);

    return bit_count(bits.control) + bit_count(bits.extra);
}

/* Of perf's counters, the one that is most like the event; NULL if perf has none. */
static const struct running_counter *nearest_counter(const struct lineup *lineup, const struct own_event *own,
                                                     const struct running_counters *running, unsigned *least)
{
    const struct running_counter *nearest = NULL;

    *least = OTHER_UNIT + 1;
    for (size_t i = 0; *least && i < running->count; i++) {
        const struct running_counter *counter = &running->items[i];
        const unsigned apart =
            counter->is_perfs && !counter->found.is_second_half ? distance(lineup, own, counter) : *least;

        if (apart < *least) {
            nearest = counter;
            *least = apart;
        }
    }
    return nearest;
}

static void print_bit_numbers(FILE *out, uint64_t bits)
{
    struct cpuset numbers = { .words = { bits } };
    char *list = cpuset_format(&numbers);

    fprintf(out, "bit%s %s", bit_count(bits) > 1 ? "s" : "", list);
    free(list);
}

static void print_register(FILE *out, const struct unit *unit, struct encoding ours, struct encoding theirs,
                           bool in_extra)
{
    const struct encoding both = differing_bits(unit, ours, theirs);
    uint64_t unnamed = in_extra ? both.extra : both.control;

    if (!unnamed)
        return;
    fprintf(out, "; %s is %#" PRIx64 " in perf and %#" PRIx64 " in msrstat",
            in_extra ? "the filter or second register" : "the control", in_extra ? theirs.extra : theirs.control,
            in_extra ? ours.extra : ours.control);
    ARRAY_FOR_EACH (const struct field, field, unit->fields, unit->field_count) {
        if (field->in_extra != in_extra || !(field_mask(field) & unnamed) || !field_applies(unit, field, ours.control))
            continue;
        fprintf(out, ", %s is %#" PRIx64 " and not %#" PRIx64 " (", field->name, field_get(field, theirs),
                field_get(field, ours));
        print_bit_numbers(out, field_mask(field) & unnamed);
        fputc(')', out);
        unnamed &= ~field_mask(field);
    }
    if (unnamed) {
        fputs(", and they differ in undocumented ", out);
        print_bit_numbers(out, unnamed);
    }
}

static void name_difference(struct lineup *lineup, const struct perf_string *string,
                            const struct running_counter *counter)
{
    const struct unit *ours = string->own->event->pmu->unit, *theirs = counter->at.pmu->unit;
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);

    if (counter->at.pmu == string->own->event->pmu) {
        const struct encoding expected = expected_in(&lineup->speller, string->own, counter);

        print_register(out, ours, expected, counter->found.encoding, false);
        print_register(out, ours, expected, counter->found.encoding, true);
    } else {
        fprintf(out, "; perf wrote %#" PRIx64 " to a control of %s, and msrstat writes %#" PRIx64 " to one of %s",
                counter->found.encoding.control, theirs->perf_name, string->own->event->encoding.control,
                ours->perf_name);
    }
    fclose(out);
    notes_add(&lineup->notes, NOTE_WARNING, NOTE_OTHER_BITS, "for %s, perf did not program what msrstat does for %s:%s",
              string->text, string->own->event->name, text + 1);
    free(text);
}

static bool has_one_of_perfs(const struct running_counters *running)
{
    for (size_t i = 0; i < running->count; i++)
        if (running->items[i].is_perfs)
            return true;
    return false;
}

/* Returns whether perf programmed the string's event. */
static bool judge(struct lineup *lineup, struct perf_string *string, const struct running_counters *running)
{
    unsigned apart;

    if (!has_one_of_perfs(running))
        notes_add(&lineup->notes, NOTE_WARNING, "bits-unseen",
                  "for %s, perf programmed no counter that msrstat can read, so its bits were not checked",
                  string->text);
    const struct running_counter *counter = string->own ? nearest_counter(lineup, string->own, running, &apart) : NULL;

    if (!counter)
        return false;
    const struct event *event = string->own->event;

    if (!string->read.count && counter->at.pmu == event->pmu)
        string->cpus = string->own->cpus; /* only now is its unit known, which several CPUs may share */
    string->is_other_event = apart > 0;
    if (apart)
        name_difference(lineup, string, counter);
    else if ((counter->found.encoding.control ^ event->encoding.control) & event->pmu->unit->guest_filter.host)
        notes_add(&lineup->notes, NOTE_INFO, "host-only",
                  "only one of the tools set the host-only bit (bit %u), and so leaves out what virtual machines do",
                  lowest_bit(event->pmu->unit->guest_filter.host));
    return !apart;
}

static bool is_taken(const struct lineup *lineup, const struct own_event *own)
{
    for (size_t i = 0; i < lineup->string_count; i++)
        if (lineup->strings[i].own && text_equal(lineup->strings[i].own->perf, own->perf))
            return true;
    return false;
}

/* Gives the string the free event that is most like what perf programmed for it, if that is within `most` bits. */
static void find_own_event(struct lineup *lineup, struct perf_string *string, const struct running_counters *running,
                           unsigned most)
{
    const struct own_event *best = NULL;
    unsigned apart;

    ARRAY_FOR_EACH (const struct own_event, own, lineup->own, lineup->own_count)
        if (event_has_control(own->event) && cpuset_count(&own->cpus) && !is_taken(lineup, own) &&
            nearest_counter(lineup, own, running, &apart) && (best ? apart < most : apart <= most)) {
            best = own;
            most = apart;
        }
    string->own = best;
}

/* Exact matches go first, so that a wrong string cannot take the event of a right one. */
static void pair_users_strings(struct lineup *lineup, const struct running_counters *trials)
{
    static const unsigned rounds[] = { 0, OTHER_UNIT - 1, OTHER_UNIT };

    for (size_t round = 0; round < ARRAY_SIZE(rounds); round++)
        for (size_t i = 0; i < lineup->string_count; i++)
            if (!lineup->strings[i].own)
                find_own_event(lineup, &lineup->strings[i], &trials[i], rounds[round]);
}

static bool is_programmed(const struct perf_string *string)
{
    return cpuset_count(&string->cpus) && (!string->read.count || event_has_control(string->read.items));
}

/* A trial of all does not say which counter is for which string, and misses events among which perf takes turns. */
static bool needs_own_trial(const struct lineup *lineup, const struct perf_string *string,
                            const struct running_counters *running)
{
    unsigned apart;

    return is_programmed(string) && lineup->string_count > 1 &&
           (!string->own || !nearest_counter(lineup, string->own, running, &apart) || apart);
}

bool bits_check(struct lineup *lineup, const struct running_counters *running, struct error *err)
{
    struct running_counters *trials = xcalloc(lineup->string_count, sizeof *trials);
    size_t same = 0;
    bool ok = true;

    for (size_t i = 0; ok && i < lineup->string_count; i++)
        if (needs_own_trial(lineup, &lineup->strings[i], running))
            ok = trial_run(lineup, &lineup->strings[i], &trials[i], err);
        else if (is_programmed(&lineup->strings[i]))
            trials[i] = *running;
    if (ok && lineup->strings_are_users)
        pair_users_strings(lineup, trials);
    for (size_t i = 0; i < lineup->string_count; i++) {
        struct perf_string *string = &lineup->strings[i];

        same += ok && is_programmed(string) && judge(lineup, string, &trials[i]);
        if (trials[i].items != running->items)
            free(trials[i].items);
    }
    if (same)
        notes_add(&lineup->notes, NOTE_INFO, "same-bits",
                  "perf programmed %zu event%s just as msrstat does, apart from the interrupt bit", same,
                  same > 1 ? "s" : "");
    free(trials);
    return ok;
}
