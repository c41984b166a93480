/* The parts that journals, set-ups and snapshots have in common as JSON. */
#ifndef CLI_MEASURE_JOURNAL_STORED_H
#define CLI_MEASURE_JOURNAL_STORED_H

#include "arch/pmu/plan.h"
#include "base/json.h"

#define BOOT_ID_SIZE 40

/* Empty where /proc does not say. */
void boot_id_read(char boot[BOOT_ID_SIZE]);
bool boot_id_from_json(char boot[BOOT_ID_SIZE], const json_t *object);

/* A register is one string: "msr 8 0x2 0xc0010200" gives space, bytes, device and address. */
json_t *reg_to_json(struct reg reg);
bool reg_from_json(struct reg *reg, const json_t *json);

/* The same, but it accepts only a register that can be accessed, and not an identity (canonical_reg.h). */
bool reached_reg_from_json(struct reg *reg, const json_t *json);

json_t *guard_to_json(const struct guard *guard);
bool guard_from_json(struct guard *guard, const json_t *json);

bool member_number(const json_t *object, const char *name, uint64_t *number);

#endif
