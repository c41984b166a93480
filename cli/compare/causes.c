/* The reasons for a difference that two files can prove. */
#include "cli/compare/pair.h"

#include "arch/events/intent.h"
#include "arch/pmu/codec.h"
#include "arch/pmu/prefetch.h"
#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/compare/verdicts.h"
#include "cli/formats/foreign/foreign.h"
#include "cli/results/codes.h"

#include <stdlib.h>
#include <string.h>

#define HEX_DIGITS "0123456789abcdefABCDEF"

/* The number in rNNN, PMU/rNNN/ or PMU/config=N/. */
static bool raw_code_of(const char *name, uint64_t *code)
{
    const char *config = strstr(name, "config="), *slash = strchr(name, '/');
    const char *digits = text_after(slash ? slash + 1 : name, "r");
    char *end;

    if (config) {
        *code = strtoull(config + strlen("config="), NULL, 0);
        return true;
    }
    if (!digits || !*digits || !strchr(HEX_DIGITS, *digits))
        return false;
    *code = strtoull(digits, &end, 16);
    return !*end || strchr(":/, ", *end);
}

static uint64_t code_of(const struct event *event)
{
    return event->encoding.control & unit_role_mask(event->pmu->unit, FIELD_FORMAT);
}

/* Whether `code` is the event's umask and number, written one after the other. */
static bool is_pasted(uint64_t code, const struct event *event)
{
    const struct field *number = unit_field(event->pmu->unit, "event"), *umask = unit_field(event->pmu->unit, "umask");

    for (unsigned bits = 8; number && umask && bits <= 16; bits += 4)
        if ((code & low_bits(bits)) == field_get(number, event->encoding) &&
            code >> bits == field_get(umask, event->encoding))
            return true;
    return false;
}

/* The mistakes (SLIP_...) that would turn the event `meant` into `wrong`; 0 if none would. */
static unsigned slips_between(const struct speller *speller, const struct item *wrong, const struct item *meant)
{
    const struct unit *unit = wrong->event.pmu->unit, *meant_unit = meant->event.pmu->unit;
    const bool same_unit = text_equal(unit->perf_name, meant_unit->perf_name);
    const unsigned pmu_slip = same_unit ? 0 : SLIP_WRONG_PMU;
    struct catalogue_entry entry;
    uint64_t code;

    if (meant_unit->max_counters == 0 || unit->max_counters == 0 || (!same_unit && meant_unit->scope <= SCOPE_CORE))
        return 0;
    if (!raw_code_of(wrong->name, &code))
        return code_of(&wrong->event) == code_of(&meant->event) && strstr(wrong->name, "event=") &&
                       !catalogue_name_of(speller->catalogue, unit, wrong->event.encoding, &entry)
                   ? pmu_slip
                   : 0;
    if (code == code_of(&meant->event))
        return pmu_slip;
    return is_pasted(code, &meant->event) ? pmu_slip | SLIP_MISPLACED_BITS : 0;
}

static void blame_slips(struct pair *pair, unsigned wrong, unsigned slips)
{
    const struct unit *unit = pair->items[wrong]->event.pmu->unit, *meant = pair->items[!wrong]->event.pmu->unit;
    const struct side *side = &pair->sides[wrong];
    const bool on_core = unit->scope == SCOPE_CPU;
    const bool by_perf = notes_have(&side->source->result->notes, NOTE_FROM_PERF);

    pair->right = !wrong;
    if (slips & SLIP_WRONG_PMU)
        pair_blame(pair, NOTE_WARNING, "wrong-pmu", "%s%s counted on %s%s, and %s on the %s (%s)%s",
                   by_perf ? "perf in " : "", side->letter, on_core ? "the core PMU" : "the PMU ",
                   on_core ? "" : unit->perf_name, pair->sides[!wrong].letter, meant->title, meant->perf_name,
                   on_core ? ": a raw code with no PMU before it is a core event" : "");
    if (slips & SLIP_MISPLACED_BITS)
        pair_blame(pair, NOTE_WARNING, "misplaced-bits",
                   "the raw code in %s is the umask followed by the event number, but the register of %s keeps their "
                   "high bits elsewhere; give event= and umask=, and perf places them",
                   side->letter, meant->perf_name);
}

static bool try_slips(struct pair *pair)
{
    for (unsigned left = SIDES; left; left--) {
        const unsigned wrong = left - 1;
        const unsigned slips =
            slips_between(pair->sides[wrong].source->speller, pair->items[wrong], pair->items[!wrong]);

        if (slips) {
            blame_slips(pair, wrong, slips);
            return true;
        }
    }
    return false;
}

/* If A's item is the bus clock, B's unpaired reference clock, and the reverse; else NULL. */
static struct item *other_clock(const struct pair *pair, unsigned *bus_side)
{
    const struct item *item = pair->items[SIDE_A];
    const struct side *other = &pair->sides[SIDE_B];
    char *bus = key_of_spelling(other->source->speller, "bus-cycles");
    char *reference = key_of_spelling(other->source->speller, "ref-cycles");
    struct item *found = NULL;

    if (bus && reference && (text_equal(item->key, bus) || text_equal(item->key, reference))) {
        *bus_side = text_equal(item->key, bus) ? SIDE_A : SIDE_B;
        found = side_find(other, item->region, *bus_side == SIDE_A ? reference : bus);
    }
    free(reference);
    free(bus);
    return found && !found->paired ? found : NULL;
}

/* The two clocks are one event on CPUs where the bus clock's code is also that of CPU_CLK_UNHALTED.REF_TSC_P. */
static bool try_clocks(struct pair *pair)
{
    unsigned bus = SIDE_A;

    pair->items[SIDE_B] = other_clock(pair, &bus);
    if (!pair->items[SIDE_B])
        return false;
    char *twin = key_of_spelling(pair->sides[bus].source->speller, "CPU_CLK_UNHALTED.REF_TSC_P");

    pair->right = !bus;
    pair->other_event = !twin || !text_equal(twin, pair->items[bus]->key);
    free(twin);
    if (pair->other_event)
        pair_blame(pair, NOTE_WARNING, "bus-clock",
                   "%s counted the bus or crystal clock, and %s the reference clock, which runs at the nominal "
                   "frequency: a fixed multiple of it",
                   pair->sides[bus].letter, pair->sides[!bus].letter);
    return true;
}

bool pair_by_mistake(struct pair *pair)
{
    const struct side *other = &pair->sides[SIDE_B];
    const struct item *item = pair->items[SIDE_A];

    if (!item->event.pmu || !other->source->speller)
        return false;
    if (try_clocks(pair))
        return true;
    for (size_t i = 0; i < other->count; i++) {
        struct item *candidate = pair->items[SIDE_B] = &other->items[i];

        if (!candidate->paired && candidate->event.pmu && text_equal(candidate->region, item->region) &&
            try_slips(pair)) {
            pair->other_event = true;
            return true;
        }
    }
    pair->items[SIDE_B] = NULL;
    return false;
}

static const char *modes_name(unsigned modes)
{
    return modes == MODE_USER ? "user mode only" : modes == MODE_KERNEL ? "kernel mode only" : "user and kernel mode";
}

static void check_modes(struct pair *pair)
{
    const unsigned a = pair->items[SIDE_A]->modes, b = pair->items[SIDE_B]->modes;

    if (a != b)
        pair_blame(pair, NOTE_WARNING, a == MODE_USER || b == MODE_USER ? "user-only" : "kernel-only",
                   "A counted %s, and B %s; :u chooses user mode in perf and msrstat, and :KERNEL adds the kernel in "
                   "LIKWID",
                   modes_name(a), modes_name(b));
}

static void check_multiplexing(struct pair *pair, unsigned side)
{
    const struct item *item = pair->items[side];
    bool scaled = false;

    for (size_t i = 0; i < item->values.count; i++)
        scaled |= item->values.items[i].status == COUNT_SCALED;
    if (scaled)
        pair_blame(pair, NOTE_WARNING, "multiplexing",
                   "%s counted for part of the time, and scaled that up to an estimate; count fewer events at once",
                   pair->sides[side].letter);
    else if (notes_have(&pair->sides[side].source->result->notes, "likwid-groups"))
        pair_blame(pair, NOTE_WARNING, "multiplexing",
                   "%s counted each group for part of the time, and did not scale it; count one group at a time",
                   pair->sides[side].letter);
}

static bool counts_cpus(const struct side *side, const struct item *item)
{
    const struct result *result = side->source->result;

    return !notes_have(&result->notes, NOTE_PER_PROCESS) &&
           (!notes_have(&result->notes, NOTE_FROM_PERF) || result->origins->cpus ||
            notes_have(&result->notes, NOTE_SYSTEM_WIDE) || notes_have(&result->notes, NOTE_PER_CPU)) &&
           (!item->event.pmu || item->event.pmu->unit->scope == SCOPE_CPU);
}

static void check_target(struct pair *pair, unsigned side)
{
    if (notes_have(&pair->sides[side].source->result->notes, NOTE_PER_PROCESS) &&
        counts_cpus(&pair->sides[!side], pair->items[!side]))
        pair_blame(pair, NOTE_WARNING, "per-process",
                   "%s counted one process wherever it ran, and %s everything that ran on its CPUs; give perf the same "
                   "CPUs with -C",
                   pair->sides[side].letter, pair->sides[!side].letter);
}

static void check_duration(struct pair *pair, long double tolerance)
{
    const long double a = (long double)pair->items[SIDE_A]->span_ns, b = (long double)pair->items[SIDE_B]->span_ns;

    if (durations_differ(a, b, tolerance))
        pair_blame(pair, NOTE_INFO, "duration", "A counted for %.2Lg s, and B for %.2Lg s", a / NS_PER_SECOND,
                   b / NS_PER_SECOND);
}

/* NULL if the side ran with its prefetchers as it found them. A CSV file keeps only the code, with each count. */
static const char *prefetch_text(const struct side *side)
{
    static const char *const codes[] = { "prefetch-off", "prefetch-by-other" };
    const struct result *result = side->source->result;

    for (size_t code = 0; code < ARRAY_SIZE(codes); code++) {
        for (size_t i = 0; i < result->notes.count; i++)
            if (text_equal(result->notes.items[i].code, codes[code]))
                return result->notes.items[i].text;
        if (result->count_count && codes_have(result->counts->note, codes[code]))
            return "";
    }
    return NULL;
}

static void check_prefetchers(struct pair *pair)
{
    const char *a = prefetch_text(&pair->sides[SIDE_A]), *b = prefetch_text(&pair->sides[SIDE_B]);

    if (!a != !b)
        pair_blame(pair, NOTE_WARNING, "prefetch-differs", "%s ran with prefetchers switched off, and %s did not",
                   a ? "A" : "B", a ? "B" : "A");
    else if (a && text_after(a, PREFETCH_OFF_TEXT) && text_after(b, PREFETCH_OFF_TEXT) && !text_equal(a, b))
        pair_blame(pair, NOTE_WARNING, "prefetch-differs", "A ran without the prefetchers %s; and B without %s",
                   text_after(a, PREFETCH_OFF_TEXT), text_after(b, PREFETCH_OFF_TEXT));
}

static void suggest_intent(struct pair *pair, unsigned side)
{
    const struct speller *speller = pair->sides[side].source->speller;
    const struct item *item = pair->items[side];
    uint64_t code;

    if (!item->event.pmu || !raw_code_of(item->name, &code))
        return;
    const struct intents intents = intents_of_spelling(speller, item->name);
    char *meant =
        intents.count ? codec_perf_string(intents.items->pmu->unit, ALL_BOXES, intents.items->encoding) : NULL;

    if (meant)
        pair_blame(pair, NOTE_WARNING, "likely-intent", "%s in %s names no event of %s; it may have meant %s",
                   item->name, pair->sides[side].letter, item->event.pmu->unit->perf_name, meant);
    free(meant);
}

void pair_find_causes(struct pair *pair, long double tolerance)
{
    if (!pair->items[SIDE_A] || !pair->items[SIDE_B]) {
        suggest_intent(pair, pair->items[SIDE_A] ? SIDE_A : SIDE_B);
        return;
    }
    if (pair->other_event)
        return;
    check_modes(pair);
    check_prefetchers(pair);
    for (unsigned side = 0; side < SIDES; side++) {
        check_multiplexing(pair, side);
        check_target(pair, side);
    }
    check_duration(pair, tolerance);
}
