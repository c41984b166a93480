/* Prometheus's text format. It holds the state after the latest interval, or else the whole run. */
#include "cli/views/writer.h"

#include "base/host.h"
#include "base/text.h"
#include "cli/print/number.h"
#include "cli/results/codes.h"
#include "cli/results/values/findings.h"
#include "cli/views/prom_names.h"

#include <stdlib.h>
#include <string.h>

/* A series that only grows. */
struct running_total {
    long double value, uncounted_seconds;
};

struct exposition {
    struct map indices; /* from a series to its running total */
    struct running_total *totals;
    size_t total_count;
    uint64_t time_ns; /* of the end of the latest interval */
    char *text;
};

struct sample {
    char *family, *labels;
    struct label value;
    size_t order;
};

struct samples {
    const struct result *result;
    struct exposition *exposition;
    struct map sockets; /* from a domain to its socket */
    struct map seen;
    struct sample *items;
    size_t count;
    char *codes;
};

/* Any byte that is not safe has become \xNN by then, so only the backslash and the quote need escaping. */
static void print_label(FILE *out, const char *name, const char *text)
{
    char *safe = text_safe(text);

    fprintf(out, ",%s=\"", name);
    for (const char *next = safe; *next; next++)
        fprintf(out, strchr("\\\"", *next) ? "\\%c" : "%c", *next);
    fputc('"', out);
    free(safe);
}

/* The socket of the first place that was seen in this one's domain. */
static size_t *socket_of(struct samples *samples, const struct place *place, unsigned level)
{
    return map_enter(&samples->sockets, (uint32_t[]){ level, place_id(place, level) }, sizeof(uint32_t[2]),
                     place->cpu.socket);
}

static void find_sockets(struct samples *samples, const struct count *counts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct place *place = &counts[i].place;
        size_t *of_numa = socket_of(samples, place, LEVEL_NUMA);

        if (*of_numa != place->cpu.socket) /* a NUMA node may span sockets */
            *of_numa = UNKNOWN_ID;
        for (unsigned level = place->scope; level < SCOPE_SOCKET; level++)
            socket_of(samples, place, level);
    }
}

/* Each begins with a comma. */
static char *labels_of(const struct samples *samples, const struct report_row *row, bool with_name, bool with_unit)
{
    const struct result *result = samples->result;
    const struct domain domain = row->domain;
    const size_t *socket = map_find(&samples->sockets, (uint32_t[]){ domain.level, domain.id }, sizeof(uint32_t[2]));
    char *labels;
    size_t length;
    FILE *out = xmemstream(&labels, &length);

    if (with_name)
        print_label(out, row->is_count ? "event" : "metric", row->name);
    if (with_unit)
        print_label(out, "unit", row->unit);
    if (*row->pmu)
        print_label(out, "pmu", row->pmu);
    if (row->region)
        print_label(out, "region", result->regions[row->region - 1].name);
    if (row->host && result->origin_count > 1)
        print_label(out, "host", row->host);
    else if (result->origin_count == 1 && result->origins->rank >= 0)
        fprintf(out, ",rank=\"%d\"", result->origins->rank);
    if (socket && *socket != UNKNOWN_ID)
        fprintf(out, ",socket=\"%zu\"", *socket);
    if (domain.level != LEVEL_TOTAL)
        fprintf(out, ",%s=\"%u\"", level_name(domain.level), domain.id);
    if (domain.box >= 0)
        fprintf(out, ",box=\"%d\"", domain.box);
    fclose(out);
    return labels;
}

/* It takes `labels` over. */
static void add_sample(struct samples *samples, const char *family, char *labels, struct label value)
{
    struct sample *sample = ARRAY_APPEND(samples->items, samples->count);

    sample->family = xstrdup(family);
    sample->labels = labels;
    sample->value = value;
    sample->order = samples->count;
}

static struct running_total *total_of(struct exposition *exposition, const char *family, const char *labels)
{
    const size_t index = *map_enter_printed(&exposition->indices, exposition->total_count, "%s%s", family, labels);

    return index < exposition->total_count ? &exposition->totals[index]
                                           : ARRAY_APPEND(exposition->totals, exposition->total_count);
}

static void add_row(struct samples *samples, const struct report_row *row, uint64_t span_ns)
{
    const struct prom_family family = prom_family_of(row);
    char *labels = labels_of(samples, row, family.lacks_row_name, family.lacks_row_unit);
    const size_t before = samples->seen.count;
    const bool valid = status_has_value(row->status);
    struct running_total total = { row->value * family.factor, 0 };

    /* An event that several passes counted is taken from the first. */
    map_enter_printed(&samples->seen, 0, "%s%s", family.name, labels);
    if (samples->seen.count == before) {
        free(labels);
        return;
    }
    codes_add(&samples->codes, row->codes);
    if (row->accumulates && row->interval) {
        struct running_total *running = total_of(samples->exposition, family.name, labels);

        running->value += valid ? total.value : 0;
        running->uncounted_seconds += valid ? 0 : (long double)span_ns / NS_PER_SECOND;
        total = *running;
    }
    if (valid)
        add_sample(samples, family.name, labels, number_exact(total.value, row->whole));
    else
        free(labels);
    if (total.uncounted_seconds > 0)
        add_sample(samples, "msrstat_uncounted_seconds_total", labels_of(samples, row, true, *row->unit),
                   number_exact(total.uncounted_seconds, false));
    if (row->status == COUNT_OK)
        return;
    labels = labels_of(samples, row, true, *row->unit);
    add_sample(samples, "msrstat_value_status", xasprintf("%s,status=\"%s\"", labels, status_name(row->status)),
               number_exact(1, true));
    free(labels);
}

static void add_notes(struct samples *samples)
{
    for (char *rest = samples->codes; rest;) {
        char *labels;
        size_t length;
        FILE *out = xmemstream(&labels, &length);

        print_label(out, "code", strsep(&rest, " "));
        fclose(out);
        add_sample(samples, "msrstat_note", labels, number_exact(1, true));
    }
}

static int compare_samples(const void *left, const void *right)
{
    const struct sample *a = left, *b = right;
    const int order = strcmp(a->family, b->family);

    return order ? order : ORDER(a->order, b->order);
}

static const char *help_for(const char *family)
{
    return text_equal(family, "msrstat_note") ? "A note on the values; 'msrstat explain CODE' says what it means."
           : text_equal(family, "msrstat_value_status") ? "Why a value is absent, or that it is an estimate."
           : text_after(family, "msrstat_uncounted_")   ? "The time that a total lacks, as its intervals had no number."
           : text_ends_with(family, "_total")           ? "Counted by msrstat since it started."
                                                        : "Measured by msrstat over its latest interval.";
}

static void print_samples(struct samples *samples, FILE *out)
{
    const char *simulated = samples->result->simulation ? ",simulated=\"true\"" : "";

    if (samples->count)
        qsort(samples->items, samples->count, sizeof *samples->items, compare_samples);
    for (size_t i = 0; i < samples->count; i++) {
        const struct sample *sample = &samples->items[i];
        char *labels = xasprintf("%s%s", sample->labels, simulated);

        if (i == 0 || !text_equal(sample[-1].family, sample->family))
            fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", sample->family, help_for(sample->family), sample->family,
                    text_ends_with(sample->family, "_total") ? "counter" : "gauge");
        if (*labels)
            fprintf(out, "%s{%s} %s\n", sample->family, labels + 1, sample->value.text);
        else
            fprintf(out, "%s %s\n", sample->family, sample->value.text);
        free(labels);
    }
}

static void expose(struct writer_state *state, const struct result *result, const struct notes *notes,
                   const struct frame *frame, const struct rows *rows)
{
    state->exposition = state->exposition ? state->exposition : xcalloc(1, sizeof *state->exposition);
    struct samples samples = { .result = result,
                               .exposition = state->exposition,
                               .codes = findings_general_codes(result, notes, frame, true) };
    const uint64_t span_ns = frame->time_ns - (frame->interval > 1 ? state->exposition->time_ns : 0);
    size_t length;

    state->exposition->time_ns = frame->time_ns;
    find_sockets(&samples, frame->counts, frame->count);
    for (size_t i = 0; i < rows->count; i++)
        if (!rows->items[i].hidden)
            add_row(&samples, &rows->items[i], span_ns);
    add_notes(&samples);
    free(state->exposition->text);
    FILE *out = xmemstream(&state->exposition->text, &length);

    print_samples(&samples, out);
    fclose(out);
    for (size_t i = 0; i < samples.count; i++) {
        free(samples.items[i].family);
        free(samples.items[i].labels);
    }
    free(samples.items);
    free(samples.codes);
    map_free(&samples.seen);
    map_free(&samples.sockets);
}

void prom_keep_interval(struct writer_state *state, const struct result *result, const struct frame *frame,
                        const struct rows *rows)
{
    expose(state, result, &result->notes, frame, rows);
}

void prom_write_kept(struct writer_state *state)
{
    fputs(state->exposition->text, state->out);
}

/* The last interval of a merged timeline would be of only one rank. */
void prom_write_totals(struct writer_state *state, const struct result *result, struct totals *totals)
{
    if (state->intervals == 0 || result->origin_count > 1)
        expose(state, result, &totals->notes, &(struct frame){ .counts = result->counts, .count = result->count_count },
               &totals->summary);
    prom_write_kept(state);
}

void exposition_free(struct exposition *exposition)
{
    if (!exposition)
        return;
    map_free(&exposition->indices);
    free(exposition->totals);
    free(exposition->text);
    free(exposition);
}
