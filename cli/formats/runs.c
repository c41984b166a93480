#include "cli/formats/runs.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/results/codes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_RUNS = 100000,
    MOST_RUNS_NAMED = 4,
    LABEL_PART_BYTES = 100
};

#define ALL_RUNS UINT64_MAX

static bool read_pick(struct runs *runs, char *pick)
{
    const char *first = strsep(&pick, "-");

    runs->first = 1;
    runs->last = ALL_RUNS;
    return (!pick && text_equal(first, "all")) || (text_to_number_in_base(first, 10, &runs->first) &&
                                                   text_to_number_in_base(pick ? pick : first, 10, &runs->last));
}

char *runs_pick(struct runs *runs, const char *operand)
{
    char *path = xstrdup(operand), *mark = strrchr(path, '#');

    runs->is_picked = mark && access(operand, F_OK) != 0 && read_pick(runs, mark + 1);
    free(path);
    return xstrndup(operand, runs->is_picked ? (size_t)(strrchr(operand, '#') - operand) : strlen(operand));
}

bool runs_are_apart(const struct runs *runs)
{
    return runs->are_listed && runs->differ && !runs->is_picked;
}

static bool is_before(struct line_position a, struct line_position b)
{
    return a.rank != b.rank ? a.rank < b.rank : a.line < b.line;
}

bool runs_want_line(const struct runs *runs, struct line_position position)
{
    if (!runs->are_listed || !runs->is_picked)
        return true;
    return !is_before(position, runs->items[runs->first - 1].start) &&
           (runs->last == runs->count || is_before(position, runs->items[runs->last].start));
}

/* How much of a text goes into a label: whole characters only. */
static int label_length(const char *text)
{
    size_t length = strnlen(text, LABEL_PART_BYTES);

    while (length && (text[length] & 0xc0) == 0x80)
        length--;
    return (int)length;
}

static char *label_of(size_t number, const struct run_facts *facts)
{
    const char *name = facts->command ? facts->command : facts->caption;

    if (facts->command && facts->caption)
        return xasprintf("run %zu: %.*s (%.*s)", number, label_length(name), name, label_length(facts->caption),
                         facts->caption);
    return name ? xasprintf("run %zu: %.*s", number, label_length(name), name) : xasprintf("run %zu", number);
}

/* Text between two runs may say what was changed. */
static bool repeats_first(const struct runs *runs, const struct run_facts *facts)
{
    return facts->size == runs->first_size && facts->start.rank == runs->items->start.rank && !facts->caption &&
           facts->command && runs->first_command && text_equal(facts->command, runs->first_command);
}

bool runs_add(struct runs *runs, const struct run_facts *facts, struct error *err)
{
    if (++runs->taken > MOST_RUNS)
        return error_set(err, REMEDY("keep fewer runs in a file"), "more runs than the limit of %d", MOST_RUNS);
    if (runs->are_listed)
        return true;
    if (runs->count == 0) {
        runs->first_command = facts->command ? xstrdup(facts->command) : NULL;
        runs->first_size = facts->size;
    } else if (!repeats_first(runs, facts)) {
        runs->differ = true;
    }
    *ARRAY_APPEND(runs->items, runs->count) = (struct run_in_file){ label_of(runs->taken, facts), facts->start };
    return true;
}

bool runs_settle(struct runs *runs, const char *name, struct error *err)
{
    runs->are_listed = true;
    runs->last = runs->last == ALL_RUNS ? runs->count : runs->last;
    return !runs->is_picked || (runs->first >= 1 && runs->first <= runs->last && runs->last <= runs->count) ||
           error_set(err, REMEDY("runs are numbered from 1; 'msrstat report FILE' shows them all"),
                     "%s holds %zu run%s, and has no run %" PRIu64, name, runs->count, runs->count == 1 ? "" : "s",
                     runs->first < 1 || runs->first > runs->count ? runs->first : runs->last);
}

bool runs_ask_which(const struct runs *runs, const char *name, struct error *err)
{
    char *labels;
    size_t length;
    FILE *out = xmemstream(&labels, &length);

    for (size_t i = 0; i < runs->count && i < MOST_RUNS_NAMED; i++)
        fprintf(out, "%s%s", i ? "; " : "", runs->items[i].label);
    fclose(out);
    error_record(err, REMEDY(""), "%s holds %zu runs (%s%s)", name, runs->count, labels,
                 runs->count > MOST_RUNS_NAMED ? "; and more" : "");
    error_remedy(err, "pick one, as in '%.200s#2'; '#all' or '#1-2' takes them as repeats", name);
    free(labels);
    return false;
}

void runs_describe(const struct runs *runs, struct result *result, const char *name)
{
    if (runs_are_apart(runs)) {
        result->execution_count = 0;
        free(result->origins->cpus);
        result->origins->cpus = NULL;
        notes_add(&result->notes, NOTE_INFO, NOTE_RUNS_APART,
                  "the file holds %zu runs; '%s#2' picks the second, and '#all' takes them as repeats", runs->count,
                  name);
    } else if (runs->count > 1 && !runs->is_picked) {
        notes_add(&result->notes, NOTE_WARNING, "several-runs",
                  "the file holds %zu runs that look alike, which are taken as repeats of one measurement; "
                  "'%s#2' picks the second",
                  runs->count, name);
    }
}

void runs_rewind(struct runs *runs)
{
    runs->taken = 0;
    if (!runs->are_listed)
        runs_free(runs);
}

void runs_free(struct runs *runs)
{
    for (size_t i = 0; i < runs->count; i++)
        free(runs->items[i].label);
    free(runs->items);
    free(runs->first_command);
    *runs = (struct runs){ .is_picked = runs->is_picked, .first = runs->first, .last = runs->last };
}
