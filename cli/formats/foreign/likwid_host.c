#include "cli/formats/foreign/likwid_host.h"

#include "arch/events/spelling/rules.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/formats/foreign/programmed.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define CLOCK_TOLERANCE 0.01 /* LIKWID measures the clock anew each time, and may round it to 10 MHz */

static const char *value_after(const char *line, const char *key)
{
    const char *value = text_after(line, key);

    return value ? value + strspn(value, "\",;\t ") : NULL;
}

static bool clocks_differ(uint64_t a_hz, uint64_t b_hz)
{
    return a_hz && b_hz && fabs((double)a_hz - (double)b_hz) > CLOCK_TOLERANCE * (double)a_hz;
}

static void read_name(struct likwid_host *host, const char *text)
{
    char name[sizeof host->name];

    snprintf(name, sizeof name, "%.*s", (int)strcspn(text, "\",;\t"), text);
    const char *trimmed = text_trim(name);

    host->names_differ |= host->name[0] && !text_equal(host->name, trimmed);
    snprintf(host->name, sizeof host->name, "%s", trimmed);
}

static void read_clock(struct likwid_host *host, const char *text)
{
    char *unit;
    const long double gigahertz = strtold(text, &unit);

    if (!text_after(unit, " GHz") || !(gigahertz > 0 && gigahertz < 100))
        return;
    const uint64_t hz = (uint64_t)roundl(gigahertz * 1e9L);

    host->clocks_differ |= clocks_differ(host->tsc_hz, hz);
    host->tsc_hz = hz;
}

static void read_type(struct likwid_host *host, const char *text)
{
    struct rules rules = rules_open("likwid_cpu_types", NULL, NULL);
    char *type = xstrdup(text);

    for (char *blank = type; (blank = strchr(blank, ' ')) != NULL;)
        *blank = '_';
    while (!host->model[0] && rules_next(&rules, NULL)) {
        char *part = rules_spell(&rules, NO_NUMBER, 0);

        if (strstr(type, part))
            snprintf(host->model, sizeof host->model, "%.*s", MODEL_NAME_BYTES - 1, rules.definition);
        free(part);
    }
    free(type);
}

bool likwid_host_read(struct likwid_host *host, const char *line)
{
    const char *name = value_after(line, "CPU name:"), *type = value_after(line, "CPU type:");
    const char *clock = value_after(line, "CPU clock:");

    if (name)
        read_name(host, name);
    if (clock)
        read_clock(host, clock);
    if (type)
        read_type(host, type);
    return name || type || clock;
}

static void describe_origin(const struct likwid_host *host, struct origin *origin)
{
    origin->processor = host->name[0] ? xstrdup(host->name) : NULL;
    memcpy(origin->model, host->model, sizeof origin->model);
    origin->tsc_hz = host->tsc_hz;
}

void likwid_host_apply(const struct likwid_host *host, struct result *result)
{
    const bool is_first_run = !notes_have(&result->notes, NOTE_FROM_LIKWID);

    ARRAY_FOR_EACH (struct origin, origin, result->origins, result->origin_count) {
        if (is_first_run)
            describe_origin(host, origin);
        if (host->names_differ || (origin->processor && host->name[0] && !text_equal(origin->processor, host->name))) {
            free(origin->processor);
            origin->processor = NULL;
            origin->model[0] = '\0';
        }
        if (host->clocks_differ || clocks_differ(origin->tsc_hz, host->tsc_hz))
            origin->tsc_hz = 0;
    }
    if (result->origin_count)
        notes_add(&result->notes, NOTE_INFO, NOTE_FROM_LIKWID,
                  "LIKWID counts a core's events in user mode only, unless they have the option KERNEL");
}

void likwid_note_groups(struct result *result)
{
    notes_add(&result->notes, NOTE_WARNING, "likwid-groups",
              "LIKWID took turns between its groups, and scales nothing: each count is of its group's time alone");
}
