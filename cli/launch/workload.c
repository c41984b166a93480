#include "cli/launch/workload.h"

#include "base/host.h"
#include "cli/launch/child.h"
#include "cli/launch/program.h"
#include "cli/launch/thread_pinner.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXEC_PATIENCE_MS = 1000
};

static bool refuse_outside(const struct cpuset *wanted, const struct cpuset *allowed, struct error *err)
{
    struct cpuset outside = *wanted;

    cpuset_subtract(&outside, allowed);
    if (cpuset_count(&outside) == 0)
        return true;
    char *refused = cpuset_format(&outside);
    char *usable = cpuset_format(allowed);

    error_record(err, "", "cannot pin to CPU %s: a cpuset keeps this process off it", refused);
    error_remedy(err, "pin within %s, or start msrstat outside that restriction", usable);
    free(refused);
    free(usable);
    return false;
}

/* An inherited affinity binds nobody: isolcpus and systemd's CPUAffinity keep CPUs free for just such work. A cpuset
 * does, and only trying tells the two apart. */
static bool check_cpus(const struct cpuset *wanted, const struct cpuset *inherited, struct error *err)
{
    struct cpuset outside = *wanted;
    struct cpuset allowed = *inherited;

    cpuset_subtract(&outside, inherited);
    if (cpuset_count(&outside) == 0)
        return true;
    cpuset_unite(&allowed, wanted);
    host_set_affinity(0, &allowed);
    host_get_affinity(0, &allowed);
    host_set_affinity(0, inherited);
    return refuse_outside(wanted, &allowed, err);
}

/* Root may be refused what the caller is not, as in a home on NFS, so a child that has become the caller looks. */
static int find_as_caller(struct workload_options *options)
{
    struct search {
        int failure;
        char path[PATH_MAX];
    } *search = mmap(NULL, sizeof *search, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (search == MAP_FAILED)
        return errno;
    search->failure = EAGAIN;
    const pid_t pid = fork();

    if (pid == 0) {
        caller_become(options->caller); /* workload_prepare reports a failure */
        search->failure = program_find(options->argv[0], search->path);
        _exit(0);
    }
    if (pid > 0)
        waitpid(pid, NULL, 0);
    const int failure = search->failure;

    memcpy(options->path, search->path, sizeof options->path);
    munmap(search, sizeof *search);
    return failure;
}

bool workload_check(struct workload_options *options, const struct cpuset *allowed, int *exit_status, struct error *err)
{
    if (!options->argv)
        return true;
    if (options->cpus && !check_cpus(options->cpus, allowed, err)) {
        *exit_status = EXIT_LAUNCH_FAILED;
        return false;
    }
    const int failure = options->caller ? find_as_caller(options) : program_find(options->argv[0], options->path);

    if (failure == 0)
        return true;
    *exit_status = program_exit_status(failure);
    return program_error(err, options->argv[0], failure);
}

static bool pin(pid_t child, const struct cpuset *cpus, struct error *err)
{
    struct cpuset granted = { 0 };

    host_set_affinity(child, cpus); /* it drops CPUs silently, so only reading back tells */
    host_get_affinity(child, &granted);
    return refuse_outside(cpus, &granted, err);
}

static bool await_ready(const struct workload *workload, struct error *err)
{
    int failure;

    if (read(workload->gate, &failure, sizeof failure) != sizeof failure)
        return error_set(err, REMEDY("run it again"), "the workload's process was killed before it could start");
    if (failure)
        return error_set(err, REMEDY("--as-caller needs root: use sudo, or leave the option out"),
                         "cannot give the workload the caller's identity: %s", strerror(failure));
    return true;
}

static bool fork_child(struct workload *workload, struct child *child, struct error *err)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set(err, REMEDY("raise the limit on open files (ulimit -n)"), "cannot start the workload: %s",
                         strerror(errno));
    child->gate = ends[1];
    const pid_t pid = fork();

    if (pid == 0) {
        close(ends[0]);
        child_run(child);
    }
    if (pid < 0) {
        error_record(err, REMEDY("check the limits on processes (ulimit -u) and memory"),
                     "cannot start the workload: %s", strerror(errno));
        close(ends[0]);
    } else {
        workload->pid = pid;
        workload->gate = ends[0];
    }
    close(ends[1]);
    return pid > 0;
}

bool workload_prepare(struct workload *workload, struct launcher *launcher, const struct workload_options *options,
                      struct error *err)
{
    const struct cpuset *cpus = options->cpus ? options->cpus : &launcher->inherited_cpus;
    struct child child = { launcher, options, -1 };

    *workload = (struct workload){ .launcher = launcher, .gate = -1 };
    if (!options->argv)
        return true;
    workload->program = options->argv[0];
    workload_reset_time(workload);
    workload->family = family_begin(launcher->children);
    if (!input_rewind(launcher->input, err) || !fork_child(workload, &child, err)) {
        input_stop(launcher->input);
        free(workload->family.strangers.items);
        return false;
    }
    if (!options->cpus)
        host_set_affinity(workload->pid, cpus); /* the sampler may have moved */
    if ((!options->cpus || pin(workload->pid, cpus, err)) && await_ready(workload, err) &&
        input_feed(launcher->input, err) &&
        (!options->pin_threads || (workload->pinner = thread_pinner_attach(workload->pid, options->order, err))))
        return true;
    workload_finish(workload, NULL, err);
    return false;
}

void workload_release(struct workload *workload)
{
    workload->released = true;
    if (workload->pid)
        send(workload->gate, "", 1, MSG_NOSIGNAL);
}

/* The child's end of the gate closes as it executes; or else an errno comes through it. */
bool workload_has_started(struct workload *workload)
{
    struct pollfd gate = { .fd = workload->gate, .events = POLLIN };

    if (!workload->started && !workload->start_failure && (workload->ended || poll(&gate, 1, EXEC_PATIENCE_MS) > 0))
        workload->started = recv(gate.fd, &workload->start_failure, sizeof workload->start_failure, MSG_DONTWAIT) <= 0;
    return workload->started;
}
