/* How many CPUs share a thing. */
#ifndef TESTS_SIM_SCOPE_H
#define TESTS_SIM_SCOPE_H

enum scope {
    PER_CPU,
    PER_CORE,
    PER_L3,
    PER_NODE,
    PER_NUMA_NODE,
    PER_SOCKET
};

#define SCOPE_COUNT (PER_SOCKET + 1)

#endif
