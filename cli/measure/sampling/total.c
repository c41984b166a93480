#include "cli/measure/sampling/total.h"

#include <math.h>

void total_add(struct total *total, struct total more)
{
    total->value += more.value;
    total->counted_ns += more.counted_ns;
    total->fault = total->fault ? total->fault : more.fault;
    total->note = total->note ? total->note : more.note;
}

struct total total_between(struct total from, struct total to)
{
    to.value -= from.value;
    to.counted_ns -= from.counted_ns;
    return to;
}

struct count count_of_total(const struct result *result, struct count blank, struct total total)
{
    const bool is_gauge = result->events[blank.event].gauge;
    struct count count = blank;

    if (!status_has_value(blank.status))
        return blank;
    count.value = total.value;
    count.span_ns = count.counted_ns = total.counted_ns;
    count.note = total.note ? total.note : blank.note;
    if (total.fault || (is_gauge && !total.counted_ns))
        fault_mark(&count, total.fault ? total.fault : FAULT_NEVER_RAN);
    else if (is_gauge)
        count.value = (uint64_t)roundl((long double)total.value / 2 * GAUGE_TICK_NS * GAUGE_STEPS / total.counted_ns);
    return count;
}
