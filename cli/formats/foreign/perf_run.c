#include "cli/formats/foreign/perf_run.h"

#include "base/host.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static void count_accumulator_free(struct count_accumulator *accumulator)
{
    free(accumulator->counts);
    free(accumulator->terms);
    map_free(&accumulator->indices);
    *accumulator = (struct count_accumulator){ 0 };
}

/* perf shows a thread or an interval in which the process slept as not counted, for 100% of no time. */
static bool is_idle(const struct count *count)
{
    return count->status == COUNT_NOT_COUNTED && count->coverage >= 1;
}

/* perf has scaled each row by itself, so they add up as printed. */
static bool accumulate(struct count_accumulator *accumulator, const struct result *result, const struct count *count,
                       struct error *err)
{
    const struct series series = series_of(count);
    const size_t index = *map_enter(&accumulator->indices, &series, sizeof series, accumulator->count);

    if (index == accumulator->count) {
        *ARRAY_APPEND(accumulator->counts, accumulator->count) = *count;
        *ARRAY_APPEND(accumulator->terms, accumulator->term_count) = !is_idle(count);
        return true;
    }
    struct count *sum = &accumulator->counts[index];
    const uint32_t terms = accumulator->terms[index];

    if (is_idle(count))
        return true;
    if (result->events[count->event].derived) {
        sum->status = COUNT_UNAVAILABLE;
        sum->note = "not-summable";
        return true;
    }
    accumulator->terms[index]++;
    sum->coverage = (sum->coverage * terms + count->coverage) / (terms + 1);
    sum->status = MIN(count->status, sum->status);
    return intake_value(result, sum, intake_value_of(result, sum) + intake_value_of(result, count), err);
}

static bool store(struct perf_run *run, struct count count, uint64_t span_ns, uint64_t time_ns, struct error *err)
{
    if (status_has_value(count.status) && count.coverage < 1) {
        count.status = COUNT_SCALED;
        count.prescaled = run->result->multiplexed = true;
    }
    count.span_ns = span_ns;
    count.counted_ns = count.prescaled ? (uint64_t)((long double)span_ns * count.coverage) : span_ns;
    count.coverage = count.prescaled && !span_ns ? count.coverage : 0;
    return loading_add_count(run->loading, &count, time_ns, err);
}

/* The head of a timeline may have been cut away, and then its first interval did not begin at 0. */
static void find_start(struct perf_run *run)
{
    const struct count_accumulator *held = run->held;

    if (run->held_count < ARRAY_SIZE(run->held))
        return;
    const uint64_t step_ns = MAX(held[1].time_ns - held[0].time_ns, held[2].time_ns - held[1].time_ns);

    if (held[0].time_ns / 3 < step_ns || held[0].time_ns - step_ns < NS_PER_SECOND / 2)
        return;
    run->start_ns = held[0].time_ns - (held[1].time_ns - held[0].time_ns);
    notes_add(&run->result->notes, NOTE_WARNING, "cut-off",
              "the timeline begins late, so its first interval is taken to be as long as the second");
}

static bool store_interval(struct perf_run *run, struct error *err)
{
    struct count_accumulator *interval = run->held;
    bool ok = true;

    if (run->whole_size == 0) {
        find_start(run);
        run->whole_size = MAX(interval->count, run->held_count > 1 ? interval[1].count : 0);
    }
    const bool is_whole = run->has_threads || interval->count >= run->whole_size; /* perf omits threads that slept */
    const uint64_t span_ns = interval->time_ns - run->start_ns;

    for (const struct count *count = interval->counts; ok && count < interval->counts + interval->count; count++)
        ok = (!is_whole || run->result->events[count->event].derived ||
              accumulate(&run->sums, run->result, count, err)) &&
             store(run, *count, span_ns, interval->time_ns, err);
    if (!is_whole)
        notes_add(&run->result->notes, NOTE_WARNING, "cut-off",
                  "an interval lacks some rows, and is left out of the totals");
    run->summed_ns += is_whole ? span_ns : 0;
    run->start_ns = interval->time_ns;
    count_accumulator_free(interval);
    memmove(run->held, run->held + 1, --run->held_count * sizeof *run->held);
    return ok;
}

static bool end_interval(struct perf_run *run, struct error *err)
{
    run->held[run->held_count++] = run->slice;
    run->slice = (struct count_accumulator){ 0 };
    map_free(&run->seen);
    return run->held_count < ARRAY_SIZE(run->held) || store_interval(run, err);
}

bool perf_run_has_rows(const struct perf_run *run)
{
    return run->has_totals || run->has_intervals;
}

bool perf_run_finish(struct perf_run *run, struct error *err)
{
    struct result *result = run->result;
    const struct count_accumulator *totals = run->has_totals ? &run->slice : &run->sums;
    bool ok = !run->has_intervals || run->has_totals || end_interval(run, err);

    while (ok && run->held_count)
        ok = store_interval(run, err);
    if (!run->execution.elapsed_ns || (run->has_intervals && !run->has_totals))
        run->execution.elapsed_ns = run->has_totals ? run->start_ns : run->summed_ns;
    for (size_t i = 0; ok && i < totals->count; i++)
        ok = store(run, totals->counts[i], run->execution.elapsed_ns, WHOLE_RUN, err);
    if (!run->has_totals && totals->count)
        notes_add(&result->notes, NOTE_INFO, "summed-intervals",
                  "the file has no totals, so they are the sums of its intervals");
    if (run->execution.elapsed_ns && perf_run_has_rows(run))
        *ARRAY_APPEND(result->executions, result->execution_count) = run->execution;
    return ok;
}

bool perf_run_is_over_at(const struct perf_run *run, const struct perf_row *row)
{
    return row->timed && (run->has_totals || row->time_ns < run->slice.time_ns);
}

static bool enter_slice(struct perf_run *run, const struct perf_row *row, struct error *err)
{
    if (run->has_intervals && !run->has_totals && (!row->timed || row->time_ns != run->slice.time_ns) &&
        !end_interval(run, err))
        return false;
    run->slice.time_ns = row->time_ns;
    run->has_intervals |= row->timed;
    run->has_totals |= !row->timed;
    run->has_threads |= row->is_thread;
    return true;
}

/* perf numbers a core within its socket, so the parts of a socket are numbered anew. Threads, clusters and the smaller
 * caches are no places of msrstat's, and are summed. */
static struct place place_of(struct perf_run *run, const struct perf_row *row)
{
    const char *label = row->label;

    if (!label[0] || row->is_thread)
        return place_known_as(SCOPE_CPU, UNKNOWN_ID);
    const uint32_t id = (uint32_t)strtoul(strpbrk(label, DIGITS), NULL, 10);
    const bool is_l3 = strstr(label, "-L3-") != NULL;

    if (label[0] != 'S')
        return place_known_as(label[0] == 'N' ? LEVEL_NUMA : (unsigned)SCOPE_CPU, id);
    if (!strchr(label, '-') || (strchr(label, 'L') && !is_l3))
        return place_known_as(SCOPE_SOCKET, id);
    struct place place = place_known_as(is_l3                ? SCOPE_L3
                                        : strchr(label, 'C') ? SCOPE_CORE
                                                             : SCOPE_NODE,
                                        (uint32_t)*map_enter_text(&run->places, label, run->places.count));

    place.cpu.socket = id;
    notes_add(&run->result->notes, NOTE_INFO, "renumbered",
              "perf's cores, dies or caches are numbered from 0, in the order of the file");
    return place;
}

static const char *unit_of(const struct perf_row *row)
{
    if (row->unit[0] || row->is_metric)
        return row->unit;
    if (text_after(row->event, "task-clock") || text_after(row->event, "cpu-clock"))
        return row->number.decimals ? "msec" : "";
    return row->number.decimals == 2 ? "units" : ""; /* perf has applied a scale that has no name */
}

bool perf_run_has_seen(const struct perf_run *run, const struct perf_row *row)
{
    char *key = xasprintf("%s\n%s", row->label, row->event);
    const bool seen = map_find_text(&run->seen, key) != NULL;

    free(key);
    return seen;
}

static bool find_event(struct perf_run *run, const struct perf_row *row, uint32_t *event, struct error *err)
{
    const size_t times = ++*map_enter_printed(&run->seen, 0, "%s\n%s", row->label, row->event);
    char *name = intake_distinct_name(row->event, times);
    const bool ok = intake_event(run->loading, name, unit_of(row), row->is_metric, event, err);

    if (times == 2)
        notes_add(&run->result->notes, NOTE_INFO, "listed-again",
                  "an event that the file lists again is shown apart, as NAME #2");
    free(name);
    return ok;
}

/* Only a single CPU's running time is the time on the clock. */
static void learn_duration(struct perf_run *run, const struct perf_row *row)
{
    if (row->timed || row->status != COUNT_OK)
        return;
    if (text_after(row->event, "duration_time") && row->number.value < 1e19L)
        run->execution.elapsed_ns = (uint64_t)row->number.value;
    else if (!run->execution.elapsed_ns && !row->is_thread && text_after(row->label, "CPU") &&
             row->percent.value >= 100 && !strpbrk(row->event, "/_"))
        run->execution.elapsed_ns = row->running_ns;
}

bool perf_run_add(struct perf_run *run, const struct perf_row *row, struct error *err)
{
    if (row->no_cpus && row->status != COUNT_OK)
        return true; /* an event of the whole socket, under a core that does not read it */
    if (!enter_slice(run, row, err))
        return false;
    struct count count = loading_new_count(run->loading, NULL);

    count.place = place_of(run, row);
    count.status = row->status;
    count.coverage = (double)(row->percent.value / 100);
    if (row->label[0])
        notes_add(&run->result->notes, NOTE_INFO, row->is_thread ? "threads-summed" : NOTE_PER_CPU,
                  row->is_thread ? "perf counted threads, whose counts are summed"
                                 : "perf counted whatever ran on its CPUs");
    if (row->status == COUNT_UNAVAILABLE) {
        count.note = "not-supported";
        notes_add(&run->result->notes, NOTE_INFO, count.note, "the kernel or the CPU did not give perf this event");
    }
    learn_duration(run, row);
    return find_event(run, row, &count.event, err) && intake_value(run->result, &count, row->number.value, err) &&
           accumulate(&run->slice, run->result, &count, err);
}

void perf_run_open(struct perf_run *run, struct loading *loading)
{
    *run = (struct perf_run){ .loading = loading, .result = loading->result, .execution.repeat = loading->repeat };
    intake_origin(loading, "", -1);
    notes_add(&run->result->notes, NOTE_INFO, NOTE_FROM_PERF, "these counts are perf's, as it printed them");
}

void perf_run_close(struct perf_run *run)
{
    for (size_t i = 0; i < run->held_count; i++)
        count_accumulator_free(&run->held[i]);
    count_accumulator_free(&run->sums);
    count_accumulator_free(&run->slice);
    map_free(&run->seen);
    map_free(&run->places);
}
