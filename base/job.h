/* The parallel job that this process is a rank of. */
#ifndef BASE_JOB_H
#define BASE_JOB_H

#include <stdint.h>

/* The launcher's name for the job, which the caller frees; NULL if it gives none, or this process is no rank. */
char *job_name(void);

/* How many ranks the job has; 0 if that is not known. */
uint32_t job_size(void);

#endif
