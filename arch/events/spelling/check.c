/* Refuses an encoding that is well spelt, but would count nothing or something else. */
#include <inttypes.h>

#include "arch/events/spelling/dialects.h"
#include "arch/pmu/codec.h"
#include "base/text.h"

static bool check_free_counter(const struct unit *unit, struct encoding encoding, struct error *err)
{
    if (unit_free_counter(unit, encoding.control))
        return true;
    error_record(err, REMEDY("it reads"), "msrstat reads no event 0x%" PRIx64 " of %s", encoding.control,
                 unit->perf_name);
    for (size_t i = 0; i < unit->free_counter_count; i++)
        error_remedy(err, "%s%s %s", err->remedy, i ? "," : "", unit->free_counters[i].name);
    return false;
}

static bool check_extra(const struct unit *unit, struct encoding encoding, struct error *err)
{
    const struct second_register *second = unit_second_register(unit, encoding.control);

    if (!second)
        return !encoding.extra || unit->filters[0] ||
               error_set(err, REMEDY("leave out offcore_rsp, ldlat, frontend or config1, or check the event's code"),
                         "this event reads no second register");
    if (!encoding.extra && text_equal(second->field, "offcore_rsp"))
        return error_set(err, REMEDY("name a request and a response, or add offcore_rsp=MASK"),
                         "an offcore event with no request and response counts nothing");
    return true;
}

/* Where event 0 stands for fixed counters, it is no event of a general one. */
static bool check_pseudo_event(const struct unit *unit, uint64_t control, struct error *err)
{
    const uint64_t event_bits = unit_field_mask(unit, "event");
    const int fixed = unit_fixed_index(unit, control);

    if (fixed >= 0)
        return fixed_can_count(unit, (unsigned)fixed, control) ||
               error_set(err, REMEDY("leave them out, or use the event of a general counter (often NAME_P)"),
                         "this event counts on a fixed counter, which has no threshold, edge or invert");
    return unit->fixed_count == 0 || (unit->fixed[0].select & event_bits) || (control & event_bits) ||
           unit_share_index(unit, control) >= 0 ||
           error_set(err, REMEDY("add event=CODE"), "event 0 with this umask names no counter of %s", unit->perf_name);
}

bool check_event(const struct event *event, struct error *err)
{
    const struct unit *unit = event->pmu->unit;

    if (event->box > 0 && !unit->numbered)
        return error_set(err, REMEDY("leave out the number"), "%s has no box %d", unit->perf_name, event->box);
    if (unit->max_counters == 0 && unit->free_counter_count > 0)
        return check_free_counter(unit, event->encoding, err);
    if (event->encoding.control & unit_role_mask(unit, FIELD_INTERRUPT))
        return error_set(err, REMEDY("leave that field out"), "an overflow interrupt would reach nobody");
    return check_extra(unit, event->encoding, err) && check_pseudo_event(unit, event->encoding.control, err);
}
