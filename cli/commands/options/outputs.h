/* The options that say where a command writes, and in which form. */
#ifndef CLI_COMMANDS_OPTIONS_OUTPUTS_H
#define CLI_COMMANDS_OPTIONS_OUTPUTS_H

#include "cli/commands/command.h"
#include "cli/print/table.h"
#include "cli/views/report.h"

/* clang-format off */
#define OPTION_FORMAT(choices) { OPT_FORMAT, 0, "FORMAT", choices, false }
#define OPTION_OUTPUT { OPT_OUTPUT, 'o', "FILE", "write to FILE, whose ending implies the format; %h is the host, %r the rank", false }
#define OPTIONS_TABLE OPTION_FORMAT("text, csv or json"), OPTION_OUTPUT

#define OPTIONS_REPORT \
    OPTION_FORMAT("text, csv, json, jsonl, html or prom"), \
    { OPT_OUTPUT, 'o', "FILE", "write to FILE, whose ending implies the format; %h is the host, %r the rank", true }, \
    { OPT_SHOW_ARGUMENTS, 0, NULL, "let a page show the command's arguments, not just its program", false }, \
    { OPT_NO_AGGR, 'A', NULL, "show each CPU, channel and box", false }, \
    { OPT_PER_CORE, 0, NULL, "sum by core", false }, \
    { OPT_PER_SOCKET, 0, NULL, "sum by socket", false }, \
    { OPT_PER_NUMA, 0, NULL, "sum by NUMA node", false }
/* clang-format on */

/* The index in `formats` (ended by NULL) of --format, or else of -o's ending, or else 0. An ending that promises
 * another format is refused. */
bool format_from_arguments(const struct arguments *arguments, const char *const *formats, size_t *format,
                           struct error *err);

/* A value of -o with %h, %r and %% expanded, which the caller frees; *path is NULL for NULL or "-". */
bool output_path_of(const char *pattern, char **path, struct error *err);

/* Opens -o, or else standard output; NULL on failure. */
struct output *output_from_arguments(const struct arguments *arguments, struct error *err);

/* The same for OPTIONS_TABLE, with their format. */
struct output *table_output_from_arguments(const struct arguments *arguments, enum table_format *format,
                                           struct error *err);

/* -A, --per-core, --per-socket or --per-numa, or else the total. */
bool scope_from_arguments(const struct arguments *arguments, enum report_scope *scope, struct error *err);

/* OPTIONS_REPORT; without -o the report goes to standard error if it is live, else to standard output. NULL on failure.
 */
struct report *report_from_arguments(const struct arguments *arguments, bool is_live, struct error *err);

#endif
