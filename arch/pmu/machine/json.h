/* What the writer and the reader of machine files share. */
#ifndef ARCH_PMU_MACHINE_JSON_H
#define ARCH_PMU_MACHINE_JSON_H

#define MACHINE_FORMAT "msrstat-machine"
#define MACHINE_VERSION 1

/* By enum space, and ended by NULL. */
extern const char *const instance_space_names[];

#endif
