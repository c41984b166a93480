#include "base/job.h"

#include "base/memory.h"
#include "base/rank.h"
#include "base/text.h"

char *job_name(void)
{
    /* Slurm's variables come last, since one Slurm allocation may hold many mpirun jobs. */
    static const char *const variables[] = { "PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "PMI_KVSNAME", "PMI_JOBID" };
    const char *allocation = launch_variable("SLURM_JOB_ID"), *step = launch_variable("SLURM_STEP_ID");

    if (launch_rank() < 0)
        return NULL;
    for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
        const char *name = launch_variable(variables[i]);

        if (name && name[0])
            return xstrdup(name);
    }
    if (!allocation)
        return NULL;
    return step ? xasprintf("slurm.%s.%s", allocation, step) : xasprintf("slurm.%s", allocation);
}

/* Under mpirun inside an allocation, Slurm's tasks are mpirun's daemons. */
static bool ranks_are_slurm_tasks(void)
{
    const char *pmix_job = launch_variable("PMIX_NAMESPACE");

    return pmix_job ? text_after(pmix_job, "slurm.") != NULL
                    : !launch_variable("OMPI_COMM_WORLD_RANK") && !launch_variable("PMI_RANK");
}

uint32_t job_size(void)
{
    const char *const sizes[] = { launch_variable("OMPI_COMM_WORLD_SIZE"), launch_variable("PMI_SIZE"),
                                  launch_variable("MV2_COMM_WORLD_SIZE"),
                                  ranks_are_slurm_tasks() ? launch_variable("SLURM_STEP_NUM_TASKS") : NULL };
    const int32_t rank = launch_rank();

    for (size_t i = 0; rank >= 0 && i < ARRAY_SIZE(sizes); i++) {
        uint64_t size;

        if (sizes[i] && text_to_number(sizes[i], &size) && size > (uint64_t)rank && size <= INT32_MAX)
            return (uint32_t)size;
    }
    return 0;
}
