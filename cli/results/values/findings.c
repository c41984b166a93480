#include "cli/results/values/findings.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/note_code.h"
#include "base/text.h"
#include "cli/results/codes.h"
#include "cli/results/job.h"
#include "cli/results/values/throttling.h"

#include <stdlib.h>

enum {
    MOST_NOTES_SHOWN = 8192 /* the rows still have every code */
};

/* Whether a stored note was made by this file or by job_check. Those are made anew for what is shown this time. */
static bool is_finding(const struct note *note)
{
    const struct note_code *code = note_code_find(note->code);

    return code && (code->concern == CONCERNS_JOB || text_equal(code->name, "absent") ||
                    (code->concern == CONCERNS_VALUE && text_equal(note->text, code->meaning)));
}

void findings_in_rows(struct notes *notes, const struct rows *rows)
{
    char *codes = NULL;

    for (size_t i = 0; i < rows->count; i++) {
        const struct report_row *row = &rows->items[i];

        if (row->hidden)
            continue;
        codes_add(&codes, row->status == COUNT_SCALED && row->coverage < 1 ? "scaled" : NULL);
        codes_add(&codes, row->codes);
        codes_add(&codes, throttling_code(row));
    }
    for (const struct note_code *code = note_codes; codes && code->name; code++)
        if (code->concern == CONCERNS_VALUE && codes_have(codes, code->name) && !notes_have(notes, code->name))
            notes_add(notes, code->level, code->name, "%s", code->meaning);
    free(codes);
}

/* Says how many boxes of an event's unit were summed, going by the origin and pass of one that was absent. */
static void explain_absence(struct notes *notes, const struct result *result, const struct count *absent)
{
    size_t summed = 0, left_out = 0;

    for (size_t i = 0; i < result->count_count; i++) {
        const struct count *count = &result->counts[i];

        if (count->event == absent->event && count->origin == absent->origin && count->repeat == absent->repeat &&
            count->pass == absent->pass && !count->region)
            ++*(count->left_out ? &left_out : &summed);
    }
    notes_add(notes, NOTE_INFO, "absent", "%s: summed over %zu channels or boxes, leaving out %zu absent",
              result->events[absent->event].pmu, summed, left_out);
}

void findings_in_result(struct notes *notes, const struct result *result)
{
    bool *explained = xcalloc(result->event_count, sizeof *explained);

    job_check(result, notes);
    for (size_t i = 0; i < result->notes.count; i++) {
        const struct note *note = &result->notes.items[i];

        if (!is_finding(note))
            notes_add(notes, note->level, note->code, "%s", note->text);
    }
    for (size_t i = 0; i < result->count_count; i++) {
        const struct count *count = &result->counts[i];

        if (count->left_out && !count->region && !explained[count->event] &&
            result->events[count->event].box == ALL_BOXES) {
            explained[count->event] = true;
            explain_absence(notes, result, count);
        }
    }
    free(explained);
}

static bool *events_that_matter(const struct result *result)
{
    bool *matters = xcalloc(result->event_count, sizeof *matters);

    for (size_t i = 0; i < result->event_count; i++)
        matters[i] = !result->events[i].hidden;
    for (size_t i = 0; i < result->metrics.count; i++)
        for (size_t j = 0; j < result->metrics.items[i].operands.count; j++)
            matters[result->metrics.items[i].operands.items[j]] = true;
    return matters;
}

/* A note, and the events that have it. */
struct shared_note {
    const struct note *note;
    const struct result_event *first;
    size_t others;
};

/* A recipe's trap is a note of its line too. */
static bool is_said(const struct note *note, const struct notes *notes)
{
    ARRAY_FOR_EACH (const struct note, said, notes->items, notes->count)
        if (text_equal(said->code, note->code) && text_ends_with(said->text, note->text))
            return true;
    return false;
}

void findings_in_events(struct notes *notes, const struct result *result)
{
    bool *matters = events_that_matter(result);
    struct map indices = { 0 };
    struct shared_note *shared = NULL;
    size_t count = 0;

    for (size_t i = 0; i < result->event_count; i++)
        for (size_t j = 0; matters[i] && j < result->events[i].notes.count; j++) {
            const struct note *note = &result->events[i].notes.items[j];
            const size_t index = *map_enter_printed(&indices, count, "%s %s", note->code, note->text);

            if (index < count)
                shared[index].others++;
            else
                *ARRAY_APPEND(shared, count) = (struct shared_note){ note, &result->events[i], 0 };
        }
    for (size_t i = 0; i < count && notes->count < MOST_NOTES_SHOWN; i++) {
        const struct result_event *event = shared[i].first;
        const struct note *note = shared[i].note;
        const size_t others = shared[i].others;

        if (is_said(note, &result->notes))
            continue;
        if (others)
            notes_add(notes, note->level, note->code, "%.200s and %zu more: %s", event->name, others, note->text);
        else if (text_after(note->text, event->name))
            notes_add(notes, note->level, note->code, "%s", note->text);
        else
            notes_add(notes, note->level, note->code, "%.200s: %s", event->name, note->text);
    }
    map_free(&indices);
    free(shared);
    free(matters);
}

static void explain_reach(struct notes *notes, const struct result *result, const struct count *first)
{
    const char *pmu = result->events[first->event].pmu;
    struct cpuset domains = { 0 };

    for (const struct count *count = first; count < result->counts + result->count_count; count++)
        if (count->event == first->event && place_id(&count->place, first->place.scope) < MAX_CPUS)
            cpuset_add(&domains, place_id(&count->place, first->place.scope));
    char *list = cpuset_format(&domains);

    if (*list)
        notes_add(notes, NOTE_INFO, "shared-unit", "%.80s counts all that happens in %s%s %s, whoever causes it", pmu,
                  first->place.scope == SCOPE_L3 ? "L3" : level_name(first->place.scope),
                  cpuset_count(&domains) > 1 ? "s" : "", list);
    free(list);
}

static bool has_uncounted_sharers(const struct origin *origin, enum scope scope)
{
    const char *sharers = scope == SCOPE_L3 ? origin->l3_cpus : origin->socket_cpus;

    return !sharers || !origin->cpus || !text_equal(sharers, origin->cpus);
}

void findings_in_reach(struct notes *notes, const struct result *result)
{
    if (result->origin_count != 1 || !result->origins->machine)
        return;
    struct map explained = { 0 };

    for (size_t i = 0; i < result->count_count; i++) {
        const struct count *count = &result->counts[i];
        const struct result_event *event = &result->events[count->event];

        if (count->place.scope <= SCOPE_CORE || !status_has_value(count->status) ||
            notes_have(&event->notes, "node-wide") || !map_add_text(&explained, event->pmu))
            continue;
        if (has_uncounted_sharers(result->origins, count->place.scope))
            explain_reach(notes, result, count);
    }
    map_free(&explained);
}

char *findings_general_codes(const struct result *result, const struct notes *notes, const struct frame *frame,
                             bool in_region)
{
    char *of_counts = NULL, *general = NULL;

    for (size_t i = 0; i < frame->count; i++)
        codes_add(&of_counts, frame->counts[i].note);
    ARRAY_FOR_EACH (const struct note, note, notes->items, notes->count) {
        if (note->level != NOTE_WARNING || codes_have(of_counts, note->code))
            continue;
        const enum note_concern concern = note_code_concern(note->code);

        if (concern == CONCERNS_REGION ? in_region || !result->region_count
                                       : concern != CONCERNS_COUNT && concern != CONCERNS_VALUE)
            codes_add(&general, note->code);
    }
    codes_add(&general, result->simulation ? "simulated" : NULL);
    free(of_counts);
    return general;
}
