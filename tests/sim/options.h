/* What MSRSTAT_SIM and `simctl set` can say (docs/simulator.md). */
#ifndef TESTS_SIM_OPTIONS_H
#define TESTS_SIM_OPTIONS_H

#include "base/cpuset.h"

#define MAX_SOCKETS 8

/* An option whose values are words holds the word's place in its list, and 0 when all is normal. */
enum {
    CLOCK_IS_REAL,
    CLOCK_IS_MANUAL,
    CLOCK_IS_EAGER
};
enum {
    PCI_HIDDEN = 1,
    PCI_NO_LINKS,
    PCI_DOMAINS,
    PCI_REVERSED
};
enum {
    DISCOVERY_NONE = 1,
    DISCOVERY_WILD,
    DISCOVERY_HUGE,
    DISCOVERY_GAPS,
    DISCOVERY_SPLIT,
    DISCOVERY_NO_GLOBAL
};
enum {
    PART_TWO_DIES = 1,
    PART_NO_MISPREDICTS,
    PART_LARGE_L3,
    PART_NEW_MODEL,
    PART_NO_TSX,
    PART_NO_ANY_THREAD,
    PART_HBM,
    PART_THIRD_CHANNEL,
    PART_NO_CXL,
    PART_MEDIUM_DIE,
    PART_VERSION_5
};
enum {
    K10TEMP_NONE = 1,
    K10TEMP_OFFSET
};
enum {
    PERMISSION_NONE = 1,
    PERMISSION_NO_RAWIO
};

struct options {
    char name[64];
    bool from_dump;
    uint32_t model_row; /* unless it is from a dump */

    uint64_t sockets, cores, threads, small, low_power, numa, stepping, part;
    uint64_t exact, clock, speed, global, pci, discovery, tsx_abort, stat, rdpmc_boolean, buddy_detector, freeze_hidden;
    uint64_t watchdog, rdpmc, boot, no_driver, no_cpuid, permission, lockdown, writes_off, mem_closed;
    uint64_t profile;
    uint64_t no_pmu, writes_dropped, msr_safe, miscount, fail, kill, broken, torn, k10temp, warmer;

    struct cpuset offline, cpuset, affinity; /* the last two are empty for "all" */
    struct cpuset missing, phantom;
};

struct dump;

/* NAME[:OPTION=VALUE,...], or a path in place of the name: that file is read into `dump`. */
bool options_parse(struct options *options, struct dump *dump, const char *description, struct error *err);

/* OPTION=VALUE,..., of those that a running machine can change. */
bool options_change(struct options *options, const char *list, struct error *err);

/* A list whose parts are joined by + or a comma. */
bool options_parse_list(struct cpuset *set, const char *text, struct error *err);

#endif
