#include "cli/commands/options/shared.h"

#include "arch/access/access.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/rank.h"
#include "base/text.h"
#include "cli/compare/comparison.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#define MACHINE_FILE_LIMIT (UINT64_C(64) << 20)

static bool read_machine_file(struct machine *machine, const char *path, struct error *err)
{
    json_t *json = json_read_file(path, MACHINE_FILE_LIMIT, err);

    if (!json)
        return false;
    const bool ok = machine_from_json(machine, json, err);

    if (!ok)
        error_context(err, "%s", path);
    json_decref(json);
    return ok;
}

bool target_is_named(const struct arguments *arguments)
{
    return arguments_have(arguments, "model") || arguments_have(arguments, "machine");
}

bool target_open(struct target *target, const struct arguments *arguments, struct error *err)
{
    const char *model = arguments_value(arguments, "model");
    const char *path = arguments_value(arguments, "machine");

    *target = (struct target){ 0 };
    if (!arguments_exclusive(arguments, "model", "machine", err))
        return false;
    if (model)
        return machine_nominal(&target->machine, model, err);
    if (path)
        return read_machine_file(&target->machine, path, err);
    target->access = access_new();
    return machine_identify(&target->machine, target->access, err);
}

void target_close(struct target *target)
{
    machine_free(&target->machine);
    if (target->access)
        access_free(target->access);
}

struct text_list values_of(const struct arguments *arguments, const char *name)
{
    struct text_list list;

    list.items = arguments_values(arguments, name, &list.count);
    return list;
}

struct catalogue *catalogue_from_arguments(const struct target *target, const struct arguments *arguments,
                                           struct notes *notes, struct error *err)
{
    const struct text_list paths = values_of(arguments, "events-json");
    struct catalogue *catalogue = request_open_catalogue(&target->machine, paths, notes, err);

    free(paths.items);
    return catalogue;
}

static const char *output_ending(const struct arguments *arguments)
{
    const char *path = arguments_value(arguments, "output");
    const char *dot = path ? strrchr(path, '.') : NULL;

    return !dot ? "" : text_equal_any_case(dot, ".htm") ? "html" : dot + 1;
}

bool format_from_arguments(const struct arguments *arguments, const char *const *formats, size_t *format,
                           struct error *err)
{
    /* A file with one of these endings must not get plain text. */
    static const char *const promising[] = { "csv", "json",   "html", "sh",   "tsv", "jsonl", "ndjson", "prom",
                                             "xml", "yaml",   "yml",  "toml", "xls", "xlsx",  "ods",    "parquet",
                                             "db",  "sqlite", "pdf",  "png",  "svg", "gz",    "bz2",    "xz",
                                             "zst", "lz4",    "zip",  "tar",  "tgz" };
    const char *ending = output_ending(arguments);

    *format = 0;
    if (arguments_have(arguments, "format"))
        return arguments_choice(arguments, "format", formats, format, err);
    for (size_t i = 0; formats[i]; i++)
        if (text_equal_any_case(ending, formats[i])) {
            *format = i;
            return true;
        }
    for (size_t i = 0; i < ARRAY_SIZE(promising); i++)
        if (text_equal_any_case(ending, promising[i]))
            return error_set(err, REMEDY("give the file another ending, or name the format with --format"),
                             "%s cannot write this as %s", arguments->command->name, promising[i]);
    return true;
}

bool tolerance_from_arguments(const struct arguments *arguments, long double *tolerance, struct error *err)
{
    const char *text = arguments_value(arguments, "tolerance");
    char *end;

    *tolerance = DEFAULT_TOLERANCE;
    if (!text)
        return true;
    *tolerance = strtold(text, &end) / 100;
    return (end > text && (!*end || text_equal(end, "%")) && *tolerance >= 0 && *tolerance <= 1) ||
           error_set(err, REMEDY("give a percentage from 0 to 100, as in --tolerance 0.5"), "'%.80s' is no tolerance",
                     text);
}

static bool expand_placeholder(FILE *out, char letter, struct error *err)
{
    struct utsname system;

    if (letter == 'h' && uname(&system) == 0)
        fputs(system.nodename, out);
    else if (letter == 'r' && launch_rank() >= 0)
        fprintf(out, "%d", launch_rank());
    else if (letter == 'r')
        return error_set(err, REMEDY("start msrstat through mpirun or srun, set PMI_RANK, or leave %r out"),
                         "it has %%r, but this process has no rank");
    else if (letter == '%')
        fputc('%', out);
    else
        return error_set(err, REMEDY("%h is the host, %r the rank and %% a percent sign"),
                         "it has an unknown placeholder");
    return true;
}

bool output_path_from_arguments(const struct arguments *arguments, char **path, struct error *err)
{
    const char *pattern = arguments_value(arguments, "output");
    size_t length;
    bool ok = true;

    *path = NULL;
    if (!pattern || text_equal(pattern, "-"))
        return true;
    FILE *out = xmemstream(path, &length);

    for (const char *next = pattern; ok && *next; next++)
        if (*next == '%')
            ok = expand_placeholder(out, *++next, err);
        else
            fputc(*next, out);
    fclose(out);
    if (ok)
        return true;
    free(*path);
    *path = NULL;
    error_context(err, "the output path '%.200s'", pattern);
    return false;
}

struct output *output_from_arguments(const struct arguments *arguments, struct error *err)
{
    char *path;
    struct output *output = output_path_from_arguments(arguments, &path, err) ? output_open(path, stdout, err) : NULL;

    free(path);
    return output;
}

struct output *table_output_from_arguments(const struct arguments *arguments, enum table_format *format,
                                           struct error *err)
{
    static const char *const formats[] = { [TABLE_TEXT] = "text", [TABLE_CSV] = "csv", [TABLE_JSON] = "json", NULL };
    size_t index;
    const bool known = format_from_arguments(arguments, formats, &index, err);

    *format = (enum table_format)index;
    return known ? output_from_arguments(arguments, err) : NULL;
}

bool scope_from_arguments(const struct arguments *arguments, enum report_scope *scope, struct error *err)
{
    *scope = arguments_have(arguments, "no-aggr")      ? REPORT_EACH
             : arguments_have(arguments, "per-core")   ? REPORT_PER_CORE
             : arguments_have(arguments, "per-socket") ? REPORT_PER_SOCKET
                                                       : REPORT_TOTAL;
    return arguments_exclusive(arguments, "no-aggr", "per-core", err) &&
           arguments_exclusive(arguments, "no-aggr", "per-socket", err) &&
           arguments_exclusive(arguments, "per-core", "per-socket", err);
}

struct report *report_from_arguments(const struct arguments *arguments, FILE *stream, struct error *err)
{
    static const char *const formats[] = {
        [REPORT_TEXT] = "text", [REPORT_CSV] = "csv", [REPORT_JSON] = "json", [REPORT_HTML] = "html", NULL,
    };
    struct report_options options = { .stream = arguments_have(arguments, "output") ? stdout : stream };
    size_t format;
    char *path;

    if (!format_from_arguments(arguments, formats, &format, err) ||
        !scope_from_arguments(arguments, &options.scope, err) || !output_path_from_arguments(arguments, &path, err))
        return NULL;
    options.format = (enum report_format)format;
    options.path = path;
    struct report *report = report_open(&options, err);

    free(path);
    return report;
}
