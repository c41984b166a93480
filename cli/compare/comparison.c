#include "cli/compare/pair.h"

#include "base/memory.h"
#include "base/note_code.h"
#include "base/text.h"
#include "cli/compare/metrics.h"
#include "cli/compare/verdicts.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_CANDIDATES = 64, /* for one event's partner; more would be the same event listed over and over */
    MOST_SEARCHED = 512,  /* unpaired events that are tried against all the others, which takes quadratic time */
};

/* The other side's best item among those that program the same: equal modes count most, then being unpaired. */
static struct item *partner_of(const struct item *item, const struct side *other)
{
    struct item *candidate = side_find(other, item->region, item->key), *best = NULL;
    int best_score = -1;

    for (size_t i = 0; candidate && i < MOST_CANDIDATES; i++, candidate = side_next_alike(other, candidate)) {
        const int score =
            4 * (candidate->modes == item->modes) + 2 * !candidate->paired + text_equal(candidate->name, item->name);

        if (score > best_score) {
            best = candidate;
            best_score = score;
        }
    }
    return best;
}

static void mark_paired(const struct pair *pair)
{
    if (pair->items[SIDE_B])
        pair->items[SIDE_A]->paired = pair->items[SIDE_B]->paired = true;
}

/* Equal modes pair first, so that A's cycles:u does not take B's cycles away from A's cycles. */
static void find_partners(struct pair *pairs, const struct side *sides)
{
    const size_t count = sides[SIDE_A].count;
    size_t searched = 0;

    for (unsigned round = 0; round < 2; round++)
        for (size_t i = 0; i < count; i++) {
            struct item *item = pairs[i].items[SIDE_A];
            struct item *partner = item->paired ? NULL : partner_of(item, &sides[SIDE_B]);

            if (partner && (partner->modes == item->modes || (round && !partner->paired))) {
                pairs[i].items[SIDE_B] = partner;
                mark_paired(&pairs[i]);
            }
        }
    for (size_t i = 0; i < count && searched < MOST_SEARCHED; i++) {
        if (pairs[i].items[SIDE_A]->paired)
            continue;
        searched++;
        if (pair_by_mistake(&pairs[i]))
            mark_paired(&pairs[i]);
    }
}

static void add_pair(struct pair *pair, const struct compare_options *options, struct comparison *comparison)
{
    if (comparison->notes.count < MOST_NOTES)
        pair_find_causes(pair, options->tolerance);
    pair_add_rows(pair, options->scope, comparison);
    for (unsigned side = 0; side < SIDES; side++)
        if (pair->items[side])
            codes_add(&pair->items[side]->causes, pair->causes);
    free(pair->causes);
}

static void note_numa_doubts(struct comparison *comparison, const struct side sides[SIDES])
{
    for (size_t i = 0; i < comparison->count; i++) {
        const bool mapped = comparison->rows[i].domain.level == LEVEL_NUMA;
        const struct note_code *code = note_code_find(mapped ? "numa-inferred" : "numa-unmapped");

        if (!mapped || sides[SIDE_A].infers_numa || sides[SIDE_B].infers_numa)
            notes_add(&comparison->notes, code->level, code->name, "%s", code->meaning);
    }
}

void comparison_make(struct comparison *comparison, const struct compare_options *options)
{
    struct side sides[SIDES];

    *comparison = (struct comparison){ .tolerance = options->tolerance, .independent = options->independent };
    for (unsigned side = 0; side < SIDES; side++) {
        side_open(&sides[side], &options->sides[side], options->sides[!side].result, side == SIDE_A ? "A" : "B");
        comparison->titles[side] = options->sides[side].title;
        comparison->simulated |= options->sides[side].result->simulation != NULL;
    }
    const struct pair empty = { .sides = sides, .notes = &comparison->notes };
    struct pair *pairs = xcalloc(sides[SIDE_A].count, sizeof *pairs);

    for (size_t i = 0; i < sides[SIDE_A].count; i++) {
        pairs[i] = empty;
        pairs[i].items[SIDE_A] = &sides[SIDE_A].items[i];
    }
    find_partners(pairs, sides);
    for (size_t i = 0; i < sides[SIDE_A].count; i++)
        add_pair(&pairs[i], options, comparison);
    for (size_t i = 0; i < sides[SIDE_B].count; i++) {
        struct pair lone = empty;

        lone.items[SIDE_B] = &sides[SIDE_B].items[i];
        if (!lone.items[SIDE_B]->paired)
            add_pair(&lone, options, comparison);
    }
    if (!options->sides[SIDE_A].speller)
        notes_add(&comparison->notes, NOTE_INFO, "by-name",
                  "the files are not known to be of one CPU, so events are paired by name; --model names the CPU");
    free(pairs);
    if (options->metrics)
        metrics_add_rows(comparison, sides, options->scope);
    if (options->scope == REPORT_PER_NUMA)
        note_numa_doubts(comparison, sides);
    if (options->time)
        metrics_add_time(comparison, sides);
    verdicts_give(comparison, options);
    for (unsigned side = 0; side < SIDES; side++) {
        side_pass_on_findings(&sides[side], NULL, &comparison->notes);
        side_close(&sides[side]);
    }
}

bool comparison_differs(const struct comparison *comparison)
{
    return comparison->verdicts[VERDICT_DIFFER] || comparison->verdicts[VERDICT_OTHER_EVENT];
}

static bool is_spoilt(const struct compared_row *row, unsigned side)
{
    return row->sides[side].status == COUNT_DISTURBED || row->sides[side].status == COUNT_OVERFLOWED;
}

/* Where neither side has a number, as for an event that the CPU lacks, the sides do not disagree. */
static bool alone_lacks_number(const struct compared_row *row, unsigned side)
{
    return !status_has_value(row->sides[side].status) && status_has_value(row->sides[!side].status);
}

static bool check_no_side(const struct comparison *comparison,
                          bool (*is_at_fault)(const struct compared_row *, unsigned), const char *remedy,
                          struct error *err)
{
    ARRAY_FOR_EACH (const struct compared_row, row, comparison->rows, comparison->count)
        for (unsigned side = 0; row->verdict == VERDICT_NO_VALUE && side < SIDES; side++)
            if (is_at_fault(row, side))
                return error_set(err, remedy, "%.200s could not be compared, as one side's count is %s",
                                 row->sides[side].name, status_name(row->sides[side].status));
    return true;
}

bool comparison_check_unspoilt(const struct comparison *comparison, struct error *err)
{
    return check_no_side(comparison, is_spoilt, REMEDY("measure that side again"), err);
}

bool comparison_check(const struct comparison *comparison, struct error *err)
{
    if (comparison_differs(comparison))
        return true;
    if (comparison->verdicts[VERDICT_AGREE])
        return comparison_check_unspoilt(comparison, err) &&
               check_no_side(comparison, alone_lacks_number,
                             REMEDY("measure that side again; 'compare --fail-if' judges only what it names"), err);
    if (comparison->verdicts[VERDICT_NO_VALUE] || comparison->verdicts[VERDICT_OTHER_UNIT])
        return error_set(err, REMEDY("count again where a value is missing; perf shows none without access to the PMU"),
                         "nothing was compared: no event has a value of the same kind on both sides");
    if (notes_have(&comparison->notes, "by-name"))
        return error_set(err, REMEDY("name the CPU with --model, and they are paired by what they program"),
                         "nothing was compared: no event has the same name on both sides");
    return error_set(err, REMEDY("'msrstat explain EVENT' shows what each programs, and how other tools spell it"),
                     "nothing was compared: the two sides have no event in common, in the same region");
}

static void row_free(struct compared_row *row)
{
    free(row->sides[SIDE_A].name);
    free(row->sides[SIDE_B].name);
    free(row->causes);
    free(row->perf);
    free(row->key);
}

void comparison_remove_row(struct comparison *comparison, size_t index)
{
    struct compared_row *row = &comparison->rows[index];

    comparison->verdicts[row->verdict]--;
    row_free(row);
    memmove(row, row + 1, (--comparison->count - index) * sizeof *row);
}

void comparison_free(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->count; i++)
        row_free(&comparison->rows[i]);
    free(comparison->rows);
    notes_free(&comparison->notes);
}
