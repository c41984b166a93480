/* The record of a measurement: enough to print it in any form, to audit it and to repeat it. */
#ifndef CLI_RESULTS_RESULT_H
#define CLI_RESULTS_RESULT_H

#include "arch/metrics/metric.h"
#include "arch/pmu/plan.h"

/* From best to worst. Only the first two have a value. */
enum count_status {
    COUNT_OK,
    COUNT_SCALED,
    COUNT_NOT_COUNTED,
    COUNT_UNAVAILABLE,
    COUNT_DISTURBED,
    COUNT_OVERFLOWED
};

static inline bool status_has_value(enum count_status status)
{
    return status <= COUNT_SCALED;
}

static inline enum count_status status_worse(enum count_status a, enum count_status b)
{
    return a > b ? a : b;
}

/* "ok", "not-counted"..., and back. */
const char *status_name(enum count_status status);
bool status_from_name(const char *name, enum count_status *status);

enum {
    MODEL_NAME_BYTES = 24
};

/* One process that measured. Its texts are NULL where a file does not say, but for `host`. */
struct origin {
    char *host;
    int32_t rank;      /* negative outside a parallel launch */
    char *job;         /* the launcher's name for it */
    uint32_t job_size; /* in ranks; 0 if not known */
    char *command;
    char *cpus;
    /* Every CPU of the cores, L3s and sockets that `cpus` touches; each only if a unit of that scope was counted. */
    char *core_cpus, *l3_cpus, *socket_cpus;
    char *processor;       /* its brand */
    char *started, *ended; /* ISO 8601, UTC */
    uint64_t tsc_hz;
    char model[MODEL_NAME_BYTES]; /* the --model that another tool's file names, or empty; it is not stored */
    json_t *machine;              /* NULL in another tool's result */
    json_t *setup;                /* every control value that was written, pass by pass */
    json_t *threads;              /* where the workload's threads were pinned, or NULL */
    json_t *places;               /* of totals that were read from a CSV (places.h), or NULL */
};

#define UNKNOWN_PMU "unknown" /* of an event in another tool's file */

struct result_event {
    char *name; /* as typed */
    char *pmu;
    char *perf;  /* its perf string; NULL, with no encoding, where a file does not say */
    int32_t box; /* ALL_BOXES, or the one that it names */
    enum core_type core_type;
    struct encoding encoding;
    char *unit; /* "J", or empty: then the count is shown as it is */
    bool hidden;
    bool gauge;   /* a level, such as a temperature: its counts are means, and are averaged rather than summed */
    bool derived; /* a metric of which a file has only the values: they are shown, and never summed */
    struct notes notes;
};

#define UNKNOWN_ID UINT32_MAX

/* The levels that go on from enum scope. A NUMA node has no fixed rank among those: it may be part of a socket, or
 * several. */
enum {
    LEVEL_NUMA = SCOPE_SOCKET + 1,
    LEVEL_TOTAL
};

/* Where a count was taken. Ids finer than `scope` are those of the CPU that reached it. Those that a file does not give
 * are UNKNOWN_ID. */
struct place {
    unsigned scope; /* an enum scope; or LEVEL_NUMA, where a file has only that sum */
    struct cpu cpu;
    int32_t box;        /* negative where the unit is not numbered */
    uint32_t numa;      /* the one NUMA node that the counter belongs to */
    bool numa_inferred; /* from the number of its box */
};

/* The place of a count that a file has only for that CPU, core... or, with UNKNOWN_ID, only as a total. */
struct place place_known_as(unsigned scope, uint32_t id);

struct region {
    char *name; /* nested names are joined by '/' */
};

#define ANY_PASS UINT32_MAX /* of a value that was made from several */

struct count {
    uint32_t origin;
    uint32_t repeat, pass; /* from 0. With multiplexing, `pass` is the set */
    uint32_t region;       /* index + 1; 0 is the whole run */
    uint32_t event;
    struct place place;
    enum count_status status;
    bool left_out;       /* of every sum, as an absent channel is */
    bool prescaled;      /* a file gave `value` already scaled up to span_ns */
    uint64_t value;      /* as counted, never scaled up */
    double scale;        /* to the event's unit, if it has one or is derived */
    uint64_t counted_ns; /* between its own reads */
    uint64_t span_ns;    /* that it stands for: more than counted_ns only when multiplexed */
    double coverage;     /* of a prescaled count whose file gives no times; else 0 */
    uint64_t calls;      /* of a region */
    const char *note;    /* the code of the note that explains its status, or NULL; not owned */
};

/* One execution of the workload. */
struct execution {
    uint32_t origin, repeat, pass;
    uint64_t elapsed_ns, user_ns, system_ns;
    int exit_status;
    bool window; /* the clock or a signal ended it, and not the end of a command */
};

/* Start with { 0 }. Owns all that it points to. */
struct result {
    char *simulation; /* the simulated machine, or NULL */
    bool multiplexed;
    struct origin *origins;
    size_t origin_count;
    struct result_event *events;
    size_t event_count;
    struct metric_list metrics; /* their operands index `events` */
    struct region *regions;
    size_t region_count;
    struct count *counts; /* of the whole run and its regions; intervals only pass through, as frames */
    size_t count_count;
    struct execution *executions;
    size_t execution_count;
    struct notes notes;
    char **codes; /* what the notes of counts read from a file point to */
    size_t code_count;
};

/* Starts a live result: origin 0 is this process on this machine, and result event i is events->items[i]. It takes
 * `metrics` over. `command` is an argv, or NULL. */
void result_begin(struct result *result, const struct machine *machine, const struct cpuset *cpus,
                  const struct event_list *events, struct metric_list *metrics, char *const *command);

/* Records that counting is over. */
void result_end(struct result *result);

/* Records a pass's control values, and its events' units. */
void result_record_plan(struct result *result, uint32_t pass, const struct plan *plan);

/* A count of 0 with the count source's event, place and scale; unavailable, with a note, if the count source has no
 * counter. */
struct count count_for_source(const struct machine *machine, const struct event_list *events,
                              const struct count_source *source);

/* Notes where a live result's counts break a physical bound. Call it once, with all counts in, pass by pass. */
void result_check_bounds(struct result *result, const struct machine *machine, const struct event_list *events);

/* A copy of a note's code that lasts as long as the result; NULL for NULL or "". */
const char *result_keep_code(struct result *result, const char *code);

void result_event_free(struct result_event *event);

/* Frees all but the counts and their codes. */
void result_forget_description(struct result *result);

void result_free(struct result *result);

#endif
