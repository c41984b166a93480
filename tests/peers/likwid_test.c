/* msrstat against the event tables of the installed LIKWID. */
#include "arch/events/translate.h"
#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "base/text.h"
#include "tests/unit/support/sweep.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* A line of likwid_tables.py. */
struct listed {
    char *line;
    const char *generation, *name, *limit, *options;
    uint64_t event, umask, flags, more;
};

static struct listed *table;
static size_t table_count;

static void add_line(const char *text)
{
    struct listed *row = ARRAY_APPEND(table, table_count);
    char *rest = row->line = xstrdup(text);
    uint64_t *const numbers[] = { &row->event, &row->umask, &row->flags, &row->more };

    row->generation = strsep(&rest, "\t");
    row->name = strsep(&rest, "\t");
    row->limit = strsep(&rest, "\t");
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
        assert_true(rest && text_to_number(strsep(&rest, "\t"), numbers[i]));
    row->options = strsep(&rest, "\n");
}

static int read_tables(void **state)
{
    char program[] = "python3", script[] = "tests/peers/likwid_tables.py", line[2048];
    char *const argv[] = { program, script, NULL };
    posix_spawn_file_actions_t actions;
    FILE *output = tmpfile();
    pid_t child;
    int status = -1;

    (void)state;
    if (!output)
        return -1;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    if (posix_spawnp(&child, program, &actions, NULL, argv, environ) == 0)
        waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    if (fseek(output, 0, SEEK_SET) == 0)
        while (fgets(line, sizeof line, output))
            add_line(line);
    fclose(output);
    return status;
}

static int free_tables(void **state)
{
    for (size_t i = 0; i < table_count; i++)
        free(table[i].line);
    free(table);
    return bench_close(state);
}

static uint64_t option(const struct listed *row, const char *name_and_sign)
{
    const char *found = strstr(row->options, name_and_sign);

    return found ? strtoull(found + strlen(name_and_sign), NULL, 16) : 0;
}

/* What LIKWID's set-up code makes of a row. Outside Intel's cores the two further values differ by box, and only the
 * ninth event bit is taken from them. */
static struct encoding programmed(const struct listed *row, bool is_amd)
{
    const bool is_intel_core = !is_amd && text_after(row->limit, "PMC");
    struct encoding bits = { .control = (row->event & 0xff) | (row->umask & 0xff) << 8 |
                                        option(row, "threshold=") << 24 | option(row, "edge=") << 18 |
                                        option(row, "invert=") << 23 | option(row, "any=") << 21 |
                                        (is_amd ? row->event >> 8 << 32 | row->umask >> 8 << 24 : 0) };

    if (!is_intel_core)
        bits.control |=
            row->flags == 1 && text_ends_with(row->generation, "-ep") && strchr("SQW", *row->limit) ? BIT(21) : 0;
    else if ((row->event == 0xb7 || row->event == 0xbb) && row->flags < 64 && row->more < 64 && row->flags + row->more)
        bits.extra = BIT(row->flags) | BIT(row->more);
    else if (row->event == 0xb7 || row->event == 0xbb)
        bits.extra = option(row, "match0=") | option(row, "match1=") << 16;
    else if (row->flags)
        bits.control |= (row->more << 8 | row->flags) << 16;
    else if (row->event == 0xc6 || row->event == 0xcd)
        bits.extra = row->more;
    return bits;
}

/* The first counter of the row's kind, where msrstat programs that unit; the caller frees it. */
static char *counter_for(struct bench *bench, const struct listed *row)
{
    static const char *const endings[] = { "0C0", "0" };

    for (size_t i = 0; i < ARRAY_SIZE(endings) && !strstr(row->limit, "FIX"); i++) {
        char *counter = xasprintf("%.*s%s", (int)strcspn(row->limit, "0123456789|"), row->limit, endings[i]);
        char *probe = xasprintf("GENERIC_EVENT:%s:CONFIG=0x76", counter);
        const bool known = !text_after(counter, "PWR") && !text_after(counter, "TMA") && bench_try(bench, probe);

        free(probe);
        if (known)
            return counter;
        free(counter);
    }
    return NULL;
}

static struct encoding known_bits(const struct listed *row)
{
    return text_after(row->limit, "PMC") ? (struct encoding){ UINT64_MAX, UINT64_MAX }
           : text_after(row->limit, "UPMC") || text_after(row->limit, "DFC") ? (struct encoding){ MASK(35, 0), 0 }
                                                                             : (struct encoding){ MASK(31, 0), 0 };
}

static bool is_amd(const struct bench *bench)
{
    return text_equal(bench->machine.signature.vendor, "AuthenticAMD");
}

static bool is_documented_release(void)
{
    return access("/usr/lib/x86_64-linux-gnu/liblikwid.so.5.2", F_OK) == 0;
}

static void every_name_gets_likwids_bits_or_has_a_reason(void **state)
{
    struct sweep sweep = { .tool = "LIKWID", .documented = is_documented_release() };
    char *counter = NULL;

    (void)state;
    sweep_require(table_count > 0, "likwid");
    sweep_open(&sweep);
    for (const struct listed *row = table; row < table + table_count; row++) {
        struct bench *bench = bench_of(row->generation);

        bench->speller.terse = true;
        if (row == table || !text_equal(row->limit, row[-1].limit) ||
            !text_equal(row->generation, row[-1].generation)) {
            free(counter);
            counter = counter_for(bench, row);
        }
        if (!counter)
            continue;
        char *spelling = xasprintf("%s:%s", row->name, counter);

        sweep_name(&sweep, bench, spelling, text_after(counter, "PMC"), programmed(row, is_amd(bench)),
                   known_bits(row));
        free(spelling);
    }
    free(counter);
    sweep_close(&sweep);
}

struct translations {
    const struct bench *bench;
    const struct listed *first, *end; /* this generation's rows */
    unsigned named, unknown, wrong;
};

static void check_translation(const struct event *event, void *context)
{
    struct translations *totals = context;
    char *spelling = translate_event(&totals->bench->speller, event, TOOL_LIKWID), *rest = spelling;
    const char *name = strsep(&rest, ":"), *counter = strsep(&rest, ":");
    bool known = false, agrees = false;

    if (!counter || text_equal(name, "GENERIC_EVENT") || (rest && !text_equal(rest, "KERNEL"))) {
        free(spelling);
        return;
    }
    for (const struct listed *row = totals->first; row < totals->end; row++)
        if (text_equal(row->name, name) && strncmp(row->limit, counter, 3) == 0) {
            known = true;
            agrees |=
                strstr(counter, "FIX") || sweep_agrees(event, programmed(row, is_amd(totals->bench)), known_bits(row));
        }
    if (known && !agrees)
        print_error("%s:%s is not %s on %s\n", name, counter, event->name, totals->first->generation);

    totals->named++;
    totals->unknown += !known;
    totals->wrong += known && !agrees;
    free(spelling);
}

static void likwid_has_the_same_bits_for_the_names_that_are_printed_for_it(void **state)
{
    struct translations totals = { .end = table };

    (void)state;
    sweep_require(table_count > 0, "likwid");
    while (totals.end < table + table_count) {
        struct bench *bench = bench_of(totals.end->generation);

        totals.bench = bench;
        totals.first = totals.end;
        while (totals.end < table + table_count && text_equal(totals.end->generation, totals.first->generation))
            totals.end++;
        sweep_catalogue(bench, check_translation, &totals);
    }
    print_message("%u names, of which %u are those of a later LIKWID\n", totals.named, totals.unknown);
    sweep_assert_none(is_documented_release(), totals.wrong, totals.named);
    assert_true(totals.named > 500 && totals.unknown * 50 < totals.named);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_name_gets_likwids_bits_or_has_a_reason),
        cmocka_unit_test(likwid_has_the_same_bits_for_the_names_that_are_printed_for_it),
    };

    return cmocka_run_group_tests(tests, read_tables, free_tables);
}
