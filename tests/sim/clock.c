#include "tests/sim/clock.h"

#include "base/memory.h"
#include "tests/sim/state.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#define RECHECK_NS (2 * NS_PER_MS)
#define PATIENCE_NS (2 * NS_PER_SECOND) /* with a process that sleeps somewhere else than in host_wait */
#define AWAIT_NS (60 * NS_PER_SECOND)

uint64_t clock_real_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t clock_now_ns(void)
{
    const struct state *state = sim.state;

    if (sim.options->clock != CLOCK_IS_REAL)
        return state->clock_ns;
    return state->clock_ns + (clock_real_ns() - state->real_origin_ns) * sim.options->speed;
}

static struct timespec timespec_of(uint64_t ns)
{
    return (struct timespec){ (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };
}

/* As in /proc/PID/stat; 'X' if it has ended. */
static char run_state(pid_t pid)
{
    char text[128] = "";

    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    FILE *file = fopen(text, "re");

    if (!file)
        return 'X';
    const char *name_end = fgets(text, sizeof text, file) ? strrchr(text, ')') : NULL;

    fclose(file);
    if (!name_end || name_end[2] == 'Z')
        return 'X';
    return name_end[2];
}

static void forget_ended(void)
{
    struct state *state = sim.state;

    for (uint32_t i = state->process_count; i-- > 0;)
        if (run_state(state->processes[i].pid) == 'X')
            state->processes[i] = state->processes[--state->process_count];
}

static struct process *this_process(void)
{
    struct state *state = sim.state;

    for (uint32_t i = state->process_count; i-- > 0;)
        if (state->processes[i].pid == sim.pid)
            return &state->processes[i];
    if (state->process_count == MAX_PROCESSES)
        forget_ended();
    if (state->process_count == MAX_PROCESSES)
        abort();
    state->processes[state->process_count] = (struct process){ .pid = sim.pid };
    return &state->processes[state->process_count++];
}

void clock_note_access(void)
{
    this_process()->accessed = true;
}

/* A waiter polls a socket of its own beside its descriptors; whoever moves the clock rings it. */
static struct sockaddr_un doorbell_address(uint64_t doorbell)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };

    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "msrstat-sim.%" PRIx64 ".%" PRIx64, sim.state->id,
             doorbell);
    return address;
}

static int doorbell_open(uint64_t doorbell)
{
    const struct sockaddr_un address = doorbell_address(doorbell);
    const int descriptor = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    if (descriptor < 0 || bind(descriptor, (const struct sockaddr *)&address, sizeof address))
        abort();
    return descriptor;
}

static void doorbell_ring(uint64_t doorbell)
{
    const struct sockaddr_un address = doorbell_address(doorbell);
    const int descriptor = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    sendto(descriptor, "", 1, MSG_DONTWAIT, (const struct sockaddr *)&address, sizeof address);
    close(descriptor);
}

/* Polls once, for as long as the clock allows. `all` has room for the doorbell. Called, and returns, with the lock. */
static int poll_once(struct pollfd *all, size_t count, uint64_t deadline_ns)
{
    const bool endless = deadline_ns == NO_DEADLINE;
    const bool due = !endless && (deadline_ns <= sim.now_ns || sim.options->clock == CLOCK_IS_EAGER);
    const bool timed = due || (!endless && sim.options->clock == CLOCK_IS_REAL);
    const struct timespec timeout =
        timespec_of(timed && !due ? (deadline_ns - sim.now_ns) / sim.options->speed + 1 : 0);
    struct process *process = this_process();

    process->doorbell = ++sim.state->doorbells;
    process->deadline_ns = deadline_ns;
    process->waiting = !due;
    all[count] = (struct pollfd){ endless || due ? -1 : doorbell_open(process->doorbell), POLLIN, 0 };
    __atomic_add_fetch(&sim.state->changes, 1, __ATOMIC_SEQ_CST);
    sim_unlock();
    syscall(SYS_futex, &sim.state->changes, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);

    const int result = ppoll(all, count + 1, timed ? &timeout : NULL, NULL);
    const int ready = result < 0 ? -errno : result - (all[count].revents != 0);

    if (all[count].fd >= 0)
        close(all[count].fd);
    sim_lock();
    this_process()->waiting = false;
    if (due && ready == 0 && deadline_ns > sim.now_ns)
        sim.state->clock_ns = sim.now_ns = deadline_ns;
    return ready;
}

int clock_wait(struct pollfd *descriptors, size_t count, uint64_t deadline_ns)
{
    struct pollfd *all = xcalloc(count + 1, sizeof *all);
    int ready;

    for (size_t i = 0; i < count; i++)
        all[i] = descriptors[i];
    sim_lock();
    do
        ready = poll_once(all, count, deadline_ns);
    while (ready == 0 && sim.now_ns < deadline_ns);
    sim.state->tallies[WAKEUPS]++;
    sim_unlock();
    for (size_t i = 0; i < count; i++)
        descriptors[i] = all[i];
    free(all);
    return ready;
}

/* Lets go of the lock until a process begins to wait, or for a moment. */
static void pause_for_change(void)
{
    const uint32_t seen = sim.state->changes;
    const struct timespec timeout = timespec_of(RECHECK_NS);

    sim_unlock();
    syscall(SYS_futex, &sim.state->changes, FUTEX_WAIT, seen, &timeout, NULL, 0);
    sim_lock();
}

/* The liveliest run state among the others that are not waiting: 'R', 'S', or 0 if there is none. */
static char others_activity(void)
{
    struct state *state = sim.state;
    char activity = 0;

    for (uint32_t i = state->process_count; i-- > 0;) {
        if (state->processes[i].pid == sim.pid || state->processes[i].waiting)
            continue;
        const char now = run_state(state->processes[i].pid);

        if (now == 'X')
            state->processes[i] = state->processes[--state->process_count];
        else if (now == 'S')
            activity = 'S';
        else if (now != 'T')
            return 'R';
    }
    return activity;
}

static void let_others_finish(void)
{
    uint64_t last_seen_running = clock_real_ns();

    for (char activity; (activity = others_activity()); pause_for_change()) {
        if (activity == 'R')
            last_seen_running = clock_real_ns();
        else if (clock_real_ns() - last_seen_running > PATIENCE_NS)
            return;
    }
}

static uint64_t until_next_deadline(void)
{
    uint64_t least = UINT64_MAX;

    for (uint32_t i = 0; i < sim.state->process_count; i++) {
        const struct process *process = &sim.state->processes[i];
        const uint64_t left = process->deadline_ns > sim.now_ns ? process->deadline_ns - sim.now_ns : 0;

        if (process->waiting && left < least)
            least = left;
    }
    return least;
}

/* On the real clock everyone with a deadline must work out a new timeout. */
static void move_clock(uint64_t step_ns)
{
    sim.state->clock_ns += step_ns;
    sim.now_ns += step_ns;
    for (uint32_t i = 0; i < sim.state->process_count; i++) {
        struct process *process = &sim.state->processes[i];

        if (process->waiting && process->deadline_ns != NO_DEADLINE &&
            (process->deadline_ns <= sim.now_ns || sim.options->clock == CLOCK_IS_REAL)) {
            process->waiting = false;
            doorbell_ring(process->doorbell);
        }
    }
}

void clock_advance(uint64_t duration_ns, bool stop_at_deadlines)
{
    sim_lock();
    let_others_finish();
    while (duration_ns) {
        const uint64_t until = stop_at_deadlines ? until_next_deadline() : UINT64_MAX;
        const uint64_t step = until < duration_ns ? until : duration_ns;

        move_clock(step);
        duration_ns -= step;
        let_others_finish();
    }
    sim_unlock();
}

static bool someone_counts(void)
{
    for (uint32_t i = 0; i < sim.state->process_count; i++) {
        const struct process *process = &sim.state->processes[i];

        if (process->accessed && process->waiting && run_state(process->pid) != 'X')
            return true;
    }
    return false;
}

bool clock_await(void)
{
    const uint64_t start = clock_real_ns();
    bool found;

    sim_lock();
    while (!(found = someone_counts()) && clock_real_ns() - start < AWAIT_NS)
        pause_for_change();
    let_others_finish();
    sim_unlock();
    return found;
}
