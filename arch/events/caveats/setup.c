#include "arch/events/caveats/setup.h"

#include "arch/pmu/codec.h"

enum {
    UMASK_BITS = 8
};

static struct encoding plain_code(const struct event *event)
{
    return (struct encoding){ .control = event->encoding.control & unit_code_mask(event->pmu->unit) };
}

bool setup_plain_entry(struct catalogue *catalogue, const struct event *event, struct catalogue_entry *entry)
{
    return catalogue_name_of(catalogue, event->pmu->unit, plain_code(event), entry);
}

static void check_umask(struct catalogue *catalogue, struct event *event)
{
    const struct unit *unit = event->pmu->unit;
    const struct field *umask = unit_field(unit, "umask");
    struct encoding other = plain_code(event);
    struct catalogue_entry entry;

    if (!umask || field_get(umask, other) || unit_fixed_index(unit, other.control) >= 0 ||
        setup_plain_entry(catalogue, event, &entry))
        return;
    for (unsigned bit = 0; bit < UMASK_BITS; bit++) {
        field_set(umask, BIT(bit), &other, &(struct error){ 0 });
        if (catalogue_name_of(catalogue, unit, other, &entry)) {
            notes_add(&event->notes, NOTE_WARNING, "no-umask",
                      "the umask is 0, so it probably reads 0: this event is listed only with a umask, as in %s",
                      entry.name);
            return;
        }
    }
}

static void check_filters(struct event *event)
{
    const struct unit *unit = event->pmu->unit;
    const uint64_t heeded = unit_filter_mask(unit, (struct encoding){ .control = event->encoding.control });

    for (const struct field *field = unit->fields; unit->filters[0] && field < unit->fields + unit->field_count;
         field++)
        if (field->in_extra && field_get(field, event->encoding) && !(field_mask(field) & heeded))
            notes_add(&event->notes, NOTE_WARNING, "filter-ignored",
                      "%s is set, but this event, with this umask and these flags, does not use that filter, so it "
                      "counts as if the filter were not there",
                      field->name);
}

void setup_check(struct catalogue *catalogue, struct event *event)
{
    if (event->canonical || event->lacking)
        return;
    check_umask(catalogue, event);
    check_filters(event);
}
