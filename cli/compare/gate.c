#include "cli/compare/gate.h"

#include "base/text.h"
#include "cli/compare/side.h"
#include "cli/compare/verdicts.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"
#define SYNTAX "write a name, < or >, and a change in percent, in quotes: --fail-if 'ipc<-3%,time>+2%'"
#define ROUNDING 1e-12L /* so that a change of exactly the bound is not beyond it */

/* Returns what follows the % sign, or NULL. strtold alone would also take "nan" and hexadecimal. */
static const char *read_percentage(const char *text, long double *fraction)
{
    const size_t sign = *text == '+' || *text == '-', digits = strspn(text + sign, DIGITS ".");
    char *end;

    *fraction = strtold(text, &end) / 100;
    if (!digits || digits > 30 || end != text + sign + digits)
        return NULL;
    return text_after(end + strspn(end, BLANKS), "%");
}

static char *trimmed(const char *start, const char *end)
{
    char *copy = xstrndup(start, (size_t)(end - start)), *text = xstrdup(text_trim(copy));

    free(copy);
    return text;
}

/* A name ends only at < or >, so it may hold commas, as cpu/event=0xc0,umask=1/ does. Returns what follows, or NULL. */
static const char *parse_condition(struct condition *condition, const char *text, struct error *err)
{
    const char *relation = text + strcspn(text, "<>");
    const char *at = memchr(text, '@', (size_t)(relation - text));
    const char *number = *relation ? relation + 1 + strspn(relation + 1, BLANKS) : relation;
    const char *rest = read_percentage(number, &condition->bound);

    condition->name = trimmed(text, at ? at : relation);
    condition->region = at ? trimmed(at + 1, relation) : NULL;
    condition->above = *relation == '>';
    rest = rest ? rest + strspn(rest, BLANKS) : NULL;
    if (!rest || !condition->name[0] || (*rest && *rest != ','))
        error_record(err, REMEDY(SYNTAX), "'%.200s' is no condition", text);
    else if (!condition->above && condition->bound > 0 && *number != '+')
        error_record(err, REMEDY("write <-3% to fail on a fall of more than 3%, or <+3% to demand a rise of 3%"),
                     "the change in '%.200s' needs a sign", text);
    else if (!condition->above && condition->bound <= -1)
        error_record(err, REMEDY("a fall to half is <-50%"), "'%.200s' cannot happen: a count falls by 100%% at most",
                     text);
    else
        return rest;
    return NULL;
}

bool gate_parse(struct regression_gate *gate, const char *text, struct error *err)
{
    for (;; text++) {
        text = parse_condition(ARRAY_APPEND(gate->conditions, gate->count), text, err);
        if (!text || !*text)
            return text != NULL;
    }
}

struct judging {
    const struct compare_options *options;
    struct comparison *comparison;
    uint32_t repeats[SIDES];
    struct error why; /* the first reason for which it is undecided */
};

/* The ways in which a condition may name a row, in the order in which they are tried. */
enum naming {
    AS_PRINTED,
    IN_ANY_CASE,
    IN_ANY_SPELLING,
    NAMINGS
};

static bool names_row(const struct judging *judging, const char *name, enum naming naming,
                      const struct compared_row *row)
{
    const char *const names[] = { row->metric, row->sides[SIDE_A].name, row->sides[SIDE_B].name };

    if (naming == IN_ANY_SPELLING)
        return row->key && spelling_has_key(judging->options->sides[SIDE_A].speller, name, row->key, row->modes);
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        if (names[i] && (naming == AS_PRINTED ? text_equal : text_equal_any_case)(names[i], name))
            return true;
    return false;
}

/* Why the row cannot be judged, or NULL. The caller frees it. */
static char *obstacle_in(const struct judging *judging, const struct compared_row *row)
{
    for (unsigned side = 0; side < SIDES; side++) {
        const struct compared_value *value = &row->sides[side];
        const char letter = side == SIDE_A ? 'A' : 'B';

        if (!value->name)
            return xasprintf("%c does not have it", letter);
        if (!status_has_value(value->status))
            return xasprintf("it has no number in %c (%s)", letter, status_name(value->status));
        if (value->values.count < judging->repeats[side])
            return xasprintf("it has a number in only %zu of the %u repeats of %c", value->values.count,
                             judging->repeats[side], letter);
    }
    if (row_is_compared(row))
        return NULL;
    return xstrdup(row->verdict == VERDICT_NO_VALUE ? "it has no rate" : "the sides did not count the same thing");
}

/* Such as "ipc<+3%", which fails where nothing has changed. Noise is then no excuse. */
static bool demands_change(const struct condition *condition)
{
    return condition->above ? condition->bound < 0 : condition->bound > 0;
}

static enum gate_outcome outcome_of(struct judging *judging, const struct condition *condition,
                                    const struct compared_row *row)
{
    struct notes *notes = &judging->comparison->notes;
    char *obstacle = obstacle_in(judging, row);

    if (obstacle) {
        if (!error_is_set(&judging->why))
            error_record(&judging->why, REMEDY("measure it on both sides, or take it out of --fail-if"),
                         "%.200s cannot be judged: %s", condition->name, obstacle);
        free(obstacle);
        return GATE_UNDECIDED;
    }
    const struct change change = row_change(row);

    if (!change.tested)
        notes_add(notes, NOTE_INFO, "no-repeats",
                  "without repeats on both sides, a change cannot be told from noise; measure with -r");
    if ((condition->above ? change.fraction - condition->bound : condition->bound - change.fraction) <= ROUNDING)
        return GATE_OK;
    if (!change.tested || change.p < SIGNIFICANT_P || demands_change(condition))
        return GATE_REGRESSED;
    notes_add(notes, NOTE_WARNING, "not-significant",
              "%.200s is beyond its bound, but the repeats vary so much that this may be chance; measure more repeats",
              condition->name);
    return GATE_NOISE;
}

/* A NULL region is any. Returns whether the condition named a row. */
static bool judge_rows(struct judging *judging, const struct condition *condition, enum naming naming,
                       const char *region)
{
    struct comparison *comparison = judging->comparison;
    bool found = false;

    for (size_t i = 0; i < comparison->count; i++) {
        struct compared_row *row = &comparison->rows[i];

        if ((region && !text_equal(row->region, region)) || !names_row(judging, condition->name, naming, row))
            continue;
        const enum gate_outcome outcome = outcome_of(judging, condition, row);

        row->gate = MAX(row->gate, outcome);
        comparison->gate = MAX(comparison->gate, outcome);
        found = true;
    }
    return found;
}

/* LIKWID's marked runs have regions only, so a name that the whole run lacks stands for every region. */
static void judge_condition(struct judging *judging, const struct condition *condition)
{
    for (enum naming naming = AS_PRINTED; naming < NAMINGS; naming++)
        if (judge_rows(judging, condition, naming, condition->region ? condition->region : "") ||
            (!condition->region && judge_rows(judging, condition, naming, NULL)))
            return;
    if (!error_is_set(&judging->why))
        error_record(&judging->why,
                     REMEDY("name a row of the table; -g or --metric adds a metric that the files do not have"),
                     "--fail-if names '%.200s', but neither file has such an event or metric%s%.200s", condition->name,
                     condition->region ? " in a region " : "", condition->region ? condition->region : "");
}

/* A run that broke off does less work in less time, which would look like an improvement. */
static void check_endings(struct judging *judging)
{
    for (unsigned side = 0; side < SIDES && !error_is_set(&judging->why); side++) {
        const struct compared *source = &judging->options->sides[side];
        const struct notes *notes = &source->result->notes;

        if (notes_have(notes, "workload-failed") || notes_have(notes, "interrupted") || notes_have(notes, "cut-off"))
            error_record(&judging->why, REMEDY("measure a run that succeeds, and keep its whole result"),
                         "%.200s cannot be judged: its command failed or was interrupted, or the file is cut off",
                         source->title);
    }
}

bool gate_apply(const struct regression_gate *gate, struct comparison *comparison,
                const struct compare_options *options, struct error *err)
{
    struct judging judging = { .options = options, .comparison = comparison };

    for (unsigned side = 0; side < SIDES; side++)
        judging.repeats[side] = result_extent(options->sides[side].result).repeats;
    check_endings(&judging);
    for (size_t i = 0; i < gate->count; i++)
        judge_condition(&judging, &gate->conditions[i]);
    if (!error_is_set(&judging.why) && comparison_check_unspoilt(comparison, &judging.why))
        return true;
    comparison->gate = GATE_UNDECIDED;
    return error_set(err, judging.why.remedy, "%s", judging.why.cause);
}

void gate_free(struct regression_gate *gate)
{
    for (size_t i = 0; i < gate->count; i++) {
        free(gate->conditions[i].name);
        free(gate->conditions[i].region);
    }
    free(gate->conditions);
}
