#include "base/rank.h"

#include "base/memory.h"
#include "base/process.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* sudo runs a command as its descendant, and keeps the environment that it was itself started with. */
static char *environment_before_sudo(void)
{
    struct process process = { .parent = getppid() };

    while (process_read(&process, process.parent))
        if (text_equal(process.name, "sudo"))
            return process_read_file(process.id, "environ");
    return NULL;
}

const char *launch_variable(const char *name)
{
    static bool looked;
    static char *stripped;
    const char *value = getenv(name);

    if (value || !getenv("SUDO_COMMAND"))
        return value;
    if (!looked)
        stripped = environment_before_sudo();
    looked = true;
    for (const char *entry = stripped; entry && *entry; entry += strlen(entry) + 1)
        if ((value = text_after(entry, name)) && *value == '=')
            return value + 1;
    return NULL;
}

int32_t launch_rank(void)
{
    /* Slurm's variable comes last: when mpirun runs inside a Slurm job, it numbers mpirun's daemons and not the
     * ranks. */
    static const char *const variables[] = { "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK",
                                             "SLURM_PROCID" };

    for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
        const char *value = launch_variable(variables[i]);
        uint64_t rank;

        if (value && text_to_number(value, &rank) && rank <= INT32_MAX)
            return (int32_t)rank;
    }
    return -1;
}
