#include "cli/results/values/throttling.h"

#include "base/memory.h"
#include "base/text.h"

/* clang-format off */
#define REASON(metric, code) { (metric), (code) }
/* clang-format on */

static const struct {
    const char *metric, *code;
} reasons[] = {
    REASON("throttled_by_heat", "throttled-heat"),           REASON("throttled_by_power", "throttled-power"),
    REASON("throttled_by_memory_power", "throttled-memory"), REASON("throttled_by_prochot", "throttled-prochot"),
    REASON("throttled_by_regulator", "throttled-regulator"), REASON("throttled_by_current", "throttled-current"),
};

const char *throttling_code(const struct report_row *row)
{
    if (!status_has_value(row->status) || row->value <= 0 || !text_after(row->name, "throttled_by_"))
        return NULL;
    for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
        if (text_equal(row->name, reasons[i].metric))
            return reasons[i].code;
    return NULL;
}
