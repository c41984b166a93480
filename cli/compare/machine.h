/* The machine on which two results were measured, as far as they tell. */
#ifndef CLI_COMPARE_MACHINE_H
#define CLI_COMPARE_MACHINE_H

#include "cli/compare/comparison.h"

/* `machine` is the one that the user named, or has no generation; it still has none if neither result says. Fails if
 * they are of different CPUs. */
bool compared_machine(struct machine *machine, const struct result results[SIDES], char *const paths[SIDES],
                      struct error *err);

/* The same for one result. A machine that was probed stays as it is. */
bool compared_machine_adopt(struct machine *machine, const json_t *json, const char *path, struct error *err);

#endif
