/* The reasons for which a count has no number. */
#ifndef CLI_MEASURE_SAMPLING_FAULT_H
#define CLI_MEASURE_SAMPLING_FAULT_H

#include "cli/results/result.h"

enum fault {
    FAULT_NONE,
    FAULT_CONTROL_CHANGED,
    FAULT_COUNTER_CHANGED,
    FAULT_ACCESS_FAILED,
    FAULT_CPU_OFFLINE,
    FAULT_SUSPENDED,
    FAULT_BAD_SNAPSHOT,
    FAULT_SATURATED,
    FAULT_UNSEEN_WRAP,
    FAULT_NEVER_RAN,
    FAULT_LOW_COVERAGE,
    FAULT_OTHER_RANK,
    FAULT_ENERGY_STILL,
};

/* Gives the count the fault's status and note code, and no value. */
void fault_mark(struct count *count, enum fault fault);

/* A fault's note code, and back. An unknown code, or NULL, is FAULT_BAD_SNAPSHOT. */
const char *fault_code(enum fault fault);
enum fault fault_of_code(const char *code);

/* Says what happened. Only the first few notes of a kind are kept, since one cause may strike every CPU. */
void fault_note(struct notes *notes, enum fault fault, const char *format, ...) PRINTF_LIKE(3, 4);

#endif
