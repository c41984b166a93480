#include "base/text.h"
#include "cli/commands/options/shared.h"
#include "cli/health/diagnosis.h"
#include "cli/print/prose.h"

/* The check that has already said the same, or NULL. */
static const char *said_before(const struct diagnosis *diagnosis, const struct finding *finding)
{
    for (const struct finding *earlier = diagnosis->findings; earlier < finding; earlier++)
        if (text_equal(earlier->text, finding->text))
            return earlier->check;
    return NULL;
}

static void print_text(const struct diagnosis *diagnosis, FILE *out)
{
    static const char indent[] = "                          ";

    for (size_t i = 0; i < diagnosis->count; i++) {
        const struct finding *finding = &diagnosis->findings[i];
        const char *earlier = said_before(diagnosis, finding);
        char start[64];

        snprintf(start, sizeof start, "%-12s %-12s ", finding->check, finding_verdict_name(finding->verdict));
        if (earlier) {
            fprintf(out, "%ssee %s\n", start, earlier);
            continue;
        }
        paragraph_print(finding->text, start, indent, out);
        snprintf(start, sizeof start, "%*s", (int)sizeof indent - 1, "remedy: ");
        if (finding->remedy[0])
            paragraph_print(finding->remedy, start, indent, out);
    }
}

static void print_diagnosis(const struct diagnosis *diagnosis, enum table_format format, FILE *out)
{
    struct table table = diagnosis_table(diagnosis);

    if (format == TABLE_TEXT)
        print_text(diagnosis, out);
    else
        table_print(&table, format, out);
    table_free(&table);
}

static int examine(const struct arguments *arguments, enum table_format format, struct output *output,
                   struct error *err)
{
    const bool dump = arguments_have(arguments, OPT_DUMP);
    struct diagnosis diagnosis = { 0 };
    struct opened_machine opened;
    FILE *out = machine_open(&opened, arguments, err) ? output_stream(output, err) : NULL;
    int status = STATUS_TROUBLE;

    if (out) {
        diagnose(&diagnosis, &opened.machine, opened.access);
        if (dump)
            json_print_new(machine_to_json(&opened.machine), JSON_INDENT(1), out);
        else
            print_diagnosis(&diagnosis, format, out);
        if (output_commit(output, err))
            status = dump || !error_is_set(&diagnosis.obstacle) ? STATUS_OK : STATUS_FINDING;
    }
    if (status == STATUS_FINDING)
        *err = diagnosis.obstacle;
    diagnosis_free(&diagnosis);
    machine_close(&opened);
    return status;
}

static int doctor_main(const struct arguments *arguments, struct error *err)
{
    static const char *const dump_formats[] = { "json", NULL };
    enum table_format format;
    size_t only;

    if (arguments_have(arguments, OPT_DUMP) && !format_from_arguments(arguments, dump_formats, &only, err))
        return STATUS_TROUBLE;
    struct output *output = table_output_from_arguments(arguments, &format, err);
    const int status = output ? examine(arguments, format, output, err) : STATUS_TROUBLE;

    output_close(output);
    return status;
}

static const struct option_spec options[] = {
    { OPT_DUMP, 0, NULL, "describe the machine as JSON instead, for --machine and for bug reports", false },
    OPTIONS_TABLE,
    { 0 },
};

const struct command doctor_command = {
    .name = "doctor",
    .summary = "say whether this machine can count, unit by unit, and what would help",
    .details = "It writes no register and does not taint the kernel. The exit status is 1 where\n"
               "not even the cores can count; a unit that is missing leaves it 0.",
    .examples = "sudo msrstat doctor\n"
                "sudo msrstat doctor --dump -o machine.json",
    .options = options,
    .run = doctor_main,
};
