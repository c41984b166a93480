/* Command lines, one word a line. They are only read: to run one could write any file. */
#include "tests/fuzz/support/fuzz.h"

#include "base/memory.h"
#include "cli/commands/help.h"
#include "cli/commands/options/shared.h"

#include <stdlib.h>
#include <string.h>

static void read_values(const struct arguments *arguments)
{
    static const char *const formats[] = { "text", "json", NULL };
    char *path;
    size_t format;

    for (size_t i = 0; i < arguments->given_count; i++) {
        const struct option_spec *option = arguments->given[i].option;
        struct error not_number = { 0 }, not_duration = { 0 };
        uint64_t number = 1, ns = 1000;

        if (!option->argument)
            continue;
        accepted(arguments_number(arguments, option->id, 1, 100, &number, &not_number), &not_number);
        accepted(arguments_duration(arguments, option->id, 1000000, 1000, &ns, &not_duration), &not_duration);
        insist(error_is_set(&not_number) || (number >= 1 && number <= 100));
        insist(error_is_set(&not_duration) || ns >= 1000);
    }
    format_from_arguments(arguments, formats, &format, &(struct error){ 0 });
    output_path_of(arguments_value(arguments, OPT_OUTPUT), &path, &(struct error){ 0 });
    free(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = xstrdup(input_of(data, size).text);
    char **argv = xcalloc(size + 2, sizeof *argv);
    int argc = 0;
    struct error err = { 0 };

    for (char *rest = text; rest;)
        argv[argc++] = strsep(&rest, "\n");
    const struct command *command = command_find(text, &err);

    if (accepted(command, &err)) {
        struct arguments arguments;

        if (accepted(arguments_parse(&arguments, command, argc, argv, &err), &err))
            read_values(&arguments);
        arguments_free(&arguments);
    }
    free(argv);
    free(text);
    return 0;
}
