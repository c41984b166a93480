#include "cli/compare/cross_check/amend.h"

#include "arch/events/translate.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/compare/cross_check/bits.h"
#include "cli/print/number.h"
#include "cli/results/codes.h"

#include <stdlib.h>

/* A row may sum an event over several boxes, and then has the string for all of them. */
static bool shows(const struct compared_row *row, const struct speller *speller, const struct event *event,
                  bool *summed)
{
    struct event all_boxes = *event;

    all_boxes.box = ALL_BOXES;
    char *one = translate_event(speller, event, TOOL_PERF), *all = translate_event(speller, &all_boxes, TOOL_PERF);
    const bool comparable = row->perf && one && all && !row->region[0];
    const bool alone = comparable && text_equal(row->perf, one);

    *summed = comparable && !alone && text_equal(row->perf, all);
    free(one);
    free(all);
    return alone || *summed;
}

static void set_verdict(struct comparison *comparison, struct compared_row *row, enum verdict verdict,
                        const char *cause)
{
    comparison->verdicts[row->verdict]--;
    comparison->verdicts[verdict]++;
    row->verdict = verdict;
    codes_add(&row->causes, cause);
}

static bool is_of_own_event(const struct compared_row *row, const struct lineup *lineup, const struct own_event *own)
{
    const char *name = row->sides[SIDE_A].name;
    bool summed;

    return name && !row->region[0] &&
           (text_equal(name, own->event->name) || shows(row, &lineup->speller, own->event, &summed));
}

static struct compared_row *lone_row_of(const struct comparison *comparison, const struct lineup *lineup,
                                        const struct perf_string *string)
{
    bool summed;

    ARRAY_FOR_EACH (struct compared_row, row, comparison->rows, comparison->count)
        if (row->verdict == VERDICT_ONLY_B &&
            (text_equal(row->sides[SIDE_B].name, perf_string_name(string)) ||
             (string->read.count && shows(row, &lineup->speller, string->read.items, &summed))))
            return row;
    return NULL;
}

/* Rows that only B has come last, so `row` stays where it is. */
static void join(struct comparison *comparison, struct compared_row *row, struct compared_row *lone)
{
    row->sides[SIDE_B] = lone->sides[SIDE_B];
    codes_add(&row->causes, lone->causes);
    lone->sides[SIDE_B].name = NULL;
    comparison_remove_row(comparison, (size_t)(lone - comparison->rows));
}

void amend_for_other_bits(struct comparison *comparison, const struct lineup *lineup)
{
    ARRAY_FOR_EACH (const struct perf_string, string, lineup->strings, lineup->string_count)
        for (size_t i = 0; string->is_other_event && i < comparison->count; i++) {
            struct compared_row *row = &comparison->rows[i];

            if (!is_of_own_event(row, lineup, string->own))
                continue;
            struct compared_row *lone = row->verdict == VERDICT_ONLY_A ? lone_row_of(comparison, lineup, string) : NULL;

            if (lone)
                join(comparison, row, lone);
            set_verdict(comparison, row, VERDICT_OTHER_EVENT, NOTE_OTHER_BITS);
            if (!lineup->strings_are_users) { /* it would be offered as the remedy, and perf has just got it wrong */
                free(row->perf);
                row->perf = NULL;
            }
        }
}

static long double margin_of(const struct compared_row *row, const struct lineup *lineup,
                             const struct outer_window *window, const struct result *measured)
{
    long double of_boxes = 0;
    bool summed;

    ARRAY_FOR_EACH (const struct own_event, own, lineup->own, lineup->own_count) {
        if (!shows(row, &lineup->speller, own->event, &summed))
            continue;
        if (!summed)
            return outer_window_margin(window, measured, own->index);
        of_boxes += outer_window_margin(window, measured, own->index);
    }
    return of_boxes;
}

void amend_for_margins(struct comparison *comparison, const struct lineup *lineup, const struct outer_window *window,
                       const struct result *measured)
{
    for (size_t i = 0; i < comparison->count; i++) {
        struct compared_row *row = &comparison->rows[i];
        const long double ours = row->sides[SIDE_A].value, perfs = row->sides[SIDE_B].value;

        if (row->verdict != VERDICT_DIFFER || perfs < ours)
            continue;
        const long double margin = margin_of(row, lineup, window, measured);

        if (perfs - ours - margin > comparison->tolerance * perfs)
            continue;
        set_verdict(comparison, row, VERDICT_AGREE, "window");
        notes_add(&comparison->notes, NOTE_INFO, "window",
                  "msrstat saw %s%s%s more of %s while perf started and stopped, which explains perf's higher count; a "
                  "longer run gives a closer check",
                  number_readable(margin, !row->unit[0]).text, row->unit[0] ? " " : "", row->unit,
                  row->sides[SIDE_A].name);
    }
}
