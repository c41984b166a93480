/* Loads the OpenMP runtime, as many libraries do, and prints how many CPUs a plain thread may then use. */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>

int omp_get_max_threads(void); /* the linter has no omp.h */

static void *print_cpu_count(void *unused)
{
    cpu_set_t allowed;

    sched_getaffinity(0, sizeof allowed, &allowed);
    printf("%d\n", CPU_COUNT(&allowed));
    return unused;
}

int main(void)
{
    pthread_t helper;

    return omp_get_max_threads() < 1 || pthread_create(&helper, NULL, print_cpu_count, NULL) != 0 ||
           pthread_join(helper, NULL) != 0;
}
