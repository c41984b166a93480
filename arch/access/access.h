/* Reads and writes a register of any space. Devices are opened on first use and kept open. */
#ifndef ARCH_ACCESS_ACCESS_H
#define ARCH_ACCESS_ACCESS_H

#include "arch/access/reg.h"
#include "base/error.h"
#include "base/label.h"

#include <stddef.h>

struct access;

struct access *access_new(void);
void access_free(struct access *access);

bool access_read(struct access *access, struct reg reg, uint64_t *value, struct error *err);
bool access_write(struct access *access, struct reg reg, uint64_t value, struct error *err);

/* Whether a CPU's MSRs can be reached; whether they can be written too. Neither touches a register or taints the
 * kernel. */
bool access_check_open(struct access *access, uint32_t cpu, struct error *err);
bool access_check_writes(struct access *access, uint32_t cpu, struct error *err);

/* Words the failure of a write that seemed to succeed, but reads back as `found`. Returns false. */
bool access_blame_dropped_write(const struct access *access, struct reg reg, uint64_t wrote, uint64_t found,
                                struct error *err);

/* Whether the MSRs opened so far are msr-safe's; whether access_read_many reads them in one call. */
bool access_uses_msr_safe(const struct access *access);
bool access_batches(struct access *access);

struct reading {
    struct reg reg;
    uint64_t value;
    uint64_t time_ns; /* host_now_ns() at this read */
    bool ok;
};

/* Reads each register once, by the quickest way there is. One failure does not stop the others; `err` gets the first.
 * Several threads may read MSRs at once. */
bool access_read_many(struct access *access, struct reading *readings, size_t count, struct error *err);

/* CPUID as that CPU answers it: EAX, EBX, ECX, EDX. A leaf above the highest gives zeros. */
bool access_cpuid(struct access *access, uint32_t cpu, uint32_t leaf, uint32_t subleaf, uint32_t registers[4],
                  struct error *err);

struct pci_config *access_pci(struct access *access);

/* Whether the kernel found working core counters at boot, and has a driver for them. Needs no privilege. */
bool kernel_drives_pmu(void);

struct label reg_name(struct reg reg); /* "MSR 0xc0010200 on CPU 2" */

#endif
