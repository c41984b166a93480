#include "cli/measure/steps/poller.h"

#include "base/host.h"
#include "base/memory.h"
#include "base/title.h"
#include "cli/measure/journal/survey.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_INHERITED = 1024 /* descriptors that a shell may have handed down */
};

struct poller {
    const struct setup *setup;
    const struct cpuset *zones;
    struct state state;
    int journal, watch;
    struct sampler *sampler;
    struct checkpoint latest;
    bool *zeroed; /* by count source: a poll may write to its counter */
    bool writes;
};

void poller_hold(const struct state *state)
{
    while (flock(state->directory, LOCK_EX) != 0 && errno == EINTR)
        continue;
}

/* Whoever undoes a journal removes or replaces its file. */
static bool still_stands(const struct poller *poller)
{
    struct stat status;

    return fstat(poller->journal, &status) == 0 && status.st_nlink > 0;
}

static bool store(struct poller *poller)
{
    poller->latest.polls++;
    json_t *json = checkpoint_to_json(&poller->latest, poller->setup);
    const bool ok = state_store(&poller->state, POLLED_NAME, json, &(struct error){ 0 });

    json_decref(json);
    return ok;
}

/* Marks the counters that may be zeroed as faulty first, in case this process dies before it has stored their totals.
 */
static bool announce_writes(struct poller *poller)
{
    const struct notes kept = poller->latest.notes;

    poller->latest.notes = (struct notes){ 0 };
    notes_add_all(&poller->latest.notes, &kept);
    fault_note(&poller->latest.notes, FAULT_COUNTER_CHANGED,
               "the process that polls for 'msrstat start' was killed just when it may have zeroed a counter");
    for (size_t i = 0; i < poller->setup->plan.source_count; i++)
        if (poller->zeroed[i] && !poller->latest.totals[i].fault)
            poller->latest.totals[i].fault = FAULT_COUNTER_CHANGED;
    const bool ok = store(poller);

    notes_free(&poller->latest.notes);
    poller->latest.notes = kept;
    return ok;
}

static bool sample_and_store(struct poller *poller)
{
    const struct plan *plan = &poller->setup->plan;

    if (!still_stands(poller) || (poller->writes && !announce_writes(poller)))
        return false;
    sampler_sample(poller->sampler);
    sampler_mark(poller->sampler, &poller->latest.snapshot);
    memset(poller->latest.totals, 0, plan->source_count * sizeof *poller->latest.totals);
    checkpoint_add(&poller->latest, poller->sampler, plan);
    return store(poller);
}

/* A poll that could not be stored does no harm, as the next has the same totals and more. */
static bool poll_once(struct poller *poller)
{
    poller_hold(&poller->state);
    const bool in_turn =
        poller->writes && state_lock(&poller->state, poller->zones, false, PATIENCE_BRIEF, &(struct error){ 0 });
    const bool ok = in_turn == poller->writes && sample_and_store(poller);

    if (in_turn)
        state_unlock(&poller->state);
    flock(poller->state.directory, LOCK_UN);
    return ok;
}

static void wait_until(const struct poller *poller, uint64_t deadline_ns)
{
    struct pollfd watch = { .fd = poller->watch, .events = POLLIN };
    _Alignas(struct inotify_event) char events[4096];

    while (still_stands(poller) && host_wait(&watch, 1, deadline_ns) > 0 && read(watch.fd, events, sizeof events) > 0)
        continue;
}

static bool prepare(struct poller *poller, struct access *access)
{
    const struct setup *setup = poller->setup;
    char *path = xasprintf("%s/%s", host_state_directory(), journal_name(setup->id).text);

    poller->journal = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    poller->watch = inotify_init1(IN_CLOEXEC); /* without it, the end is noticed at the next poll */
    inotify_add_watch(poller->watch, path, IN_ATTRIB);
    free(path);
    poller->zeroed = xcalloc(setup->plan.source_count, sizeof *poller->zeroed);
    for (size_t i = 0; i < setup->plan.source_count; i++) {
        const size_t counter = setup->plan.sources[i].counter;

        poller->zeroed[i] = counter != NO_INDEX && setup->plan.counters[counter].is_zeroed;
        poller->writes |= poller->zeroed[i];
    }
    checkpoint_begin(&poller->latest, setup);
    poller->sampler = sampler_new(access, NULL, &setup->plan, &poller->latest.notes);
    sampler_resume(poller->sampler, &setup->beginning);
    return state_open(&poller->state, true, &(struct error){ 0 }) && chdir("/") == 0;
}

/* Lets go of the terminal and of inherited descriptors, so that a pipe from 'msrstat start' ends. msrstat's own
 * descriptors are close-on-exec, and stay. */
static void detach(void)
{
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);

    setsid();
    for (int descriptor = 0; descriptor < MOST_INHERITED; descriptor++)
        if (fcntl(descriptor, F_GETFD) == 0)
            dup2(nothing, descriptor);
}

static _Noreturn void keep_polling(struct poller *poller, struct access *access, int ready)
{
    process_rename("msr-poller");
    detach();
    if (!prepare(poller, access) || !poll_once(poller) || write(ready, "", 1) != 1)
        _exit(1);
    for (bool polled = true; still_stands(poller) && sampler_poll_due(poller->sampler) != NO_DEADLINE;) {
        wait_until(poller, polled ? sampler_poll_due(poller->sampler) : host_now_ns() + NS_PER_SECOND);
        polled = poll_once(poller);
    }
    _exit(0);
}

bool poller_start(const struct setup *setup, struct access *access, const struct cpuset *zones)
{
    int ready[2];
    char byte;

    if (pipe2(ready, O_CLOEXEC) != 0)
        return false;
    if (fork() == 0)
        keep_polling(&(struct poller){ .setup = setup, .zones = zones }, access, ready[1]);
    close(ready[1]);
    const bool polls = read(ready[0], &byte, 1) == 1;

    close(ready[0]);
    return polls;
}
