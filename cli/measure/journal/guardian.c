#include "cli/measure/journal/guardian.h"

#include "base/title.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The pipe closes only when msrstat's last thread has gone, so msrstat cannot write a register after the rescue. */
static _Noreturn void keep_watch(const int lifeline[2], void (*rescue)(void *), void *context)
{
    char byte;

    close(lifeline[1]);
    process_rename("msr-guardian"); /* so that killing msrstat by name spares the guardian */
    while (read(lifeline[0], &byte, 1) < 0 && errno == EINTR)
        continue;
    rescue(context);
    _exit(0);
}

static bool cannot_start(struct error *err, int errnum)
{
    return error_set(err, REMEDY("raise the limit on processes or open files"),
                     "cannot start the process that guards the registers: %s", strerror(errnum));
}

bool guardian_start(struct guardian *guardian, void (*rescue)(void *context), void *context, struct error *err)
{
    int lifeline[2];
    sigset_t all, before;

    if (pipe2(lifeline, O_CLOEXEC) != 0)
        return cannot_start(err, errno);
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    const pid_t pid = fork();
    const int errnum = errno;

    if (pid == 0)
        keep_watch(lifeline, rescue, context);
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(lifeline[0]);
    if (pid < 0) {
        close(lifeline[1]);
        return cannot_start(err, errnum);
    }
    setpgid(pid, pid); /* it must outlive a SIGKILL to the whole job */
    *guardian = (struct guardian){ .pid = pid, .lifeline = lifeline[1] };
    return true;
}

void guardian_dismiss(struct guardian *guardian)
{
    if (!guardian->pid)
        return;
    /* If the guardian was killed and reaped already, its process ID may now belong to another process. */
    if (waitpid(guardian->pid, NULL, WNOHANG) == 0) {
        kill(guardian->pid, SIGKILL);
        waitpid(guardian->pid, NULL, 0);
    }
    close(guardian->lifeline);
    guardian->pid = 0;
}
