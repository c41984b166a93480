/* Source: Linux 6.12, tools/power/x86/turbostat/turbostat.c (format_all_counters and format_counters).
 *
 * A sample is a heading, a summary row with '-' for its ids, and a row for each CPU. The columns of a core or a package
 * come last, and only its first CPU has them. With --Summary the heading comes once, and has no ids. */
#include "cli/formats/foreign/samples.h"

#include "base/host.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define OWN_COLUMNS                                                                                                    \
    "Avg_MHz Busy% %Busy Bzy_MHz TSC_MHz CPU%c1 CPU%c6 CoreTmp PkgTmp PkgWatt CorWatt GFXWatt RAMWatt Pkg_J Cor_J "    \
    "RAM_J Pkg%pc2 Pkg%pc6 UncMHz"
#define ID_COLUMNS "Package Pkg Die L3 Node Core CPU APIC X2APIC usec Time_Of_Day_Seconds"
#define NO_COLUMN SIZE_MAX

struct reader {
    struct samples samples;
    char *heading;
    char separator;
    uint32_t *events; /* by column; UNKNOWN_ID for an id */
    size_t column_count;
    size_t package, core, cpu, clock; /* columns, or NO_COLUMN */

    size_t rows;                /* since the heading */
    uint64_t span_ns, clock_ns; /* of the present sample, where the file says */
    bool has_rows;
    struct error *err;
};

static char separator_of(const char *line)
{
    if (strchr(line, ','))
        return ',';
    if (strchr(line, ';'))
        return ';';
    return strchr(line, '"') ? '\t' : ' ';
}

/* A command line names the same columns, but has words that no heading has. */
static bool is_heading(char *line)
{
    size_t own = 0, others = 0;

    for (char *word = line; *(word += strspn(word, " \t,;\""));) {
        const size_t length = strcspn(word, " \t,;\"");

        if (!isalpha((unsigned char)*word) && *word != '%')
            return false;
        own += text_has_word_of_length(OWN_COLUMNS, word, length);
        others += (islower((unsigned char)*word) && !text_after(word, "usec") &&
                   word[strspn(word, "abcdefghijklmnopqrstuvwxyz")] <= ' ') ||
                  memchr(word, ':', length) || memchr(word, '=', length);
        word += length;
    }
    return own && !others;
}

static bool end_sample(struct reader *reader)
{
    if (reader->samples.count == reader->samples.first_size)
        return true;
    return reader->clock != NO_COLUMN && !reader->span_ns
               ? samples_end_at(&reader->samples, reader->clock_ns, reader->err)
               : samples_end_untimed(&reader->samples, reader->span_ns, reader->err);
}

static bool read_column(struct reader *reader, size_t column, const char *name)
{
    const bool is_energy = text_ends_with(name, "_J");

    reader->events[column] = UNKNOWN_ID;
    reader->package = text_has_word("Package Pkg", name) ? column : reader->package;
    reader->core = text_equal(name, "Core") ? column : reader->core;
    reader->cpu = text_equal(name, "CPU") ? column : reader->cpu;
    reader->clock = text_equal(name, "Time_Of_Day_Seconds") ? column : reader->clock;
    return text_has_word(ID_COLUMNS, name) ||
           intake_event(reader->samples.loading, name, is_energy ? "J" : "",
                        !is_energy && !text_has_word("IRQ NMI SMI", name), &reader->events[column], reader->err);
}

static bool has_ids(const struct reader *reader)
{
    return reader->cpu != NO_COLUMN || reader->core != NO_COLUMN || reader->package != NO_COLUMN;
}

static void learn_of_blocks(const struct reader *reader)
{
    struct hindsight *hindsight = reader->samples.loading->hindsight;

    hindsight->changed |= !hindsight->has_blocks;
    hindsight->has_blocks = true;
}

static bool read_heading(struct reader *reader, char *line)
{
    struct cells cells;

    if (reader->heading && !text_equal(reader->heading, line))
        return loading_end_run(reader->samples.loading);
    if (reader->heading && reader->rows > 1 && !has_ids(reader))
        learn_of_blocks(reader);
    reader->rows = 0;
    if (reader->heading)
        return true;
    reader->heading = xstrdup(line);
    reader->separator = separator_of(line);
    bool ok = cells_split(&cells, line, reader->separator, reader->err);

    reader->column_count = cells.count;
    reader->events = xcalloc(cells.count, sizeof *reader->events);
    for (size_t i = 0; ok && i < cells.count; i++)
        ok = read_column(reader, i, cells.items[i]);
    free(cells.items);
    return ok;
}

static uint32_t id_in(const struct cells *cells, size_t column)
{
    uint64_t id;

    return column < cells->count && text_to_number_in_base(cells->items[column], 10, &id) && id < UNKNOWN_ID
               ? (uint32_t)id
               : UNKNOWN_ID;
}

static bool is_of_package(const char *name)
{
    return text_after(name, "Pk") || text_after(name, "RAM") || text_after(name, "GFX") || text_after(name, "Unc");
}

static struct place place_of(const struct reader *reader, const struct cells *cells, const char *name)
{
    const uint32_t package = id_in(cells, reader->package);
    struct place place = package != UNKNOWN_ID && is_of_package(name)
                             ? place_known_as(SCOPE_SOCKET, package)
                             : place_known_as(SCOPE_CPU, id_in(cells, reader->cpu));

    place.cpu.socket = package;
    return place;
}

static bool is_summary(const struct reader *reader, const struct cells *cells)
{
    return id_in(cells, reader->cpu) == UNKNOWN_ID && id_in(cells, reader->core) == UNKNOWN_ID &&
           id_in(cells, reader->package) == UNKNOWN_ID;
}

/* Without the CPU column, the rows of a core's or a package's CPUs look alike, and only the summary can be placed. */
static bool can_be_placed(struct reader *reader, const struct cells *cells)
{
    if (!has_ids(reader) && reader->rows > 1 && (reader->span_ns || cells->count < reader->column_count))
        learn_of_blocks(reader);
    if (has_ids(reader) ? reader->cpu != NO_COLUMN || is_summary(reader, cells)
                        : reader->rows == 1 || !reader->samples.loading->hindsight->has_blocks)
        return true;
    notes_add(&reader->samples.loading->result->notes, NOTE_INFO, "summary-only",
              "turbostat's rows have no CPU column, so only the summary of each sample is read");
    return false;
}

/* A long row with one odd cell is damaged, and not the workload's own. */
static bool is_row(const struct reader *reader, const struct cells *cells)
{
    size_t words = 0;

    for (size_t i = 0; i < cells->count; i++)
        words += !isdigit((unsigned char)cells->items[i][0]) && !strchr("-*", cells->items[i][0]) &&
                 !text_has_word("nan inf", cells->items[i]);
    if (words)
        return words == 1 && cells->count > MAX(3, reader->column_count / 2);
    return cells->count && (cells->count > 1 || reader->column_count == 1);
}

static bool read_cells(struct reader *reader, const struct cells *cells)
{
    const struct result *result = reader->samples.loading->result;
    const bool summarises = is_summary(reader, cells);
    const bool begins_sample = reader->rows++ == 0 || summarises;

    if (!can_be_placed(reader, cells))
        return true;
    if (cells->count > reader->column_count || (summarises && cells->count < reader->column_count))
        return samples_refuse_row(&reader->samples, cells->count, reader->column_count, reader->err);
    if (begins_sample && !end_sample(reader))
        return false;
    if (begins_sample && reader->clock < cells->count)
        reader->clock_ns =
            (uint64_t)roundl(fminl(fmaxl(strtold(cells->items[reader->clock], NULL), 0), 1e10L) * NS_PER_SECOND);
    reader->has_rows = true;
    for (size_t i = 0; i < cells->count; i++) {
        const uint32_t event = reader->events[i];

        if (event != UNKNOWN_ID && cells->items[i][0] &&
            !samples_add(&reader->samples,
                         (struct sample_column){ event, place_of(reader, cells, result->events[event].name) },
                         cells->items[i], reader->err))
            return false;
    }
    return true;
}

/* "10.003 sec" stands above the one sample that turbostat takes of a command. */
static bool read_seconds(const char *line, uint64_t *ns)
{
    char *end;
    const long double seconds = strtold(line, &end);

    if (!text_equal(end, " sec") || !(seconds > 0 && seconds < 1e10L))
        return false;
    *ns = (uint64_t)roundl(seconds * NS_PER_SECOND);
    return true;
}

static bool read_line(struct reader *reader, char *line)
{
    struct loading *loading = reader->samples.loading;
    struct cells cells = { 0 };
    uint64_t span_ns = 0;

    if (is_heading(line))
        return read_heading(reader, line);
    if (read_seconds(line, &span_ns) || strstr(line, "turbostat")) {
        if (reader->has_rows)
            return loading_end_run(loading);
        reader->span_ns = span_ns;
        if (strstr(line, "turbostat -"))
            loading_offer_caption(loading, line, false, true);
        return true;
    }
    if (!reader->heading || !(isdigit((unsigned char)line[*line == '"']) || line[*line == '"'] == '-') ||
        text_after(line, "--"))
        return true;
    const bool ok = cells_split(&cells, line, reader->separator, reader->err) &&
                    (!is_row(reader, &cells) || read_cells(reader, &cells));

    free(cells.items);
    return ok;
}

static bool read_turbostat(struct loading *loading, struct error *err)
{
    struct reader reader = { .samples.loading = loading,
                             .package = NO_COLUMN,
                             .core = NO_COLUMN,
                             .cpu = NO_COLUMN,
                             .clock = NO_COLUMN,
                             .err = err };
    bool ok = true;

    intake_origin(loading, "", -1);
    notes_add(&loading->result->notes, NOTE_INFO, NOTE_OWN_TOTALS,
              "these values and their totals are turbostat's, as it printed them");
    while (ok && loading_next_line(loading, err))
        ok = read_line(&reader, text_trim(loading->lines.text)) || lines_blame(&loading->lines, err);
    if (!error_is_set(err) && !end_sample(&reader))
        error_context(err, "%s", loading->lines.name);
    free(reader.events);
    free(reader.heading);
    return samples_close(&reader.samples, err);
}

static bool is_turbostat(const char *head)
{
    return head_has_line(head, is_heading);
}

const struct result_format turbostat_result_format = {
    .recognises = is_turbostat,
    .read = read_turbostat,
    .has_rows = true,
    .tool = "turbostat",
    .remedy_if_empty = REMEDY("let it run for a whole interval"),
};
