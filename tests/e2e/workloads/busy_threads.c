/* Starts a thread for each letter, i for an idle one and b for a busy one, and is busy itself: busy_threads ib
 * With no argument it stays alone, and spins with no system call until a signal ends it. */
#include <pthread.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static void *idle(void *unused)
{
    pause();
    return unused;
}

static void *work(void *unused)
{
    struct timespec used;

    while (clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used) == 0 && used.tv_sec == 0 && used.tv_nsec < 500000000)
        for (volatile int i = 0; i < 100000; i++)
            continue;
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[8] = { 0 };

    if (argc < 2) {
        const struct itimerval limit = { .it_value.tv_sec = 1 };

        setitimer(ITIMER_VIRTUAL, &limit, NULL);
        for (;;)
            continue;
    }
    const size_t count = strnlen(argv[1], sizeof threads / sizeof *threads);

    for (size_t i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, argv[1][i] == 'i' ? idle : work, NULL) != 0)
            return 1;
    work(NULL);
    for (size_t i = 0; i < count; i++)
        if (argv[1][i] != 'i')
            pthread_join(threads[i], NULL);
    return 0;
}
