/* From an encoding back to libpfm4's or LIKWID's name for it. */
#include "arch/events/spelling/dialects.h"
#include "arch/events/spelling/rules.h"
#include "arch/events/spelling/tool_names.h"
#include "arch/pmu/codec.h"
#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_ALIAS_NUMBER = 15
};

struct search {
    const struct speller *speller;
    struct pmu *pmu;
    enum tool tool;
    const char *prefix;
};

/* Whether the tool programs this encoding for a name that means it to msrstat. */
static bool tool_agrees(const struct search *search, const char *name, struct encoding encoding)
{
    struct meaning rival;

    if (tool_names_dispute(search->speller->machine, search->pmu, search->tool, name))
        return false;
    return !tool_names_find(search->speller->machine, search->pmu, search->tool, name, &rival) ||
           encodings_agree(search->pmu->unit, rival.encoding, encoding);
}

static char *by_vendor(const struct search *search, const char *name, struct encoding encoding)
{
    const char *own = name && search->prefix ? text_after(name, search->prefix) : name;

    return own && !tool_names_lack(search->speller->machine, search->pmu, search->tool, name) &&
                   tool_agrees(search, own, encoding)
               ? xstrdup(own)
               : NULL;
}

static char *by_alias(const struct search *search, struct encoding encoding)
{
    struct rules rules = rules_open(search->tool == TOOL_LIKWID ? "likwid_events" : "libpfm_events",
                                    search->speller->machine, search->pmu);

    while (rules_next(&rules, NULL))
        for (int32_t number = 0; number <= (strchr(rules.definition, '#') ? MAX_ALIAS_NUMBER : 0); number++) {
            char *name = rules_spell(&rules, number, 0);
            struct encoding found;

            if (names_encode(search->speller, search->pmu, name, &found) &&
                encodings_agree(search->pmu->unit, found, encoding) && tool_agrees(search, name, encoding))
                return name;
            free(name);
        }
    return NULL;
}

/* A name that the vendor has for other bits would not read back as this event. */
static char *by_tool(const struct search *search, struct encoding encoding)
{
    char *name = tool_names_spell(search->speller->machine, search->pmu, search->tool, encoding);
    char *vendors = name && search->prefix ? xasprintf("%s%s", search->prefix, name) : NULL;
    struct encoding found;

    if (vendors && names_encode(search->speller, search->pmu, vendors, &found) &&
        !encodings_agree(search->pmu->unit, found, encoding)) {
        free(name);
        name = NULL;
    }
    free(vendors);
    return name;
}

static char *name_for(const struct search *search, const char *canonical, struct encoding encoding)
{
    char *name = by_vendor(search, canonical, encoding);

    if (!name)
        name = by_alias(search, encoding);
    return name ? name : by_tool(search, encoding);
}

/* The bits that say how to count an event, not which. */
static uint64_t qualifier_bits(const struct unit *unit)
{
    static const char *const names[] = { "cmask", "thresh", "edge", "inv", "any", "in_tx", "in_tx_cp" };
    uint64_t bits = 0;

    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        bits |= unit_field_mask(unit, names[i]);
    return bits;
}

struct foreign_name foreign_name_of(const struct speller *speller, const struct event *event, enum tool tool,
                                    const char *prefix)
{
    const struct unit *unit = event->pmu->unit;
    const struct search search = { speller, event->pmu, tool, prefix };
    const uint64_t qualifiers = event->encoding.control & qualifier_bits(unit);
    const struct encoding plain = { event->encoding.control & ~qualifiers, event->encoding.extra };
    struct foreign_name found = { .rest.control = event->encoding.control & unit_role_mask(unit, FIELD_OTHER) };
    struct catalogue_entry entry;

    found.name = name_for(&search, unit->max_counters ? event->canonical : NULL, event->encoding);
    if (found.name || !qualifiers)
        return found;
    found.rest.control |= qualifiers;
    found.name =
        name_for(&search, catalogue_name_of(speller->catalogue, unit, plain, &entry) ? entry.name : NULL, plain);
    return found;
}

bool foreign_options(const struct unit *unit, struct encoding rest, const struct option_name *options, FILE *out)
{
    for (; options->field; options++) {
        const struct field *field = unit_field(unit, options->field);

        if (!field || !field_get(field, rest))
            continue;
        fputs(options->text, out);
        if (text_ends_with(options->text, "="))
            fprintf(out, field_width(field) > 1 ? "0x%" PRIx64 : "%" PRIx64, field_get(field, rest));
        rest.control &= ~field_mask(field);
    }
    return rest.control == 0;
}
