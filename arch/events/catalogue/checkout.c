#include "arch/events/catalogue/checkout.h"

#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Intel writes some offcore events in two ways that perf does not. Returns perf's name for those, or else NULL. */
static char *perf_offcore_name(const char *name)
{
    const char *numbered = text_after(name, "OFFCORE_RESPONSE_0.");
    const char *request = text_after(name, "OFFCORE_RESPONSE:request=");
    const char *response = request ? strstr(request, ":response=") : NULL;

    if (numbered)
        return xasprintf("OFFCORE_RESPONSE.%s", numbered);
    if (response)
        return xasprintf("OFFCORE_RESPONSE.%.*s.%s", (int)(response - request), request, strchr(response, '=') + 1);
    return NULL;
}

bool checkout_read(struct rows *rows, const struct machine *machine, const char *checkout, const char *folder,
                   struct notes *notes, struct error *err)
{
    char *path = xasprintf("%s/%s", checkout, folder);
    const size_t first = rows->count;
    const bool ok = rows_read_json(rows, machine, path, notes, err);

    for (size_t i = first; i < rows->count; i++) {
        char *name = perf_offcore_name(rows->items[i].name);

        if (name) {
            free(rows->items[i].name);
            rows->items[i].name = name;
        }
    }
    free(path);
    return ok;
}

static bool has_folder(const char *checkout, const char *folder)
{
    char *path = xasprintf("%s/%s", checkout, folder);
    const bool found = access(path, F_OK) == 0;

    free(path);
    return found;
}

bool checkout_read_sources(struct rows *rows, struct catalogue *catalogue, const struct machine *machine,
                           const char *checkout, struct error *err)
{
    struct catalogue_source source, wanted = { 0 };
    struct notes ignored = { 0 };
    bool ok =
        access(checkout, X_OK) == 0 || error_set(err, REMEDY("name the top of a perfmon checkout or a Linux tree"),
                                                 "cannot open %s: %s", checkout, strerror(errno));

    for (size_t i = 0; ok && catalogue_source(catalogue, i, &source); i++) {
        if (text_equal(source.name, LIBPFM_SOURCE))
            continue;
        wanted = source;
        if (has_folder(checkout, source.part))
            ok = checkout_read(rows, machine, checkout, source.part, &ignored, err);
    }
    notes_free(&ignored);
    if (!ok || rows->count)
        return ok;
    if (!wanted.name)
        return error_set(err, REMEDY("leave out --descriptions"),
                         "neither perfmon nor Linux describes the events of %s", machine->generation->title);
    error_record(err, "", "%s has no folder %s", checkout, wanted.part);
    error_remedy(err, "name the top of a checkout of %s that is new enough for %s", wanted.name,
                 machine->generation->title);
    return false;
}
