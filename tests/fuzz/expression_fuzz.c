/* Expressions alone, as they are typed and as they are stored. Semicolons part the metrics m0, m1... */
#include "tests/fuzz/support/fuzz.h"

#include "arch/metrics/binder.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static const long double operands[] = { 0, 1, 3, 1e19L };

/* A name that starts with 'x' is unknown, and one with a dot stands for a sum. */
static bool find(void *context, const char *name, struct candidates *found, struct error *err)
{
    (void)context;
    if (*name == 'x')
        return error_set(err, REMEDY("respell it"), "no such event");
    if (strchr(name, '.')) {
        found->formula = xstrdup("a + 2 * bc");
        return true;
    }
    struct candidate *candidate = ARRAY_APPEND(found->items, found->count);

    candidate->factor = 1;
    *ARRAY_APPEND(candidate->events.items, candidate->events.count) = strlen(name) % ARRAY_SIZE(operands);
    return true;
}

static bool count_boxes(void *context, const struct candidate *candidate, size_t *boxes, struct error *err)
{
    (void)context;
    (void)err;
    *boxes = candidate->events.items[0];
    return true;
}

static void check(const struct expression *expression)
{
    const struct expression_inputs inputs = { operands, 2, 3e9L, NULL };
    long double value;

    if (!expression)
        return;
    char *stored = expression_to_postfix(expression);
    struct expression *again = expression_from_postfix(stored, ARRAY_SIZE(operands));

    insist(again);
    char *stored_again = expression_to_postfix(again);

    insist(text_equal(stored, stored_again));
    expression_evaluate(again, &inputs, &value);
    free(stored_again);
    free(stored);
    expression_free(again);
}

/* The second time, the formulas can also name the metrics of the first. */
static void bind_twice(const struct group *group)
{
    const struct event_source source = { find, count_boxes, .site = &(struct counting_site){ 0 } };
    struct metric_list metrics = { 0 };
    struct notes notes = { 0 };

    for (unsigned round = 0; round < 2; round++) {
        struct binder *binder = binder_open(group, &source, &metrics, &notes);

        for (size_t i = 0; i < group->formula_count; i++) {
            struct error err = { 0 };

            accepted(binder_add(binder, &group->formulas[i], &err), &err);
        }
        binder_close(binder);
    }
    for (size_t i = 0; i < metrics.count; i++)
        check(metrics.items[i].expression);
    notes_free(&notes);
    metric_list_free(&metrics);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct input input = input_of(data, size);
    struct expression *stored = expression_from_postfix(input.text, ARRAY_SIZE(operands));
    struct group group = { .kind = GROUP_OF_OPTIONS };
    char *copy = xstrdup(input.text);

    for (char *rest = copy; rest;) {
        struct error err = { 0 };
        char *name = xasprintf("m%zu", group.formula_count);

        accepted(group_define(&group, name, "", strsep(&rest, ";"), &err), &err);
        free(name);
    }
    bind_twice(&group);
    check(stored);
    expression_free(stored);
    group_free(&group);
    free(copy);
    return 0;
}
