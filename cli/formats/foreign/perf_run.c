#include "cli/formats/foreign/perf_run.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_RUNS = 100000
};

static void pile_empty(struct pile *pile)
{
    free(pile->counts);
    free(pile->terms);
    map_free(&pile->indices);
    *pile = (struct pile){ 0 };
}

/* perf shows a thread or an interval in which the process slept as not counted, for 100% of no time. */
static bool is_idle(const struct count *count)
{
    return count->status == COUNT_NOT_COUNTED && count->coverage >= 1;
}

/* perf has scaled each row by itself, so they add up as printed. */
static bool pile_add(struct pile *pile, const struct result *result, const struct count *count, struct error *err)
{
    const struct series series = series_of(count);
    const size_t index = *map_enter(&pile->indices, &series, sizeof series, pile->count);

    if (index == pile->count) {
        *ARRAY_APPEND(pile->counts, pile->count) = *count;
        *ARRAY_APPEND(pile->terms, pile->term_count) = !is_idle(count);
        return true;
    }
    struct count *sum = &pile->counts[index];
    const uint32_t terms = pile->terms[index];

    if (is_idle(count))
        return true;
    pile->terms[index]++;
    sum->coverage = (sum->coverage * terms + count->coverage) / (terms + 1);
    sum->status = count->status < sum->status ? count->status : sum->status;
    return intake_value(result, sum, intake_value_of(result, sum) + intake_value_of(result, count), err);
}

static bool store(struct perf_runs *runs, struct count count, uint64_t span_ns, uint64_t time_ns, struct error *err)
{
    if (status_has_value(count.status) && count.coverage < 1) {
        count.status = COUNT_SCALED;
        count.prescaled = runs->result->multiplexed = true;
    }
    count.span_ns = span_ns;
    count.counted_ns = count.prescaled ? (uint64_t)((long double)span_ns * count.coverage) : span_ns;
    count.coverage = count.prescaled && !span_ns ? count.coverage : 0;
    return loading_add_count(runs->loading, &count, time_ns, err);
}

static bool end_slice(struct perf_runs *runs, struct error *err)
{
    bool ok = true;

    for (size_t i = 0; ok && i < runs->slice.count; i++) {
        const struct count *count = &runs->slice.counts[i];

        ok = runs->timed ? pile_add(&runs->sums, runs->result, count, err) &&
                               store(runs, *count, runs->time_ns - runs->start_ns, runs->time_ns, err)
                         : store(runs, *count, runs->execution.elapsed_ns, WHOLE_RUN, err);
    }
    pile_empty(&runs->slice);
    map_free(&runs->seen);
    return ok;
}

bool perf_runs_next(struct perf_runs *runs, struct error *err)
{
    struct result *result = runs->result;

    if (!runs->has_totals && !runs->has_intervals)
        return true;
    if (!runs->execution.elapsed_ns)
        runs->execution.elapsed_ns = runs->time_ns;
    bool ok = end_slice(runs, err);

    for (size_t i = 0; ok && !runs->has_totals && i < runs->sums.count; i++)
        ok = store(runs, runs->sums.counts[i], runs->time_ns, WHOLE_RUN, err);
    if (!runs->has_totals)
        notes_add(&result->notes, NOTE_INFO, "summed-intervals",
                  "the file has no totals, so they are the sums of its intervals");
    if (runs->execution.repeat == 1)
        notes_add(&result->notes, NOTE_WARNING, "several-runs",
                  "the file holds several runs of perf, which are taken as repeats of one measurement");
    if (runs->execution.elapsed_ns)
        *ARRAY_APPEND(result->executions, result->execution_count) = runs->execution;
    pile_empty(&runs->sums);
    runs->execution = (struct execution){ .repeat = runs->execution.repeat + 1 };
    runs->has_totals = runs->has_intervals = runs->timed = false;
    runs->time_ns = runs->start_ns = 0;
    return ok;
}

static bool enter_slice(struct perf_runs *runs, const struct perf_row *row, struct error *err)
{
    if (row->timed && (runs->has_totals || row->time_ns < runs->time_ns) && !perf_runs_next(runs, err))
        return false;
    if (row->timed != runs->timed || (row->timed && row->time_ns != runs->time_ns)) {
        if (!end_slice(runs, err))
            return false;
        runs->timed = row->timed;
        runs->start_ns = runs->time_ns;
        runs->time_ns = row->timed ? row->time_ns : runs->time_ns;
    }
    runs->has_intervals |= row->timed;
    runs->has_totals |= !row->timed;
    return true;
}

/* perf numbers a core within its socket, so the parts of a socket are numbered anew. Threads, clusters and the smaller
 * caches are no places of msrstat's, and are summed. */
static struct place place_of(struct perf_runs *runs, const struct perf_row *row)
{
    const char *label = row->label;

    if (!label[0] || row->is_thread)
        return place_known_as(SCOPE_CPU, UNKNOWN_ID);
    const uint32_t id = (uint32_t)strtoul(strpbrk(label, DIGITS), NULL, 10);
    const bool is_l3 = strstr(label, "-L3-") != NULL;

    if (label[0] != 'S')
        return place_known_as(label[0] == 'N' ? SCOPE_NODE : SCOPE_CPU, id);
    if (!strchr(label, '-') || (strchr(label, 'L') && !is_l3))
        return place_known_as(SCOPE_SOCKET, id);
    struct place place = place_known_as(is_l3                ? SCOPE_L3
                                        : strchr(label, 'C') ? SCOPE_CORE
                                                             : SCOPE_NODE,
                                        (uint32_t)*map_enter_text(&runs->places, label, runs->places.count));

    place.cpu.socket = id;
    notes_add(&runs->result->notes, NOTE_INFO, "renumbered",
              "perf's cores, dies or caches are numbered from 0, in the order of the file");
    return place;
}

static const char *unit_of(const struct perf_row *row)
{
    if (row->unit[0])
        return row->unit;
    if (text_after(row->event, "task-clock") || text_after(row->event, "cpu-clock"))
        return row->number.decimals ? "msec" : "";
    return row->number.decimals == 2 ? "units" : ""; /* perf has applied a scale that has no name */
}

static bool find_event(struct perf_runs *runs, const struct perf_row *row, uint32_t *event, struct error *err)
{
    const size_t times = ++*map_enter_printed(&runs->seen, 0, "%s\n%s", row->label, row->event);
    char *name = times > 1 ? xasprintf("%s #%zu", row->event, times) : xstrdup(row->event);
    const bool ok = intake_event(runs->result, &runs->events, name, unit_of(row), event, err);

    if (times == 2)
        notes_add(&runs->result->notes, NOTE_INFO, "listed-again",
                  "an event that the file lists again is shown apart, as NAME #2");
    free(name);
    return ok;
}

/* Only a single CPU's running time is the time on the clock. */
static void learn_duration(struct perf_runs *runs, const struct perf_row *row)
{
    if (row->timed || row->status != COUNT_OK)
        return;
    if (text_after(row->event, "duration_time") && row->number.value < 1e19L)
        runs->execution.elapsed_ns = (uint64_t)row->number.value;
    else if (!runs->execution.elapsed_ns && !row->is_thread && text_after(row->label, "CPU") &&
             row->percent.value >= 100 && !strpbrk(row->event, "/_"))
        runs->execution.elapsed_ns = row->running_ns;
}

bool perf_runs_add(struct perf_runs *runs, const struct perf_row *row, struct error *err)
{
    if (row->no_cpus && row->status != COUNT_OK)
        return true; /* an event of the whole socket, under a core that does not read it */
    if (!enter_slice(runs, row, err))
        return false;
    if (runs->execution.repeat >= MOST_RUNS)
        return error_set(err, REMEDY("keep fewer runs in a file"), "more runs than the limit of %d", MOST_RUNS);
    struct count count = { .repeat = runs->execution.repeat,
                           .place = place_of(runs, row),
                           .status = row->status,
                           .coverage = (double)(row->percent.value / 100) };

    if (row->label[0])
        notes_add(&runs->result->notes, NOTE_INFO, row->is_thread ? "threads-summed" : NOTE_PER_CPU,
                  row->is_thread ? "perf counted threads, whose counts are summed"
                                 : "perf counted whatever ran on its CPUs");
    if (row->status == COUNT_UNAVAILABLE) {
        count.note = "not-supported";
        notes_add(&runs->result->notes, NOTE_INFO, count.note, "the kernel or the CPU did not give perf this event");
    }
    learn_duration(runs, row);
    return find_event(runs, row, &count.event, err) && intake_value(runs->result, &count, row->number.value, err) &&
           pile_add(&runs->slice, runs->result, &count, err);
}

void perf_runs_open(struct perf_runs *runs, struct loading *loading)
{
    struct result *result = loading->result;

    *runs = (struct perf_runs){ .loading = loading, .result = result };
    *ARRAY_APPEND(result->origins, result->origin_count) = (struct origin){ .host = xstrdup(""), .rank = -1 };
    notes_add(&result->notes, NOTE_INFO, NOTE_FROM_PERF, "these counts are perf's, as it printed them");
}

void perf_runs_close(struct perf_runs *runs)
{
    pile_empty(&runs->sums);
    pile_empty(&runs->slice);
    map_free(&runs->seen);
    map_free(&runs->places);
    map_free(&runs->events);
}
