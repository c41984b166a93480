#include "cli/launch/launcher.h"

#include "base/host.h"
#include "base/memory.h"
#include "cli/launch/descendants.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* Faults must still end the process, for the guardian to clean up; job control must still stop it. */
static const int left_alone[] = { SIGSEGV, SIGBUS,  SIGFPE,  SIGILL, SIGTRAP, SIGSYS,
                                  SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH };

static void make_room_for_devices(struct launcher *launcher, uint32_t cpu_count)
{
    enum {
        OTHER_DESCRIPTORS = 512 /* PCI functions, the journal, outputs, and what was inherited */
    };
    struct rlimit *limit = &launcher->inherited_descriptor_limit;

    launcher->raised_descriptor_limit =
        getrlimit(RLIMIT_NOFILE, limit) == 0 && limit->rlim_cur < (rlim_t)cpu_count + OTHER_DESCRIPTORS &&
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit->rlim_max, limit->rlim_max }) == 0;
}

bool launcher_start(struct launcher *launcher, const struct cpuset *inherited_cpus, uint32_t cpu_count,
                    struct error *err)
{
    const struct sigaction default_action = { .sa_handler = SIG_DFL };
    const pid_t pid = getpid();
    sigset_t handled;

    *launcher = (struct launcher){ .inherited_cpus = *inherited_cpus };
    snprintf(launcher->mark, sizeof launcher->mark, ",run-%d-%" PRIu64, pid, host_now_ns());
    sigfillset(&handled);
    for (size_t i = 0; i < ARRAY_SIZE(left_alone); i++)
        sigdelset(&handled, left_alone[i]);
    launcher->descriptor = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK);
    if (launcher->descriptor < 0)
        return error_set(err, REMEDY("raise the limit on open files (ulimit -n)"), "cannot watch for signals: %s",
                         strerror(errno));
    sigprocmask(SIG_BLOCK, &handled, &launcher->inherited_mask);
    sigaction(SIGCHLD, &default_action, &launcher->inherited_child_action); /* ignoring it loses the exit status */
    make_room_for_devices(launcher, cpu_count);
    launcher->children = descendants_adopt(pid);
    return true;
}

void launcher_undo(const struct launcher *launcher)
{
    if (launcher->raised_descriptor_limit)
        setrlimit(RLIMIT_NOFILE, &launcher->inherited_descriptor_limit);
    if (launcher->inherited_child_action.sa_handler != SIG_DFL)
        sigaction(SIGCHLD, &launcher->inherited_child_action, NULL);
    sigprocmask(SIG_SETMASK, &launcher->inherited_mask, NULL);
}

/* A blocked signal is queued even if ignored, as under nohup. */
static bool is_ignored(int number)
{
    struct sigaction action;

    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

bool launcher_next_signal(const struct launcher *launcher, struct launcher_signal *received)
{
    struct signalfd_siginfo info;

    while (read(launcher->descriptor, &info, sizeof info) == sizeof info) {
        const int number = (int)info.ssi_signo;
        const bool has_key = number == SIGINT || number == SIGQUIT;

        /* The first two are about msrstat's own output, and the write that raised them has failed too. */
        if (number == SIGPIPE || number == SIGXFSZ || (number != SIGCHLD && is_ignored(number)))
            continue;
        *received = (struct launcher_signal){
            .number = number,
            .asks_to_stop = has_key || number == SIGTERM || number == SIGHUP || number == SIGXCPU || number == SIGABRT,
            .from_keyboard = has_key && info.ssi_code == SI_KERNEL,
        };
        return true;
    }
    return false;
}

void launcher_kill_descendants(const struct launcher *launcher)
{
    descendants_kill_marked(launcher->mark);
}
