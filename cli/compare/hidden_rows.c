#include "cli/compare/hidden_rows.h"

#include "base/text.h"

static bool is_hidden(const struct result *result, const char *name)
{
    for (size_t i = 0; i < result->event_count; i++)
        if (text_equal(result->events[i].name, name))
            return result->events[i].hidden;
    return false;
}

void comparison_drop_hidden(struct comparison *comparison, unsigned side, const struct result *measured)
{
    const enum verdict alone = side == SIDE_A ? VERDICT_ONLY_A : VERDICT_ONLY_B;

    for (size_t i = comparison->count; i-- > 0;)
        if (comparison->rows[i].verdict == alone && is_hidden(measured, comparison->rows[i].sides[side].name))
            comparison_remove_row(comparison, i);
}
