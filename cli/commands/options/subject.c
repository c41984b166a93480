#include "cli/commands/options/subject.h"

#include "base/memory.h"
#include "base/text.h"

static bool choose_recipe(struct chosen *chosen, const struct arguments *arguments, struct error *err)
{
    static const char *const rivals[] = { "event", "group", "metric", "all-cpus", "passes", "multiplex" };
    const struct recipe_options options = { .path = arguments_value(arguments, "recipe"),
                                            .any_register = arguments_have(arguments, "allow-any-register"),
                                            .fit = arguments_have(arguments, "fit") };
    struct target *target = &chosen->target;
    struct notes notes = { 0 };

    for (size_t i = 0; i < ARRAY_SIZE(rivals); i++)
        if (!arguments_exclusive(arguments, "recipe", rivals[i], err))
            return false;
    chosen->recipe_catalogue = catalogue_from_arguments(target, arguments, &notes, err);
    const bool ok = chosen->recipe_catalogue && recipe_load(&chosen->recipe, &target->machine, target->access,
                                                            chosen->recipe_catalogue, &options, err);

    notes_add_all(&chosen->recipe.plan.notes, &notes);
    notes_free(&notes);
    chosen->subject = (struct subject){ .machine = &target->machine,
                                        .access = target->access,
                                        .cpus = &chosen->recipe.cpus,
                                        .events = &chosen->recipe.events,
                                        .metrics = &chosen->recipe_metrics,
                                        .recipe = &chosen->recipe,
                                        .force = arguments_have(arguments, "force") };
    return ok;
}

bool chosen_from_arguments(struct chosen *chosen, const struct arguments *arguments, struct error *err)
{
    if (arguments_have(arguments, "recipe"))
        return choose_recipe(chosen, arguments, err);
    if (!arguments_need(arguments, "allow-any-register", false, "--recipe", err) ||
        !request_from_arguments(&chosen->request, &chosen->target, arguments, err))
        return false;
    chosen->subject = subject_of_request(&chosen->request);
    return true;
}

void chosen_free(struct chosen *chosen)
{
    if (chosen->subject.recipe)
        recipe_free(&chosen->recipe);
    catalogue_close(chosen->recipe_catalogue);
    request_free(&chosen->request);
    target_close(&chosen->target);
}

static const char *explanation(const struct notes *notes, const char *code)
{
    for (size_t i = 0; i < notes->count; i++)
        if (text_equal(notes->items[i].code, code))
            return notes->items[i].text;
    return code;
}

bool check_counts(const struct result *result, struct error *err)
{
    for (size_t i = 0; i < result->count_count; i++) {
        const struct count *count = &result->counts[i];

        if (count->status == COUNT_DISTURBED || count->status == COUNT_OVERFLOWED)
            return error_set(err, REMEDY("counts that show a number are good; measure again for the others"),
                             "%.200s is %s: %s", result->events[count->event].name, status_name(count->status),
                             explanation(&result->notes, count->note));
    }
    return true;
}
