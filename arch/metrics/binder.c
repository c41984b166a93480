#include "arch/metrics/binder/binding.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define LIMIT_REMEDY REMEDY("split it into several metrics")

enum {
    MOST_OPERANDS = 1024,
    MOST_STEPS = 1 << 21 /* of all the metrics of one group */
};

static size_t *no_nodes(size_t count)
{
    size_t *nodes = xcalloc(count, sizeof *nodes);

    for (size_t i = 0; i < count; i++)
        nodes[i] = NO_NODE;
    return nodes;
}

/* As cycles[M]=cycles/1e6 does. Such a metric leaves its name to the event. */
static bool rescales_event(const char *name, const char *text)
{
    struct forest forest = { 0 };
    const struct syntax_tree *tree =
        strstr(text, name) ? forest_parse(&forest, text, NULL, NULL, &(struct error){ 0 }) : NULL;
    bool found = false;

    for (size_t i = 0; tree && i < tree->count; i++)
        found |= tree->terms[i].kind == TERM_NAME && text_equal(tree->terms[i].name, name);
    forest_free(&forest);
    return found;
}

struct binder *binder_open(const struct group *group, const struct event_source *source, struct metric_list *metrics,
                           struct notes *notes)
{
    struct binder *binder = xcalloc(1, sizeof *binder);

    *binder = (struct binder){ .group = group,
                               .source = source,
                               .metrics = metrics,
                               .earlier = group->kind == GROUP_OF_OPTIONS ? metrics->count : 0,
                               .notes = notes };
    binder->formula_rescales = xcalloc(group->formula_count, sizeof(bool));
    binder->earlier_rescales = xcalloc(binder->earlier, sizeof(bool));
    for (size_t i = 0; i < group->formula_count; i++)
        binder->formula_rescales[i] = rescales_event(group->formulas[i].name, group->formulas[i].value->text);
    for (size_t i = 0; i < binder->earlier; i++)
        binder->earlier_rescales[i] = rescales_event(metrics->items[i].name, metrics->items[i].text);
    for (unsigned type = 0; type < CORE_TYPES; type++)
        binder->views[type] = (struct view){ .type = type,
                                             .tree_nodes = no_nodes(group->forest.count),
                                             .metric_nodes = no_nodes(binder->earlier),
                                             .entered = xcalloc(group->forest.count, sizeof(bool)) };
    return binder;
}

/* `tree` is the one that was asked for; the fault may be in another that it names. */
static bool report_fault(const struct fault *fault, const struct syntax_tree *tree, struct error *err)
{
    const char *after = fault->tree->typed + fault->term->end;

    if (!fault->cause)
        return error_set(err, REMEDY("define it for this CPU"), "'%.80s' is left out on this CPU", fault->term->name);
    error_record(err, fault->remedy, "%s", fault->cause);
    /* "ref-cycles" was read as a difference, and "cpu/event=1/" as a quotient. */
    if (fault->term->kind == TERM_NAME && (*after == '-' || *after == '/') && isalpha((unsigned char)after[1]))
        error_remedy(err, "%.380s; a name with '%c' in it goes in braces, as in {ref-cycles}", fault->remedy, *after);
    syntax_blame(fault->tree->typed, fault->term->offset, err);
    if (fault->tree != tree)
        error_context(err, "in '%.80s'", fault->tree->typed);
    return false;
}

static size_t operand_for(struct event_set *operands, size_t event)
{
    for (size_t i = 0; i < operands->count; i++)
        if (operands->items[i] == event)
            return i;
    *ARRAY_APPEND(operands->items, operands->count) = event;
    return operands->count - 1;
}

/* Turns the expression's leaves into the metric's operands. */
static bool use_leaves(struct binder *binder, struct metric *metric, struct error *err)
{
    const struct event_source *source = binder->source;

    for (size_t i = 0; i < metric->expression->count; i++) {
        struct postfix_step *step = &metric->expression->steps[i];

        if (!step_names_operand(step->kind))
            continue;
        struct leaf *leaf = &binder->leaves[step->operand];

        if (leaf->candidate) {
            notes_add_all(binder->notes, &leaf->candidate->notes);
            leaf->event = source->use ? source->use(source->context, leaf->event) : leaf->event;
            leaf->candidate = NULL;
        }
        step->operand = operand_for(&metric->operands, leaf->event);
        if (metric->operands.count > MOST_OPERANDS)
            return error_set(err, LIMIT_REMEDY, "more than %d different events", MOST_OPERANDS);
    }
    return true;
}

/* Completes a metric that has its expression from the graph. */
static bool complete(struct binder *binder, struct metric *metric, const struct formula *formula,
                     const struct syntax_tree *tree, struct error *err)
{
    metric->name = xstrdup(formula->name);
    metric->unit = xstrdup(tree == formula->value ? formula->unit : "");
    metric->text = xstrdup(tree->text);
    metric->uses_tsc = expression_has(metric->expression, STEP_TSC_HZ);
    binder->steps += metric->expression->count;
    if (!expression_is_sound(metric->expression, binder->leaf_count))
        return error_set(err, LIMIT_REMEDY,
                         "with all that it names, it exceeds the limit of %d steps or %d held values",
                         LONGEST_EXPRESSION, MOST_HELD_VALUES);
    if (binder->steps > MOST_STEPS)
        return error_set(err, REMEDY("split the group"), "the metrics together exceed the limit of %d steps",
                         MOST_STEPS);
    return use_leaves(binder, metric, err);
}

static const struct fault *fault_of(struct binder *binder, struct view *view, const struct syntax_tree *tree)
{
    const size_t node = binder_node_of(binder, view, tree), fault = view->graph.nodes[node].fault;

    return fault ? &binder->faults[fault - 1] : NULL;
}

/* A metric is of use without its threshold. */
static void add_threshold(struct binder *binder, struct view *view, const struct formula *formula,
                          struct metric *metric)
{
    const struct syntax_tree *tree = formula->thresholds[view->type];
    struct error why = { 0 };

    for (unsigned type = 0; !tree && view->type == CORE_ANY && type < CORE_TYPES; type++)
        tree = formula->thresholds[type];
    if (!tree)
        return;
    const struct fault *fault = fault_of(binder, view, tree);
    struct metric threshold = { .core_type = metric->core_type };

    if (!fault)
        threshold.expression = graph_extract(&view->graph, binder_node_of(binder, view, tree));
    if (fault ? report_fault(fault, tree, &why) : complete(binder, &threshold, formula, tree, &why)) {
        metric->threshold = xcalloc(1, sizeof threshold);
        *metric->threshold = threshold;
        return;
    }
    notes_add(binder->notes, NOTE_WARNING, "metric-left-out", "the threshold of '%.80s' is left out: %s", formula->name,
              why.cause);
    metric_free(&threshold);
}

/* That of the core type whose events it reads, or NULL. */
static const char *core_pmu_of(const struct binder *binder, const struct expression *expression)
{
    for (size_t i = 0; i < expression->count; i++)
        if (step_names_operand(expression->steps[i].kind) && binder->leaves[expression->steps[i].operand].pmu)
            return binder->leaves[expression->steps[i].operand].pmu;
    return NULL;
}

/* Appends the metric, unless the view is of one core type and the metric reads none of that type's events. */
static bool add_for(struct binder *binder, struct view *view, const struct formula *formula, struct error *err)
{
    struct metric metric = { .core_type = view->type,
                             .is_count = binder->group->kind == GROUP_OF_COUNTS,
                             .expression = graph_extract(&view->graph, binder_node_of(binder, view, formula->value)) };
    const char *pmu = view->type == CORE_ANY ? NULL : core_pmu_of(binder, metric.expression);
    const bool belongs = view->type == CORE_ANY || pmu;

    if (!belongs || !complete(binder, &metric, formula, formula->value, err)) {
        metric_free(&metric);
        return !belongs;
    }
    metric.pmu = pmu ? xstrdup(pmu) : NULL;
    metric.headline = formula->headline;
    metric.parent = formula->parent ? xstrdup(formula->parent) : NULL;
    add_threshold(binder, view, formula, &metric);
    *ARRAY_APPEND(binder->metrics->items, binder->metrics->count) = metric;
    return true;
}

static bool add_formula(struct binder *binder, const struct formula *formula, struct error *err)
{
    const size_t before = binder->metrics->count;

    for (struct view *view = &binder->views[CORE_ANY + 1]; view < binder->views + CORE_TYPES; view++)
        if ((formula->core_type == CORE_ANY || formula->core_type == view->type) &&
            !fault_of(binder, view, formula->value) && !add_for(binder, view, formula, err))
            return false;
    if (binder->metrics->count > before)
        return true;
    const struct fault *fault = fault_of(binder, &binder->views[formula->core_type], formula->value);

    if (fault)
        return !fault->cause || report_fault(fault, formula->value, err);
    fault = fault_of(binder, &binder->views[CORE_ANY], formula->value);
    return fault ? report_fault(fault, formula->value, err) : add_for(binder, &binder->views[CORE_ANY], formula, err);
}

bool binder_add(struct binder *binder, const struct formula *formula, struct error *err)
{
    if (add_formula(binder, formula, err))
        return true;
    error_context(err, "metric '%.80s'", formula->name);
    return false;
}

static void lookup_free(struct lookup *lookup)
{
    for (size_t i = 0; i < lookup->found.count; i++) {
        free(lookup->found.items[i].events.items);
        notes_free(&lookup->found.items[i].notes);
    }
    free(lookup->found.items);
    free(lookup->found.formula);
    free(lookup->failure);
    free(lookup);
}

void binder_close(struct binder *binder)
{
    ARRAY_FOR_EACH (struct view, view, binder->views, CORE_TYPES) {
        free(view->graph.nodes);
        free(view->tree_nodes);
        free(view->metric_nodes);
        free(view->entered);
    }
    for (size_t i = 0; i < binder->lookup_count; i++)
        lookup_free(binder->lookups[i]);
    for (size_t i = 0; i < binder->fault_count; i++) {
        free(binder->faults[i].cause);
        free(binder->faults[i].remedy);
    }
    free(binder->formula_rescales);
    free(binder->earlier_rescales);
    free(binder->lookups);
    free(binder->faults);
    free(binder->leaves);
    map_free(&binder->lookup_numbers);
    forest_free(&binder->expansions);
    free(binder);
}
