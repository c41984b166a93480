#include "base/cpuset.h"
#include "base/json.h"
#include "base/lines.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"
#include "tests/unit/support/check.h"

#include <stdlib.h>
#include <string.h>

static void assert_string_and_free(char *actual, const char *expected)
{
    assert_string_equal(actual, expected);
    free(actual);
}

static void only_a_whole_word_is_in_a_list_of_words(void **state)
{
    (void)state;
    assert_true(text_has_word("min mean max", "min"));
    assert_true(text_has_word("min mean max", "max"));
    assert_false(text_has_word("min mean max", "mea"));
    assert_false(text_has_word("min mean max", "min mean"));
    assert_false(text_has_word("min mean max", ""));
    assert_true(text_has_word_of_length("min mean max", "meant", 4));
}

static void cpu_lists_are_read_as_people_type_them(void **state)
{
    static const char *const cases[][2] = {
        { "0-3,8", "0-3,8" }, { " 8 , 0 - 3\r\n", "0-3,8" },  { "0-6:2,1", "0-2,4,6" },
        { "010", "10" },      { "63-64,8191", "63-64,8191" }, { "5,5,5", "5" },
    };
    (void)state;

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct cpuset set;

        assert_true(cpuset_parse(&set, cases[i][0], &(struct error){ 0 }));
        assert_string_and_free(cpuset_format(&set), cases[i][1]);
    }
}

static void bad_cpu_lists_are_refused_with_a_remedy(void **state)
{
    static const char *const cases[] = { "", "1,", "-1", "3-1", "0-4:0", "1 2", "0x3", "8192", "18446744073709551617" };
    (void)state;

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct cpuset set;
        struct error err = { 0 };

        assert_false(cpuset_parse(&set, cases[i], &err));
        assert_true(err.remedy[0]);
    }
}

static void numbers_are_whole_unsigned_and_never_octal(void **state)
{
    static const char *const bad[] = { "", "-1", "+1", " 1", "1 ", "0x", "1e3", "18446744073709551616" };
    uint64_t number;
    (void)state;

    assert_true(text_to_number("010", &number) && number == 10);
    assert_true(text_to_number("0xFFFFFFFFFFFFFFFF", &number) && number == UINT64_MAX);
    for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
        assert_false(text_to_number(bad[i], &number));
}

static void safe_text_keeps_letters_and_disarms_controls(void **state)
{
    (void)state;
    assert_string_and_free(text_safe("na\xc3\xafve \xe2\x82\xac"), "na\xc3\xafve \xe2\x82\xac");
    assert_string_and_free(text_safe("\x1b[2J\n\xff"), "\\x1b[2J\\x0a\\xff");
    assert_string_and_free(text_safe("\xc2\x9b"), "\\xc2\\x9b"); /* CSI as one character */
}

static char *joined_lines(const char *text, size_t size, struct line_limits limits, struct error *err)
{
    struct lines lines;
    char *joined;
    size_t length;
    FILE *out = xmemstream(&joined, &length);

    lines_open_memory(&lines, "file", text, size, limits);
    while (lines_next(&lines, err))
        fprintf(out, "[%s]", lines.text);
    lines_close(&lines);
    fclose(out);
    return joined;
}

static void every_line_ending_and_a_byte_order_mark_read_alike(void **state)
{
    static const char *const files[] = { "x\n\ny\n", "x\r\n\r\ny", "x\r\ry\r", "\xef\xbb\xbfx\n\ny" };
    struct error err = { 0 };
    (void)state;

    for (size_t i = 0; i < ARRAY_SIZE(files); i++)
        assert_string_and_free(joined_lines(files[i], strlen(files[i]), (struct line_limits){ 9, 99 }, &err),
                               "[x][][y]");
    assert_false(error_is_set(&err));
}

static void assert_lines_refused(const char *text, size_t size, const char *cause)
{
    struct error err = { 0 };

    free(joined_lines(text, size, (struct line_limits){ 4, 8 }, &err));
    assert_contains(err.cause, cause);
}

static void utf16_long_lines_and_large_files_are_named(void **state)
{
    (void)state;
    assert_lines_refused("\xff\xfex\0", 4, "UTF-16");
    assert_lines_refused("1\n12345", 7, "file:2: the line is longer than the limit of 4");
    assert_lines_refused("1234\n1234\n", 10, "larger than the limit of 8");
}

static void json_keeps_all_64_bits(void **state)
{
    json_t *json = json_hex(UINT64_MAX - 1);
    uint64_t number;
    (void)state;

    assert_string_equal(json_string_value(json), "0xfffffffffffffffe");
    assert_true(json_to_number(json, &number) && number == UINT64_MAX - 1);
    json_decref(json);
}

static void a_file_of_another_kind_or_a_later_version_is_refused(void **state)
{
    json_t *stored = stored_new("kind", 2);
    (void)state;

    assert_true(stored_check(stored, "kind", 3, &(struct error){ 0 }));
    assert_false(stored_check(stored, "kind", 1, &(struct error){ 0 }));
    assert_false(stored_check(stored, "other", 2, &(struct error){ 0 }));
    json_decref(stored);
}

static void a_later_failure_never_hides_the_first_nor_is_lost(void **state)
{
    struct error err = { 0 };
    (void)state;

    error_record(&err, REMEDY("one"), "first");
    error_record(&err, REMEDY("two"), "second");
    assert_string_equal(err.cause, "first");
    assert_string_equal(err.remedy, "one");
    assert_non_null(strstr(err.later, "second"));
}

static void a_map_keeps_the_first_number_of_each_key(void **state)
{
    struct map map = { 0 };

    (void)state;
    assert_int_equal(*map_enter_text(&map, "cpu3", 7), 7);
    assert_int_equal(*map_enter_printed(&map, 8, "cpu%d", 3), 7);
    assert_int_equal(*map_enter(&map, "cpu3", 3, 9), 9);
    assert_true(map_add_text(&map, ""));
    assert_false(map_add_text(&map, "cpu"));
    assert_null(map_find_text(&map, "cpu30"));
    assert_int_equal(map.count, 3);
    map_free(&map);
    assert_null(map_find_text(&map, "cpu3"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_whole_word_is_in_a_list_of_words),
        cmocka_unit_test(cpu_lists_are_read_as_people_type_them),
        cmocka_unit_test(bad_cpu_lists_are_refused_with_a_remedy),
        cmocka_unit_test(numbers_are_whole_unsigned_and_never_octal),
        cmocka_unit_test(safe_text_keeps_letters_and_disarms_controls),
        cmocka_unit_test(every_line_ending_and_a_byte_order_mark_read_alike),
        cmocka_unit_test(utf16_long_lines_and_large_files_are_named),
        cmocka_unit_test(json_keeps_all_64_bits),
        cmocka_unit_test(a_file_of_another_kind_or_a_later_version_is_refused),
        cmocka_unit_test(a_later_failure_never_hides_the_first_nor_is_lost),
        cmocka_unit_test(a_map_keeps_the_first_number_of_each_key),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
