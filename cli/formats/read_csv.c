/* Reads the count CSV back. It has no formulas, so metrics come back as bare values. */
#include "cli/formats/reader.h"

#include "base/host.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/note_code.h"
#include "base/text.h"
#include "cli/print/csv.h"
#include "cli/results/codes.h"
#include "cli/results/domain.h"
#include "cli/results/places.h"
#include "cli/results/stored/stored.h"
#include "cli/results/values/verdicts.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ROW_REMEDY REMEDY("check that the row is as msrstat wrote it; docs/formats.md describes the columns")
#define LONGEST_SECONDS 1e10L

enum column {
    HOST,
    RANK,
    REPEAT,
    PASS,
    TIME,
    REGION,
    SCOPE,
    PMU,
    NAME,
    VALUE,
    UNIT,
    SECONDS,
    STATUS,
    NOTES,
    JOB, /* this one and the rest may be missing */
    JOB_SIZE,
    STARTED,
    ENDED,
    PLACES,
    COLUMN_COUNT,
    MOST_FIELDS = 256
};

static const char *const column_names[] = { "host", "rank",     "repeat",  "pass",  "time",    "region", "scope",
                                            "pmu",  "name",     "value",   "unit",  "seconds", "status", "notes",
                                            "job",  "job_size", "started", "ended", "places" };

struct header {
    char separator;
    size_t fields[COLUMN_COUNT]; /* where each column is, or MOST_FIELDS */
    size_t needed;               /* fields in a row */
};

struct reader {
    struct loading *loading;
    struct result *result;
    struct header header;
    char *cells[COLUMN_COUNT];
    struct map origins, events, regions; /* from a key to an index */
    struct error *err;
};

static bool header_with(struct header *header, const char *line, size_t length, char separator)
{
    char *copy = xstrndup(line, length);
    char *fields[MOST_FIELDS];
    struct header found = { .separator = separator };
    struct error ignored = { 0 };
    size_t count = 0;
    bool ok = csv_split(copy, separator, fields, MOST_FIELDS, &count, &ignored);

    for (size_t column = 0; ok && column < COLUMN_COUNT; column++) {
        size_t *field = &found.fields[column];

        while (*field < count && !text_equal_any_case(text_trim(fields[*field]), column_names[column]))
            ++*field;
        ok = *field < count || column >= JOB;
        if (*field == count)
            *field = MOST_FIELDS;
        else if (*field >= found.needed)
            found.needed = *field + 1;
    }
    free(copy);
    if (ok)
        *header = found;
    return ok;
}

/* Spreadsheets save with any of these separators, and people reorder columns. */
static bool parse_header(struct header *header, const char *line, size_t length)
{
    return (memmem(line, length, "epeat", 5) || memmem(line, length, "EPEAT", 5)) &&
           (header_with(header, line, length, ',') || header_with(header, line, length, ';') ||
            header_with(header, line, length, '\t'));
}

static bool bad_cell(const struct reader *reader, enum column column, const char *wanted)
{
    return error_set(reader->err, ROW_REMEDY, "the %s '%.80s' is not %s", column_names[column], reader->cells[column],
                     wanted);
}

static const char *text_of(const struct reader *reader, enum column column)
{
    return csv_plain_text(reader->cells[column]);
}

/* Where commas do not separate the fields, one may be the decimal sign. */
static bool read_real(const struct reader *reader, enum column column, long double *number)
{
    char *text = xstrdup(reader->cells[column]);
    char *comma = reader->header.separator == ',' ? NULL : strchr(text, ',');
    char *end;

    if (comma)
        *comma = '.';
    *number = strtold(text, &end);
    const bool ok = end > text && !*end && isfinite((double)*number);

    free(text);
    return ok || bad_cell(reader, column, "a plain number");
}

static bool read_seconds(const struct reader *reader, enum column column, uint64_t *ns)
{
    long double seconds = 0;

    if (reader->cells[column][0] && !read_real(reader, column, &seconds))
        return false;
    if (seconds < 0 || seconds > LONGEST_SECONDS)
        return bad_cell(reader, column, "a possible number of seconds");
    *ns = (uint64_t)roundl(seconds * NS_PER_SECOND);
    return true;
}

/* A data frame writes every number of a mixed column as "12.0", and keeps 53 bits of it. "12.000" could be 12,000. */
static bool to_whole_number(const char *text, uint64_t *number)
{
    const bool pointed = text_ends_with(text, ".0");
    char *digits = xstrndup(text, strlen(text) - (pointed ? 2 : 0));
    const bool ok = text_to_number_in_base(digits, 10, number) && (!pointed || *number < BIT(53));

    free(digits);
    return ok;
}

/* A whole number from `least` to `most`, less `least`; an empty cell leaves it alone. */
static bool read_index(const struct reader *reader, enum column column, uint64_t least, uint64_t most, uint32_t *index)
{
    uint64_t number;

    if (!reader->cells[column][0])
        return true;
    if (!to_whole_number(reader->cells[column], &number) || number < least || number > most)
        return bad_cell(reader, column, least ? "a number from 1" : "a number");
    *index = (uint32_t)(number - least);
    return true;
}

static void keep_text(const struct reader *reader, enum column column, char **text)
{
    if (!*text && reader->cells[column][0])
        *text = xstrdup(text_of(reader, column));
}

/* Times are compared as text, so one that a spreadsheet has rewritten is taken as unknown. */
static void keep_date(const struct reader *reader, enum column column, char **date)
{
    if (fnmatch("[0-9]*-*-*T*:*:*.*Z", reader->cells[column], 0) == 0)
        keep_text(reader, column, date);
}

static bool read_origin(struct reader *reader, struct count *count)
{
    struct result *result = reader->result;
    uint32_t rank = UNKNOWN_ID;

    if (!read_index(reader, RANK, 0, INT32_MAX, &rank))
        return false;
    count->origin = (uint32_t)*map_enter_printed(&reader->origins, result->origin_count, "%u %s %s", rank,
                                                 reader->cells[STARTED], text_of(reader, HOST));
    if (count->origin == result->origin_count)
        *ARRAY_APPEND(result->origins, result->origin_count) =
            (struct origin){ .host = xstrdup(text_of(reader, HOST)), .rank = rank == UNKNOWN_ID ? -1 : (int32_t)rank };
    struct origin *origin = &result->origins[count->origin];

    keep_text(reader, JOB, &origin->job);
    keep_date(reader, STARTED, &origin->started);
    keep_date(reader, ENDED, &origin->ended);
    return read_index(reader, JOB_SIZE, 0, INT32_MAX, &origin->job_size);
}

static void read_region(struct reader *reader, struct count *count)
{
    struct result *result = reader->result;

    if (!reader->cells[REGION][0])
        return;
    count->region = 1 + (uint32_t)*map_enter_text(&reader->regions, text_of(reader, REGION), result->region_count);
    if (count->region > result->region_count)
        ARRAY_APPEND(result->regions, result->region_count)->name = xstrdup(text_of(reader, REGION));
}

/* Cuts the box off the PMU's name. */
static bool read_place(struct reader *reader, struct place *place)
{
    char *pmu = reader->cells[PMU], *underscore = strrchr(pmu, '_');
    uint64_t box;

    if (!place_from_name(place, reader->cells[SCOPE]))
        return bad_cell(reader, SCOPE, "total, or a CPU, core, L3, node, socket or NUMA node");
    if (underscore && text_to_number_in_base(underscore + 1, 10, &box) && box < INT32_MAX) {
        place->box = (int32_t)box;
        *underscore = '\0';
    }
    if (text_equal(reader->cells[SCOPE], "total") && pmu[0] && !text_after(pmu, "cpu") && !text_equal(pmu, "msr"))
        place->scope = SCOPE_SOCKET;
    return true;
}

static bool read_event(struct reader *reader, struct count *count)
{
    struct result *result = reader->result;
    const char *name = text_of(reader, NAME), *pmu = text_of(reader, PMU), *unit = text_of(reader, UNIT);
    const bool calls = count->region && text_equal(name, "calls");
    const bool derived = (!pmu[0] && !calls) || codes_have(reader->cells[NOTES], "metric");

    if (!name[0])
        return error_set(reader->err, ROW_REMEDY, "the name is empty");
    count->event =
        (uint32_t)*map_enter_printed(&reader->events, result->event_count, "%d\n%s\n%s\n%s", derived, pmu, unit, name);
    if (count->event < result->event_count)
        return true;
    if (result->event_count == MOST_STORED_EVENTS)
        return error_set(reader->err, ROW_REMEDY, "more than %d events and metrics", MOST_STORED_EVENTS);
    *ARRAY_APPEND(result->events, result->event_count) =
        (struct result_event){ .name = xstrdup(name),
                               .pmu = xstrdup(pmu),
                               .unit = xstrdup(unit),
                               .box = ALL_BOXES,
                               .core_type = core_type_of_pmu(pmu),
                               .gauge = !derived && codes_have(reader->cells[NOTES], "gauge"),
                               .derived = derived };
    return true;
}

static bool read_value(const struct reader *reader, struct count *count)
{
    const struct result_event *event = &reader->result->events[count->event];
    long double real;

    if (!status_from_name(reader->cells[STATUS], &count->status))
        return bad_cell(reader, STATUS, "one that msrstat writes");
    if (!status_has_value(count->status))
        return true;
    if (!event->derived && !event->unit[0])
        return to_whole_number(reader->cells[VALUE], &count->value) ||
               error_set(reader->err, REMEDY("a spreadsheet may have rounded or grouped it; use the original file"),
                         "the count '%.80s' is not a whole number in plain digits", reader->cells[VALUE]);
    if (!read_real(reader, VALUE, &real))
        return false;
    count->value = 1;
    count->scale = (double)real;
    return true;
}

static void read_notes(struct reader *reader, struct count *count)
{
    struct result *result = reader->result;
    char *codes = NULL;

    for (char *rest = reader->cells[NOTES]; rest;) {
        const char *code = csv_plain_text(strsep(&rest, " "));
        const char *coverage = text_after(code, "coverage=");

        if (text_equal(code, "simulated")) {
            result->simulation = result->simulation ? result->simulation : xstrdup("");
        } else if (coverage && text_ends_with(coverage, "%")) {
            const long double share = fminl(fmaxl(strtold(coverage, NULL) / 100, 0), 1);

            count->counted_ns = (uint64_t)(count->span_ns * share);
            count->coverage = count->span_ns ? 0 : (double)share;
            result->multiplexed = true;
        } else if (!coverage && !text_equal(code, "metric") && note_code_concern(code) != CONCERNS_JOB &&
                   !verdict_has_code(code)) {
            codes_add(&codes, code);
        }
    }
    count->prescaled = count->status == COUNT_SCALED;
    count->left_out = count->status == COUNT_UNAVAILABLE && count->place.box >= 0 && codes_have(codes, "absent");
    count->note = result_keep_code(result, codes);
    free(codes);
}

static bool is_statistic(const char *cell)
{
    return text_has_word("total min mean max stddev all", cell);
}

static bool read_count(struct reader *reader)
{
    struct count count = { .pass = ANY_PASS, .scale = 1 };
    uint64_t time_ns;

    if (is_statistic(reader->cells[RANK]) || is_statistic(reader->cells[REPEAT]))
        return true; /* they are worked out anew */
    read_region(reader, &count);
    if (!read_origin(reader, &count) || !read_index(reader, REPEAT, 1, INT32_MAX, &count.repeat) ||
        !read_index(reader, PASS, 1, MOST_STORED_EVENTS, &count.pass) || !read_seconds(reader, TIME, &time_ns) ||
        !read_seconds(reader, SECONDS, &count.span_ns) || !read_place(reader, &count.place) ||
        !read_event(reader, &count) || !read_value(reader, &count))
        return false;
    count.counted_ns = count.span_ns;
    read_notes(reader, &count);
    places_set(&reader->result->origins[count.origin], &reader->result->events[count.event], reader->cells[PLACES]);
    return loading_add_count(reader->loading, &count, reader->cells[TIME][0] ? time_ns : WHOLE_RUN, reader->err);
}

static bool split_row(struct reader *reader, char *line, struct error *err)
{
    char *fields[MOST_FIELDS];
    size_t count;

    if (!csv_split(line, reader->header.separator, fields, MOST_FIELDS, &count, err))
        return false;
    if (count < reader->header.needed)
        return error_set(err, ROW_REMEDY, "the row has %zu of its %zu fields", count, reader->header.needed);
    for (size_t column = 0; column < COLUMN_COUNT; column++)
        reader->cells[column] =
            reader->header.fields[column] < count ? fields[reader->header.fields[column]] : strchr(fields[0], '\0');
    return true;
}

static bool read_line(struct reader *reader, struct lines *lines)
{
    char *line = lines->text;
    struct error ignored = { 0 };

    if (parse_header(&reader->header, line, strlen(line))) {
        map_free(&reader->origins); /* files were joined, and each is a run of its own */
        return true;
    }
    if (!reader->header.separator || !line[strspn(line, " \t,;\"")] || line[0] == '#')
        return true;
    if (split_row(reader, line, lines->terminated ? reader->err : &ignored))
        return read_count(reader);
    if (!lines->terminated)
        loading_note_cut_off(reader->loading, "row");
    return !lines->terminated;
}

static bool read_csv(struct loading *loading, struct error *err)
{
    struct reader reader = { .loading = loading, .result = loading->result, .err = err };
    bool ok = true;

    while (ok && loading_next_line(loading, err))
        ok = read_line(&reader, &loading->lines) || lines_blame(&loading->lines, err);
    map_free(&reader.regions);
    map_free(&reader.events);
    map_free(&reader.origins);
    return !error_is_set(err);
}

static bool is_csv(const char *head)
{
    struct header header;

    while (*head) {
        const size_t length = strcspn(head, "\r\n");

        if (parse_header(&header, head, length))
            return true;
        head += length + (head[length] != '\0');
    }
    return false;
}

const struct result_format csv_result_format = { .recognises = is_csv, .read = read_csv, .has_rows = true };
