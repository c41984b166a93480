#include "arch/events/description.h"

#include "arch/events/free_descriptions.h"
#include "arch/pmu/codec.h"
#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>

/* The catalogue's closest event to one that it does not have. */
struct closest_entry {
    const struct unit *unit;
    struct encoding encoding;
    const char *name;
    bool same_umask;
    unsigned distance;
};

static bool compare_entry(const struct catalogue_entry *entry, void *context)
{
    struct closest_entry *closest = context;
    const struct field *code = unit_field(closest->unit, "event"), *umask = unit_field(closest->unit, "umask");
    struct encoding other;
    struct error ignored = { 0 };

    if (!text_equal(entry->pmu, closest->unit->perf_name) ||
        !catalogue_encode(entry, closest->unit, &other, &ignored) ||
        field_get(code, other) != field_get(code, closest->encoding))
        return true;
    const bool same_umask = !umask || field_get(umask, other) == field_get(umask, closest->encoding);
    const unsigned distance = (same_umask ? 0 : 128) + bit_count(other.control ^ closest->encoding.control) +
                              bit_count(other.extra ^ closest->encoding.extra);

    if (!closest->name || distance < closest->distance)
        *closest = (struct closest_entry){ closest->unit, closest->encoding, entry->name, same_umask, distance };
    return true;
}

static char *describe_unnamed(struct catalogue *catalogue, const struct event *event)
{
    struct closest_entry closest = { .unit = event->pmu->unit, .encoding = event->encoding };
    const char *own = catalogue_description_of_code(catalogue, closest.unit, event->encoding);

    if (*own)
        return xstrdup(own);
    if (unit_fixed_index(closest.unit, event->encoding.control) >= 0)
        return xstrdup("what its fixed counter counts");
    if (unit_share_index(closest.unit, event->encoding.control) >= 0)
        return xstrdup("a share of the top-down slots");
    catalogue_with_prefix(catalogue, "", compare_entry, &closest);
    if (!closest.name)
        return xasprintf("nothing documented: the catalogue has no event 0x%" PRIx64 " on %s",
                         unit_field_value(closest.unit, "event", event->encoding), closest.unit->perf_name);
    return xasprintf(closest.same_umask ? "%s, with other settings" : "the event of %s, with a umask that has no name",
                     closest.name);
}

struct description {
    const char *pmu, *text;
};

static bool take_description(const struct catalogue_entry *entry, void *context)
{
    struct description *description = context;

    if (text_equal(entry->pmu, description->pmu) && *entry->description)
        description->text = entry->description;
    return true;
}

char *event_description(struct catalogue *catalogue, const struct event *event)
{
    struct description description = { .pmu = event->pmu->unit->perf_name };

    if (!event->canonical)
        return describe_unnamed(catalogue, event);
    if (*free_counter_description(description.pmu, event->canonical))
        return xstrdup(free_counter_description(description.pmu, event->canonical));
    catalogue_find(catalogue, event->canonical, take_description, &description);
    return description.text ? xstrdup(description.text) : NULL;
}
