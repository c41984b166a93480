/* Gives each name in a formula its meaning, as a node of the graph. */
#include "arch/metrics/binder/binding.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

/* A term on its way into the graph. */
struct place_in_formula {
    struct binder *binder;
    struct view *view;
    const struct syntax_tree *tree;
    const struct term *term;
    bool expands; /* the tree is what an event's name stands for, so its names are events */
};

static size_t add_terms(struct place_in_formula at);

static size_t add_fault(const struct place_in_formula *at, const struct error *error)
{
    struct binder *binder = at->binder;
    struct fault *fault = ARRAY_APPEND(binder->faults, binder->fault_count);

    *fault = (struct fault){ .tree = at->tree, .term = at->term };
    if (error) {
        fault->cause = xstrdup(error->cause);
        fault->remedy = xstrdup(error->remedy);
    }
    return graph_add_fault(&at->view->graph, binder->fault_count);
}

static size_t refuse(const struct place_in_formula *at, const char *remedy, const char *cause)
{
    struct error error = { 0 };

    error_record(&error, remedy, "'%.200s' %s", at->term->name, cause);
    return add_fault(at, &error);
}

static size_t refuse_core_types(const struct place_in_formula *at)
{
    struct error error = { 0 };

    error_record(&error, REMEDY("name each event's core type, as in {cpu_core/cycles/}"),
                 "no core type has all of its events");
    return add_fault(at, &error);
}

static size_t add_leaf(const struct place_in_formula *at, struct leaf leaf)
{
    const struct postfix_step step = { .kind = STEP_OPERAND, .operand = at->binder->leaf_count };

    *ARRAY_APPEND(at->binder->leaves, at->binder->leaf_count) = leaf;
    return graph_add(&at->view->graph, step, NULL);
}

static const struct lookup *look_up(struct binder *binder, const char *name)
{
    const size_t number = *map_enter_text(&binder->lookup_numbers, name, binder->lookup_count);
    struct error why = { 0 };

    if (number < binder->lookup_count)
        return binder->lookups[number];
    struct lookup *lookup = xcalloc(1, sizeof *lookup);

    *ARRAY_APPEND(binder->lookups, binder->lookup_count) = lookup;
    if (binder->lookup_count > MOST_EVENT_NAMES)
        error_record(&why, REMEDY("split the group"), "more different events than the limit of %d", MOST_EVENT_NAMES);
    else if (*name == '#')
        constant_find(binder->source->site, name, &lookup->constant, binder->notes, &why);
    else if (binder->source->find(binder->source->context, name, &lookup->found, &why) && lookup->found.formula)
        lookup->expansion = forest_parse(&binder->expansions, lookup->found.formula, NULL, NULL, &why);
    if (error_is_set(&why)) {
        lookup->failure = xcalloc(1, sizeof why);
        *lookup->failure = why;
    }
    return lookup;
}

static bool is_for(enum core_type own, const struct view *view)
{
    return own == CORE_ANY || own == view->type;
}

/* What a name means on one core type; with CORE_ANY, the one thing that it means anywhere. NULL if there is none. */
static const struct candidate *meaning_of(const struct place_in_formula *at, const struct lookup *lookup)
{
    const struct candidate *meaning = NULL;

    for (size_t i = 0; i < lookup->found.count; i++) {
        const struct candidate *candidate = &lookup->found.items[i];

        if ((candidate->lacking && at->binder->group->kind != GROUP_OF_COUNTS) ||
            (at->view->type != CORE_ANY && !is_for(candidate->core_type, at->view)))
            continue;
        if (meaning)
            return NULL;
        meaning = candidate;
    }
    return meaning;
}

static size_t add_candidate(const struct place_in_formula *at, const struct candidate *candidate)
{
    struct graph *graph = &at->view->graph;
    const char *pmu = candidate->core_type == CORE_ANY ? NULL : candidate->pmu;
    size_t taken[2] = { 0 };

    for (size_t i = 0; i < candidate->events.count; i++) {
        taken[i > 0] = add_leaf(at, (struct leaf){ candidate->events.items[i], candidate, pmu });
        if (i > 0)
            taken[0] = graph_add(graph, (struct postfix_step){ .kind = STEP_ADD }, taken);
    }
    if (candidate->factor == 1)
        return taken[0];
    taken[1] = graph_add_number(graph, candidate->factor);
    return graph_add(graph, (struct postfix_step){ .kind = STEP_MULTIPLY }, taken);
}

static size_t add_boxes(const struct place_in_formula *at, const struct candidate *candidate)
{
    const struct event_source *source = at->binder->source;
    struct error why = { 0 };
    size_t boxes;

    if (!source->count_boxes(source->context, candidate, &boxes, &why))
        return add_fault(at, &why);
    return graph_add_number(&at->view->graph, (double)boxes);
}

static size_t add_census(const struct place_in_formula *at, const struct candidate *candidate)
{
    const char *pmu = candidate->core_type == CORE_ANY ? NULL : candidate->pmu;

    if (candidate->events.count != 1)
        return refuse(at, REMEDY("name one of its boxes or modes"), "is stored as several events");
    return graph_add_census(&at->view->graph, at->term->step.kind,
                            add_leaf(at, (struct leaf){ candidate->events.items[0], candidate, pmu }));
}

static size_t add_expansion(const struct place_in_formula *at, const struct syntax_tree *expansion)
{
    if (at->term->kind == TERM_BOXES || at->term->kind == TERM_CENSUS)
        return refuse(at, REMEDY("name one of its events"), "stands for several events");
    return add_terms((struct place_in_formula){ at->binder, at->view, expansion, .expands = true });
}

static size_t add_event(const struct place_in_formula *at)
{
    const struct lookup *lookup = look_up(at->binder, at->term->name);
    const struct candidate *meaning = meaning_of(at, lookup);

    if (lookup->failure)
        return add_fault(at, lookup->failure);
    if (lookup->expansion)
        return add_expansion(at, lookup->expansion);
    if (!meaning)
        return refuse_core_types(at);
    if (at->term->kind == TERM_CENSUS)
        return add_census(at, meaning);
    return at->term->kind == TERM_BOXES ? add_boxes(at, meaning) : add_candidate(at, meaning);
}

static size_t add_has_event(const struct place_in_formula *at)
{
    const size_t event = add_event(at);

    return graph_add_number(&at->view->graph, !at->view->graph.nodes[event].fault);
}

static size_t add_constant(const struct place_in_formula *at)
{
    const struct lookup *lookup = look_up(at->binder, at->term->name);

    if (lookup->failure || isnan(lookup->constant.number))
        return add_fault(at, lookup->failure);
    return graph_add(&at->view->graph, lookup->constant, NULL);
}

static size_t add_reference(const struct place_in_formula *at, const struct syntax_tree *tree)
{
    if (at->view->entered[tree->number])
        return refuse(at, REMEDY("break the circle; an event with a metric's name goes in braces"),
                      "is defined in terms of itself");
    if (at->binder->depth >= DEEPEST_REFERENCE)
        return refuse(at, REMEDY("shorten the chain"), "is in a chain of names longer than the limit of 1024");
    return binder_node_of(at->binder, at->view, tree);
}

static size_t add_earlier_metric(const struct place_in_formula *at, size_t index)
{
    const struct metric *metric = &at->binder->metrics->items[index];
    size_t *node = &at->view->metric_nodes[index];

    if (*node != NO_NODE)
        return *node;
    size_t *operands = xcalloc(metric->operands.count, sizeof *operands);

    for (size_t i = 0; i < metric->operands.count; i++)
        operands[i] = add_leaf(at, (struct leaf){ .event = metric->operands.items[i], .pmu = metric->pmu });
    *node = graph_add_expression(&at->view->graph, metric->expression, operands);
    free(operands);
    return *node;
}

static bool is_event(const struct place_in_formula *at)
{
    return !look_up(at->binder, at->term->name)->failure;
}

static bool means_event(const struct place_in_formula *at, bool metric_rescales)
{
    return (at->term->kind == TERM_BRACED || metric_rescales) && is_event(at);
}

/* The last of the earlier metrics with the term's name, for this core type; NO_NODE if there is none. */
static size_t find_earlier_metric(const struct place_in_formula *at, bool *of_other_type)
{
    for (size_t i = at->binder->earlier; i-- > 0;) {
        const struct metric *metric = &at->binder->metrics->items[i];

        if (!text_equal(metric->name, at->term->name) || metric->is_count ||
            means_event(at, at->binder->earlier_rescales[i]))
            continue;
        if (is_for(metric->core_type, at->view))
            return i;
        *of_other_type = true;
    }
    return NO_NODE;
}

static size_t add_name(const struct place_in_formula *at)
{
    const struct group *group = at->binder->group;
    bool of_other_type = false;
    const size_t earlier = find_earlier_metric(at, &of_other_type);

    for (size_t i = group->formula_count; i-- > 0;) {
        const struct formula *formula = &group->formulas[i];
        const bool redefines = formula->value == at->tree && (earlier != NO_NODE || of_other_type);

        if (!text_equal(formula->name, at->term->name) || redefines || means_event(at, at->binder->formula_rescales[i]))
            continue;
        if (is_for(formula->core_type, at->view))
            return add_reference(at, formula->value);
        of_other_type = true;
    }
    if (earlier != NO_NODE)
        return add_earlier_metric(at, earlier);
    if (of_other_type)
        return refuse_core_types(at);
    if (group_declares(group, at->term->name) && !is_event(at))
        return add_fault(at, NULL);
    return add_event(at);
}

static size_t add_term(const struct place_in_formula *at, const size_t *taken)
{
    switch (at->term->kind) {
    case TERM_STEP:
        return graph_add(&at->view->graph, at->term->step, taken);
    case TERM_LINK:
        return add_reference(at, at->term->link);
    case TERM_CONSTANT:
        return add_constant(at);
    case TERM_HAS_EVENT:
        return add_has_event(at);
    case TERM_BOXES:
    case TERM_CENSUS:
        return add_event(at);
    default:
        return at->expands || at->binder->group->kind == GROUP_OF_COUNTS ? add_event(at) : add_name(at);
    }
}

static size_t add_terms(struct place_in_formula at)
{
    size_t *stack = xcalloc(at.tree->count, sizeof *stack);
    size_t height = 0;

    for (at.term = at.tree->terms; at.term < at.tree->terms + at.tree->count; at.term++) {
        height -= at.term->kind == TERM_STEP ? step_takes(at.term->step.kind) : 0;
        stack[height] = add_term(&at, &stack[height]);
        height++;
    }
    const size_t root = stack[0];

    free(stack);
    return root;
}

size_t binder_node_of(struct binder *binder, struct view *view, const struct syntax_tree *tree)
{
    if (view->tree_nodes[tree->number] == NO_NODE) {
        view->entered[tree->number] = true;
        binder->depth++;
        view->tree_nodes[tree->number] = add_terms((struct place_in_formula){ binder, view, .tree = tree });
        binder->depth--;
        view->entered[tree->number] = false;
    }
    return view->tree_nodes[tree->number];
}
