#include "cli/launch/child.h"

#include "base/memory.h"
#include "cli/launch/program.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

static bool user_placed_threads(void)
{
    static const char *const variables[] = { "OMP_PLACES", "OMP_PROC_BIND", "GOMP_CPU_AFFINITY", "KMP_AFFINITY" };

    for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
        if (getenv(variables[i]))
            return true;
    return false;
}

/* The runtime knows which of its threads are workers, so a helper thread takes nobody's CPU. */
static void place_openmp_threads(const struct cpu_order *order)
{
    char *places;
    size_t length;
    FILE *out = xmemstream(&places, &length);

    for (uint32_t i = 0; i < order->count; i++)
        fprintf(out, ",{%u}", order->cpus[i]);
    fclose(out);
    setenv("OMP_PLACES", places + 1, 1);
    setenv("OMP_PROC_BIND", "close", 1);
    free(places);
}

static void prepare_environment(const struct child *child)
{
    const char *variable = child->options->variable;

    /* The mark rides on the regions' variable, so that a workload gets only one. msrstat.h reads up to the comma. */
    putenv(xasprintf("%s%s", variable ? variable : "MSRSTAT_RUN=", child->launcher->mark));
    if (child->options->pin_threads && !user_placed_threads())
        place_openmp_threads(child->options->order);
}

static void report(const struct child *child, int errnum)
{
    send(child->gate, &errnum, sizeof errnum, MSG_NOSIGNAL);
}

_Noreturn void child_run(const struct child *child)
{
    char go;

    prepare_environment(child);
    input_attach(child->launcher->input);
    if (child->options->caller && !caller_become(child->options->caller)) {
        report(child, errno);
        _exit(EXIT_LAUNCH_FAILED);
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* only now: a change of user clears it */
    launcher_undo(child->launcher);
    report(child, 0);
    if (read(child->gate, &go, 1) != 1) /* as when msrstat died before the prctl */
        _exit(EXIT_LAUNCH_FAILED);
    execvp(child->options->path, child->options->argv); /* unlike execv, it runs a script that has no #! line */
    const int failure = errno;

    report(child, failure);
    _exit(program_exit_status(failure));
}
