/* What happens in the machine, and what a counter is set to see of it. */
#ifndef TESTS_SIM_EVENT_H
#define TESTS_SIM_EVENT_H

#include <stdbool.h>
#include <stdint.h>

enum qualifier {
    EXTRA,
    FILTER0,
    FILTER1,
    QUALIFIER_COUNT
};

struct event {
    uint64_t code, umask, cmask, invert, edge, equal;
    uint64_t qualifiers[QUALIFIER_COUNT];
    uint64_t free_cell; /* not 0 for a free-running counter, whose cell is all that there is to say */
};

struct happening {
    struct event event;
    uint64_t given;         /* bit q: qualifier q must be equal */
    uint64_t ignored_umask; /* bits that may differ */
    uint64_t in_kernel;
    uint64_t port; /* of an I/O stack */
};

struct selection {
    struct event event;
    uint64_t closed_ports;
    bool user, kernel;
    bool any_thread; /* sees the whole core */
    bool node_wide;  /* Fam10h: sees the northbridge, not the core */
    bool narrowed;   /* sees part of an L3: only what names its mask as `extra` */
    bool unreliable; /* an erratum adds to the count */
};

#endif
