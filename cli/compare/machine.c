#include "cli/compare/machine.h"

#include "arch/pmu/generation.h"
#include "base/text.h"

static const char *model_with_brand(const struct vendor *vendor, const char *brand)
{
    for (size_t i = 0; i < vendor->generation_count; i++)
        for (size_t j = 0; j < vendor->generations[i]->product_count; j++) {
            const struct product *product = &vendor->generations[i]->products[j];

            if (product->brand && text_equal(product->brand, brand))
                return product->name ? product->name : vendor->generations[i]->name;
        }
    return NULL;
}

/* LIKWID gives the CPU's brand, which says what it is if it is that of a --model, and its type. */
static bool adopt_named(struct machine *machine, const struct origin *origin, struct error *err)
{
    const char *brand = origin->processor;

    for (size_t i = 0; brand && !machine->generation && vendors[i]; i++)
        if (model_with_brand(vendors[i], brand))
            return machine_nominal(machine, model_with_brand(vendors[i], brand), err);
    return machine->generation || !origin->model[0] || machine_nominal(machine, origin->model, err);
}

/* A result's own machine is better than a nominal one of its kind, for it has the real topology. */
bool compared_machine_adopt(struct machine *machine, const json_t *json, const char *path, struct error *err)
{
    struct machine stored = { 0 };

    if (!json)
        return true;
    if (!machine_from_json(&stored, json, err)) {
        error_context(err, "%s", path);
        return false;
    }
    const struct generation *known = machine->generation, *own = stored.generation;

    if (!known || (known == own && machine->origin == MACHINE_NOMINAL)) {
        machine_free(machine);
        *machine = stored;
        return true;
    }
    machine_free(&stored);
    return known == own || error_set(err, REMEDY("leave out --model, or pair events by their names with --by-name"),
                                     "%s was measured on %s, not on %s, and a code need not mean the same on both",
                                     path, own->title, known->title);
}

bool compared_machine(struct machine *machine, const struct result results[SIDES], char *const paths[SIDES],
                      struct error *err)
{
    return compared_machine_adopt(machine, results[SIDE_A].origins->machine, paths[SIDE_A], err) &&
           compared_machine_adopt(machine, results[SIDE_B].origins->machine, paths[SIDE_B], err) &&
           adopt_named(machine, results[SIDE_A].origins, err) && adopt_named(machine, results[SIDE_B].origins, err);
}
