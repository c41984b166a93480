#include "arch/events/import/import.h"

#include "arch/events/cpu_key.h"
#include "arch/pmu/codec.h"
#include "base/lines.h"
#include "base/memory.h"
#include "base/text.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum {
    PORT_STRIDE = 0x40 /* between the codes of one Data Fabric event on neighbouring ports */
};

static bool drop(struct rows *rows, const char *name, struct error *err)
{
    const size_t before = rows->count;

    for (size_t i = rows->count; i-- > 0;)
        if (fnmatch(name, rows->items[i].name, 0) == 0)
            rows_remove(rows, i);
    return rows->count < before || error_set(err, REMEDY("remove the line"), "there is no %s to drop", name);
}

static bool amend_one(struct rows *rows, const struct machine *machine, const char *name, const char *definition,
                      uint64_t step, struct error *err)
{
    if (text_equal(definition, "-"))
        return drop(rows, name, err);
    char *copy = xstrdup(definition), *rest = copy;
    const struct pmu *pmu = machine_pmu(machine, strsep(&rest, "/"));
    bool ok = (pmu && rest) || error_set(err, REMEDY("write PMU/TERMS/"), "%s names no unit", definition);

    if (ok) {
        struct catalogue_row *row = rows_add(rows, name, pmu->unit);
        const struct field *event = unit_field(pmu->unit, "event");

        row->deprecated = text_ends_with(rest, "/!");
        ok = codec_set_terms(pmu->unit, strsep(&rest, "/"), &row->encoding, err) &&
             field_set(event, field_get(event, row->encoding) + step * PORT_STRIDE, &row->encoding, err);
    }
    free(copy);
    return ok;
}

static bool amend(struct rows *rows, const struct machine *machine, const char *name, const char *definition,
                  struct error *err)
{
    const char *range = strchr(name, '{');
    char *end;

    if (!range)
        return amend_one(rows, machine, name, definition, 0, err);
    const unsigned long first = strtoul(range + 1, &end, 10);
    const unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : 0;
    bool ok = *end == '}' || error_set(err, REMEDY("write {FIRST-LAST}"), "%s has no range", name);

    for (unsigned long n = first; ok && n <= last; n++) {
        char *numbered = xasprintf("%.*s%lu%s", (int)(range - name), name, n, end + 1);

        ok = amend_one(rows, machine, numbered, definition, n - first, err);
        free(numbered);
    }
    return ok;
}

bool amendments_apply(struct rows *rows, const struct machine *machine, const char *path, struct error *err)
{
    struct lines lines;
    bool applies = false;

    if (!lines_open(&lines, path, (struct line_limits){ 1024, 1 << 20 }, err))
        return false;
    while (!error_is_set(err) && lines_next(&lines, err)) {
        char *rest = lines.text;
        char *line = text_trim(strsep(&rest, "#"));

        if (*line == '[') {
            applies = cpu_key_matches_table(line + 1, machine, CORE_ANY);
        } else if (*line && applies) {
            const char *name = strsep(&line, " ");

            if (!amend(rows, machine, name, line ? text_trim(line) : "", err))
                lines_blame(&lines, err);
        }
    }
    lines_close(&lines);
    return !error_is_set(err);
}
