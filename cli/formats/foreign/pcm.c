/* pcm -csv and pcm-memory -csv. Source: PCM's src/pcm.cpp (print_csv_header, print_csv) and src/pcm-memory.cpp.
 *
 * The first heading gives each column's place, the second its name. Older versions separate with ';', and name a place
 * only above its first column. */
#include "cli/formats/foreign/samples.h"

#include "base/host.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NS_PER_DAY (UINT64_C(86400) * NS_PER_SECOND)

struct reader {
    struct samples samples;
    char *places; /* the first heading, until the second has come */
    char separator;
    struct sample_column *columns; /* the event of a date or a time is UNKNOWN_ID */
    size_t column_count;
    size_t clock; /* the column of the time of day, or SIZE_MAX */
    struct error *err;
};

static bool is_place(const char *cell)
{
    return text_after(cell, "System") || text_after(cell, "SKT") || text_after(cell, "Socket");
}

static char separator_of(const char *line)
{
    return line[strcspn(line, ",;\t")];
}

static bool is_first_heading(char *line)
{
    const char *first = line + strspn(line, ",;\t\" "), *next = strpbrk(first, ",;\t");

    if (!is_place(first) || !next || (size_t)(next - first) > strlen("Socket 00") + 1)
        return false;
    return strstr(next, "System") || strstr(next, "SKT") || strstr(next, "Socket");
}

static bool is_second_heading(char *line)
{
    return separator_of(line) && ((strstr(line, "EXEC") && strstr(line, "IPC") && strstr(line, "FREQ")) ||
                                  strstr(line, "Mem Read (MB/s)") || strstr(line, "Ch0Read"));
}

/* What follows `prefix` and a number, or NULL. */
static const char *after_id(const char *text, const char *prefix, uint32_t *id)
{
    const char *digits = text_after(text, prefix);
    char *end;

    digits = digits ? digits + strspn(digits, " ") : "";
    if (!isdigit((unsigned char)*digits))
        return NULL;
    *id = (uint32_t)(strtoul(digits, &end, 10) % MAX_CPUS);
    return end;
}

/* Returns what the title says beside the place, as "dataIn" in "SKT0dataIn"; NULL if it names no place. */
static const char *read_place(const char *title, struct place *place)
{
    uint32_t id;
    const char *rest = after_id(title, "Core", &id);

    if (rest) {
        *place = place_known_as(SCOPE_CPU, id);
        after_id(rest, " (Socket", &place->cpu.socket);
        return "";
    }
    rest = after_id(title, "SKT", &id);
    rest = rest ? rest : after_id(title, "Socket", &id);
    *place = place_known_as(SCOPE_SOCKET, rest ? id : UNKNOWN_ID);
    rest = rest ? rest : text_after(title, "System");
    return rest ? rest + strspn(rest, " ") : NULL;
}

/* Of the columns that add up over time; else NULL. */
static const char *unit_of_amount(const char *name)
{
    if (text_has_word("INST ACYC L3MISS L2MISS", name))
        return "M";
    if (text_has_word("READ WRITE PMM_RD PMM_WR HBM_READ HBM_WRITE IO IA GT", name))
        return "GB";
    return text_ends_with(name, "(Joules)") ? "J" : NULL;
}

/* Sockets' energies and frequencies have the two headings the other way round. There the power planes are headed plane
 * by plane, but given socket by socket. */
static char *name_of(const char *above, const char *below, struct place *place, struct map *seen)
{
    const char *rest = read_place(above, place);

    if (rest)
        return xasprintf("%s%s%s%s", *rest == '.' ? "die " : "", rest + (*rest == '.'), *rest ? " " : "", below);
    if (!read_place(below, place))
        return xasprintf("%s%s%s", above, *above ? " " : "", below);
    if (text_after(above, "Power Plane "))
        return xasprintf("Power Plane %zu Energy (Joules)", (*map_enter_printed(seen, 0, "plane %s", below))++);
    return xstrdup(above);
}

static bool read_column(struct reader *reader, const char *above, const char *below, struct map *seen)
{
    struct sample_column *column = ARRAY_APPEND(reader->columns, reader->column_count);

    column->event = UNKNOWN_ID;
    if (text_equal(below, "Time"))
        reader->clock = reader->column_count - 1;
    if (!*below || text_has_word("Date Time", below))
        return true;
    char *plain = name_of(above, below, &column->place, seen);
    char *name = intake_distinct_name(
        plain, ++*map_enter_printed(seen, 0, "%u %u %s", column->place.cpu.id, column->place.cpu.socket, plain));
    const char *amount = unit_of_amount(plain);
    const bool is_bandwidth =
        text_ends_with(plain, "Read") || text_ends_with(plain, "Write") || text_has_word("Memory PMMREAD", plain);
    const bool ok = intake_event(reader->samples.loading, name,
                                 amount         ? amount
                                 : is_bandwidth ? "MB/s"
                                                : "",
                                 !amount, &column->event, reader->err);

    free(name);
    free(plain);
    return ok;
}

static bool read_headings(struct reader *reader, char *line)
{
    struct cells above = { 0 }, below = { 0 };
    struct map seen = { 0 };
    const char *place = "";

    reader->separator = separator_of(line);
    reader->column_count = 0;
    reader->clock = SIZE_MAX;
    bool ok = cells_split(&above, reader->places, reader->separator, reader->err) &&
              cells_split(&below, line, reader->separator, reader->err);

    for (size_t i = 0; ok && i < below.count; i++) {
        place = i < above.count && above.items[i][0] ? above.items[i] : place;
        ok = read_column(reader, place, below.items[i], &seen);
    }
    map_free(&seen);
    free(below.items);
    free(above.items);
    free(reader->places);
    reader->places = NULL;
    return ok;
}

/* The date is left out, since spreadsheets rewrite it; a time that is far earlier than the last is on the next day. */
static bool end_row(struct reader *reader, const struct cells *cells)
{
    if (reader->clock == SIZE_MAX)
        return samples_end_untimed(&reader->samples, 0, reader->err);
    const uint64_t last_ns = reader->samples.clock_ns;
    char *text = cells->items[reader->clock], *end = text;
    long double seconds = 0;
    unsigned parts = 0;

    do {
        seconds = 60 * seconds + strtold(end + (parts > 0), &end);
    } while (++parts < 3 && *end == ':');
    if (parts < 3 || *end || !(seconds >= 0 && seconds <= 86401))
        return error_set(reader->err, REMEDY("use the file as PCM wrote it"),
                         "'%.80s' is not a time of day as PCM prints them", text);
    const uint64_t clock_ns = last_ns - last_ns % NS_PER_DAY + (uint64_t)roundl(seconds * NS_PER_SECOND);

    return samples_end_at(&reader->samples, clock_ns + (clock_ns + NS_PER_DAY / 2 < last_ns ? NS_PER_DAY : 0),
                          reader->err);
}

static bool read_cells(struct reader *reader, const struct cells *cells)
{
    if (cells->count != reader->column_count)
        return samples_refuse_row(&reader->samples, cells->count, reader->column_count, reader->err);
    for (size_t i = 0; i < cells->count; i++) /* pcm-memory leaves the cells of an empty channel blank */
        if (reader->columns[i].event != UNKNOWN_ID && cells->items[i][0] &&
            !samples_add(&reader->samples, reader->columns[i], cells->items[i], reader->err))
            return false;
    return end_row(reader, cells);
}

/* The date is not read, so a row may be stuck to a workload's unfinished line, such as a progress bar. */
static bool is_row(const struct reader *reader, const char *line)
{
    size_t cells = 1;

    if (reader->clock == SIZE_MAX)
        return isdigit((unsigned char)*line) && separator_of(line) == reader->separator;
    for (const char *at = line; *at; at++)
        cells += *at == reader->separator;
    return strchr(line, ':') && cells >= (isdigit((unsigned char)*line) ? 2 : reader->column_count);
}

static bool read_line(struct reader *reader, char *line)
{
    const char *start = line + strspn(line, "\" ");
    struct cells cells = { 0 };

    if (is_first_heading(line)) {
        if (reader->samples.taken)
            return loading_end_run(reader->samples.loading);
        free(reader->places);
        reader->places = xstrdup(line);
        return true;
    }
    if (reader->places && is_second_heading(line))
        return read_headings(reader, line);
    if (!reader->column_count || !is_row(reader, start))
        return true;
    const bool ok = cells_split(&cells, line, reader->separator, reader->err) && read_cells(reader, &cells);

    free(cells.items);
    return ok;
}

static bool read_pcm(struct loading *loading, struct error *err)
{
    struct reader reader = { .samples.loading = loading, .err = err };
    bool ok = true;

    intake_origin(loading, "", -1);
    notes_add(&loading->result->notes, NOTE_INFO, NOTE_OWN_TOTALS,
              "these values and their totals are PCM's, as it printed them");
    while (ok && loading_next_line(loading, err))
        ok = read_line(&reader, loading->lines.text) || lines_blame(&loading->lines, err);
    free(reader.columns);
    free(reader.places);
    return samples_close(&reader.samples, err);
}

/* On a large machine the first heading fills the head. */
static bool is_pcm(const char *head)
{
    return head_has_line(head, is_first_heading);
}

const struct result_format pcm_result_format = {
    .recognises = is_pcm,
    .read = read_pcm,
    .has_rows = true,
    .tool = "PCM",
    .remedy_if_empty = REMEDY("give the CSV of pcm or pcm-memory, with both of its headings and at least one row"),
};
