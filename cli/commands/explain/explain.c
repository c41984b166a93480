#include "cli/commands/explain/explain.h"

#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "cli/commands/options/shared.h"
#include "cli/print/prose.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct inquiry {
    struct speller speller;
    json_t *explanations;
    struct notes notes; /* about all of them */
    int status;
};

static void add_events(struct inquiry *inquiry, const struct event_list *events)
{
    for (size_t i = 0; i < events->count; i++) {
        const struct event *event = &events->items[i];
        json_t *explanation =
            event->lacking ? explanation_new(event->name) : explanation_of_event(&inquiry->speller, event);

        if (event->lacking) {
            json_object_set_new(explanation, "pmu", json_text(event->pmu->unit->perf_name));
            explanation_take(
                explanation, "description",
                xasprintf("nothing on %s, where msrstat knows no such event", event->pmu->unit->perf_name));
            json_object_set_new(explanation, "notes", notes_to_json(&event->notes));
        }
        json_array_append_new(inquiry->explanations, explanation);
    }
}

/* The sum itself, then each event in braces. */
static bool add_formula(struct inquiry *inquiry, const char *name, const char *formula, struct error *err)
{
    json_t *explanation = explanation_new(name);
    bool ok = true;

    json_object_set_new(explanation, "formula", json_text(formula));
    json_array_append_new(inquiry->explanations, explanation);
    for (const char *brace = formula; ok && (brace = strchr(brace, '{')); brace++) {
        char *operand = xstrndup(brace + 1, strcspn(brace + 1, "}")), *inner = NULL;
        struct event_list events = { 0 };

        ok = spelling_resolve(&inquiry->speller, operand, &events, &inner, err);
        add_events(inquiry, &events);
        event_list_free(&events);
        free(inner);
        free(operand);
    }
    return ok;
}

static void raise_status(struct inquiry *inquiry, int status)
{
    if (status > inquiry->status)
        inquiry->status = status;
}

bool can_resolve(struct speller speller, const char *spelling, struct error *err)
{
    struct event_list events = { 0 };
    char *formula = NULL;

    speller.terse = true;
    const bool ok = spelling_resolve(&speller, spelling, &events, &formula, err);

    event_list_free(&events);
    free(formula);
    return ok;
}

/* An event that an erratum forbids is explained all the same, and its refusal is a finding. */
static void explain_spelling(struct inquiry *inquiry, const char *spelling, struct error *err)
{
    struct speller speller = inquiry->speller;
    struct event_list events = { 0 };
    struct error refusal = { 0 }, again = { 0 };
    char *formula = NULL;

    /* Only the first refusal's remedy is shown, and suggestions are slow to find. */
    const bool known_bad = error_is_set(err) && !can_resolve(speller, spelling, &refusal);

    if (known_bad || !spelling_resolve(&speller, spelling, &events, &formula, &refusal)) {
        speller.force = speller.terse = true;
        raise_status(inquiry,
                     spelling_resolve(&speller, spelling, &events, &formula, &again) ? STATUS_FINDING : STATUS_TROUBLE);
        error_record(err, refusal.remedy, "%s", refusal.cause);
    }
    add_events(inquiry, &events);
    if (formula && !add_formula(inquiry, spelling, formula, err))
        raise_status(inquiry, STATUS_TROUBLE);
    event_list_free(&events);
    free(formula);
}

static void explain_list(struct inquiry *inquiry, const char *list, struct error *err)
{
    char **spellings = NULL;
    size_t count = 0;

    if (!spelling_split(list, &spellings, &count, err))
        raise_status(inquiry, STATUS_TROUBLE);
    for (size_t i = 0; i < count; i++) {
        const char *text = spellings[i];

        if (!isdigit((unsigned char)*text) || text[strcspn(text, ":/=")] != '=')
            explain_spelling(inquiry, text, err);
        else if (!explain_write(&inquiry->speller, text, inquiry->explanations, err))
            raise_status(inquiry, STATUS_TROUBLE);
        free(spellings[i]);
    }
    free(spellings);
}

static bool explain_operands(struct inquiry *inquiry, const struct arguments *arguments, struct error *err)
{
    char *found;
    const bool ok = events_with_words(&inquiry->speller, arguments->operands, &found, err);

    if (ok && *found)
        explain_list(inquiry, found, err);
    for (size_t i = 0; !*found && i < arguments->operand_count; i++)
        explain_list(inquiry, arguments->operands[i], err);
    free(found);
    return ok;
}

static void add_common_facts(const struct inquiry *inquiry)
{
    for (size_t i = 0; i < json_array_size(inquiry->explanations); i++) {
        json_t *explanation = json_array_get(inquiry->explanations, i), *notes = notes_to_json(&inquiry->notes);

        json_object_set_new(explanation, "cpu", json_text(inquiry->speller.machine->generation->title));
        json_array_extend(json_object_get(explanation, "notes"), notes);
        json_decref(notes);
    }
}

static bool explain_all(struct inquiry *inquiry, const struct arguments *arguments, struct error *err)
{
    enum table_format format;
    struct output *output = table_output_from_arguments(arguments, &format, err);
    struct vendor_metrics metrics = { 0 };
    const bool are_metrics = !can_resolve(inquiry->speller, *arguments->operands, &(struct error){ 0 }) &&
                             metrics_named_by(&metrics, &inquiry->speller, arguments->operands, &inquiry->notes);
    bool ok = output && (are_metrics || explain_operands(inquiry, arguments, err));

    if (ok && !are_metrics && arguments->operand_count == 1 && json_array_size(inquiry->explanations) == 0)
        metrics_suggest(&metrics, *arguments->operands, err);
    if (ok && (are_metrics || json_array_size(inquiry->explanations) > 0)) {
        FILE *out = output_stream(output, err);

        add_common_facts(inquiry);
        if (out && are_metrics)
            metrics_explain(&metrics, &inquiry->speller, &inquiry->notes, format, out);
        else if (out)
            explanations_print(inquiry->explanations, format, out);
        ok = out && output_commit(output, err);
    }
    vendor_metrics_free(&metrics);
    output_close(output);
    return ok;
}

/* This machine's registers can be found only with privilege; those of its model need none. */
static bool make_nominal(struct machine *machine, struct error *err)
{
    const struct cpu_signature *signature = &machine->signature;

    if (machine->origin != MACHINE_PROBED)
        return true;
    char *model = xasprintf("%s-%" PRIu32 "-%" PRIX32 "-%" PRIX32, signature->vendor, signature->family,
                            signature->model, signature->stepping);

    machine_free(machine);
    *machine = (struct machine){ 0 };
    const bool ok = machine_nominal(machine, model, err);

    free(model);
    return ok;
}

static size_t count_note_codes(const struct arguments *arguments)
{
    size_t count = 0;

    for (size_t i = 0; i < arguments->operand_count; i++)
        count += note_code_find(arguments->operands[i]) != NULL;
    return count;
}

static bool explain_note_codes(const struct arguments *arguments, struct error *err)
{
    if (count_note_codes(arguments) < arguments->operand_count)
        return error_set(err, REMEDY("explain them in two commands; 'msrstat list notes' shows the codes"),
                         "some of these are codes of notes, and some are not");
    enum table_format format;
    struct output *output = table_output_from_arguments(arguments, &format, err);
    FILE *out = output ? output_stream(output, err) : NULL;
    struct table table = note_code_table();

    for (size_t i = 0; i < arguments->operand_count; i++)
        note_code_add_row(&table, note_code_find(arguments->operands[i]));
    if (out)
        table_print(&table, format, out);
    const bool ok = out && output_commit(output, err);

    table_free(&table);
    output_close(output);
    return ok;
}

static int explain_main(const struct arguments *arguments, struct error *err)
{
    struct opened_machine opened;
    struct inquiry inquiry = {
        .speller = { .machine = &opened.machine, .force = arguments_have(arguments, OPT_FORCE), .sources = true }
    };

    if (arguments->operand_count == 0) {
        error_record(err, REMEDY("name one, as in 'msrstat explain cycles'"), "no event is given");
        return STATUS_TROUBLE;
    }
    if (count_note_codes(arguments))
        return explain_note_codes(arguments, err) ? STATUS_OK : STATUS_TROUBLE;
    inquiry.explanations = json_array();
    const bool ok = machine_open(&opened, arguments, err) && make_nominal(&opened.machine, err) &&
                    (inquiry.speller.catalogue = catalogue_from_arguments(&opened, arguments, &inquiry.notes, err));

    notes_add_all(&inquiry.notes, &opened.machine.notes);
    if (!ok || !explain_all(&inquiry, arguments, err))
        inquiry.status = STATUS_TROUBLE;
    json_decref(inquiry.explanations);
    notes_free(&inquiry.notes);
    catalogue_close(inquiry.speller.catalogue);
    machine_close(&opened);
    return inquiry.status;
}

static const struct option_spec options[] = {
    OPTIONS_MACHINE,     OPTION_EVENTS_JSON,
    OPTION_DESCRIPTIONS, { OPT_FORCE, 0, NULL, "accept what an erratum forbids", false },
    OPTIONS_TABLE,       { 0 },
};

const struct command explain_command = {
    .name = "explain",
    .summary = "show what an event programs, and how other tools spell it",
    .operands = "EVENT|ADDRESS=VALUE|METRIC|CODE...",
    .details = "EVENT is in any tool's spelling, or a raw code or register value. ADDRESS=VALUE\n"
               "is a write to an MSR, and CODE is that of a note or warning. The exit status is\n"
               "1 for an event that an erratum forbids. Several plain words that are not all\n"
               "events stand for the events that have them, in any order.\n"
               "METRIC is a vendor's metric or metric group, as -M takes it.\n"
               "No register is touched, and no privilege is needed.",
    .examples = "msrstat explain cycles\n"
                "msrstat explain --model genoa r7fe11f\n"
                "msrstat explain --model skylake-sp CAS_COUNT_RD:MBOX2C0\n"
                "msrstat explain --model skylake-sp 0x186=0x4320d1\n"
                "msrstat explain --model sapphirerapids tma_dram_bound\n"
                "msrstat explain --model skylake walk completed store\n"
                "msrstat explain mixed-scope",
    .options = options,
    .run = explain_main,
};
