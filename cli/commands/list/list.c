#include "cli/commands/list/topics.h"

#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/print/prose.h"

static const struct topic {
    const char *name;
    bool (*fill)(struct listing *listing, struct error *err);
    bool needs_machine;
} topics[] = {
    { "events", list_events, true },   { "groups", list_groups, true },
    { "metrics", list_metrics, true }, { "units", list_units, true },
    { "cpus", list_cpus, true },       { "models", list_models, false },
    { "notes", list_notes, false },    { "prefetchers", list_prefetchers, true },
    { "sources", list_sources, true },
};

/* A first word that is no topic is a pattern for events, as in 'perf list'. */
static const struct topic *read_operands(struct listing *listing)
{
    char *const *words = listing->arguments->operands;
    const struct topic *topic = NULL;

    for (size_t i = 0; *words && i < ARRAY_SIZE(topics); i++)
        if (text_equal_any_case(*words, topics[i].name))
            topic = &topics[i];
    listing->patterns = words + (topic != NULL);
    for (words = listing->patterns; *words; words++)
        search_add(&listing->search, *words, " \t");
    return topic ? topic : topics;
}

/* Returns the exit status. */
static int say_nothing_matches(const struct listing *listing, const struct topic *topic, struct error *err)
{
    char *const *patterns = listing->patterns;
    const bool may_start_with_topic = patterns == listing->arguments->operands && *patterns && patterns[1];

    for (size_t i = 0; may_start_with_topic && i < ARRAY_SIZE(topics); i++)
        if (text_distance(*patterns, topics[i].name) <= 1) {
            error_record(err, "", "there is no list of '%.80s'", *patterns);
            error_remedy(err, "did you mean 'msrstat list %s'?", topics[i].name);
            return STATUS_TROUBLE;
        }
    if (*patterns && patterns[1])
        error_record(err, REMEDY("try fewer words, and put one with * or ? in quotes"),
                     "no %s match '%.80s' and the words after it", topic->name, *patterns);
    else
        error_record(err, REMEDY("try a shorter pattern; one with * or ? must match a whole name"),
                     "no %s match '%.80s'", topic->name, *patterns ? *patterns : "");
    return STATUS_FINDING;
}

static void print_names(const struct table *table, FILE *out)
{
    for (size_t i = 0; i < table->cell_count; i += table->column_count)
        if (i == 0 || !text_equal(table->cells[i], table->cells[i - table->column_count])) {
            text_print_safe(out, table->cells[i]);
            fputc('\n', out);
        }
}

static int print(struct listing *listing, const struct topic *topic, enum table_format format, struct output *output,
                 struct error *err)
{
    const bool found = listing->table.cell_count > 0, only_names = arguments_have(listing->arguments, OPT_NAMES);
    FILE *out = output_stream(output, err);

    if (!out)
        return STATUS_TROUBLE;
    if (only_names)
        print_names(&listing->table, out);
    else if (found || format != TABLE_TEXT)
        table_print(&listing->table, format, out);
    if (!output_commit(output, err))
        return STATUS_TROUBLE;
    if (only_names)
        return found ? STATUS_OK : STATUS_FINDING;
    notes_add_all(&listing->notes, &listing->opened.machine.notes);
    if (listing->opened.access && host_simulation())
        notes_add(&listing->notes, NOTE_INFO, "simulated", "this is the simulated machine %s", host_simulation());
    notes_print(&listing->notes, "", stderr);
    return found ? STATUS_OK : say_nothing_matches(listing, topic, err);
}

static int list_main(const struct arguments *arguments, struct error *err)
{
    struct listing listing = { .arguments = arguments };
    enum table_format format;

    if (!arguments_exclusive(arguments, OPT_NAMES, OPT_FORMAT, err))
        return STATUS_TROUBLE;
    const struct topic *topic = read_operands(&listing);
    struct output *output = table_output_from_arguments(arguments, &format, err);
    int status = STATUS_TROUBLE;

    listing.brief = format == TABLE_TEXT;
    if (output && (!topic->needs_machine || machine_open(&listing.opened, arguments, err)) &&
        topic->fill(&listing, err))
        status = print(&listing, topic, format, output, err);
    output_close(output);
    search_free(&listing.search);
    table_free(&listing.table);
    notes_free(&listing.notes);
    machine_close(&listing.opened);
    return status;
}

static const struct option_spec options[] = {
    OPTIONS_MACHINE,
    OPTION_EVENTS_JSON,
    OPTION_DESCRIPTIONS,
    { OPT_NAMES, 0, NULL, "print only the names, one a line", false },
    OPTION_FORMAT("text, csv or json; the last two have more columns"),
    OPTION_OUTPUT,
    { 0 },
};

const struct command list_command = {
    .name = "list",
    .summary = "show the events, groups, metrics, units, CPUs, models or note codes",
    .operands = "[TOPIC] [PATTERN...]",
    .details = "TOPIC is events, groups, metrics, units, cpus, prefetchers, models, notes or\n"
               "sources, which are those of the built-in events.\n"
               "PATTERN is a part of a name or description, in any letter case; with * or ? it\n"
               "must match a whole one. Several must all match, in any order. For cpus it is a\n"
               "list as -C takes it. Where nothing matches, the exit status is 1. No privilege\n"
               "is needed.",
    .examples = "msrstat list groups\n"
                "msrstat list events dram reads\n"
                "msrstat list events --model sapphirerapids 'UNC_M_CAS*'\n"
                "msrstat list metrics memorybw\n"
                "msrstat list cpus S0:0-3",
    .options = options,
    .run = list_main,
};
