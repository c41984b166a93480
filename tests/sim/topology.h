/* Where each CPU of the simulated machine is. */
#ifndef TESTS_SIM_TOPOLOGY_H
#define TESTS_SIM_TOPOLOGY_H

#include "tests/sim/state.h"

struct position {
    uint32_t socket, core, thread; /* the core is numbered in its socket */
    enum era era;
};

uint32_t cpu_count(void);
bool cpu_is_online(uint32_t cpu);
bool cpu_has_l3(uint32_t cpu);
struct position cpu_position(uint32_t cpu);

/* The other thread of the CPU's core; the CPU itself if there is none. */
uint32_t cpu_sibling(uint32_t cpu);

/* Cores, L3s and so on are numbered through the machine. */
uint32_t scope_count(enum scope scope);
uint32_t scope_of(enum scope scope, uint32_t cpu);
uint32_t scope_first_cpu(enum scope scope, uint32_t index);
struct cpuset scope_online_cpus(enum scope scope, uint32_t index);
struct cpuset online_cpus(void);

/* The number that the kernel gives the CPU's socket. A dump's may have gaps. */
uint32_t package_id(uint32_t cpu);

/* An APIC ID is socket, L3, core and thread. These are the bits below each. */
uint32_t apic_id(uint32_t cpu);
unsigned apic_bits_below(enum scope scope);

uint32_t cores_per_l3(void);

#endif
