/* Decides where in a recipe the workload runs: at a sleep or another command, or else where the counters run. */
#include "base/memory.h"
#include "cli/recipe/draft.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum effect {
    EFFECT_NONE,
    EFFECT_STARTS,  /* enables a counter in its control */
    EFFECT_CHANGES, /* the same, for a control that was enabled with another value */
    EFFECT_OPENS,   /* sets a global enable, or ends a freeze */
    EFFECT_STOPS,
    EFFECT_READS /* a counter */
};

/* Pauses that follow one another are one place. */
struct place {
    size_t first, end;
};

static enum effect effect_on_gate(const struct step *step, const struct unit_register *at)
{
    const struct gate *gate = &at->pmu->unit->gates[at->index];
    const uint64_t value = step->value << at->shift;
    const uint64_t freeze = gate->kind == GATE_FREEZE ? gate->bits : gate->frozen;

    if (gate->kind == GATE_COUNTER_BITS)
        return value ? EFFECT_OPENS : EFFECT_STOPS;
    if (value & freeze)
        return EFFECT_STOPS;
    return step->mask << at->shift & gate->bits ? EFFECT_OPENS : EFFECT_NONE;
}

/* `enabled` has the value of each control that the steps before have enabled. */
static enum effect effect_of(const struct draft *draft, size_t index, struct regmap *enabled)
{
    const struct step *step = &draft->script.steps[index];
    const struct unit_register *at = &draft->places[index];

    if (step->kind == STEP_READ && step_reads_counter(draft, index))
        return EFFECT_READS;
    if (step->kind != STEP_WRITE || !at->pmu)
        return EFFECT_NONE;
    if (at->role == REGISTER_GATE)
        return effect_on_gate(step, at);
    const uint64_t before = regmap_bits(enabled, step->reg);
    const bool starts = step_started_counters(draft, index);

    regmap_put(enabled, step->reg, starts ? step->value : 0);
    if (starts)
        return before && before != step->value ? EFFECT_CHANGES : EFFECT_STARTS;
    return before ? EFFECT_STOPS : EFFECT_NONE;
}

static enum effect *list_effects(const struct draft *draft)
{
    enum effect *effects = xcalloc(draft->script.step_count, sizeof *effects);
    struct regmap enabled = { 0 };

    for (size_t i = 0; i < draft->script.step_count; i++)
        effects[i] = effect_of(draft, i, &enabled);
    regmap_free(&enabled);
    return effects;
}

/* The first step that starts a counter; or else the first write; or else step 0. */
static size_t start_of_counting(const struct draft *draft, const enum effect *effects)
{
    const size_t count = draft->script.step_count;

    for (size_t i = 0; i < count; i++)
        if (effects[i] == EFFECT_STARTS)
            return i;
    for (size_t i = 0; i < count && effects[i] != EFFECT_READS; i++)
        if (draft->script.steps[i].kind == STEP_WRITE)
            return i;
    return 0;
}

/* The step from which the counters stay stopped, or the number of steps. */
static size_t end_of_counting(const struct draft *draft, const enum effect *effects, size_t start)
{
    const size_t count = draft->script.step_count;
    size_t end = count;

    for (size_t i = start; i < count; i++)
        if (effects[i] == EFFECT_STOPS && end == count)
            end = i;
        else if (effects[i] != EFFECT_NONE && effects[i] != EFFECT_STOPS && effects[i] != EFFECT_READS)
            end = count;
    /* The stop may have been of one counter only: a pause that has a read after it is not too late. */
    for (size_t i = end; i < count; i++)
        if (effects[i] == EFFECT_READS)
            end = i;
    return end;
}

/* Without a pause: after the set-up, before the first step that stops or reads a counter. */
static size_t implied_place(const struct draft *draft, const enum effect *effects, size_t start)
{
    const size_t count = draft->script.step_count;
    size_t place = count;
    bool read = false, stopped = false;

    for (size_t i = start; i < count; i++) {
        if (effects[i] == EFFECT_NONE)
            continue;
        if (effects[i] == EFFECT_READS || effects[i] == EFFECT_STOPS) {
            place = MIN(place, i);
            read = read || effects[i] == EFFECT_READS;
            stopped = stopped || effects[i] == EFFECT_STOPS;
        } else if (read && (stopped || effects[i] == EFFECT_CHANGES)) {
            break;
        } else {
            place = count;
            read = stopped = false;
        }
    }
    return place;
}

static const struct pause *pause_at(const struct draft *draft, size_t step)
{
    return &draft->script.pauses[draft->script.steps[step].value];
}

static const char *pause_text(const struct draft *draft, size_t step)
{
    return pause_at(draft, step)->command ? pause_at(draft, step)->command : "sleep";
}

static bool refuse_second_place(const struct draft *draft, struct place first, struct place second)
{
    error_record(draft->err,
                 REMEDY("a recipe makes one measurement, so keep one sleep or command between its register accesses; "
                        "-I gives a timeline, and -r repeats"),
                 "'%.100s' would be where the workload runs, but so is '%.100s' on line %" PRIu32,
                 pause_text(draft, second.first), pause_text(draft, first.first),
                 draft->script.steps[first.first].line);
    return draft_blame(draft, draft->script.steps[second.first].line);
}

/* A pause among the register accesses is preferred to one before or after them all. `chosen` may stay empty. */
static bool choose_place(const struct draft *draft, const enum effect *effects, size_t start, struct place *chosen)
{
    const size_t count = draft->script.step_count;
    const size_t end = end_of_counting(draft, effects, start);
    struct place inner = { 0 }, outer = { 0 };

    for (struct place place = { 0 }; place.first < count; place.first = place.end + 1) {
        for (place.end = place.first; place.end < count && draft->script.steps[place.end].kind == STEP_PAUSE;)
            place.end++;
        const bool is_inner = place.first > 0 && place.end < count;
        const bool between_reads =
            is_inner && effects[place.first - 1] == EFFECT_READS && effects[place.end] == EFFECT_READS;

        if (place.end == place.first || place.first > end || (place.first < start && !between_reads))
            continue;
        if (is_inner && inner.end)
            return refuse_second_place(draft, inner, place);
        *(is_inner ? &inner : &outer) = place;
    }
    *chosen = inner.end ? inner : outer;
    return true;
}

/* Of several pauses in one place: the last that is pinned, or else the last command, or else the last sleep. */
static size_t main_pause(const struct draft *draft, struct place place)
{
    size_t best = place.first;
    int best_rank = 0;

    for (size_t i = place.first; i < place.end; i++) {
        const int rank = cpuset_count(&pause_at(draft, i)->pinned) ? 2 : pause_at(draft, i)->command != NULL;

        if (rank >= best_rank) {
            best = i;
            best_rank = rank;
        }
    }
    return best;
}

static bool take_place(struct draft *draft, struct place place)
{
    struct recipe *recipe = draft->recipe;

    draft->wait = main_pause(draft, place);
    const struct pause *pause = pause_at(draft, draft->wait);

    for (size_t i = place.first; i < place.end; i++)
        if (__builtin_add_overflow(recipe->sleep_ns, pause_at(draft, i)->sleep_ns, &recipe->sleep_ns))
            recipe->sleep_ns = UINT64_MAX;
    recipe->workload = pause->command ? xstrdup(pause->command) : NULL;
    recipe->wait_line = draft->script.steps[draft->wait].line;
    recipe->pinned = pause->pinned;
    draft->pins = cpuset_count(&pause->pinned) > 0;
    if (recipe->workload && !strstr(recipe->workload, "$@")) /* which asks for the user's command anyway */
        notes_add(&recipe->plan.notes, NOTE_INFO, "workload-line",
                  "%s:%" PRIu32 ": '%.200s' marks where the workload runs, and is not itself run", recipe->name,
                  recipe->wait_line, recipe->workload);
    CPUSET_FOR_EACH (cpu, &pause->pinned) {
        if (!draft_check_online(draft, cpu, recipe->wait_line))
            return false;
    }
    return true;
}

static void take_implied_place(struct draft *draft, size_t step)
{
    const bool at_end = step == draft->script.step_count;

    draft->wait = step;
    notes_add(&draft->recipe->plan.notes, NOTE_INFO, "no-sleep",
              "%s has no sleep while its counters run, so the workload runs %s line %" PRIu32, draft->recipe->name,
              at_end ? "after" : "before", draft->script.steps[step - at_end].line);
}

/* Names the commands that are not run, and the counters that are started only after the workload. */
static void warn_of_the_rest(struct draft *draft, const enum effect *effects, struct place place)
{
    for (size_t i = 0; i < draft->script.step_count; i++) {
        const struct step *step = &draft->script.steps[i];
        const bool in_place = i >= place.first && i < place.end;

        if (step->kind == STEP_PAUSE && !(in_place && (i == draft->wait || !pause_at(draft, i)->command)))
            draft_trap(draft, step->line, "line-not-run", "'%.100s' is passed over: it is not %s, and is not run",
                       pause_text(draft, i), in_place ? "the line that marks the workload" : "where the workload runs");
        if (i >= draft->wait && (effects[i] == EFFECT_STARTS || effects[i] == EFFECT_CHANGES))
            draft_trap(draft, step->line, "started-too-late",
                       "%s is set to count only after the workload, so what it selects here is not counted",
                       register_label(&draft->places[i]).text);
    }
}

bool draft_place_workload(struct draft *draft)
{
    enum effect *effects = list_effects(draft);
    const size_t start = start_of_counting(draft, effects);
    struct place place = { 0 };
    const bool ok = choose_place(draft, effects, start, &place) && (!place.end || take_place(draft, place));

    if (ok && !place.end)
        take_implied_place(draft, implied_place(draft, effects, start));
    if (ok)
        warn_of_the_rest(draft, effects, place);
    free(effects);
    return ok;
}
