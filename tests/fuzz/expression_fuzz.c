/* Expressions alone, as they are typed and as they are stored. */
#include "tests/fuzz/support/fuzz.h"

#include "arch/metrics/expression.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static const long double operands[] = { 0, 1, 3, 1e19L };

/* A name with a dot stands for what follows the dot, twice. */
static bool resolve(void *context, const char *name, size_t *operand, char **expansion, struct error *err)
{
    const char *dot = strchr(name, '.');

    (void)context;
    (void)err;
    *operand = strlen(name) % ARRAY_SIZE(operands);
    if (dot)
        *expansion = xasprintf("%s+%s", dot + 1, dot + 1);
    return true;
}

static void check(struct expression *expression)
{
    const struct expression_inputs inputs = { operands, 2, 3e9L };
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
    expression_free(expression);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct input input = input_of(data, size);
    struct error err = { 0 };
    struct expression *typed = expression_parse(input.text, resolve, NULL, &err);

    accepted(typed, &err);
    check(typed);
    check(expression_from_postfix(input.text, ARRAY_SIZE(operands)));
    return 0;
}
