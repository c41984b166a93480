/* The shell's $((...)). On a value read from a register, & and | with a known number keep track of its bits. */
#include "base/memory.h"
#include "cli/recipe/shell.h"

#include <ctype.h>
#include <string.h>

static const struct binary_operator {
    const char *sign;
    int precedence;
} operators[] = {
    { "|", 1 }, { "^", 2 }, { "&", 3 }, { "<<", 4 }, { ">>", 4 },
    { "+", 5 }, { "-", 5 }, { "*", 6 }, { "/", 6 },  { "%", 6 },
};

struct evaluation {
    struct shell *shell;
    struct span whole, rest;
};

static bool refuse(const struct evaluation *evaluation, const char *cause)
{
    return error_set(evaluation->shell->err, REMEDY("use numbers, variables, brackets and ~ * / % + - << >> & ^ |"),
                     "$((%.*s)) %s", SPAN_FOR_MESSAGE(evaluation->whole), cause);
}

static bool comes_next(struct evaluation *evaluation, const char *sign)
{
    struct span *rest = &evaluation->rest;

    while (rest->start < rest->end && isspace((unsigned char)*rest->start))
        rest->start++;
    return (size_t)(rest->end - rest->start) >= strlen(sign) && memcmp(rest->start, sign, strlen(sign)) == 0;
}

static bool accept(struct evaluation *evaluation, const char *sign)
{
    if (!comes_next(evaluation, sign))
        return false;
    evaluation->rest.start += strlen(sign);
    return true;
}

static uint64_t compute(char sign, uint64_t left, uint64_t right)
{
    const bool by_minus_one = right == UINT64_MAX; /* which would overflow a signed division */

    switch (sign) {
    case '|':
        return left | right;
    case '^':
        return left ^ right;
    case '&':
        return left & right;
    case '<':
        return left << right % 64;
    case '>':
        return left >> 63 ? ~(~left >> right % 64) : left >> right % 64;
    case '+':
        return left + right;
    case '-':
        return left - right;
    case '*':
        return left * right;
    case '/':
        return by_minus_one ? -left : (uint64_t)((int64_t)left / (int64_t)right);
    default:
        return by_minus_one ? 0 : (uint64_t)((int64_t)left % (int64_t)right);
    }
}

static bool combine(const struct evaluation *evaluation, char sign, struct shell_number *left,
                    struct shell_number right)
{
    if ((sign == '/' || sign == '%') && right.kind == VALUE_KNOWN && right.bits == 0)
        return refuse(evaluation, "divides by zero");
    if (left->kind == VALUE_KNOWN && right.kind == VALUE_KNOWN) {
        left->bits = compute(sign, left->bits, right.bits);
        return true;
    }
    const struct shell_number known = left->kind == VALUE_KNOWN ? *left : right;

    *left = left->kind == VALUE_KNOWN ? right : *left;
    if (known.kind != VALUE_KNOWN || (sign != '&' && sign != '|'))
        left->kind = VALUE_UNKNOWN;
    left->keep &= sign == '&' ? known.bits : ~known.bits;
    left->bits = sign == '&' ? left->bits & known.bits : left->bits | known.bits;
    return true;
}

/* A number or a variable, made of characters and substitutions: 0x10, mask, $mask, 0x$(setpci ...). */
static bool read_operand(struct evaluation *evaluation, struct shell_number *result)
{
    struct span *rest = &evaluation->rest;
    struct span word = { rest->start, rest->start };
    struct values fields = { 0 };

    while (word.end && word.end < rest->end && (isalnum((unsigned char)*word.end) || strchr("_$`", *word.end)))
        word.end = syntax_skip((struct span){ word.end, rest->end });
    if (!word.end || word.end == word.start)
        return refuse(evaluation, "has arithmetic that recipes do not support");
    rest->start = word.end;
    if (word.start + syntax_name_length(word) == word.end) {
        const struct value *variable = shell_variable(evaluation->shell, word);

        *result = variable ? value_number(variable, false) : (struct shell_number){ .kind = VALUE_UNKNOWN };
        return true;
    }
    const bool ok = expand_word(evaluation->shell, word, false, &fields);

    if (ok)
        *result = value_number(fields.items, false);
    values_free(&fields);
    return ok;
}

static bool read_expression(struct evaluation *evaluation, int least_precedence, struct shell_number *result);
static bool read_term(struct evaluation *evaluation, struct shell_number *result);

static bool read_unlimited_term(struct evaluation *evaluation, struct shell_number *result)
{
    const struct shell_number all_ones = { .bits = UINT64_MAX };

    if (accept(evaluation, "("))
        return read_expression(evaluation, 1, result) &&
               (accept(evaluation, ")") || refuse(evaluation, "has arithmetic that recipes do not support"));
    if (accept(evaluation, "~"))
        return read_term(evaluation, result) && combine(evaluation, '^', result, all_ones);
    if (accept(evaluation, "-"))
        return read_term(evaluation, result) && combine(evaluation, '*', result, all_ones);
    return read_operand(evaluation, result);
}

static bool read_term(struct evaluation *evaluation, struct shell_number *result)
{
    const bool ok = shell_descend(evaluation->shell) && read_unlimited_term(evaluation, result);

    evaluation->shell->depth--;
    return ok;
}

static const struct binary_operator *next_operator(struct evaluation *evaluation)
{
    for (size_t i = 0; i < ARRAY_SIZE(operators); i++)
        if (comes_next(evaluation, operators[i].sign))
            return &operators[i];
    return NULL;
}

static bool read_expression(struct evaluation *evaluation, int least_precedence, struct shell_number *result)
{
    if (!read_term(evaluation, result))
        return false;
    for (;;) {
        const struct binary_operator *next = next_operator(evaluation);
        struct shell_number right;

        if (!next || next->precedence < least_precedence)
            return true;
        accept(evaluation, next->sign);
        if (!read_expression(evaluation, next->precedence + 1, &right) ||
            !combine(evaluation, next->sign[0], result, right))
            return false;
    }
}

bool arithmetic_evaluate(struct shell *shell, struct span expression, struct shell_number *result)
{
    struct evaluation evaluation = { shell, expression, expression };

    return read_expression(&evaluation, 1, result) &&
           (evaluation.rest.start == expression.end ||
            refuse(&evaluation, "has arithmetic that recipes do not support"));
}
