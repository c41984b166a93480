/* Runs ROUNDS rounds of COUNT threads at once beside the main one: static_threads COUNT ROUNDS
 * With 0 rounds it runs one, and ends without waiting for its threads. */
#include <pthread.h>
#include <stdlib.h>

static void *meet(void *barrier)
{
    pthread_barrier_wait(barrier);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[64];
    pthread_barrier_t barrier;
    const unsigned count = argc == 3 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;

    if (count == 0 || count > sizeof threads / sizeof *threads)
        return 2;
    pthread_barrier_init(&barrier, NULL, count + 1);
    const unsigned long rounds = strtoul(argv[2], NULL, 10);

    for (unsigned long round = 0; round == 0 || round < rounds; round++) {
        for (unsigned i = 0; i < count; i++)
            if (pthread_create(&threads[i], NULL, meet, &barrier) != 0)
                return 1;
        meet(&barrier);
        for (unsigned i = 0; rounds && i < count; i++)
            pthread_join(threads[i], NULL);
    }
    return 0;
}
