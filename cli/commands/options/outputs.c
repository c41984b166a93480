#include "cli/commands/options/outputs.h"

#include "base/rank.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

static const char *const report_formats[] = { [REPORT_TEXT] = "text",
                                              [REPORT_CSV] = "csv",
                                              [REPORT_JSON] = "json",
                                              [REPORT_JSONL] = "jsonl",
                                              [REPORT_HTML] = "html",
                                              [REPORT_PROM] = "prom",
                                              NULL };

static const char *ending_of(const char *path)
{
    const char *dot = path ? strrchr(path, '.') : NULL;

    return !dot                                  ? ""
           : text_equal_any_case(dot, ".htm")    ? "html"
           : text_equal_any_case(dot, ".ndjson") ? "jsonl"
                                                 : dot + 1;
}

static bool format_of_ending(const char *path, const char *const *formats, size_t *format)
{
    for (*format = 0; formats[*format]; ++*format)
        if (text_equal_any_case(ending_of(path), formats[*format]))
            return true;
    *format = 0;
    return false;
}

static bool choose_format(const struct arguments *arguments, const char *path, const char *const *formats,
                          size_t *format, struct error *err)
{
    /* A file with one of these endings must not get plain text. */
    static const char *const promising[] = { "csv",     "json", "html",   "sh",   "tsv", "jsonl", "prom",
                                             "xml",     "yaml", "yml",    "toml", "xls", "xlsx",  "ods",
                                             "parquet", "db",   "sqlite", "pdf",  "png", "svg",   "gz",
                                             "bz2",     "xz",   "zst",    "lz4",  "zip", "tar",   "tgz" };
    const char *ending = ending_of(path);

    *format = 0;
    if (arguments_have(arguments, OPT_FORMAT))
        return arguments_choice(arguments, OPT_FORMAT, formats, format, err);
    if (format_of_ending(path, formats, format))
        return true;
    for (size_t i = 0; i < ARRAY_SIZE(promising); i++)
        if (text_equal_any_case(ending, promising[i]))
            return error_set(err, REMEDY("give the file another ending, or name the format with --format"),
                             "%s cannot write this as %s", arguments->command->name, promising[i]);
    return true;
}

bool format_from_arguments(const struct arguments *arguments, const char *const *formats, size_t *format,
                           struct error *err)
{
    return choose_format(arguments, arguments_value(arguments, OPT_OUTPUT), formats, format, err);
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

bool output_path_of(const char *pattern, char **path, struct error *err)
{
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
    size_t count;
    const char **patterns = arguments_values(arguments, OPT_OUTPUT, &count);
    char *path = NULL;
    const bool named = count <= 1 ? output_path_of(count ? patterns[0] : NULL, &path, err)
                                  : error_set(err, REMEDY("give it once"), "--output is given twice");
    struct output *output = named ? output_open(path, stdout, err) : NULL;

    free(path);
    free(patterns);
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
    static const enum option_id options[] = { [REPORT_EACH] = OPT_NO_AGGR,
                                              [REPORT_PER_CORE] = OPT_PER_CORE,
                                              [REPORT_PER_SOCKET] = OPT_PER_SOCKET,
                                              [REPORT_PER_NUMA] = OPT_PER_NUMA };

    *scope = REPORT_TOTAL;
    for (enum report_scope each = REPORT_EACH; each < ARRAY_SIZE(options); each++) {
        if (!arguments_have(arguments, options[each]))
            continue;
        if (*scope != REPORT_TOTAL)
            return arguments_exclusive(arguments, options[*scope], options[each], err);
        *scope = each;
    }
    return true;
}

/* Of several outputs, --format is for those whose ending names no format. */
static bool add_output(struct report *report, const struct arguments *arguments, const char *pattern, bool is_alone,
                       FILE *stream, struct error *err)
{
    size_t format;
    char *path = NULL;
    const bool named = (!is_alone && format_of_ending(pattern, report_formats, &format)) ||
                       choose_format(arguments, pattern, report_formats, &format, err);
    struct output *output = named && output_path_of(pattern, &path, err) ? output_open(path, stream, err) : NULL;
    bool ok = output != NULL;

    for (size_t i = 0; ok && report_output(report, i); i++)
        ok = !output_is_same(output, report_output(report, i)) ||
             error_set(err, REMEDY("give each -o a file of its own"), "%.200s is named as an output twice", pattern);
    if (output)
        report_add_output(report, output, (enum report_format)format);
    free(path);
    return ok;
}

struct report *report_from_arguments(const struct arguments *arguments, bool is_live, struct error *err)
{
    struct report_options options = { .is_live = is_live,
                                      .shows_arguments = arguments_have(arguments, OPT_SHOW_ARGUMENTS) };
    size_t count;
    const char **patterns = arguments_values(arguments, OPT_OUTPUT, &count);
    bool ok = scope_from_arguments(arguments, &options.scope, err);
    struct report *report = report_new(&options);

    /* A workload keeps standard output to itself. */
    ok = ok && (count || add_output(report, arguments, NULL, true, is_live ? stderr : stdout, err));
    for (size_t i = 0; ok && i < count; i++)
        ok = add_output(report, arguments, patterns[i], count == 1, stdout, err);
    free(patterns);
    if (ok)
        return report;
    report_close(report);
    return NULL;
}
