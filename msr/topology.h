/* Where CPUs sit, as the kernel tells anyone. Asking disturbs no CPU, and works outside the cpuset too. */
#ifndef MSR_TOPOLOGY_H
#define MSR_TOPOLOGY_H

#include "base/cpuset.h"

/* The online CPUs, and those of them that this thread may run on; neither is empty. */
bool topology_online(struct cpuset *online, struct cpuset *allowed, struct error *err);

/* Whether the CPU exists, online or not. */
bool topology_is_present(uint32_t cpu);
bool topology_some_offline(void);

/* The kernel's physical package id, which is below MAX_CPUS. */
bool topology_socket(uint32_t cpu, uint32_t *socket, struct error *err);

/* The online CPUs that share something with `cpu`, itself included. */
bool topology_thread_siblings(uint32_t cpu, struct cpuset *cpus, struct error *err);
bool topology_socket_cpus(uint32_t cpu, struct cpuset *cpus, struct error *err);

/* Each is empty where there is no such thing. */
struct cpuset topology_l3_cpus(uint32_t cpu);
struct cpuset topology_numa_cpus(uint32_t node);
struct cpuset topology_numa_nodes(void); /* those with CPUs */
struct cpuset topology_online_numa_nodes(void);

#endif
