#include "cli/commands/help.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/commands/options/habits.h"

#include <string.h>

enum {
    HELP_COLUMN = 28,
    PAGE_WIDTH = 80
};

static const struct command *const commands[] = {
    &run_command,  &top_command,     &start_command,    &read_command,    &stop_command,
    &plan_command, &explain_command, &status_command,   &compare_command, &report_command,
    &list_command, &doctor_command,  &selftest_command, &restore_command,
};

const struct command *command_find(const char *name, struct error *err)
{
    const struct command *nearest = NULL;

    for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
        if (text_equal(commands[i]->name, name))
            return commands[i];
        if (!nearest || text_distance(commands[i]->name, name) < text_distance(nearest->name, name))
            nearest = commands[i];
    }
    error_record(err, REMEDY("'msrstat --help' lists the commands; to measure, use 'msrstat run'"),
                 "there is no command '%.80s'", name);
    if (advice_for_command(name))
        error_remedy(err, "%s", advice_for_command(name));
    else if (nearest && text_distance(nearest->name, name) <= 2)
        error_remedy(err, "did you mean 'msrstat %s'? 'msrstat --help' lists the commands", nearest->name);
    return NULL;
}

void help_print_overview(FILE *out)
{
    fputs("usage: msrstat COMMAND [OPTIONS]\n\n"
          "Counts x86 hardware events by programming the core and uncore registers itself.\n\n"
          "Commands:\n",
          out);
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
        fprintf(out, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExamples:\n"
          "  sudo msrstat doctor\n"
          "  sudo msrstat run -C 2 -g mem -- ./stream\n"
          "  msrstat explain --model genoa r7fe11f\n\n"
          "'msrstat COMMAND --help' describes a command; 'msrstat --version' the release.\n",
          out);
}

static void print_wrapped(FILE *out, const char *text, int column)
{
    for (bool first = true; *text; first = false) {
        const int length = (int)strcspn(text, " ");

        if (first ? column > HELP_COLUMN - 2 : column + 1 + length > PAGE_WIDTH) {
            fputc('\n', out);
            column = 0;
        }
        column += fprintf(out, "%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", length, text);
        text += length;
        text += strspn(text, " ");
    }
    fputc('\n', out);
}

static void print_option(FILE *out, const struct option_spec *option)
{
    int column = option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "      ");

    column += fprintf(out, "--%s", option_name(option->id));
    if (option->argument)
        column += fprintf(out, " %s", option->argument);
    print_wrapped(out, option->help, column);
}

static void print_lines(FILE *out, const char *indent, const char *text)
{
    while (*text) {
        const size_t length = strcspn(text, "\n");

        fprintf(out, "%s%.*s\n", length ? indent : "", (int)length, text);
        text += length + (text[length] == '\n');
    }
}

void help_print_command(FILE *out, const struct command *command)
{
    fprintf(out, "usage: msrstat %s [OPTIONS]%s%s\n\n", command->name, command->operands ? " " : "",
            command->operands ? command->operands : "");
    print_lines(out, "", command->details ? command->details : command->summary);
    fputs("\nOptions:\n", out);
    for (const struct option_spec *option = command->options; option && option->id; option++)
        print_option(out, option);
    print_option(out, &help_option);
    if (command->examples) {
        fputs("\nExamples:\n", out);
        print_lines(out, "  ", command->examples);
    }
}

void help_print_version(FILE *out)
{
    fputs("msrstat " MSRSTAT_VERSION "\n", out);
}
