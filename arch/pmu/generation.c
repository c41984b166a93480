#include "arch/pmu/generation.h"

#include "base/memory.h"
#include "base/text.h"

const struct vendor *const vendors[] = { &amd_vendor, &hygon_vendor, &intel_vendor, NULL };

const struct vendor *vendor_find(const char *id)
{
    for (size_t i = 0; vendors[i]; i++)
        if (text_equal(vendors[i]->id, id))
            return vendors[i];
    return NULL;
}

const struct generation *generation_named(const struct vendor *vendor, const char *name)
{
    for (size_t i = 0; i < vendor->generation_count; i++)
        if (text_equal_any_case(vendor->generations[i]->name, name))
            return vendor->generations[i];
    return NULL;
}

static bool range_holds(const struct model_range *range, const struct cpu_signature *signature)
{
    const bool any_stepping = range->first_stepping == 0 && range->last_stepping == 0;

    return signature->family == range->family && signature->model >= range->first_model &&
           signature->model <= range->last_model &&
           (any_stepping ||
            (signature->stepping >= range->first_stepping && signature->stepping <= range->last_stepping));
}

const struct generation *generation_claiming(const struct vendor *vendor, const struct cpu_signature *signature)
{
    for (size_t i = 0; i < vendor->generation_count; i++)
        for (size_t j = 0; j < vendor->generations[i]->model_count; j++)
            if (range_holds(&vendor->generations[i]->models[j], signature))
                return vendor->generations[i];
    return NULL;
}

const struct generation *generation_with_events(const struct generation *generation)
{
    return generation->like && !generation->has_own_events ? generation_with_events(generation->like) : generation;
}

const struct generation *generation_with_units(const struct generation *generation)
{
    return generation->unit_count ? generation : generation_with_units(generation->like);
}

struct product generation_product(const struct generation *generation)
{
    if (generation->product_count)
        return generation->products[0];
    struct product product = generation_product(generation->like);

    product.name = generation->name;
    product.brand = generation->title;
    product.family = generation->models[0].family;
    product.model = generation->models[0].first_model;
    product.stepping = generation->models[0].first_stepping;
    return product;
}

void machine_adopt(struct machine *machine, const struct generation *generation)
{
    const struct generation *described = generation_with_units(generation);
    size_t health_count;
    const struct unit_source *health = vendor_find(machine->signature.vendor)->health_units(generation, &health_count);

    machine->generation = generation;
    machine->pmu_count = described->unit_count + health_count;
    machine->pmus = xcalloc(machine->pmu_count, sizeof *machine->pmus);
    for (size_t i = 0; i < machine->pmu_count; i++) {
        machine->pmus[i].source = i < described->unit_count ? &described->units[i] : &health[i - described->unit_count];
        machine->pmus[i].unit = machine->pmus[i].source->unit;
    }
}

void machine_classify(struct machine *machine, const struct vendor *vendor)
{
    const struct cpu_signature *signature = &machine->signature;
    const struct generation *known = generation_claiming(vendor, signature);

    machine_adopt(machine, known ? known : vendor->unknown);
    if (known && known->doubt)
        notes_add(&machine->notes, NOTE_INFO, "few-sources", "%s", known->doubt);
    if (!known)
        notes_add(&machine->notes, NOTE_WARNING, "unknown-model",
                  "%s family 0x%x model 0x%x is unknown to msrstat: it offers what CPUID vouches for, and raw events",
                  signature->vendor, signature->family, signature->model);
}
