/*
 * How the guest's kernel asks the bridge. A hook takes a slot of the mailbox, which is in memory that both can see,
 * writes the slot's number to a port, and knocks there until the bridge has answered. The port leads to a socket that
 * holds only a few bytes, so QEMU soon sleeps, and leaves the host's CPU to the bridge.
 */
#ifndef TESTS_GUEST_BRIDGE_MAILBOX_H
#define TESTS_GUEST_BRIDGE_MAILBOX_H

#include <stdint.h>

#define DOORBELL_PORT 0xe9 /* QEMU's isa-debugcon */
#define MAILBOX_SLOTS 32   /* an NMI can come while a CPU waits, so each may need two */
#define KNOCK 0xff

/* Registers of the bridge itself, for programs in the guest. */
#define MSR_SCRIPT 0x51300000   /* takes simctl's commands, eight bytes a write, and then gives their output */
#define MSR_SNAPSHOT 0x51300001 /* a write reports the counters that are running, under the number written */

enum question {
    ASK_CPUID,
    ASK_READ_MSR,
    ASK_WRITE_MSR,
    ASK_READ_PMC,
    ASK_READ_PCI,
    ASK_WRITE_PCI,
};

enum outcome {
    OUTCOME_DONE,
    OUTCOME_REFUSED,
    OUTCOME_LEFT_TO_QEMU,
};

struct request {
    uint64_t value;
    uint32_t address;      /* an MSR, a counter's number, a leaf, or an offset in PCI space */
    uint32_t detail;       /* a subleaf, or a PCI function's bus and devfn */
    uint32_t registers[4]; /* of CPUID; QEMU's to begin with */
    uint32_t apic_id;
    uint8_t question, bytes;
    uint8_t for_user; /* it comes through /dev/cpu */
    uint8_t outcome;
    uint64_t interrupts; /* a mask of the APIC IDs that are to get an NMI */
};

struct slot {
    uint32_t taken, answered;
    struct request request;
};

#endif
