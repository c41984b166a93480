#include "arch/metrics/expression.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In the stored form, the words before FIRST_PLAIN_WORD are followed by a number. */
#define FIRST_PLAIN_WORD STEP_TIME

static const struct {
    const char *word;
    size_t takes;
} kinds[] = {
    [STEP_NUMBER] = { "", 0 },       [STEP_OPERAND] = { "$", 0 },
    [STEP_SUMMED] = { "summed", 0 }, [STEP_NONZERO] = { "nonzero", 0 },
    [STEP_CORES] = { "cores", 0 },   [STEP_LOAD] = { "load", 0 },
    [STEP_SAVE] = { "save", 1 },     [STEP_TIME] = { "time", 0 },
    [STEP_TSC_HZ] = { "tsc_hz", 0 }, [STEP_NEGATE] = { "neg", 1 },
    [STEP_NOT] = { "!", 1 },         [STEP_ADD] = { "+", 2 },
    [STEP_SUBTRACT] = { "-", 2 },    [STEP_MULTIPLY] = { "*", 2 },
    [STEP_DIVIDE] = { "/", 2 },      [STEP_RATIO] = { "d_ratio", 2 },
    [STEP_MIN] = { "min", 2 },       [STEP_MAX] = { "max", 2 },
    [STEP_LESS] = { "<", 2 },        [STEP_LESS_OR_EQUAL] = { "<=", 2 },
    [STEP_GREATER] = { ">", 2 },     [STEP_GREATER_OR_EQUAL] = { ">=", 2 },
    [STEP_EQUAL] = { "==", 2 },      [STEP_UNEQUAL] = { "!=", 2 },
    [STEP_AND] = { "&", 2 },         [STEP_OR] = { "|", 2 },
    [STEP_IF] = { "if", 3 },
};

size_t step_takes(enum postfix_kind kind)
{
    return kinds[kind].takes;
}

bool step_takes_census(enum postfix_kind kind)
{
    return kind == STEP_SUMMED || kind == STEP_NONZERO || kind == STEP_CORES;
}

bool step_names_operand(enum postfix_kind kind)
{
    return kind == STEP_OPERAND || step_takes_census(kind);
}

static long double apply_to_two(enum postfix_kind kind, long double a, long double b)
{
    switch (kind) {
    case STEP_ADD:
        return a + b;
    case STEP_SUBTRACT:
        return a - b;
    case STEP_MULTIPLY:
        return a * b;
    case STEP_DIVIDE:
    case STEP_RATIO:
        return b == 0 ? NAN : a / b;
    case STEP_MIN:
        return fminl(a, b);
    case STEP_MAX:
        return fmaxl(a, b);
    case STEP_LESS:
        return a < b;
    case STEP_LESS_OR_EQUAL:
        return a <= b;
    case STEP_GREATER:
        return a > b;
    case STEP_GREATER_OR_EQUAL:
        return a >= b;
    case STEP_EQUAL:
        return a == b;
    case STEP_UNEQUAL:
        return a != b;
    case STEP_AND:
        return a != 0 && b != 0;
    default:
        return a != 0 || b != 0;
    }
}

static bool is_true(long double value)
{
    return isfinite(value) && value != 0;
}

long double step_apply(enum postfix_kind kind, const long double *taken)
{
    if (kind == STEP_IF)
        return !isfinite(taken[1]) ? taken[1] : taken[1] != 0 ? taken[0] : taken[2];
    if ((kind == STEP_RATIO && taken[1] == 0) || (kind == STEP_AND && (taken[0] == 0 || taken[1] == 0)))
        return 0;
    if (kind == STEP_OR && (is_true(taken[0]) || is_true(taken[1])))
        return 1;
    for (size_t i = 0; i < step_takes(kind); i++)
        if (!isfinite(taken[i]))
            return taken[i];
    if (step_takes(kind) == 1)
        return kind == STEP_NOT ? taken[0] == 0 : -taken[0];
    const long double value = apply_to_two(kind, taken[0], taken[1]);

    return isinf(value) ? INFINITY : value;
}

bool expression_is_sound(const struct expression *expression, size_t operand_count)
{
    size_t height = 0, saved = 0;

    ARRAY_FOR_EACH (const struct postfix_step, step, expression->steps, expression->count) {
        if (height < step_takes(step->kind) || (step_names_operand(step->kind) && step->operand >= operand_count) ||
            (step->kind == STEP_LOAD && step->operand >= saved) ||
            (step->kind == STEP_SAVE && step->operand != saved++))
            return false;
        height = height + 1 - step_takes(step->kind);
        if (height > MOST_HELD_VALUES || saved > MOST_HELD_VALUES)
            return false;
    }
    return height == 1 && expression->count <= LONGEST_EXPRESSION;
}

char *expression_to_postfix(const struct expression *expression)
{
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);

    for (size_t i = 0; i < expression->count; i++) {
        const struct postfix_step *step = &expression->steps[i];

        fprintf(out, "%s%s", i ? " " : "", kinds[step->kind].word);
        if (step->kind == STEP_NUMBER)
            fprintf(out, "%.17g", step->number);
        else if (step->kind < FIRST_PLAIN_WORD)
            fprintf(out, "%zu", step->operand);
    }
    fclose(out);
    return text;
}

static bool step_from_word(struct postfix_step *step, const char *word)
{
    char *end;

    for (size_t kind = STEP_OPERAND; kind < ARRAY_SIZE(kinds); kind++) {
        const char *rest = text_after(word, kinds[kind].word);
        uint64_t operand = 0;

        if (rest && (kind < FIRST_PLAIN_WORD ? text_to_number(rest, &operand) : !*rest)) {
            *step = (struct postfix_step){ .kind = (enum postfix_kind)kind, .operand = operand };
            return true;
        }
    }
    *step = (struct postfix_step){ .kind = STEP_NUMBER, .number = strtod(word, &end) };
    return end > word && !*end && isfinite(step->number);
}

struct expression *expression_from_postfix(const char *text, size_t operand_count)
{
    struct expression *expression = xcalloc(1, sizeof *expression);
    char *copy = xstrdup(text);
    bool ok = true;

    for (char *rest = copy; ok && rest;)
        ok = expression->count < LONGEST_EXPRESSION &&
             step_from_word(ARRAY_APPEND(expression->steps, expression->count), strsep(&rest, " "));
    free(copy);
    if (ok && expression_is_sound(expression, operand_count))
        return expression;
    expression_free(expression);
    return NULL;
}

bool expression_has(const struct expression *expression, enum postfix_kind kind)
{
    for (size_t i = 0; i < expression->count; i++)
        if (expression->steps[i].kind == kind)
            return true;
    return false;
}

bool expression_takes_census(const struct expression *expression)
{
    for (size_t i = 0; i < expression->count; i++)
        if (step_takes_census(expression->steps[i].kind))
            return true;
    return false;
}

static size_t census_value(enum postfix_kind kind, const struct census *census)
{
    return kind == STEP_SUMMED ? census->summed : kind == STEP_NONZERO ? census->nonzero : census->cores;
}

static long double input_value(const struct postfix_step *step, const struct expression_inputs *inputs)
{
    if (step_takes_census(step->kind))
        return inputs->censuses ? (long double)census_value(step->kind, &inputs->censuses[step->operand]) : 1;
    const long double value = step->kind == STEP_NUMBER    ? step->number
                              : step->kind == STEP_OPERAND ? inputs->operands[step->operand]
                              : step->kind == STEP_TIME    ? inputs->seconds
                                                           : inputs->tsc_hz;

    return isfinite(value) ? value : INFINITY;
}

bool expression_evaluate(const struct expression *expression, const struct expression_inputs *inputs,
                         long double *value)
{
    /* They are too large to clear for every value, and a sound expression reads only what it has written. */
    long double stack[MOST_HELD_VALUES], saved[MOST_HELD_VALUES];
    size_t height = 0;

    stack[0] = NAN;
    ARRAY_FOR_EACH (const struct postfix_step, step, expression->steps, expression->count) {
        height -= step_takes(step->kind);
        if (step->kind == STEP_SAVE)
            saved[step->operand] = stack[height];
        else if (step->kind == STEP_LOAD)
            stack[height] = saved[step->operand];
        else
            stack[height] = step_takes(step->kind) ? step_apply(step->kind, &stack[height]) : input_value(step, inputs);
        height++;
    }
    if (isnan(stack[0]))
        return false;
    *value = stack[0];
    return true;
}

void expression_free(struct expression *expression)
{
    if (expression)
        free(expression->steps);
    free(expression);
}
