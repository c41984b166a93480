#include "cli/measure/sampling/fault.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdarg.h>

enum {
    NOTES_OF_A_KIND = 4
};

static const struct {
    const char *code;
    enum count_status status;
    enum note_level level;
} faults[] = {
    [FAULT_CONTROL_CHANGED] = { "control-changed", COUNT_DISTURBED, NOTE_WARNING },
    [FAULT_COUNTER_CHANGED] = { "counter-changed", COUNT_DISTURBED, NOTE_WARNING },
    [FAULT_ACCESS_FAILED] = { "access-failed", COUNT_DISTURBED, NOTE_WARNING },
    [FAULT_CPU_OFFLINE] = { "cpu-offline", COUNT_DISTURBED, NOTE_WARNING },
    [FAULT_SUSPENDED] = { "suspended", COUNT_DISTURBED, NOTE_WARNING },
    [FAULT_BAD_SNAPSHOT] = { "bad-snapshot", COUNT_DISTURBED, NOTE_WARNING },
    [FAULT_SATURATED] = { "saturated", COUNT_OVERFLOWED, NOTE_WARNING },
    [FAULT_UNSEEN_WRAP] = { "unseen-wrap", COUNT_OVERFLOWED, NOTE_WARNING },
    [FAULT_NEVER_RAN] = { "never-ran", COUNT_NOT_COUNTED, NOTE_WARNING },
    [FAULT_LOW_COVERAGE] = { "low-coverage", COUNT_NOT_COUNTED, NOTE_WARNING },
    [FAULT_OTHER_RANK] = { "other-rank", COUNT_UNAVAILABLE, NOTE_INFO },
    [FAULT_ENERGY_STILL] = { "energy-still", COUNT_UNAVAILABLE, NOTE_WARNING },
};

void fault_mark(struct count *count, enum fault fault)
{
    count->status = faults[fault].status;
    count->note = faults[fault].code;
    count->value = 0;
}

const char *fault_code(enum fault fault)
{
    return faults[fault].code;
}

enum fault fault_of_code(const char *code)
{
    for (size_t i = FAULT_NONE + 1; code && i < ARRAY_SIZE(faults); i++)
        if (text_equal(code, faults[i].code))
            return (enum fault)i;
    return FAULT_BAD_SNAPSHOT;
}

void fault_note(struct notes *notes, enum fault fault, const char *format, ...)
{
    size_t earlier = 0;
    char text[1024];
    va_list arguments;

    for (size_t i = 0; i < notes->count; i++)
        earlier += text_equal(notes->items[i].code, faults[fault].code);
    if (earlier >= NOTES_OF_A_KIND)
        return;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    notes_add(notes, faults[fault].level, faults[fault].code, "%s", text);
}
