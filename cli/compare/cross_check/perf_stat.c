#include "cli/compare/cross_check/perf_stat.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/launch/program.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 120, /* opening events on hundreds of CPUs takes a while */
    MS_PER_SECOND = 1000,
    MOST_MESSAGE_BYTES = 500,
};

struct perf_process {
    pid_t pid;   /* 0 once it has ended */
    int control; /* commands go in and acknowledgements come out; it closes when perf ends */
};

struct perf_stat {
    struct perf_process *processes;
    size_t count;
    int counts, messages; /* files in memory, so that no kill leaves them behind */
    char path[64];        /* of `counts` */
};

static bool same_cpus(const struct cpuset *a, const struct cpuset *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static void add_option(char ***argv, size_t *words, const char *option, char *value)
{
    *ARRAY_APPEND(*argv, *words) = xstrdup(option);
    *ARRAY_APPEND(*argv, *words) = value;
}

/* For the first request, and the others with its CPUs. Only the child calls it, so nothing is freed. */
static char **command_line(const struct perf_stat *perf, int control, const struct perf_request *requests, size_t count)
{
    static const char *const always[] = { "perf", "stat", "-x", ";", "-A", "-D", "-1" };
    char **argv = NULL;
    size_t words = 0;

    for (size_t i = 0; i < ARRAY_SIZE(always); i++)
        *ARRAY_APPEND(argv, words) = xstrdup(always[i]);
    add_option(&argv, &words, "--control", xasprintf("fd:%d,%d", control, control));
    add_option(&argv, &words, "--log-fd", xasprintf("%d", perf->counts));
    add_option(&argv, &words, "-C", cpuset_format(requests->cpus));
    for (size_t i = 0; i < count; i++)
        if (same_cpus(requests[i].cpus, requests->cpus))
            add_option(&argv, &words, "-e", xstrdup(requests[i].events));
    *ARRAY_APPEND(argv, words) = NULL;
    return argv;
}

static _Noreturn void become_perf(const struct perf_stat *perf, int control, char *const *argv)
{
    sigset_t none;

    fcntl(control, F_SETFD, 0);
    fcntl(perf->counts, F_SETFD, 0);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(perf->messages, STDOUT_FILENO);
    dup2(perf->messages, STDERR_FILENO);
    setpgid(0, 0); /* Ctrl-C is for msrstat and the workload */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGINT, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvp(argv[0], argv);
    dprintf(STDERR_FILENO, "%s\n", strerror(errno));
    _exit(EXIT_CANNOT_EXECUTE);
}

static bool cannot_start(struct error *err)
{
    return error_set(err, REMEDY("check the limits on processes (ulimit -u), open files (ulimit -n) and memory"),
                     "cannot start perf: %s", strerror(errno));
}

static bool add_process(struct perf_stat *perf, const struct perf_request *requests, size_t count, struct error *err)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return cannot_start(err);
    const pid_t pid = fork();

    if (pid == 0)
        become_perf(perf, ends[1], command_line(perf, ends[1], requests, count));
    const bool ok = pid > 0 || cannot_start(err);

    close(ends[1]);
    *ARRAY_APPEND(perf->processes, perf->count) = (struct perf_process){ ok ? pid : 0, ends[0] };
    return ok;
}

/* What perf has printed, on one line, without its echoes of our commands and its usage. The caller frees it. */
static char *complaint_of(const struct perf_stat *perf)
{
    char printed[4096] = "", *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);
    char *rest = pread(perf->messages, printed, sizeof printed - 1, 0) > 0 ? printed : NULL;

    while (rest) {
        const char *line = text_trim(strsep(&rest, "\n"));

        if (text_after(line, "Usage:"))
            break;
        if (*line && !text_equal(line, "Events enabled") && !text_equal(line, "Events disabled")) {
            fputc(' ', out);
            text_print_safe(out, line);
        }
    }
    fclose(out);
    return text;
}

static bool blame_ending(const struct perf_stat *perf, struct error *err)
{
    char *complaint = complaint_of(perf);

    error_record(err,
                 REMEDY("perf must be 5.10 or later and allowed to count on CPUs, and the kernel needs a driver for "
                        "each unit; 'perf list' shows what it has"),
                 "perf stat ended early, %s%.*s", *complaint ? "saying:" : "without a message", MOST_MESSAGE_BYTES,
                 complaint);
    free(complaint);
    return false;
}

/* msrstat's signals are blocked, and must not wait for a perf that hangs. */
static bool await_readable(const struct perf_process *process, struct error *err)
{
    struct pollfd control = { .fd = process->control, .events = POLLIN };
    sigset_t waiting;

    for (unsigned seconds = 0; seconds < PATIENCE_SECONDS; seconds++) {
        if (poll(&control, 1, MS_PER_SECOND) > 0)
            return true;
        sigpending(&waiting);
        if (sigismember(&waiting, SIGINT) || sigismember(&waiting, SIGTERM))
            return error_set(err, REMEDY("run it again"), "a signal came while msrstat waited for perf");
    }
    return error_set(err, REMEDY("see whether 'perf stat -a true' works"), "perf did not answer within %d seconds",
                     PATIENCE_SECONDS);
}

/* An acknowledgement is a line; perf sends a NUL after it. */
static bool await_acknowledgement(const struct perf_stat *perf, const struct perf_process *process, struct error *err)
{
    char reply[16];

    while (await_readable(process, err)) {
        const ssize_t got = read(process->control, reply, sizeof reply);

        if (got <= 0)
            return blame_ending(perf, err);
        if (memchr(reply, '\n', (size_t)got))
            return true;
    }
    return false;
}

/* One after another, so that the kernel gives out the counters in the same order each time. */
static bool command_all(const struct perf_stat *perf, const char *command, struct error *err)
{
    for (size_t i = 0; i < perf->count; i++) {
        send(perf->processes[i].control, command, strlen(command), MSG_NOSIGNAL);
        if (!await_acknowledgement(perf, &perf->processes[i], err))
            return false;
    }
    return true;
}

bool perf_stat_enable(struct perf_stat *perf, struct error *err)
{
    return command_all(perf, "enable\n", err);
}

bool perf_stat_disable(struct perf_stat *perf, struct error *err)
{
    return command_all(perf, "disable\n", err);
}

static bool has_new_cpus(const struct perf_request *requests, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (same_cpus(requests[i].cpus, requests[index].cpus))
            return false;
    return true;
}

struct perf_stat *perf_stat_start(const struct perf_request *requests, size_t count, struct error *err)
{
    struct perf_stat *perf = xcalloc(1, sizeof *perf);

    perf->counts = memfd_create("perf-counts", MFD_CLOEXEC);
    perf->messages = memfd_create("perf-messages", MFD_CLOEXEC);
    snprintf(perf->path, sizeof perf->path, "/proc/self/fd/%d", perf->counts);
    bool ok = (perf->counts >= 0 && perf->messages >= 0) || cannot_start(err);

    for (size_t i = 0; ok && i < count; i++)
        ok = !has_new_cpus(requests, i) || add_process(perf, &requests[i], count - i, err);
    if (ok && perf_stat_disable(perf, err)) /* it changes nothing, but is answered only once the events are open */
        return perf;
    perf_stat_close(perf);
    return NULL;
}

/* While a workload runs, the launcher reaps whichever child ends, and that child's id is then no longer ours. */
static bool is_running(struct perf_process *process)
{
    if (process->pid && waitpid(process->pid, NULL, WNOHANG) != 0)
        process->pid = 0;
    return process->pid != 0;
}

static bool have_print(const struct perf_stat *perf, struct perf_process *process, struct error *err)
{
    char rest[16];

    if (!is_running(process))
        return blame_ending(perf, err);
    kill(process->pid, SIGINT);
    shutdown(process->control, SHUT_WR); /* this wakes a perf that got the signal just before it began to wait */
    while (await_readable(process, err))
        if (read(process->control, rest, sizeof rest) <= 0) {
            waitpid(process->pid, NULL, 0);
            process->pid = 0;
            return true;
        }
    return false;
}

const char *perf_stat_collect(struct perf_stat *perf, struct error *err)
{
    for (size_t i = 0; i < perf->count; i++) {
        const off_t before = lseek(perf->counts, 0, SEEK_END);

        if (!have_print(perf, &perf->processes[i], err) ||
            (lseek(perf->counts, 0, SEEK_END) == before && !blame_ending(perf, err)))
            return NULL;
    }
    return perf->path;
}

void perf_stat_close(struct perf_stat *perf)
{
    if (!perf)
        return;
    ARRAY_FOR_EACH (struct perf_process, process, perf->processes, perf->count) {
        if (is_running(process)) {
            kill(process->pid, SIGKILL);
            waitpid(process->pid, NULL, 0);
        }
        close(process->control);
    }
    if (perf->counts >= 0)
        close(perf->counts);
    if (perf->messages >= 0)
        close(perf->messages);
    free(perf->processes);
    free(perf);
}
