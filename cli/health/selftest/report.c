#include "cli/health/selftest/report.h"

#include "base/host.h"
#include "base/memory.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/health/selftest/dump.h"

#include <stdlib.h>
#include <string.h>

#define AROUND_PATHS " \t\n'\"`(),:;="

static bool is_kernels_path(const char *path)
{
    return text_after(path, "/dev/") || text_after(path, "/sys/") || text_after(path, "/proc/");
}

/* A message may quote the state directory, or whatever perf printed; and a path may name a user. */
static char *without_paths(const char *message)
{
    const char *state = host_state_directory();
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);

    for (const char *next = message; *next;) {
        const bool starts_word = next == message || strchr(AROUND_PATHS, next[-1]);
        const char *after_state = state[0] ? text_after(next, state) : NULL;

        if (after_state || (starts_word && *next == '/' && !is_kernels_path(next))) {
            fputs("PATH", out);
            next = after_state ? after_state : next;
            next += strcspn(next, AROUND_PATHS);
        } else {
            fputc(*next++, out);
        }
    }
    fclose(out);
    return text;
}

static json_t *table_without_paths(struct table table)
{
    for (size_t i = 0; i < table.cell_count; i++) {
        char *cell = table.cells[i];

        table.cells[i] = without_paths(cell);
        free(cell);
    }
    json_t *json = table_to_json(&table);

    table_free(&table);
    return json;
}

/* Only its numbers: whoever builds a kernel may add a name. */
static json_t *kernel_release(void)
{
    char release[128] = "";

    sysfs_read_text(release, sizeof release, "/proc/sys/kernel/osrelease");
    size_t length = strspn(release, "0123456789.-");

    while (length && strchr(".-", release[length - 1]))
        length--;
    return json_stringn(release, length);
}

json_t *selftest_report(const struct trials *trials, const struct diagnosis *diagnosis, const struct machine *machine,
                        struct access *access)
{
    json_t *json = stored_new("msrstat-selftest", 1);

    json_object_set_new(json, "msrstat", json_string(MSRSTAT_VERSION));
    json_object_set_new(json, "kernel", kernel_release());
    json_object_set_new(json, "simulation", json_text(host_simulation()));
    json_object_set_new(json, "checks", table_without_paths(trials_table(trials, TABLE_JSON)));
    json_object_set_new(json, "doctor", table_without_paths(diagnosis_table(diagnosis)));
    json_object_set_new(json, "machine", machine_to_json(machine));
    json_object_set_new(json, "dump", machine_dump(machine, access));
    return json;
}
