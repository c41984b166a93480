/*
 * Reads a few MSRs of every CPU but the first, from the first, by one of the ways that a sampler could:
 *     read_cpus remote|threads|io_uring MSRS_PER_CPU SAMPLES idle|busy
 * Prints the interrupts that a sample costs each measured CPU, and its median microseconds.
 * For the QEMU guest. It reads only the time-stamp counter, and writes nothing.
 */
#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/measure/sampling/cpu_readers.h"

#include <fcntl.h>
#include <liburing.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MSR_TSC = 0x10,
    PAUSE_US = 10000, /* between samples, so that idle CPUs fall asleep again */
};

struct bench {
    struct cpuset cpus;
    struct reading *readings;
    size_t count;
    struct access *access;
    struct cpu_readers *readers;
    struct io_uring ring;
    int descriptors[MAX_CPUS];
};

static void check(bool ok, const char *what)
{
    if (!ok) {
        fprintf(stderr, "read_cpus: %s failed\n", what);
        _exit(1);
    }
}

static void read_remotely(struct bench *bench)
{
    struct error err = { 0 };

    check(access_read_many(bench->access, bench->readings, bench->count, &err), err.cause);
}

static void read_by_threads(struct bench *bench)
{
    struct error err = { 0 };

    check(cpu_readers_read(bench->readers, bench->readings, bench->count, &err), err.cause);
}

static void read_by_ring(struct bench *bench)
{
    for (size_t i = 0; i < bench->count; i++) {
        struct reading *reading = &bench->readings[i];

        io_uring_prep_read(io_uring_get_sqe(&bench->ring), bench->descriptors[reading->reg.device], &reading->value,
                           sizeof reading->value, reading->reg.address);
    }
    check(io_uring_submit_and_wait(&bench->ring, (unsigned)bench->count) == (int)bench->count, "submitting");
    for (size_t i = 0; i < bench->count; i++) {
        struct io_uring_cqe *done;

        check(io_uring_wait_cqe(&bench->ring, &done) == 0 && done->res == sizeof(uint64_t), "a queued read");
        io_uring_cqe_seen(&bench->ring, done);
    }
}

static void open_ring(struct bench *bench)
{
    check(io_uring_queue_init((unsigned)bench->count, &bench->ring, 0) == 0, "io_uring_setup");
    CPUSET_FOR_EACH (cpu, &bench->cpus) {
        char path[32];

        snprintf(path, sizeof path, "/dev/cpu/%u/msr", cpu);
        check((bench->descriptors[cpu] = host_open(path, O_RDONLY)) >= 0, path);
    }
}

static void pin(uint32_t cpu)
{
    struct cpuset only = { 0 };

    cpuset_add(&only, cpu);
    check(host_set_affinity(0, &only) == 0, "pinning");
}

static _Noreturn void *spin(void *reading)
{
    pin((uint32_t)((const struct reading *)reading)->reg.device);
    for (;;)
        continue;
}

/* The sum of the columns of those CPUs, in the rows of /proc/interrupts for function calls and rescheduling. */
static uint64_t interrupts(const struct cpuset *cpus)
{
    FILE *table = fopen("/proc/interrupts", "re");
    char line[4096];
    uint64_t sum = 0;

    check(table, "/proc/interrupts");
    while (fgets(line, sizeof line, table)) {
        char *rest = strstr(line, "CAL:") || strstr(line, "RES:") ? strchr(line, ':') + 1 : NULL;

        for (uint32_t cpu = 0; rest && cpuset_next(cpus, cpu) < MAX_CPUS; cpu++)
            sum += strtoull(rest, &rest, 10) * cpuset_has(cpus, cpu);
    }
    fclose(table);
    return sum;
}

static int by_size(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void measure(struct bench *bench, void (*sample)(struct bench *), size_t samples)
{
    uint64_t *times = xcalloc(samples, sizeof *times);

    sample(bench);
    usleep(PAUSE_US);
    const uint64_t before = interrupts(&bench->cpus);

    for (size_t i = 0; i < samples; i++) {
        const uint64_t begin = host_now_ns();

        sample(bench);
        times[i] = host_now_ns() - begin;
        usleep(PAUSE_US);
    }
    qsort(times, samples, sizeof *times, by_size);
    const uint64_t median_ns = times[samples / 2];

    printf("%.2f %.0f\n", (double)(interrupts(&bench->cpus) - before) / (double)(samples * cpuset_count(&bench->cpus)),
           (double)median_ns / 1e3);
    free(times);
}

int main(int argc, char **argv)
{
    static struct bench bench;
    uint64_t per_cpu, samples;
    pthread_t spinner;

    check(argc == 5 && text_to_number(argv[2], &per_cpu) && text_to_number(argv[3], &samples) && per_cpu && samples,
          "reading the arguments");
    for (uint32_t cpu = 1; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
        cpuset_add(&bench.cpus, cpu);
        for (uint64_t i = 0; i < per_cpu; i++)
            ARRAY_APPEND(bench.readings, bench.count)->reg = reg_msr(cpu, MSR_TSC);
    }
    for (size_t i = 0; text_equal(argv[4], "busy") && i < bench.count; i += per_cpu)
        check(pthread_create(&spinner, NULL, spin, &bench.readings[i]) == 0, "starting a thread");
    pin(0);
    bench.access = access_new();
    if (text_equal(argv[1], "threads")) {
        bench.readers = cpu_readers_start(bench.access, &bench.cpus);
        measure(&bench, read_by_threads, samples);
    } else if (text_equal(argv[1], "io_uring")) {
        open_ring(&bench);
        measure(&bench, read_by_ring, samples);
    } else {
        measure(&bench, read_remotely, samples);
    }
    return 0;
}
