/* Turns what the workload wrote, and what the launcher booked, into counts. Each shared value is copied, then checked.
 */
#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/marker/ledger.h"

#include <math.h>

#define PINNING_REMEDY "give -C one CPU, or use --pin-threads if it has several threads"

struct remark {
    uint32_t flag;
    const char *code, *text;
};

static const struct remark ignored_marks[] = {
    { MSRSTAT_BAD_NAME, "region-bad-name", "a region with an empty name, or one of over 111 bytes, was ignored" },
    { MSRSTAT_TOO_MANY, "region-too-many", "regions beyond the first 512 were ignored: use fewer names" },
    { MSRSTAT_TOO_DEEP, "region-too-deep", "regions nested more than 32 deep were ignored" },
    { MSRSTAT_NOT_OPEN, "region-not-open", "a thread ended a region that it had not begun: check the names" },
    { MSRSTAT_OTHER_CPU, "region-other-cpu", "calls that began on a CPU that was not counted are left out" },
};

/* Beside the protocol's flags. */
enum {
    PROTOCOL_FLAGS = 0xff,
    LEFT_OPEN = 0x100,
    IMPOSSIBLE = 0x200,
    MAY_HAVE_WRAPPED = 0x400,
    ROTATED = 0x800,
};

/* The first that applies is the one reported. */
static const struct remark faults[] = {
    { LEFT_OPEN, "region-left-open", "was still open when counting ended" },
    { IMPOSSIBLE, "region-corrupt", "has impossible figures: the workload overwrote them" },
    { ROTATED, "region-multiplexed", "has calls and time only: use --passes instead of --multiplex" },
    { MSRSTAT_MOVED, "region-migrated", "had a thread change CPU inside it: " PINNING_REMEDY },
    { MSRSTAT_UNREAD, "region-unread", "had a counter that could not be read at one of its marks" },
    { MAY_HAVE_WRAPPED, "region-wrapped",
      "ran long enough for a counter to wrap unseen: use --as-caller, without --rdpmc" },
};

static const struct remark doubts[] = {
    { MSRSTAT_UNPINNED, "region-unpinned",
      "ran on a thread with several CPUs, which may have left one and come back unseen: " PINNING_REMEDY },
    { MSRSTAT_CROWDED, "region-crowded", "had several threads on one CPU; it counts while any of them is inside" },
};

struct entry {
    struct msrstat_region region;
    uint32_t index;
    const char *path;
};

static int by_order(const void *a, const void *b)
{
    const uint32_t left = ((const struct entry *)a)->region.order;
    const uint32_t right = ((const struct entry *)b)->region.order;

    return ORDER(left, right);
}

static bool is_named(const struct region_counts *counts, const char *path)
{
    for (size_t i = 0; i < counts->name_count; i++)
        if (text_equal(counts->names[i], path))
            return true;
    return false;
}

/* Parents were begun first, so they are among the earlier entries. */
static char *make_path(const struct entry *entries, size_t position, const struct region_counts *counts)
{
    const struct msrstat_region *region = &entries[position].region;
    const char *parent = NULL;

    for (size_t i = 0; i < position; i++)
        if (entries[i].index + 1 == region->parent)
            parent = entries[i].path;
    char *path = xasprintf("%.*s%s%.*s", MSRSTAT_MAX_DEPTH * MSRSTAT_NAME_BYTES, parent ? parent : "",
                           parent ? "/" : "", MSRSTAT_NAME_BYTES - 1, region->name);

    if (!is_named(counts, path))
        return path;
    char *distinct = xasprintf("%s#%zu", path, position + 1); /* "a/b" beside "b" inside "a" */

    free(path);
    return distinct;
}

static uint32_t judge_record(const struct msrstat_record *record, uint64_t elapsed_ns)
{
    const uint32_t befell = record->befell & PROTOCOL_FLAGS;

    if (record->calls > elapsed_ns || (!record->inside && record->ns > elapsed_ns))
        return befell | IMPOSSIBLE;
    return record->inside ? befell | LEFT_OPEN : befell;
}

/* A thread's sum lacks the counter's whole turns. The launcher's total has them, and is the region's count plus what
 * was counted outside it. Returns false if that leaves more than one answer. */
static bool add_whole_turns(const struct reader *reader, const struct plan_counter *counter, uint64_t outside_ns,
                            uint64_t *value)
{
    const uint64_t most = low_bits(counter->width);
    const uint64_t rest = reader->total > *value ? reader->total - *value : 0;

    if (!reader->has_total)
        return false;
    if (rest <= most)
        return true;
    if (may_wrap_in(counter, 2 * outside_ns))
        return false;
    *value += (rest + most / 2) & ~most; /* less than half a turn fell outside */
    return true;
}

static uint32_t take_value(const struct regions *regions, const struct msrstat_record *record, uint32_t region,
                           struct region_count *count)
{
    const struct plan *plan = regions->options.plan;
    const struct reader *reader = &regions->readers[count->source];

    if (reader->kind == READ_BY_THREADS) {
        const struct plan_counter *counter = &plan->counters[plan->sources[count->source].counter];
        const uint64_t outside_ns = msrstat_now() - regions->opened_ns - record->ns;

        count->value = record->sums[reader->sum] & low_bits(counter->width);
        return !may_wrap_in(counter, record->ns) || add_whole_turns(reader, counter, outside_ns, &count->value)
                   ? 0
                   : MAY_HAVE_WRAPPED;
    }
    if (reader->kind == READ_BY_NOBODY)
        return regions->options.rotating ? ROTATED : 0;
    if (!regions->accounts[region])
        return MSRSTAT_UNREAD;
    const struct account *account = &regions->accounts[region][count->source];

    if (account->inside)
        return LEFT_OPEN;
    count->value = account->value;
    count->counted_ns = account->ns;
    return account->unread ? MSRSTAT_UNREAD : 0;
}

static double source_so_far(struct regions *regions, const struct msrstat_record *record, uint32_t region,
                            size_t source)
{
    struct reader *reader = &regions->readers[source];
    const struct account *account = &regions->accounts[region][source];
    struct region_count count = { .source = source };

    regions->options.check_controls(regions->options.context, source);
    reader->has_total = regions->options.read_total(regions->options.context, source, &reader->total, &(uint64_t){ 0 });
    if (!reader->has_total)
        return NAN;
    if (account->inside && !account->unread) /* a shared unit, with a thread of another CPU still inside */
        return (double)(account->value + reader->total);
    return take_value(regions, record, region, &count) ? NAN : (double)count.value;
}

double region_so_far(struct regions *regions, uint32_t region, const struct cpu *cpu, size_t event)
{
    const struct plan *plan = regions->options.plan;
    uint32_t index = 0;
    double sum = 0;
    bool counted = false;

    while (regions->cpus[index] != cpu)
        index++;
    const struct msrstat_record record = msrstat_records(regions->channel.shared, regions->cpu_count, region)[index];

    if (regions->options.rotating || regions->options.result->events[event].gauge ||
        judge_record(&record, msrstat_now() - regions->opened_ns) & ~(uint32_t)(MSRSTAT_CROWDED | MSRSTAT_UNPINNED))
        return NAN;
    for (size_t i = 0; i < plan->source_count; i++) {
        const struct count_source *source = &plan->sources[i];

        if (source->event != event || (source->instance && source->instance->absent) || !source_covers(regions, i, cpu))
            continue;
        if (source->counter == NO_INDEX)
            return NAN;
        sum += source_so_far(regions, &record, region, i) * (source->unit_name ? source->scale : 1);
        counted = true;
    }
    return counted ? sum : NAN;
}

static void remark_on(struct region_count *count, uint32_t flags, const char *path, struct notes *notes)
{
    for (size_t i = 0; i < ARRAY_SIZE(faults) && !count->fault; i++) {
        if (flags & faults[i].flag) {
            count->fault = faults[i].code;
            count->value = 0;
            notes_add(notes, NOTE_WARNING, faults[i].code, "region '%s' %s", path, faults[i].text);
        }
    }
    for (size_t i = 0; i < ARRAY_SIZE(doubts) && !count->fault; i++)
        if (flags & doubts[i].flag)
            notes_add(notes, NOTE_WARNING, doubts[i].code, "region '%s' %s", path, doubts[i].text);
}

static void collect_region(const struct regions *regions, const struct entry *entry, struct region_counts *counts,
                           struct notes *notes)
{
    const struct msrstat_record *shared = msrstat_records(regions->channel.shared, regions->cpu_count, entry->index);
    struct msrstat_record *records = xcalloc(regions->cpu_count, sizeof *records);

    memcpy(records, shared, regions->cpu_count * sizeof *records);
    const uint64_t elapsed_ns = msrstat_now() - regions->opened_ns;

    for (size_t source = 0; source < regions->options.plan->source_count; source++) {
        struct region_count count = { .region = counts->name_count - 1, .source = source };
        const struct msrstat_record *used = NULL;
        uint32_t flags = regions->unpinned ? MSRSTAT_UNPINNED : 0;

        for (uint32_t i = 0; i < regions->cpu_count; i++) {
            if ((!records[i].calls && !records[i].inside) || !source_covers(regions, source, regions->cpus[i]))
                continue;
            const uint32_t befell = judge_record(&records[i], elapsed_ns);

            used = &records[i];
            flags |= befell;
            count.calls += befell & IMPOSSIBLE ? 0 : used->calls;
            if (!(befell & (LEFT_OPEN | IMPOSSIBLE)) && used->ns > count.counted_ns)
                count.counted_ns = used->ns;
        }
        if (!used)
            continue;
        flags |= take_value(regions, used, entry->index, &count);
        remark_on(&count, flags, entry->path, notes);
        *ARRAY_APPEND(counts->items, counts->count) = count;
    }
    free(records);
}

void regions_collect(struct regions *regions, struct region_counts *counts, struct notes *notes)
{
    struct entry *entries = NULL;
    size_t entry_count = 0;

    if (!regions)
        return;
    const struct msrstat_shared *shared = regions->channel.shared;

    for (size_t i = 0; i < ARRAY_SIZE(ignored_marks); i++)
        if (shared->ignored & ignored_marks[i].flag)
            notes_add(notes, NOTE_WARNING, ignored_marks[i].code, "%s", ignored_marks[i].text);
    for (uint32_t i = 0; shared->region_count && i < MSRSTAT_MAX_REGIONS; i++) {
        const struct entry entry = { .region = shared->regions[i], .index = i };

        if (entry.region.order && entry.region.name[0]) /* a nameless one would pass for the whole run */
            *ARRAY_APPEND(entries, entry_count) = entry;
    }
    if (entries)
        qsort(entries, entry_count, sizeof *entries, by_order);
    for (size_t i = 0; i < entry_count; i++) {
        char *path = make_path(entries, i, counts);

        entries[i].path = *ARRAY_APPEND(counts->names, counts->name_count) = path;
        collect_region(regions, &entries[i], counts, notes);
    }
    free(entries);
}

void region_counts_free(struct region_counts *counts)
{
    for (size_t i = 0; i < counts->name_count; i++)
        free(counts->names[i]);
    free(counts->names);
    free(counts->items);
    *counts = (struct region_counts){ 0 };
}
