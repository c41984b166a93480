/* A formula with every name resolved, as a program for a stack. It needs no machine, so it is also the stored form. */
#ifndef ARCH_METRICS_EXPRESSION_H
#define ARCH_METRICS_EXPRESSION_H

#include "base/error.h"

#include <stddef.h>

enum {
    LONGEST_EXPRESSION = 65536, /* bytes as typed; also the most steps */
    MOST_HELD_VALUES = 2048,    /* on the stack at once; also the most that are saved */
    MOST_TAKEN = 3              /* by one step */
};

enum postfix_kind {
    STEP_NUMBER,
    STEP_OPERAND,
    STEP_SUMMED, /* these three are of an operand's census */
    STEP_NONZERO,
    STEP_CORES,
    STEP_LOAD, /* a value that was saved */
    STEP_SAVE, /* keeps a copy of the top of the stack, so that a shared part is worked out once */
    STEP_TIME,
    STEP_TSC_HZ,
    STEP_NEGATE,
    STEP_NOT,
    STEP_ADD,
    STEP_SUBTRACT,
    STEP_MULTIPLY,
    STEP_DIVIDE,
    STEP_RATIO, /* a quotient that is 0 where its divisor is */
    STEP_MIN,
    STEP_MAX,
    STEP_LESS,
    STEP_LESS_OR_EQUAL,
    STEP_GREATER,
    STEP_GREATER_OR_EQUAL,
    STEP_EQUAL,
    STEP_UNEQUAL,
    STEP_AND,
    STEP_OR,
    STEP_IF /* takes its values in the order of "A if CONDITION else B" */
};

struct postfix_step {
    enum postfix_kind kind;
    size_t operand; /* or the number of a saved value */
    double number;
};

/* In postfix order. */
struct expression {
    struct postfix_step *steps;
    size_t count;
};

/* How many values a step takes from the stack. Each leaves one. */
size_t step_takes(enum postfix_kind kind);

bool step_takes_census(enum postfix_kind kind);
bool step_names_operand(enum postfix_kind kind);

/* What an operator makes of them. NAN stands for a division by zero and INFINITY for an overflow; either spoils all
 * that depends on it. */
long double step_apply(enum postfix_kind kind, const long double *taken);

/* Whether it leaves one value, within the limits, and reads only operands and saved values that there are. */
bool expression_is_sound(const struct expression *expression, size_t operand_count);

/* The stored form, "$0 $1 /", which the caller frees; and back, NULL unless it is sound. */
char *expression_to_postfix(const struct expression *expression);
struct expression *expression_from_postfix(const char *text, size_t operand_count);

bool expression_has(const struct expression *expression, enum postfix_kind kind);

bool expression_takes_census(const struct expression *expression);

/* What an operand is the sum of. */
struct census {
    size_t summed;  /* counts */
    size_t nonzero; /* of those, the ones that are not 0 */
    size_t cores;   /* that they were taken on; 0 for a unit that cores share */
};

struct expression_inputs {
    const long double *operands;
    long double seconds, tsc_hz;
    const struct census *censuses; /* for each operand; NULL if each is a single count */
};

/* False if the value depends on a division by zero. It allocates nothing. */
bool expression_evaluate(const struct expression *expression, const struct expression_inputs *inputs,
                         long double *value);

void expression_free(struct expression *expression);

#endif
