/* Arithmetic over operands, as arch/metrics/group.h describes it. It knows nothing of events but their spelling. */
#ifndef ARCH_METRICS_EXPRESSION_H
#define ARCH_METRICS_EXPRESSION_H

#include "base/error.h"

#include <stddef.h>

enum {
    LONGEST_EXPRESSION = 65536, /* bytes; also the most steps, with every name expanded */
    DEEPEST_EXPRESSION = 64
};

enum postfix_kind {
    STEP_NUMBER,
    STEP_OPERAND,
    STEP_TIME,
    STEP_TSC_HZ,
    STEP_NEGATE,
    STEP_ADD, /* from here on they take two values */
    STEP_SUBTRACT,
    STEP_MULTIPLY,
    STEP_DIVIDE,
    STEP_MIN,
    STEP_MAX
};

struct postfix_step {
    enum postfix_kind kind;
    size_t operand;
    double number;
};

/* In postfix order. */
struct expression {
    struct postfix_step *steps;
    size_t count;
};

/* Gives a name its operand's number, or sets *expansion to the expression that it stands for, which the parser frees.
 */
typedef bool name_resolver(void *context, const char *name, size_t *operand, char **expansion, struct error *err);

/* NULL on failure; the error points at the column. */
struct expression *expression_parse(const char *text, name_resolver *resolve, void *context, struct error *err);

/* The stored form, "$0 $1 /", which the caller frees; and back, NULL unless it is sound. */
char *expression_to_postfix(const struct expression *expression);
struct expression *expression_from_postfix(const char *text, size_t operand_count);

/* A copy in which operand i is numbers[i]. */
struct expression *expression_renumber(const struct expression *expression, const size_t *numbers);

bool expression_has(const struct expression *expression, enum postfix_kind kind);

struct expression_inputs {
    const long double *operands;
    long double seconds, tsc_hz;
};

/* False at a division by zero. */
bool expression_evaluate(const struct expression *expression, const struct expression_inputs *inputs,
                         long double *value);

void expression_free(struct expression *expression);

#endif
