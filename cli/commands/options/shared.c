#include "cli/commands/options/shared.h"

#include "arch/access/access.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define MACHINE_FILE_LIMIT (UINT64_C(64) << 20)

static bool read_machine_file(struct machine *machine, const char *path, struct error *err)
{
    json_t *json = json_read_file(path, MACHINE_FILE_LIMIT, err);

    if (!json)
        return false;
    const bool ok = machine_from_json(machine, json, err);

    if (!ok)
        error_context(err, "%s", path);
    json_decref(json);
    return ok;
}

bool machine_is_named(const struct arguments *arguments)
{
    return arguments_have(arguments, OPT_MODEL) || arguments_have(arguments, OPT_MACHINE);
}

bool machine_open(struct opened_machine *opened, const struct arguments *arguments, struct error *err)
{
    const char *model = arguments_value(arguments, OPT_MODEL);
    const char *path = arguments_value(arguments, OPT_MACHINE);

    *opened = (struct opened_machine){ 0 };
    if (!arguments_exclusive(arguments, OPT_MODEL, OPT_MACHINE, err))
        return false;
    if (model)
        return machine_nominal(&opened->machine, model, err);
    if (path)
        return read_machine_file(&opened->machine, path, err);
    opened->access = access_new();
    return machine_identify(&opened->machine, opened->access, err);
}

void machine_close(struct opened_machine *opened)
{
    machine_free(&opened->machine);
    if (opened->access)
        access_free(opened->access);
}

struct text_list values_of(const struct arguments *arguments, enum option_id id)
{
    struct text_list list;

    list.items = arguments_values(arguments, id, &list.count);
    return list;
}

struct catalogue *catalogue_from_arguments(const struct opened_machine *opened, const struct arguments *arguments,
                                           struct notes *notes, struct error *err)
{
    const struct text_list paths = values_of(arguments, OPT_EVENTS_JSON);
    struct catalogue *catalogue = selection_open_catalogue(&opened->machine, paths, notes, err);
    const char *checkout = arguments_value(arguments, OPT_DESCRIPTIONS);

    free(paths.items);
    if (!catalogue || !checkout || catalogue_load_descriptions(catalogue, checkout, err))
        return catalogue;
    catalogue_close(catalogue);
    return NULL;
}

bool tolerance_from_arguments(const struct arguments *arguments, long double *tolerance, struct error *err)
{
    const char *text = arguments_value(arguments, OPT_TOLERANCE);
    char *end;

    *tolerance = DEFAULT_TOLERANCE;
    if (!text)
        return true;
    *tolerance = strtold(text, &end) / 100;
    return (end > text && (!*end || text_equal(end, "%")) && *tolerance >= 0 && *tolerance <= 1) ||
           error_set(err, REMEDY("give a percentage from 0 to 100, as in --tolerance 0.5"), "'%.80s' is no tolerance",
                     text);
}

bool basis_from_arguments(const struct arguments *arguments, enum basis *basis, struct error *err)
{
    static const char *const bases[] = { [BASIS_AUTO] = "auto", [BASIS_COUNT] = "count", [BASIS_RATE] = "rate", NULL };
    size_t choice = BASIS_AUTO;
    const bool ok = arguments_choice(arguments, OPT_BASIS, bases, &choice, err);

    *basis = (enum basis)choice;
    return ok;
}
