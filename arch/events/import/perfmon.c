#include "arch/events/import/import.h"

#include "base/lines.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* A line of mapfile.csv starts with a model, a version and a file: GenuineIntel-6-8F,V1.39,/SPR/events/x.json. */
static char *version_in(char *line, const char *folder)
{
    strsep(&line, ",");
    const char *version = strsep(&line, ",");

    return line && *line == '/' && text_after(line + 1, folder) ? xstrdup(version) : NULL;
}

char *perfmon_version(const char *checkout, const char *folder, struct error *err)
{
    char *path = xasprintf("%s/mapfile.csv", checkout), *version = NULL;
    struct lines lines;

    if (lines_open(&lines, path, (struct line_limits){ 1024, 1 << 20 }, err)) {
        while (!version && lines_next(&lines, err))
            version = version_in(lines.text, folder);
        lines_close(&lines);
    }
    if (!version && !error_is_set(err))
        error_record(err, REMEDY("update the checkout"), "%s does not list %s", path, folder);
    free(path);
    return version;
}
