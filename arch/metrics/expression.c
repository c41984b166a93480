#include "arch/metrics/expression.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Each level of nesting can leave a first argument, a term and a factor waiting. */
enum {
    STACK_SIZE = 3 * (DEEPEST_EXPRESSION + 2)
};

static const char *const step_words[] = {
    [STEP_TIME] = "time",  [STEP_TSC_HZ] = "tsc_hz", [STEP_NEGATE] = "neg", [STEP_ADD] = "+",   [STEP_SUBTRACT] = "-",
    [STEP_MULTIPLY] = "*", [STEP_DIVIDE] = "/",      [STEP_MIN] = "min",    [STEP_MAX] = "max",
};

static size_t values_taken(enum postfix_kind kind)
{
    return kind >= STEP_ADD ? 2 : kind == STEP_NEGATE;
}

char *expression_to_postfix(const struct expression *expression)
{
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);

    for (size_t i = 0; i < expression->count; i++) {
        const struct postfix_step *step = &expression->steps[i];

        fputs(i ? " " : "", out);
        if (step->kind == STEP_NUMBER)
            fprintf(out, "%.17g", step->number);
        else if (step->kind == STEP_OPERAND)
            fprintf(out, "$%zu", step->operand);
        else
            fputs(step_words[step->kind], out);
    }
    fclose(out);
    return text;
}

static bool step_from_word(struct postfix_step *step, const char *word, size_t operand_count)
{
    uint64_t operand;
    char *end;

    for (size_t kind = STEP_TIME; kind < ARRAY_SIZE(step_words); kind++)
        if (text_equal(word, step_words[kind])) {
            step->kind = (enum postfix_kind)kind;
            return true;
        }
    if (word[0] == '$' && text_to_number(word + 1, &operand)) {
        *step = (struct postfix_step){ .kind = STEP_OPERAND, .operand = operand };
        return operand < operand_count;
    }
    *step = (struct postfix_step){ .kind = STEP_NUMBER, .number = strtod(word, &end) };
    return end > word && !*end && isfinite(step->number);
}

struct expression *expression_from_postfix(const char *text, size_t operand_count)
{
    struct expression *expression = xcalloc(1, sizeof *expression);
    char *copy = xstrdup(text);
    size_t height = 0;
    bool ok = true;

    for (char *rest = copy; ok && rest;) {
        struct postfix_step *step = ARRAY_APPEND(expression->steps, expression->count);

        ok = step_from_word(step, strsep(&rest, " "), operand_count) && height >= values_taken(step->kind);
        height = height + 1 - values_taken(step->kind);
        ok = ok && height <= STACK_SIZE && expression->count <= LONGEST_EXPRESSION;
    }
    free(copy);
    if (ok && height == 1)
        return expression;
    expression_free(expression);
    return NULL;
}

struct expression *expression_renumber(const struct expression *expression, const size_t *numbers)
{
    struct expression *copy = xcalloc(1, sizeof *copy);

    for (size_t i = 0; i < expression->count; i++) {
        struct postfix_step step = expression->steps[i];

        if (step.kind == STEP_OPERAND)
            step.operand = numbers[step.operand];
        *ARRAY_APPEND(copy->steps, copy->count) = step;
    }
    return copy;
}

bool expression_has(const struct expression *expression, enum postfix_kind kind)
{
    for (size_t i = 0; i < expression->count; i++)
        if (expression->steps[i].kind == kind)
            return true;
    return false;
}

static long double step_value(const struct postfix_step *step, const long double *taken,
                              const struct expression_inputs *inputs)
{
    switch (step->kind) {
    case STEP_NUMBER:
        return step->number;
    case STEP_OPERAND:
        return inputs->operands[step->operand];
    case STEP_TIME:
        return inputs->seconds;
    case STEP_TSC_HZ:
        return inputs->tsc_hz;
    case STEP_NEGATE:
        return -taken[0];
    case STEP_ADD:
        return taken[0] + taken[1];
    case STEP_SUBTRACT:
        return taken[0] - taken[1];
    case STEP_MULTIPLY:
        return taken[0] * taken[1];
    case STEP_DIVIDE:
        return taken[0] / taken[1];
    case STEP_MIN:
        return fminl(taken[0], taken[1]);
    default:
        return fmaxl(taken[0], taken[1]);
    }
}

bool expression_evaluate(const struct expression *expression, const struct expression_inputs *inputs,
                         long double *value)
{
    long double stack[STACK_SIZE] = { 0 };
    size_t height = 0;

    for (size_t i = 0; i < expression->count; i++) {
        const struct postfix_step *step = &expression->steps[i];

        height -= values_taken(step->kind);
        if (step->kind == STEP_DIVIDE && stack[height + 1] == 0)
            return false;
        stack[height] = step_value(step, &stack[height], inputs);
        if (!isfinite(stack[height++])) {
            *value = INFINITY; /* a later min or quotient must not hide it */
            return true;
        }
    }
    *value = stack[0];
    return true;
}

void expression_free(struct expression *expression)
{
    if (expression)
        free(expression->steps);
    free(expression);
}
