/* Short names of counters, boxes and registers, for messages. */
#ifndef ARCH_PMU_LABEL_H
#define ARCH_PMU_LABEL_H

#include "arch/pmu/identify.h"
#include "base/label.h"

struct label counters_label(uint64_t counters);                             /* "counters 0-3 and fixed counter 1" */
struct label counter_label(unsigned counter);                               /* "counter 2", "fixed counter 1" */
struct label box_label(const struct unit *unit, const struct instance *at); /* "imc2" */
struct label instance_label(const struct unit *unit, const struct instance *at); /* "imc2 of socket 0" */
struct label register_label(const struct unit_register *found);                  /* "imc2 control 0" */

#endif
