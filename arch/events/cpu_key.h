/* How data files (groups, notes) name the CPUs that a part of them is for. */
#ifndef ARCH_EVENTS_CPU_KEY_H
#define ARCH_EVENTS_CPU_KEY_H

#include "arch/pmu/machine.h"

/*
 * `keys` is words separated by blanks, up to a tab, a line end or a ']' that closes no '['. The last word that fits
 * decides; one that starts with '!' decides against. A word is a shell pattern for one of these:
 *   the generation, or one that it is like    zen4, *-ep
 *   the same with a core type                 alderlake/big, meteorlake/small
 *   the identity as perf writes it            AuthenticAMD-23-3?-*, GenuineIntel-*
 * or @NAME, which is one of the lists in arch/events/cpu_keys.txt.
 * The words some-lack-l3 and all-lack-l3 speak of the CPUs that are to be measured, and may have a core type too.
 * Asking for CORE_ANY on a hybrid CPU finds the words for any of its types.
 */
bool cpu_key_matches(const char *keys, const struct machine *machine, enum core_type type);

/* For data that lists the codes of one event table: a generation that has its own table does not inherit that. */
bool cpu_key_matches_table(const char *keys, const struct machine *machine, enum core_type type);

/* Probes the units that words such as has-hbm and lacks-imc ask about. */
void cpu_key_probe(const char *keys, struct machine *machine, struct access *access);

#endif
