#include "arch/metrics/metric.h"

#include "arch/metrics/expression.h"
#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define FORMULA_REMEDY REMEDY("write NAME=EXPR or NAME[UNIT]=EXPR, as in 'ipc=instructions/cycles'")

enum {
    LONGEST_NAME = 200,
    MOST_NAMES = 1024 /* different ones, in one expression */
};

/* The names of one expression, and what each can mean. */
struct names {
    struct name {
        char *text;
        struct candidates candidates;
    } * items;
    size_t count;
    candidate_finder *find;
    void *context;
};

static char *trimmed_copy(const char *text, size_t length)
{
    char *copy = xstrndup(text, length);
    const char *trimmed = text_trim(copy);

    return memmove(copy, trimmed, strlen(trimmed) + 1);
}

bool formula_parse(struct formula *formula, const char *text, struct error *err)
{
    const size_t head = strcspn(text, "={");
    const size_t name_length = strcspn(text, "[={");
    const size_t unit_end = name_length < head ? name_length + strcspn(text + name_length, "]=") : head;

    if (*text && !text[strcspn(text, "=+-*/({ ")])
        return error_set(
            err, REMEDY("write NAME=EXPR; ready-made metrics come with -g, and 'msrstat list groups' shows them"),
            "the metric '%.80s' has no formula", text);
    if (text[head] != '=' || strspn(text, " \t") >= name_length)
        return error_set(err, FORMULA_REMEDY, "the metric '%.80s' has no name", text);
    if (head > LONGEST_NAME)
        return error_set(err, FORMULA_REMEDY, "a metric's name is longer than the limit of %d bytes", LONGEST_NAME);
    if (name_length < head && (text[unit_end] != ']' || unit_end + 1 + strspn(text + unit_end + 1, " \t") != head))
        return error_set(err, FORMULA_REMEDY, "the unit in '%.*s' does not end with ']'", (int)head, text);
    formula->core_type = CORE_ANY;
    formula->name = trimmed_copy(text, name_length);
    formula->unit = name_length < head ? trimmed_copy(text + name_length + 1, unit_end - name_length - 1) : xstrdup("");
    formula->expression = xstrdup(text + head + 1);
    return true;
}

static bool resolve_name(void *context, const char *text, size_t *operand, char **expansion, struct error *err)
{
    struct names *names = context;
    struct candidates found = { 0 };

    for (*operand = 0; *operand < names->count; ++*operand)
        if (text_equal(names->items[*operand].text, text))
            return true;
    if (names->count == MOST_NAMES)
        return error_set(err, REMEDY("split it into several metrics"), "more than %d different events", MOST_NAMES);
    const bool ok = names->find(names->context, text, &found, expansion, err);

    if (ok && !*expansion)
        *ARRAY_APPEND(names->items, names->count) = (struct name){ xstrdup(text), found };
    else
        free(found.items);
    return ok;
}

/* What a name means on one core type; with CORE_ANY, the one thing that it means anywhere. NULL if there is none. */
static const struct candidate *meaning_of(const struct name *name, enum core_type type, bool allow_lacking)
{
    const struct candidate *meaning = NULL;

    for (size_t i = 0; i < name->candidates.count; i++) {
        const struct candidate *candidate = &name->candidates.items[i];

        if ((candidate->lacking && !allow_lacking) ||
            (type != CORE_ANY && candidate->core_type != CORE_ANY && candidate->core_type != type))
            continue;
        if (meaning && meaning->event != candidate->event)
            return NULL;
        meaning = candidate;
    }
    return meaning;
}

static size_t operand_for(struct event_set *operands, size_t event)
{
    for (size_t i = 0; i < operands->count; i++)
        if (operands->items[i] == event)
            return i;
    *ARRAY_APPEND(operands->items, operands->count) = event;
    return operands->count - 1;
}

/* Appends the metric for one core type, if that type has all its events. */
static bool bind_for(struct metric_list *metrics, const struct formula *formula, bool is_count,
                     const struct expression *expression, const struct names *names, enum core_type type)
{
    struct metric metric = { .core_type = type, .is_count = is_count };
    size_t *numbers = xcalloc(names->count, sizeof *numbers);
    const char *pmu = NULL;
    bool ok = true;

    for (size_t i = 0; ok && i < names->count; i++) {
        const struct candidate *meaning = meaning_of(&names->items[i], type, is_count);

        ok = meaning != NULL;
        if (ok)
            numbers[i] = operand_for(&metric.operands, meaning->event);
        if (ok && type != CORE_ANY && meaning->core_type == type)
            pmu = meaning->pmu;
    }
    ok = ok && (type == CORE_ANY || pmu);
    if (ok) {
        metric.name = xstrdup(formula->name);
        metric.unit = xstrdup(formula->unit ? formula->unit : "");
        metric.text = xstrdup(formula->expression);
        metric.pmu = pmu ? xstrdup(pmu) : NULL;
        metric.uses_tsc = expression_has(expression, STEP_TSC_HZ);
        metric.expression = expression_renumber(expression, numbers);
        *ARRAY_APPEND(metrics->items, metrics->count) = metric;
    } else {
        free(metric.operands.items);
    }
    free(numbers);
    return ok;
}

bool metric_bind_with(struct metric_list *metrics, const struct formula *formula, bool is_count, candidate_finder *find,
                      void *context, struct error *err)
{
    struct names names = { .find = find, .context = context };
    struct expression *expression = expression_parse(formula->expression, resolve_name, &names, err);
    bool ok = expression != NULL;

    if (ok) {
        const enum core_type only = formula->core_type;
        const bool big = only != CORE_SMALL && bind_for(metrics, formula, is_count, expression, &names, CORE_BIG);
        const bool small = only != CORE_BIG && bind_for(metrics, formula, is_count, expression, &names, CORE_SMALL);

        ok = big || small || bind_for(metrics, formula, is_count, expression, &names, CORE_ANY) ||
             error_set(err, REMEDY("name each event's core type, as in {cpu_core/cycles/}"),
                       "no core type has all of its events");
    }
    if (!ok)
        error_context(err, "metric '%.80s'", formula->name);
    for (size_t i = 0; i < names.count; i++) {
        free(names.items[i].text);
        free(names.items[i].candidates.items);
    }
    free(names.items);
    expression_free(expression);
    return ok;
}

/* The index in `events` of one that programs the same, after moving `event` there if there is none. */
static size_t find_or_move(struct event_list *events, struct event *event)
{
    for (size_t i = 0; i < events->count; i++)
        if (event_same(&events->items[i], event)) {
            notes_add_all(&events->items[i].notes, &event->notes);
            return i;
        }
    struct event *moved = ARRAY_APPEND(events->items, events->count);

    *moved = *event;
    moved->hidden = true;
    event->name = event->canonical = NULL;
    event->notes = (struct notes){ 0 };
    return events->count - 1;
}

struct spelled {
    const struct speller *speller;
    struct event_list events; /* of every core type, whether or not a metric comes to use them */
};

static bool find_by_spelling(void *context, const char *name, struct candidates *found, char **expansion,
                             struct error *err)
{
    struct spelled *spelled = context;
    struct event_list events = { 0 };
    const bool ok = spelling_resolve(spelled->speller, name, &events, expansion, err);

    for (size_t i = 0; ok && i < events.count; i++) {
        struct event *event = &events.items[i];

        *ARRAY_APPEND(found->items, found->count) = (struct candidate){ .event = find_or_move(&spelled->events, event),
                                                                        .pmu = event->pmu->unit->perf_name,
                                                                        .core_type = event->pmu->source->core_type,
                                                                        .lacking = event->lacking };
    }
    event_list_free(&events);
    return ok;
}

bool metric_bind(struct metric_list *metrics, const struct formula *formula, bool is_count,
                 const struct speller *speller, struct event_list *events, struct error *err)
{
    struct spelled spelled = { .speller = speller };
    const size_t first = metrics->count;
    const bool ok = metric_bind_with(metrics, formula, is_count, find_by_spelling, &spelled, err);

    for (size_t i = first; i < metrics->count; i++) {
        const struct event_set *operands = &metrics->items[i].operands;

        for (size_t j = 0; j < operands->count; j++)
            operands->items[j] = find_or_move(events, &spelled.events.items[operands->items[j]]);
    }
    event_list_free(&spelled.events);
    return ok;
}

void metric_free(struct metric *metric)
{
    free(metric->name);
    free(metric->unit);
    free(metric->text);
    free(metric->pmu);
    expression_free(metric->expression);
    free(metric->operands.items);
}

void metric_list_free(struct metric_list *metrics)
{
    for (size_t i = 0; i < metrics->count; i++)
        metric_free(&metrics->items[i]);
    free(metrics->items);
    *metrics = (struct metric_list){ 0 };
}
