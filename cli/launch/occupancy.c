#include "cli/launch/occupancy.h"

#include "base/host.h"
#include "base/memory.h"
#include "cli/launch/thread_pinner.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

/* /proc/stat counts hundredths of a second, by sampling: short times and small shares are noise. */
enum {
    TICKS_PER_SECOND = 100,
    LEAST_TICKS = 30,
    ROUNDING_TICKS = 3,
    IDLE_BELOW_PERCENT = 5,
    OTHERS_FROM_PERCENT_OF_BUSY = 10,
    OTHERS_FROM_PERCENT_OF_TIME = 5, /* of one CPU */
    ELSEWHERE_FROM_PERCENT = 10,
    OTHERS_FROM_TICKS = 8,
    LONGEST_LINE = 256,
};

enum column {
    USER,
    NICE,
    SYSTEM,
    IDLE,
    IO_WAIT,
    IRQ,
    SOFT_IRQ,
    STEAL,
    COLUMN_COUNT
};

struct ticks {
    uint64_t busy, idle, all;
};

struct occupancy {
    const struct workload *workload;
    const struct cpuset *cpus, *counted; /* the first are those that the workload was given */
    bool is_pinned;
    size_t cpu_limit;     /* above the highest of them */
    struct ticks *before; /* NULL if the kernel does not say */
    uint64_t begin_ns;
};

static void parse_line(const char *numbers, struct ticks *ticks, size_t cpu_limit)
{
    char *rest;
    const uint64_t cpu = strtoull(numbers, &rest, 10);

    for (int column = USER; cpu < cpu_limit && column < COLUMN_COUNT; column++) {
        const uint64_t spent = strtoull(rest, &rest, 10);

        ticks[cpu].all += spent;
        if (column == IDLE || column == IO_WAIT)
            ticks[cpu].idle += spent;
        else if (column != STEAL)
            ticks[cpu].busy += spent;
    }
}

/* By CPU number; NULL if the kernel does not say. */
static struct ticks *read_ticks(size_t cpu_limit)
{
    const int descriptor = host_open("/proc/stat", O_RDONLY);

    if (descriptor < 0)
        return NULL;
    const size_t size = (cpu_limit + 1) * LONGEST_LINE;
    char *text = xcalloc(size + 1, 1);
    struct ticks *ticks = NULL;

    if (host_pread(descriptor, text, size, 0) > 0) {
        ticks = xcalloc(cpu_limit, sizeof *ticks);
        for (const char *line = text; (line = strstr(line, "\ncpu")) && strchr(line + 1, '\n'); line++)
            parse_line(line + strlen("\ncpu"), ticks, cpu_limit);
    }
    host_close(descriptor);
    free(text);
    return ticks;
}

struct occupancy *occupancy_begin(const struct workload *workload, const struct cpuset *pinned,
                                  const struct cpuset *counted)
{
    struct occupancy *occupancy = xcalloc(1, sizeof *occupancy);

    *occupancy = (struct occupancy){ .workload = workload,
                                     .cpus = pinned ? pinned : &workload->launcher->inherited_cpus,
                                     .counted = counted,
                                     .is_pinned = pinned != NULL };
    CPUSET_FOR_EACH (cpu, occupancy->cpus)
        occupancy->cpu_limit = cpu + 1;
    occupancy_begin_again(occupancy);
    return occupancy;
}

void occupancy_begin_again(struct occupancy *occupancy)
{
    if (!occupancy)
        return;
    free(occupancy->before);
    occupancy->begin_ns = host_now_ns();
    occupancy->before = read_ticks(occupancy->cpu_limit);
}

static uint64_t to_ticks(uint64_t ns)
{
    return ns / (NS_PER_SECOND / TICKS_PER_SECOND);
}

static uint64_t own_ticks(const struct occupancy *occupancy)
{
    return to_ticks(occupancy->workload->time.user_ns + occupancy->workload->time.system_ns);
}

static void warn_of_idle(const struct cpuset *idle, struct notes *notes)
{
    if (cpuset_count(idle) == 0)
        return;
    char *list = cpuset_format(idle);

    notes_add(notes, NOTE_WARNING, "cpu-idle",
              "CPU %s stayed idle: the workload waited, or has fewer busy threads than the CPUs it was pinned to",
              list);
    free(list);
}

static void warn_of_others(uint64_t busy, uint64_t own, uint64_t elapsed, struct notes *notes)
{
    const uint64_t others = busy > own ? busy - own : 0;

    if (others >= OTHERS_FROM_TICKS && others * 100 >= busy * OTHERS_FROM_PERCENT_OF_BUSY &&
        others * 100 >= elapsed * OTHERS_FROM_PERCENT_OF_TIME)
        notes_add(notes, NOTE_WARNING, "cpu-shared",
                  "other processes and interrupts took about %.0f%% of the busy time of the workload's CPUs, and are "
                  "in their counts",
                  100.0 * (double)others / (double)busy);
}

static void judge_sharing(const struct occupancy *occupancy, const struct ticks *after, uint64_t elapsed,
                          struct notes *notes)
{
    struct cpuset idle = { 0 };
    uint64_t busy = 0;

    CPUSET_FOR_EACH (cpu, occupancy->cpus) {
        const struct ticks *before = &occupancy->before[cpu];

        if (after[cpu].all < before->all + LEAST_TICKS || after[cpu].busy < before->busy)
            continue;
        if ((after[cpu].busy - before->busy) * 100 < (after[cpu].all - before->all) * IDLE_BELOW_PERCENT)
            cpuset_add(&idle, cpu);
        busy += after[cpu].busy - before->busy;
    }
    if (occupancy->is_pinned)
        warn_of_idle(&idle, notes);
    warn_of_others(busy, own_ticks(occupancy), elapsed, notes);
}

/* Whether the workload used more time than its CPUs can have given it. That shows a child that left them and has ended.
 * It goes by idle time, which the kernel measures, and not by busy time, which it samples. */
static bool ran_elsewhere(const struct occupancy *occupancy, const struct ticks *after, uint64_t elapsed)
{
    struct cpuset further = *occupancy->counted;
    uint64_t most = 0;

    cpuset_subtract(&further, occupancy->cpus);
    CPUSET_FOR_EACH (cpu, occupancy->cpus) {
        const uint64_t idle =
            after[cpu].idle > occupancy->before[cpu].idle ? after[cpu].idle - occupancy->before[cpu].idle : 0;

        most += (idle < elapsed ? elapsed - idle : 0) + ROUNDING_TICKS;
    }
    return cpuset_count(&further) == 0 && own_ticks(occupancy) * 100 > most * (100 + ELSEWHERE_FROM_PERCENT);
}

static void warn_of_leaving(const struct occupancy *occupancy, bool used_other_time, struct notes *notes)
{
    struct cpuset outside = occupancy->workload->allowed_at_the_end;

    cpuset_subtract(&outside, occupancy->cpus);
    cpuset_subtract(&outside, occupancy->counted);
    char *list = cpuset_format(&outside);

    if (*list)
        notes_add(notes, NOTE_WARNING, "cpu-left",
                  "the workload changed its affinity to include CPU %.200s, and what it did there is not in the counts",
                  list);
    else if (used_other_time)
        notes_add(notes, NOTE_WARNING, "cpu-left",
                  "the workload used more time than its CPUs were busy for, so a part of it ran elsewhere and is not "
                  "in the counts");
    free(list);
}

void occupancy_end(struct occupancy *occupancy, struct notes *notes)
{
    if (!occupancy)
        return;
    const uint64_t elapsed = to_ticks(host_now_ns() - occupancy->begin_ns);
    const bool can_tell = occupancy->before && (elapsed >= LEAST_TICKS || own_ticks(occupancy) > ROUNDING_TICKS);
    struct ticks *after = can_tell ? read_ticks(occupancy->cpu_limit) : NULL;

    warn_of_leaving(occupancy, after && ran_elsewhere(occupancy, after, elapsed), notes);
    if (after)
        judge_sharing(occupancy, after, elapsed, notes);
    if (occupancy->workload->pinner)
        thread_pinner_warn(occupancy->workload->pinner, notes);
    free(after);
    free(occupancy->before);
    free(occupancy);
}
