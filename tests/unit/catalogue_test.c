/* The built-in data (event tables, descriptions, rules) held against the units of every generation. */
#include "arch/events/catalogue/table.h"
#include "arch/events/caveats/rule.h"
#include "arch/events/cpu_key.h"
#include "arch/pmu/generation.h"
#include "base/embedded.h"
#include "base/memory.h"
#include "base/text.h"
#include "tests/unit/support/check.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

struct opened {
    struct machine machine;
    struct catalogue *catalogue;
    struct catalogue_entry found;
    size_t count;
};

static void open_model(struct opened *opened, const char *model)
{
    *opened = (struct opened){ .machine = nominal_machine(model) };
    opened->catalogue = catalogue_open(&opened->machine);
}

static void close_model(struct opened *opened)
{
    catalogue_close(opened->catalogue);
    machine_free(&opened->machine);
}

static bool remember(const struct catalogue_entry *entry, void *context)
{
    struct opened *opened = context;

    opened->found = *entry;
    opened->count++;
    return true;
}

static bool check_encodes(const struct catalogue_entry *entry, void *context)
{
    struct opened *opened = context;
    const struct pmu *pmu = machine_pmu(&opened->machine, entry->pmu);
    struct encoding encoding;
    struct error err = { 0 };

    if (!pmu || !catalogue_encode(entry, pmu->unit, &encoding, &err))
        fail_msg("%s on %s: %s/%s/: %s", entry->name, opened->machine.generation->name, entry->pmu, entry->terms,
                 err.cause);
    return remember(entry, context);
}

static void every_event_of_every_generation_fits_its_unit(void **state)
{
    (void)state;
    for (const struct vendor *const *vendor = vendors; *vendor; vendor++)
        for (size_t i = 0; i < (*vendor)->generation_count; i++) {
            struct opened opened;

            open_model(&opened, (*vendor)->generations[i]->name);
            catalogue_with_prefix(opened.catalogue, "", check_encodes, &opened);
            if (opened.count < 5)
                fail_msg("%s has no event table", opened.machine.generation->name);
            close_model(&opened);
        }
}

static void tables_are_sorted_as_the_search_needs(void **state)
{
    (void)state;
    for (const struct embedded_file *file = embedded_files; file->path; file++) {
        if (!text_after(file->path, "arch/events/tables/") && !text_equal(file->path, "arch/events/descriptions.tsv"))
            continue;
        const struct event_table table = event_table_embedded(file->path);

        for (const char *line = table.begin; event_table_next(line) < table.end; line = event_table_next(line))
            if (event_table_compare(line, event_table_next(line)) > 0)
                fail_msg("%s: %.60s", file->path, line);
    }
}

static void generated_tables_hold_no_prose(void **state)
{
    (void)state;
    for (const struct embedded_file *file = embedded_files; file->path; file++)
        if (text_after(file->path, "arch/events/tables/")) {
            assert_non_null(text_after(file->text, "# Generated"));
            assert_null(strchr(event_table_embedded(file->path).begin, ' '));
        }
}

static void a_name_is_found_in_any_case_and_with_any_separator(void **state)
{
    struct opened opened;

    (void)state;
    open_model(&opened, "sandybridge-ep");
    catalogue_find(opened.catalogue, "unc_m_cas_count:rd", remember, &opened);
    assert_int_equal(opened.count, 1);
    assert_string_equal(opened.found.name, "UNC_M_CAS_COUNT.RD");
    assert_string_equal(opened.found.terms, "event=0x4,umask=0x3");
    catalogue_find(opened.catalogue, "UNC_M_CAS_COUNT.R", remember, &opened);
    catalogue_find(opened.catalogue, "~", remember, &opened);
    catalogue_find(opened.catalogue, "UNC_M_CAS_COUNT.RD\tuncore_imc", remember, &opened);
    assert_int_equal(opened.count, 1);
    close_model(&opened);
}

static void a_control_value_is_named_whatever_its_modes(void **state)
{
    struct opened opened;

    (void)state;
    open_model(&opened, "nehalem");
    const struct unit *core = machine_pmu(&opened.machine, "cpu")->unit;

    assert_true(catalogue_name_of(opened.catalogue, core, (struct encoding){ 0x5110cb, 0 }, &opened.found));
    assert_string_equal(opened.found.name, "MEM_LOAD_RETIRED.LLC_MISS");
    assert_false(catalogue_name_of(opened.catalogue, core, (struct encoding){ 0x35110cb, 0 }, &opened.found));
    close_model(&opened);
}

static void the_last_key_that_fits_decides(void **state)
{
    struct opened opened;

    (void)state;
    open_model(&opened, "alderlake");
    assert_true(cpu_key_matches("zen4 alder*", &opened.machine, CORE_ANY));
    assert_false(cpu_key_matches("@intel !@hybrid", &opened.machine, CORE_ANY));
    assert_true(cpu_key_matches("!@hybrid @intel]", &opened.machine, CORE_ANY));
    assert_true(cpu_key_matches("@gracemont", &opened.machine, core_type_named("small")));
    assert_false(cpu_key_matches("@gracemont", &opened.machine, core_type_named("big")));
    assert_false(cpu_key_matches("@nothing] alderlake", &opened.machine, CORE_ANY));
    close_model(&opened);
}

/* The rules' reader trusts its files, so their syntax is checked here. */
static void every_rule_is_well_formed(void **state)
{
#define NUMBER "(0x[0-9a-f]+|[0-9]+)"
#define RANGE NUMBER "(-" NUMBER ")?"
#define FIELD                                                                                                          \
    "(event|umask|cmask|thresh|edge|inv|ldlat|offcore_rsp|frontend|snoop_rsp|filter_(opc[01]?|all_op|band[0-3])|"      \
    "threads|clustered|named)"
#define CONDITION FIELD "(&" NUMBER ")?!?=" RANGE "([|]" RANGE ")*"
#define ONE "[a-z0-9_*]+/(" CONDITION ",?)*/"
#define SELECTOR " (" ONE "[+]?)+"
#define HEAD " [a-z0-9-]+" SELECTOR
    static const char *const paths[] = { "arch/events/caveats.txt", "arch/events/caveats_bounds.txt" };
    static const char rule[] = "^((note|warning|sound)" HEAD "|refuse" HEAD " " NUMBER "|(within|beyond)" HEAD
                               " [0-9]+" SELECTOR "|silent" HEAD SELECTOR ")$";
    regex_t syntax;

    (void)state;
    assert_int_equal(regcomp(&syntax, rule, REG_EXTENDED | REG_NOSUB), 0);
    for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
        for (const char *line = rule_begin(paths[i]).next; *line; line = event_table_next(line)) {
            char *head = xstrndup(line, strcspn(line, "\n"));

            if (!strchr("[# \n", *line) && (regexec(&syntax, head, 0, NULL, 0) != 0 ||
                                            (*event_table_next(line) == ' ') == (text_after(line, "sound ") != NULL)))
                fail_msg("%s: %s", paths[i], head);
            free(head);
        }
    regfree(&syntax);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_event_of_every_generation_fits_its_unit),
        cmocka_unit_test(tables_are_sorted_as_the_search_needs),
        cmocka_unit_test(generated_tables_hold_no_prose),
        cmocka_unit_test(a_name_is_found_in_any_case_and_with_any_separator),
        cmocka_unit_test(a_control_value_is_named_whatever_its_modes),
        cmocka_unit_test(the_last_key_that_fits_decides),
        cmocka_unit_test(every_rule_is_well_formed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
