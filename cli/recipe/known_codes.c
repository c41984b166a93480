/* Which event codes the catalogue has, to catch a mistyped one. A unit's codes are listed when it is first asked about.
 */
#include "arch/pmu/codec.h"
#include "base/text.h"
#include "cli/recipe/draft.h"

struct code_listing {
    struct regmap *codes;
    const struct pmu *pmu;
    uint64_t pmu_index;
    bool any;
};

static struct reg key_of(uint64_t pmu_index, uint64_t code)
{
    return (struct reg){ .device = pmu_index, .address = code };
}

static bool list_code(const struct catalogue_entry *entry, void *context)
{
    struct code_listing *listing = context;
    const struct unit *unit = listing->pmu->unit;
    struct encoding encoding;

    if (text_equal(entry->pmu, unit->perf_name) && catalogue_encode(entry, unit, &encoding, &(struct error){ 0 })) {
        regmap_add(listing->codes, key_of(listing->pmu_index, unit_field_value(unit, "event", encoding)));
        listing->any = true;
    }
    return true;
}

bool draft_code_is_unknown(struct draft *draft, const struct pmu *pmu, uint64_t code)
{
    struct code_listing listing = { &draft->codes, pmu, (uint64_t)(pmu - draft->machine->pmus), false };
    const struct reg has_events = key_of(listing.pmu_index, NO_INDEX);

    if (notes_have(&draft->machine->notes, "unknown-model"))
        return false;
    if (!regmap_has(&draft->codes, has_events)) {
        catalogue_with_prefix(draft->catalogue, "", list_code, &listing);
        regmap_put(&draft->codes, has_events, listing.any);
    }
    return regmap_bits(&draft->codes, has_events) && !regmap_has(&draft->codes, key_of(listing.pmu_index, code));
}
