#include "tests/unit/support/check.h"

#include "arch/metrics/binder.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/print/number.h"

#include <stdlib.h>
#include <string.h>

static const long double counts[] = { 12, 3 };

/* "a" is 12 and "b/x=1/" is 3; "sum" stands for an expression. */
static bool find(void *context, const char *name, struct candidates *found, struct error *err)
{
    (void)context;
    if (text_equal(name, "sum")) {
        found->formula = xstrdup("a + {b/x=1/}");
        return true;
    }
    if (!text_equal(name, "a") && !text_equal(name, "b/x=1/"))
        return error_set(err, REMEDY("respell it"), "no '%s'", name);
    struct candidate *candidate = ARRAY_APPEND(found->items, found->count);

    candidate->factor = 1;
    *ARRAY_APPEND(candidate->events.items, candidate->events.count) = *name == 'b';
    return true;
}

/* Binds the last of the group's formulas, and frees the group. */
static bool bind_last(struct group *group, struct metric_list *metrics, struct error *err)
{
    const struct event_source source = { .find = find, .site = &(struct counting_site){ 0 } };
    struct notes notes = { 0 };
    struct binder *binder = binder_open(group, &source, metrics, &notes);
    const bool ok = !error_is_set(err) && binder_add(binder, &group->formulas[group->formula_count - 1], err);

    binder_close(binder);
    notes_free(&notes);
    group_free(group);
    return ok;
}

/* `text` is an expression, after any number of "NAME=EXPRESSION;". */
static bool bind_text(const char *text, struct metric_list *metrics, struct error *err)
{
    struct group group = { .kind = GROUP_OF_OPTIONS };
    char *copy = xstrdup(text), *rest = copy;

    while (strchr(rest, ';'))
        assert_done(group_define_option(&group, strsep(&rest, ";"), err), err);
    group_define(&group, "result", "", rest, err);
    free(copy);
    return bind_last(&group, metrics, err);
}

/* The caller frees it. */
static char *postfix_of(const char *text, long double *operands)
{
    struct error err = { 0 };
    struct metric_list metrics = { 0 };

    assert_done(bind_text(text, &metrics, &err), &err);
    char *postfix = expression_to_postfix(metrics.items->expression);

    for (size_t i = 0; i < metrics.items->operands.count; i++)
        operands[i] = counts[metrics.items->operands.items[i]];
    metric_list_free(&metrics);
    return postfix;
}

/* By way of the stored form, which must lose nothing. */
static bool evaluate(const char *text, long double *value)
{
    long double operands[ARRAY_SIZE(counts)];
    char *postfix = postfix_of(text, operands);
    struct expression *restored = expression_from_postfix(postfix, ARRAY_SIZE(operands));

    assert_non_null(restored);
    const bool ok = expression_evaluate(restored, &(struct expression_inputs){ operands, 2, 1000, NULL }, value);

    expression_free(restored);
    free(postfix);
    return ok;
}

static void assert_postfix(const char *text, const char *expected)
{
    long double operands[ARRAY_SIZE(counts)];
    char *postfix = postfix_of(text, operands);

    assert_string_equal(postfix, expected);
    free(postfix);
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
    struct metric_list metrics = { 0 };

    assert_refused(bind_text(text, &metrics, &err), &err, words);
    metric_list_free(&metrics);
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

static void comparisons_and_logic_give_one_or_zero(void **state)
{
    (void)state;
    assert_value("(a < 12) + 2 * (a <= 12) + 4 * (a > 12) + 8 * (a >= 12) + 16 * (a == 12) + 32 * (a != 12)", "26");
    assert_value("a > 1 + 2 * 5", "1");
    assert_value("a > 20 & a > 30 | a", "1");
    assert_value("a > 20 && (a > 30 || a)", "0");
    assert_value("!a + !(a - 12)", "1");
}

static void a_condition_chooses_one_value_and_the_other_does_not_matter(void **state)
{
    long double value;

    (void)state;
    assert_value("1 + 1 if a > 20 else 2 if a > 10 else 3", "2");
    assert_value("max(1 if a else 5, 0)", "1");
    assert_value("1 / (a - 12) if a != 12 else 7", "7");
    assert_value("a != 12 & 1 / (a - 12) > 0", "0");
    assert_value("d_ratio(a, a - 12) + d_ratio(a, 8)", "1.5");
    assert_false(evaluate("1 if 1 / (a - 12) else 2", &value));
}

static void a_known_condition_takes_the_other_branch_away_with_its_events_and_faults(void **state)
{
    (void)state;
    assert_postfix("a if 2 > 3 else {b/x=1/} * (1 + 1)", "$0 2 *");
    assert_postfix("unknown / #sockets if has_event(unknown) else a", "$0");
    assert_postfix("has_event(unknown) & unknown > a", "0");
    assert_parse_refused("unknown if a else 1", "column 1: no 'unknown'");
}

static void perfs_spellings_are_read(void **state)
{
    (void)state;
    assert_value("b@x\\=1@ / duration_time * #SYSTEM_TSC_FREQ", "1500");
}

static void a_metric_may_name_others_but_not_itself(void **state)
{
    (void)state;
    assert_value("twice=2 * {a half};a half=a / 2;twice + {a half}", "18");
    assert_parse_refused("result + 1", "'result' is defined in terms of itself");
    assert_parse_refused("x=1 + y;y=2 * x;x", "in '2 * x': column 5: 'x' is defined in terms of itself");
    assert_parse_refused("x=1 + typo;x", "in '1 + typo': column 5: no 'typo'");
}

static void a_metric_hides_the_event_of_its_name_unless_it_rescales_it(void **state)
{
    (void)state;
    assert_value("a=5;a + {a}", "17");
    assert_value("a=a / 1e6;a", "12");
}

/* Each of the metrics x2 to xN is the mean of the two before it. */
static char *chain(unsigned last)
{
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);

    fputs("x0=a;x1=a;", out);
    for (unsigned i = 2; i <= last; i++)
        fprintf(out, "x%u=(x%u + x%u) / 2;", i, i - 1, i - 2);
    fprintf(out, "x%u", last);
    fclose(out);
    return text;
}

static void a_shared_part_is_there_once_however_deep_the_names_go(void **state)
{
    char *deep = chain(1000), *too_deep = chain(DEEPEST_REFERENCE + 1);

    (void)state;
    assert_postfix("x=a + 1;x * x", "$0 1 + save0 load0 *");
    assert_value(deep, "12");
    assert_parse_refused(too_deep, "longer than the limit of 1024");
    free(too_deep);
    free(deep);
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
    assert_parse_refused("1 if a", "column 7: expected 'else'");
    assert_parse_refused("1 < a < 3", "column 7: a comparison cannot follow another");
    assert_parse_refused("2 * sqrt(a)", "column 5: there is no function 'sqrt'");
    assert_parse_refused("2 * #socket", "column 5: there is no constant #socket");
    assert_parse_refused("2 * #sockets", "column 5: #sockets depends on the machine");
    assert_parse_refused("2 * $a", "column 5: $a is not defined");
    assert_parse_refused("a / ref-cycles", "goes in braces");
}

static void the_limits_are_exactly_those_stated(void **state)
{
    char *deepest = repeated("max(1,1+1*", DEEPEST_EXPRESSION, "a", ")");
    char *too_deep = repeated("(", DEEPEST_EXPRESSION + 1, "a", ")");
    char *longest = repeated("a+", LONGEST_EXPRESSION / 2 - 1, "10", "");
    char *too_long = repeated("1+", LONGEST_EXPRESSION / 2, "1", "");

    (void)state;
    assert_value(deepest, "76");
    assert_parse_refused(too_deep, "column 66: the expression is nested more than 64 deep");
    assert_value(longest, "393214");
    assert_parse_refused(too_long, "longer than the limit of 65536 bytes");
    free(too_long);
    free(longest);
    free(too_deep);
    free(deepest);
}

static void an_unsound_stored_form_is_refused(void **state)
{
    static const char *const forms[] = { "",       "+",     "1 +",     "1 2",           "$2",    "neg", "1 x +", "inf",
                                         "1  2 +", "load0", "1 save1", "1 save0 save0", "1 2 if" };
    char *too_high = repeated("1 ", MOST_HELD_VALUES, "1", " +");

    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
        assert_null(expression_from_postfix(forms[i], 2));
    assert_null(expression_from_postfix(too_high, 2));
    free(too_high);
}

static void a_formula_needs_a_name_and_may_have_a_unit(void **state)
{
    struct group group = { 0 };
    struct error err = { 0 };

    (void)state;
    assert_refused(group_define_option(&group, "a/b", &err), &err, "has no name");
    assert_refused(group_define_option(&group, " =a", &err), &err, "has no name");
    assert_refused(group_define_option(&group, "{cpu/event=1/}", &err), &err, "has no name");
    assert_refused(group_define_option(&group, "m[GB=a", &err), &err, "does not end with ']'");
    assert_done(group_define_option(&group, " read rate [GB/s] ={cpu/event=1/}", &err), &err);
    assert_string_equal(group.formulas->name, "read rate");
    assert_string_equal(group.formulas->unit, "GB/s");
    assert_string_equal(group.formulas->value->text, "{cpu/event=1/}");
    group_free(&group);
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
        cmocka_unit_test(comparisons_and_logic_give_one_or_zero),
        cmocka_unit_test(a_condition_chooses_one_value_and_the_other_does_not_matter),
        cmocka_unit_test(a_known_condition_takes_the_other_branch_away_with_its_events_and_faults),
        cmocka_unit_test(perfs_spellings_are_read),
        cmocka_unit_test(a_metric_may_name_others_but_not_itself),
        cmocka_unit_test(a_metric_hides_the_event_of_its_name_unless_it_rescales_it),
        cmocka_unit_test(a_shared_part_is_there_once_however_deep_the_names_go),
        cmocka_unit_test(errors_point_at_the_column),
        cmocka_unit_test(the_limits_are_exactly_those_stated),
        cmocka_unit_test(an_unsound_stored_form_is_refused),
        cmocka_unit_test(a_formula_needs_a_name_and_may_have_a_unit),
        cmocka_unit_test(numbers_for_people_are_grouped_and_keep_three_digits),
        cmocka_unit_test(dates_follow_the_gregorian_calendar),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
