#include "cli/health/selftest/kernels.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#define ROUNDS UINT64_C(4000000)
#define ARENA_BYTES (UINT64_C(32) << 20)
#define ARENA_WORDS (ARENA_BYTES / sizeof(uint64_t))
#define LINE_WORDS 8
#define MISS_STRIDE_WORDS 32 /* four lines, so that a prefetched neighbour is never the next one wanted */
#define MISSES (ARENA_WORDS / MISS_STRIDE_WORDS)

#ifdef __x86_64__

/* Ten instructions a round, two of them branches: one taken and one not. */
static void run_integers(const struct arena *arena)
{
    uint64_t rounds = ROUNDS;
    uint64_t sum = 0;

    (void)arena;
    __asm__ volatile("1: .rept 7\n add %0, %1\n .endr\n jz 2f\n 2: dec %0\n jnz 1b" : "+r"(rounds), "+r"(sum) : : "cc");
}

/* Four scalar additions a round. */
static void run_flops(const struct arena *arena)
{
    uint64_t rounds = ROUNDS;
    double first = 0;
    double second = 0;

    (void)arena;
    __asm__ volatile("1: .rept 2\n addsd %3, %1\n addsd %3, %2\n .endr\n dec %0\n jnz 1b"
                     : "+&r"(rounds), "+&x"(first), "+&x"(second)
                     : "x"(1.0)
                     : "cc");
}

/* Stores that bypass the caches, so that no line is read first or written late. */
static void run_writes(const struct arena *arena)
{
    for (size_t i = 0; i < ARENA_WORDS; i++)
        __asm__ volatile("movnti %1, %0" : "=m"(arena->words[i]) : "r"(UINT64_MAX));
    __asm__ volatile("sfence" : : : "memory");
}

void arena_flush(const struct arena *arena)
{
    for (size_t i = 0; i < ARENA_WORDS; i += LINE_WORDS)
        __asm__ volatile("clflush %0" : : "m"(arena->words[i]) : "memory");
    __asm__ volatile("mfence" : : : "memory");
}

#else

/* Elsewhere only a register model can be tested, and that is told what was done. */
static void do_nothing(const struct arena *arena)
{
    (void)arena;
}

#define run_integers do_nothing
#define run_flops do_nothing
#define run_writes do_nothing

void arena_flush(const struct arena *arena)
{
    (void)arena;
}

#endif

/* Each place once, in an order that no prefetcher follows: the generator has the full period, and each step waits for
 * the word before, which is all ones. */
static void run_misses(const struct arena *arena)
{
    const volatile uint64_t *words = arena->words;
    uint64_t place = 0;

    for (size_t i = 0; i < MISSES; i++)
        place = (place * 1664525 + 1013904223 + ~words[place * MISS_STRIDE_WORDS]) % MISSES;
}

static void run_reads(const struct arena *arena)
{
    const volatile uint64_t *words = arena->words;

    for (size_t i = 0; i < ARENA_WORDS; i += LINE_WORDS)
        (void)words[i];
}

const struct kernel integer_kernel = { run_integers, false, { .instructions = 10 * ROUNDS, .branches = 2 * ROUNDS } };
const struct kernel flop_kernel = { run_flops, false, { .double_flops = 4 * ROUNDS } };
const struct kernel miss_kernel = { run_misses, true, { .cache_misses = MISSES } };
const struct kernel read_kernel = { run_reads, true, { .dram_read_bytes = ARENA_BYTES } };
const struct kernel write_kernel = { run_writes, true, { .dram_write_bytes = ARENA_BYTES } };

bool arena_open(struct arena *arena, struct error *err)
{
    void *memory = mmap(NULL, ARENA_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED)
        return error_set(err, REMEDY("raise the limit on memory (ulimit -v)"), "cannot get 32 MB to test with: %s",
                         strerror(errno));
    madvise(memory, ARENA_BYTES, MADV_HUGEPAGE); /* page walks miss too */
    madvise(memory, ARENA_BYTES, MADV_DONTFORK); /* else the guardian's fork would make each store copy a page */
    arena->words = memset(memory, 0xff, ARENA_BYTES);
    return true;
}

void arena_close(struct arena *arena)
{
    munmap(arena->words, ARENA_BYTES);
}
