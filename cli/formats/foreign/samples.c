#include "cli/formats/foreign/samples.h"

#include "base/text.h"
#include "cli/print/csv.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ROW_REMEDY REMEDY("use the file as the tool wrote it")

bool samples_add(struct samples *samples, struct sample_column column, const char *cell, struct error *err)
{
    const struct result *result = samples->loading->result;
    const struct result_event *event = &result->events[column.event];
    struct count count = loading_new_count(samples->loading, NULL);
    char *end;
    const long double value = strtold(cell, &end);
    const bool is_number = end > cell && (!*end || text_equal(end, "%"));
    const bool is_unknown = is_number ? !isfinite(value) : !cell[strspn(cell, "-*")] || text_has_word("N/A nil", cell);

    if (!is_number && !is_unknown)
        return error_set(err, ROW_REMEDY, "'%.80s' under '%.80s' is not a number as the tool prints them", cell,
                         event->name);
    if (!is_unknown && !event->derived && !event->unit[0] && strchr(cell, '.') && !strpbrk(cell, "eE") &&
        !text_ends_with(cell, ".0"))
        return error_set(err, ROW_REMEDY, "the count '%.80s' is ambiguous: it has decimals, or is grouped", cell);
    count.event = column.event;
    count.place = column.place;
    count.status = is_unknown ? COUNT_NOT_COUNTED : COUNT_OK;
    if (!intake_value(result, &count, is_unknown ? 0 : value, err) || !loading_has_room(samples->count, err))
        return false;
    *ARRAY_APPEND(samples->counts, samples->count) = count;
    return true;
}

static bool store(struct samples *samples, size_t first, size_t end, uint64_t span_ns, uint64_t time_ns,
                  struct error *err)
{
    for (size_t i = first; i < end; i++) {
        samples->counts[i].span_ns = samples->counts[i].counted_ns = span_ns;
        if (!loading_add_count(samples->loading, &samples->counts[i], time_ns, err))
            return false;
    }
    return true;
}

static bool out_of_order(struct error *err)
{
    return error_set(err, REMEDY("keep the rows in the order in which they were written, with their times unrounded"),
                     "the time of this row is no later than that of the row before");
}

bool samples_end_interval(struct samples *samples, uint32_t pass, uint64_t time_ns, struct error *err)
{
    if (time_ns <= samples->time_ns)
        return out_of_order(err);
    for (size_t i = 0; i < samples->count; i++)
        samples->counts[i].pass = pass;
    const bool ok = store(samples, samples->first_size, samples->count, time_ns - samples->time_ns, time_ns, err);

    samples->count = samples->first_size = 0;
    samples->time_ns = time_ns;
    return ok;
}

bool samples_end_at(struct samples *samples, uint64_t clock_ns, struct error *err)
{
    const uint64_t before_ns = samples->clock_ns, span_ns = clock_ns - before_ns;

    samples->clock_ns = clock_ns;
    if (samples->taken++ == 0) {
        samples->first_size = samples->count;
        return true;
    }
    if (clock_ns <= before_ns)
        return out_of_order(err);
    if (samples->first_size) {
        notes_add(
            &samples->loading->result->notes, NOTE_INFO, "start-assumed",
            "the file does not say when counting began, so the first interval is taken to be as long as the second");
        samples->time_ns = span_ns;
        if (!store(samples, 0, samples->first_size, span_ns, span_ns, err))
            return false;
    }
    return samples_end_interval(samples, 0, samples->time_ns + span_ns, err);
}

bool samples_end_untimed(struct samples *samples, uint64_t span_ns, struct error *err)
{
    struct loading *loading = samples->loading;

    if (samples->count == 0)
        return true;
    if (samples->taken++) {
        loading->repeat++;
        notes_add(&loading->result->notes, NOTE_INFO, "samples-averaged",
                  "the file's samples have no times, so each is taken as a repeat; CSV and JSON list them all");
    }
    for (size_t i = 0; i < samples->count; i++)
        samples->counts[i].repeat = loading->repeat;
    const bool ok = store(samples, 0, samples->count, span_ns, WHOLE_RUN, err);

    samples->count = 0;
    return ok;
}

bool samples_close(struct samples *samples, struct error *err)
{
    if (!error_is_set(err) && !store(samples, 0, samples->first_size, 0, WHOLE_RUN, err))
        error_context(err, "%s", samples->loading->lines.name);
    free(samples->counts);
    return !error_is_set(err);
}

bool cells_split(struct cells *cells, char *line, char separator, struct error *err)
{
    const size_t most = strlen(line) + 1;

    *cells = (struct cells){ .items = xcalloc(most, sizeof *cells->items) };
    if (separator != ' ' && !csv_split(line, separator, cells->items, most, &cells->count, err))
        return false;
    for (char *word; separator == ' ' && (word = strsep(&line, " \t")) != NULL;)
        if (*word)
            cells->items[cells->count++] = word;
    while (cells->count && !cells->items[cells->count - 1][0])
        cells->count--;
    return true;
}

bool samples_refuse_row(const struct samples *samples, size_t cells, size_t wanted, struct error *err)
{
    if (samples->loading->lines.terminated || cells > wanted)
        return error_set(err, ROW_REMEDY, "the row has %zu cells, and its heading %zu", cells, wanted);
    loading_note_cut_off(samples->loading, "row");
    return true;
}
