/* This process's place in a parallel launch. */
#ifndef BASE_RANK_H
#define BASE_RANK_H

#include <stdint.h>

/* Like getenv, but it also finds a variable that sudo has stripped. */
const char *launch_variable(const char *name);

/* The rank that mpirun, mpiexec or srun gave this process; negative outside them. */
int32_t launch_rank(void);

#endif
