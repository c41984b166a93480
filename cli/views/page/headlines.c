#include "cli/views/page/headlines.h"

#include "base/text.h"

#include <string.h>

enum {
    MOST_CHOSEN = 8,
    MOST_CHOSEN_EVENTS = 4
};

static void add(struct headlines *headlines, struct headline headline)
{
    if (headlines->count < MOST_HEADLINES)
        headlines->items[headlines->count++] = headline;
}

/* As against a volume or a duration, which says little without the length of the run. */
static bool is_rate_or_ratio(const char *unit)
{
    return !unit[0] || strchr(unit, '/') || text_ends_with(unit, "Hz") || text_has_word("% W ns", unit);
}

/* A hybrid CPU has a metric of one name for each core type. */
static void add_first_in_unit(struct headlines *headlines, struct headline headline)
{
    for (size_t i = 0; i < headlines->count; i++)
        if (text_equal(headlines->items[i].unit, headline.unit) && !text_equal(headlines->items[i].name, headline.name))
            return;
    if (is_rate_or_ratio(headline.unit) && headlines->count < MOST_CHOSEN)
        add(headlines, headline);
}

static struct headline of_metric(const struct result *result, size_t item)
{
    return (struct headline){ ROW_METRIC, item, result->metrics.items[item].name, result->metrics.items[item].unit };
}

static struct headline of_event(const struct result *result, size_t item)
{
    return (struct headline){ ROW_EVENT, item, result->events[item].name, result->events[item].unit };
}

struct headlines headlines_of(const struct result *result)
{
    struct headlines headlines = { 0 };

    for (size_t i = 0; i < result->metrics.count; i++)
        if (result->metrics.items[i].headline)
            add(&headlines, of_metric(result, i));
    if (headlines.count)
        return headlines;
    for (size_t i = 0; i < result->metrics.count; i++)
        if (!result->metrics.items[i].is_count)
            add_first_in_unit(&headlines, of_metric(result, i));
    for (size_t i = 0; i < result->event_count; i++)
        if (result->events[i].derived && !result->events[i].hidden)
            add_first_in_unit(&headlines, of_event(result, i));
    if (headlines.count)
        return headlines;
    for (size_t i = 0; i < result->metrics.count && headlines.count < MOST_CHOSEN_EVENTS; i++)
        add(&headlines, of_metric(result, i));
    for (size_t i = 0; i < result->event_count && headlines.count < MOST_CHOSEN_EVENTS; i++)
        if (!result->events[i].hidden)
            add(&headlines, of_event(result, i));
    return headlines;
}

bool headlines_have(const struct headlines *headlines, enum row_kind kind, size_t item)
{
    for (size_t i = 0; i < headlines->count; i++)
        if (headlines->items[i].kind == kind && headlines->items[i].item == item)
            return true;
    return false;
}
