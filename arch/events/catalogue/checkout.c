#include "arch/events/catalogue/checkout.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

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
