#include "tests/unit/support/check.h"

#include "arch/metrics/expression.h"
#include "arch/metrics/metric.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/print/number.h"

#include <stdlib.h>

static const long double operands[] = { 12, 3 };

/* "a" is 12 and "b/x=1/" is 3; "sum" and "loop" stand for expressions. */
static bool resolve(void *context, const char *name, size_t *operand, char **expansion, struct error *err)
{
    (void)context;
    if (text_equal(name, "sum") || text_equal(name, "loop"))
        *expansion = xstrdup(name[0] == 's' ? "a + {b/x=1/}" : "loop");
    *operand = text_equal(name, "b/x=1/");
    return *expansion || *operand || text_equal(name, "a") || error_set(err, REMEDY("respell it"), "no '%s'", name);
}

/* By way of the stored form, which must lose nothing. */
static bool evaluate(const char *text, long double *value)
{
    struct error err = { 0 };
    struct expression *parsed = expression_parse(text, resolve, NULL, &err);

    assert_done(parsed != NULL, &err);
    char *postfix = expression_to_postfix(parsed);
    struct expression *restored = expression_from_postfix(postfix, ARRAY_SIZE(operands));

    assert_non_null(restored);
    const bool ok = expression_evaluate(restored, &(struct expression_inputs){ operands, 2, 1000 }, value);

    expression_free(restored);
    free(postfix);
    expression_free(parsed);
    return ok;
}

static void assert_value(const char *text, const char *expected)
{
    long double value = 0;

    assert_true(evaluate(text, &value));
    assert_string_equal(number_exact(value, false).text, expected);
}

static void assert_parse_refused(const char *text, const char *words)
{
    struct error err = { 0 };
    struct expression *parsed = expression_parse(text, resolve, NULL, &err);

    assert_refused(parsed != NULL, &err, words);
    expression_free(parsed);
}

static char *repeated(const char *before, size_t times, const char *middle, const char *after)
{
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);

    for (size_t i = 0; i < times; i++)
        fputs(before, out);
    fputs(middle, out);
    for (size_t i = 0; i < times; i++)
        fputs(after, out);
    fclose(out);
    return text;
}

static void arithmetic_follows_the_usual_rules(void **state)
{
    (void)state;
    assert_value("2 + 3 * 4", "14");
    assert_value("(2 + 3) * 4", "20");
    assert_value("a - 4 - 3", "5");
    assert_value("a / 4 / 3", "1");
    assert_value("-a - -2", "-10");
    assert_value("min(a, 5) + max(1, { b/x=1/ })", "8");
    assert_value("1.E-06 * 2e6 + .5", "2.5");
    assert_value("tsc_hz / time", "500");
    assert_value("2 * sum", "30");
    assert_value("-0", "0");
}

static void a_division_by_zero_has_no_value_wherever_it_is(void **state)
{
    long double value;

    (void)state;
    assert_false(evaluate("a / 0", &value));
    assert_false(evaluate("min(1, 1 / (a - 12))", &value));
}

static void errors_point_at_the_column(void **state)
{
    (void)state;
    assert_parse_refused("", "column 1: expected a number, an event or '(', but the expression ends");
    assert_parse_refused("a + * 2", "column 5: expected a number");
    assert_parse_refused("(a + 2", "column 7: expected ')'");
    assert_parse_refused("a 2", "column 3: expected an operator");
    assert_parse_refused("a * 1,5", "column 6: expected an operator");
    assert_parse_refused("1.2.3", "column 1: expected a number");
    assert_parse_refused("min(a)", "column 6: expected ','");
    assert_parse_refused("2 * {a", "column 5: this brace is not closed");
    assert_parse_refused("a / 1e999", "column 5: the number is too large");
    assert_parse_refused("a + nan", "column 5: no 'nan'");
    assert_parse_refused("a / ref-cycles", "goes in braces");
}

static void the_limits_are_exactly_those_stated(void **state)
{
    char *deepest = repeated("max(1,1+1*", DEEPEST_EXPRESSION, "a", ")");
    char *too_deep = repeated("(", DEEPEST_EXPRESSION + 1, "a", ")");
    char *longest = repeated("1+", LONGEST_EXPRESSION / 2 - 1, "10", "");
    char *too_long = repeated("1+", LONGEST_EXPRESSION / 2, "1", "");

    (void)state;
    assert_value(deepest, "76");
    assert_parse_refused(too_deep, "column 66: the expression is nested more than 64 deep");
    assert_parse_refused("loop", "column 1");
    assert_value(longest, "32777");
    assert_parse_refused(too_long, "longer than the limit of 65536 bytes");
    free(too_long);
    free(longest);
    free(too_deep);
    free(deepest);
}

static void an_unsound_stored_form_is_refused(void **state)
{
    static const char *const forms[] = { "", "+", "1 +", "1 2", "$2", "neg", "1 x +", "inf", "1  2 +" };
    char *too_high = repeated("1 ", 1000, "1", " +");

    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
        assert_null(expression_from_postfix(forms[i], 2));
    assert_null(expression_from_postfix(too_high, 2));
    free(too_high);
}

static void a_formula_needs_a_name_and_may_have_a_unit(void **state)
{
    struct formula formula = { 0 };
    struct error err = { 0 };

    (void)state;
    assert_refused(formula_parse(&formula, "a/b", &err), &err, "has no name");
    assert_refused(formula_parse(&formula, " =a", &err), &err, "has no name");
    assert_refused(formula_parse(&formula, "{cpu/event=1/}", &err), &err, "has no name");
    assert_refused(formula_parse(&formula, "m[GB=a", &err), &err, "does not end with ']'");
    assert_done(formula_parse(&formula, " read rate [GB/s] ={cpu/event=1/}", &err), &err);
    assert_string_equal(formula.name, "read rate");
    assert_string_equal(formula.unit, "GB/s");
    assert_string_equal(formula.expression, "{cpu/event=1/}");
    formula_free(&formula);
}

static void numbers_for_people_are_grouped_and_keep_three_digits(void **state)
{
    (void)state;
    assert_string_equal(number_readable(999, true).text, "999");
    assert_string_equal(number_readable(-1000, true).text, "-1,000");
    assert_string_equal(number_readable((long double)UINT64_MAX, true).text, "18,446,744,073,709,551,615");
    assert_string_equal(number_readable(1211.594L, false).text, "1,211.6");
    assert_string_equal(number_readable(0.001234L, false).text, "0.00123");
    assert_string_equal(number_readable(1.5e-9L, false).text, "1.50e-09");
    assert_string_equal(number_readable(1e300L, true).text, "1.00e+300");
}

static void dates_follow_the_gregorian_calendar(void **state)
{
    (void)state;
    assert_string_equal(number_as_date(0).text, "1970-01-01T00:00:00.000000Z");
    assert_string_equal(number_as_date(UINT64_C(1709251199000001999)).text, "2024-02-29T23:59:59.000001Z");
    assert_string_equal(number_as_date(UINT64_C(4107542400000000000)).text, "2100-03-01T00:00:00.000000Z");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_follows_the_usual_rules),
        cmocka_unit_test(a_division_by_zero_has_no_value_wherever_it_is),
        cmocka_unit_test(errors_point_at_the_column),
        cmocka_unit_test(the_limits_are_exactly_those_stated),
        cmocka_unit_test(an_unsound_stored_form_is_refused),
        cmocka_unit_test(a_formula_needs_a_name_and_may_have_a_unit),
        cmocka_unit_test(numbers_for_people_are_grouped_and_keep_three_digits),
        cmocka_unit_test(dates_follow_the_gregorian_calendar),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
