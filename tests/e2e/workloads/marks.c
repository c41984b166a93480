/*
 * Marks regions as its arguments say:
 *   begin=NAME end=NAME reset=NAME    sh=COMMAND    cpu=N (moves)    pairs=N    scribble=SEED    close-all
 *   open-files (a few, whose every offset can be read)
 *   emulate-rdpmc (each execution gives 1000 more)    thread (the rest runs in a new thread too)    fork (likewise)
 */
#include "cli/marker/msrstat.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

static void check(bool ok, const char *word)
{
    if (!ok) {
        fprintf(stderr, "marks: %s failed\n", word);
        _exit(99);
    }
}

static void emulate_rdpmc(int signal_number, siginfo_t *info, void *context)
{
#ifdef __x86_64__
    static uint64_t value = (UINT64_C(1) << 48) - 2500; /* so that it wraps */
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

    value = (value + 1000) & ((UINT64_C(1) << 48) - 1);
    registers[REG_RAX] = (greg_t)(value & UINT32_MAX);
    registers[REG_RDX] = (greg_t)(value >> 32);
    registers[REG_RIP] += 2;
#endif
    (void)signal_number;
    (void)info;
    (void)context;
}

/* Fills the shared memory with small and large nonsense, and has the launcher look at it. */
static void scribble(uint64_t seed)
{
    struct msrstat_shared *shared = msrstat_launcher();

    check(shared, "scribble");
    struct msrstat_shared *intact = malloc(sizeof *intact);
    const void *end = msrstat_records(shared, shared->cpu_count, MSRSTAT_MAX_REGIONS);

    check(intact, "malloc");
    *intact = *shared;
    for (uint32_t *word = (uint32_t *)shared; (const void *)word < end; word++) {
        seed = seed * UINT64_C(6364136223846793005) + 1;
        *word = (uint32_t)(seed >> 32) % (seed >> 20 & 1 ? 4 : UINT32_MAX);
    }
    shared->region_count = 1; /* or the launcher need not look */
    msrstat_ring(intact);
    usleep(20000);
    free(intact);
}

static void move_to(size_t cpu)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    check(sched_setaffinity(0, sizeof set, &set) == 0, "cpu");
}

static void mark_pairs(uint64_t count)
{
    while (count--) {
        LIKWID_MARKER_START("pair");
        LIKWID_MARKER_STOP("pair");
    }
}

static bool is(const char *word, const char *command)
{
    return strcspn(word, "=") == strlen(command) && strncmp(word, command, strlen(command)) == 0;
}

static void *perform(void *script)
{
    pthread_t thread;
    bool has_thread = false;

    for (char **words = script; *words; words++) {
        const char *word = *words;
        const char *value = strchr(word, '=') ? strchr(word, '=') + 1 : "";
        const uint64_t number = strtoull(value, NULL, 10);

        if (is(word, "begin"))
            msrstat_begin(value);
        else if (is(word, "end"))
            msrstat_end(value);
        else if (is(word, "reset"))
            msrstat_reset(value);
        else if (is(word, "sh"))
            check(system(value) == 0, word); /* NOLINT(cert-env33-c): running the test's command is the point */
        else if (is(word, "cpu"))
            move_to(number);
        else if (is(word, "pairs"))
            mark_pairs(number);
        else if (is(word, "scribble"))
            scribble(number);
        else if (is(word, "close-all"))
            closefrom(3);
        else if (is(word, "open-files"))
            for (int i = 0; i < 8; i++)
                check(open("/dev/zero", O_RDONLY) >= 0, word);
        else if (is(word, "emulate-rdpmc"))
            sigaction(SIGSEGV, &(struct sigaction){ .sa_sigaction = emulate_rdpmc, .sa_flags = SA_SIGINFO }, NULL);
        else if (is(word, "fork"))
            check(fork() == 0 || wait(NULL) > 0, word);
        else
            check(is(word, "thread") && (has_thread = pthread_create(&thread, NULL, perform, words + 1) == 0), word);
    }
    if (has_thread)
        pthread_join(thread, NULL);
    return NULL;
}

int main(int argc, char **argv)
{
    (void)argc;
    perform(argv + 1);
    return 0;
}
