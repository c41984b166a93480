/* This machine in the form that the register model loads (tests/machines/README.md). */
#ifndef CLI_HEALTH_SELFTEST_DUMP_H
#define CLI_HEALTH_SELFTEST_DUMP_H

#include "arch/pmu/machine.h"

/* An array of the dump's lines, of the CPUs that have been probed. It writes no register. */
json_t *machine_dump(const struct machine *machine, struct access *access);

#endif
