/*
 * Gives a QEMU guest the model's PMU (docs/guest.md).
 *
 *     guest-bridge                      prints what QEMU and Linux must be told about the machine, as JSON
 *     guest-bridge RAM MAILBOX WINDOW   serves until QEMU ends
 *
 * RAM and WINDOW are descriptors of the guest's memory and device memory, and MAILBOX is an address in the first.
 * Standard input is the doorbell, and standard output a report of the accesses.
 */
#include "base/host.h"
#include "tests/guest/bridge/bridge.h"
#include "tests/sim/notation.h"
#include "tests/sim/physical.h"
#include "tests/sim/silicon.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define TROUBLE 2

void bridge_access(struct request *request, enum space space, uint32_t target, uint64_t address, bool write)
{
    const int result =
        write ? bus_write(space, target, address, request->value) : bus_read(space, target, address, &request->value);

    request->outcome = result ? OUTCOME_REFUSED : OUTCOME_DONE;
    printf("%s %c ", request->for_user ? "user" : "kernel", write ? 'W' : 'R');
    print_target(stdout, space, target);
    printf(" 0x%" PRIx64 " 0x%" PRIx64 " %d\n", address, request->value, -result);
}

static uint32_t cpu_with_apic_id(uint32_t id)
{
    for (uint32_t cpu = 0; cpu < cpu_count(); cpu++)
        if (apic_id(cpu) == id)
            return cpu;
    fprintf(stderr, "guest-bridge: the model has no CPU with APIC ID %u\n", id);
    exit(TROUBLE);
}

static void answer_from_model(struct request *request)
{
    const uint32_t cpu = cpu_with_apic_id(request->apic_id);

    if (request->question == ASK_CPUID)
        answer_cpuid(request, cpu);
    else if (request->question == ASK_READ_PMC)
        answer_read_pmc(request, cpu);
    else if (request->question >= ASK_READ_PCI)
        answer_pci(request);
    else if (request->address == MSR_SNAPSHOT)
        report_running_counters(request->value);
    else
        bridge_access(request, SPACE_MSR, cpu, request->address, request->question == ASK_WRITE_MSR);
}

static void answer(struct request *request)
{
    sim_lock();
    window_take_stores();
    if (request->address == MSR_SCRIPT && request->question != ASK_CPUID) {
        sim_unlock();
        answer_script(request);
        sim_lock();
    } else {
        answer_from_model(request);
    }
    window_refresh();
    request->interrupts = take_interrupts();
    sim_unlock();
}

static uint8_t *map(uint64_t descriptor)
{
    const size_t size = (size_t)lseek((int)descriptor, 0, SEEK_END);
    uint8_t *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, (int)descriptor, 0);

    if (memory == MAP_FAILED) {
        perror("guest-bridge: cannot map the guest's memory");
        exit(TROUBLE);
    }
    return memory;
}

static int serve(uint64_t ram, uint64_t mailbox_address, uint64_t window)
{
    struct slot *mailbox = (void *)(map(ram) + mailbox_address);

    bus_serve_others();
    if (window_size())
        window_open(map(window));
    for (int number; (number = getchar()) != EOF;) {
        if (number == KNOCK)
            continue;
        answer(&mailbox[number].request);
        __atomic_store_n(&mailbox[number].answered, 1, __ATOMIC_RELEASE);
    }
    return EXIT_SUCCESS;
}

static int describe(void)
{
    const uint32_t sockets = scope_count(PER_SOCKET);
    const uint32_t cores = scope_count(PER_CORE);

    printf("{\"amd\": %d, \"family\": %u, \"model\": %u, \"stepping\": %" PRIu64 ", ", era_is_amd(sim.model.core),
           sim.model.family, sim.model.model, sim.options->stepping);
    printf("\"sockets\": %u, \"cores\": %u, \"threads\": %u, ", sockets, cores / sockets, cpu_count() / cores);
    printf("\"last_bus\": %u, \"window\": %" PRIu64 ", \"window_size\": %" PRIu64 "}\n", last_pci_bus(),
           device_memory_address(0), window_size());
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    struct error err = { 0 };
    uint64_t ram, mailbox, window;

    if (host_start(&err)) {
        if (argc != 4)
            return describe();
        if (parse_number(argv[1], &ram, &err) && parse_number(argv[2], &mailbox, &err) &&
            parse_number(argv[3], &window, &err))
            return serve(ram, mailbox, window);
    }
    fprintf(stderr, "guest-bridge: %s\nguest-bridge: %s\n", err.cause, err.remedy);
    return TROUBLE;
}
