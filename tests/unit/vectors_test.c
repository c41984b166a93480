/* Events with control values from outside msrstat: the kernel's format strings, libpfm4's encoder, LIKWID's tables. */
#include "arch/events/translate.h"
#include "arch/pmu/codec.h"
#include "base/lines.h"
#include "base/memory.h"
#include "base/text.h"
#include "tests/unit/support/spellings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct vector {
    const char *model, *unit, *name, *perf;
    uint64_t control;
};

static void for_each_vector(void (*check)(const struct vector *vector))
{
    static const char *const paths[] = { "tests/unit/data/vectors/amd.tsv", "tests/unit/data/vectors/intel.tsv",
                                         "tests/unit/data/vectors/amd-next.tsv",
                                         "tests/unit/data/vectors/intel-next.tsv" };
    size_t count = 0;

    for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
        struct lines lines;
        struct error err = { 0 };

        assert_done(lines_open(&lines, paths[i], (struct line_limits){ 1024, 1 << 20 }, &err), &err);
        while (lines_next(&lines, &err)) {
            char *rest = lines.text;
            struct vector vector = { .model = strsep(&rest, "\t") };

            vector.unit = strsep(&rest, "\t");
            vector.name = strsep(&rest, "\t");
            vector.perf = strsep(&rest, "\t");
            if (lines.number == 1)
                continue;
            assert_true(text_to_number(strsep(&rest, "\t"), &vector.control));
            check(&vector);
            count++;
        }
        lines_close(&lines);
    }
    assert_int_equal(count, 185);
}

/* The spelling's event on the vector's unit, whose control must be the vector's. */
static const struct event *checked_event(const struct vector *vector, const char *spelling)
{
    const char *fixed_unit = text_after(vector->perf, "cpu_atom/") ? "core-e" : "core";
    const char *unit = text_equal(vector->unit, "fixed") ? fixed_unit : vector->unit;
    const struct event *event = spelt(vector->model, spelling);
    const struct event_list *events = &bench_of(vector->model)->events;

    while (event + 1 < events->items + events->count && !text_equal(event->pmu->unit->name, unit))
        event++;
    assert_string_equal(event->pmu->unit->name, unit);
    if (translate_control(event) != vector->control)
        fail_msg("%s on %s is 0x%" PRIx64 ", not 0x%" PRIx64, spelling, vector->model, translate_control(event),
                 vector->control);
    return event;
}

static void check_perf_string(const struct vector *vector)
{
    checked_event(vector, vector->perf);
}

static void every_vector_encodes_by_its_perf_string(void **state)
{
    (void)state;
    for_each_vector(check_perf_string);
}

/* Some perf strings add a threshold or a filter to the bare name that stands beside them. */
static void check_name(const struct vector *vector)
{
    const char *added = strstr(vector->perf, ",thresh=");
    const char *filter = strstr(vector->perf, ",filter_opc=");
    char *spelling =
        added || filter ? xasprintf("%s/%s", vector->name, (added ? added : filter) + 1) : xstrdup(vector->name);
    const uint64_t extra = checked_event(vector, spelling)->encoding.extra;

    assert_int_equal(extra, checked_event(vector, vector->perf)->encoding.extra);
    free(spelling);
}

static void every_vector_encodes_by_its_name(void **state)
{
    (void)state;
    for_each_vector(check_name);
}

static void check_decoding(const struct vector *vector)
{
    const struct event *event = checked_event(vector, vector->perf);
    const struct unit *unit = event->pmu->unit;
    const struct encoding found = text_equal(vector->unit, "fixed")
                                      ? fixed_decode(unit, lowest_bit(vector->control) / 4, vector->control)
                                      : (struct encoding){ vector->control, event->encoding.extra };
    char *decoded = codec_perf_string(unit, event->box, found), *terms = xstrdup(strchr(vector->perf, '/') + 1);
    struct catalogue_entry entry;

    /* Every field of the vector's string has its value in the register. */
    *strchr(terms, '/') = '\0';
    for (char *rest = terms; rest;) {
        const struct field *field = unit_field(unit, strsep(&rest, "="));
        uint64_t value = 0;

        assert_true(field && text_to_number(strsep(&rest, ","), &value));
        assert_int_equal(field_get(field, found), value);
    }
    checked_event(vector, decoded);
    if (catalogue_name_of(bench_of(vector->model)->speller.catalogue, unit, found, &entry))
        checked_event(vector, entry.name);
    free(decoded);
    free(terms);
}

static void every_vector_decodes_back(void **state)
{
    (void)state;
    for_each_vector(check_decoding);
}

/* Linux 6.12 knows fixed counters 4 to 6 only by the codes of general events (intel_skt_event_constraints). */
static struct vector as_linux_counts_it(const struct vector *vector)
{
    static const uint64_t general[] = { [4] = 0x430073, 0x43019c, 0x4302c2 };
    struct vector twin = *vector;

    if (text_equal(vector->unit, "fixed") && general[lowest_bit(vector->control) / 4])
        twin.control = general[lowest_bit(vector->control) / 4];
    return twin;
}

static void check_translations(const struct vector *vector)
{
    char *spellings[TOOL_WRMSR];
    const struct vector twin = as_linux_counts_it(vector);
    const struct event *event = checked_event(vector, vector->perf);

    for (enum tool tool = 0; tool < TOOL_WRMSR; tool++)
        spellings[tool] = translate_event(&bench_of(vector->model)->speller, event, tool);
    assert_non_null(spellings[TOOL_PERF]);
    for (enum tool tool = 0; tool < TOOL_WRMSR; tool++) {
        if (spellings[tool])
            checked_event(tool == TOOL_PERF || tool == TOOL_LIBPFM ? &twin : vector, spellings[tool]);
        free(spellings[tool]);
    }
}

static void every_vector_reads_back_from_each_tools_spelling(void **state)
{
    (void)state;
    for_each_vector(check_translations);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_vector_encodes_by_its_perf_string),
        cmocka_unit_test(every_vector_encodes_by_its_name),
        cmocka_unit_test(every_vector_decodes_back),
        cmocka_unit_test(every_vector_reads_back_from_each_tools_spelling),
    };

    return cmocka_run_group_tests(tests, NULL, bench_close);
}
