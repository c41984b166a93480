#include "tests/fuzz/support/fuzz.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

void report_broken(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}

void insist_done(bool ok, const struct error *err)
{
    if (!ok)
        report_broken(err->cause, __FILE__, __LINE__);
}

void insist_same_json(json_t *first, json_t *second)
{
    insist(json_equal(first, second));
    json_decref(first);
    json_decref(second);
}

bool accepted(bool ok, const struct error *err)
{
    insist(ok != error_is_set(err));
    insist_done(ok || err->remedy[0], err);
    return ok;
}

static void check_output(const char *output, size_t length, const char *format)
{
    for (size_t i = 0; i < length; i++)
        insist((unsigned char)output[i] >= ' ' || output[i] == '\n' || output[i] == '\t');
    insist(!text_equal(format, "--format=html") || !strstr(output, "<x>"));
    json_t *json = text_equal(format, "--format=json") && length
                       ? json_loadb(output, length, JSON_REJECT_DUPLICATES, NULL)
                       : json_null();

    insist(json);
    json_decref(json);
}

static int run_into(FILE *out, const struct command *command, size_t argc, char **argv, struct error *err)
{
    FILE *const standard = stdout;
    struct arguments arguments;

    stdout = out;
    const int status =
        arguments_parse(&arguments, command, (int)argc, argv, err) ? command->run(&arguments, err) : STATUS_TROUBLE;

    stdout = standard;
    arguments_free(&arguments);
    return status;
}

static const char *run_words(const struct command *command, const char *const *words, struct error *err)
{
    static char *output;
    char *argv[32] = { xstrdup(command->name) };
    size_t argc = 1, length;

    for (const char *const *word = words; *word; word++) {
        insist(argc + 1 < ARRAY_SIZE(argv));
        argv[argc++] = xstrdup(*word);
    }
    free(output);
    FILE *out = xmemstream(&output, &length);
    const int status = run_into(out, command, argc, argv, err);

    fclose(out);
    while (argc)
        free(argv[--argc]);
    check_output(output, length, words[0]);
    if (status != STATUS_FINDING)
        accepted(status == STATUS_OK, err);
    return status == STATUS_TROUBLE ? NULL : output;
}

const char *attempt_words(const struct command *command, const char *const *words)
{
    return run_words(command, words, &(struct error){ 0 });
}

const char *demand_words(const struct command *command, const char *const *words)
{
    struct error err = { 0 };
    const char *output = run_words(command, words, &err);

    insist_done(output, &err);
    return output;
}

static const char *format_for(unsigned choice, const char *fourth, const char *fifth, unsigned count)
{
    const char *const formats[] = { "--format=text", "--format=csv", "--format=json", fourth, fifth };

    return formats[choice % count];
}

const char *table_format_for(unsigned choice)
{
    return format_for(choice, NULL, NULL, 3);
}

const char *plan_format_for(unsigned choice)
{
    return format_for(choice, "--format=sh", "--format=allowlist", 5);
}

const char *report_format_for(unsigned choice)
{
    return format_for(choice, "--format=html", "--format=jsonl", 5);
}

const char *report_scope_for(unsigned choice)
{
    /* The total has no option of its own. */
    static const char *const scopes[] = { "--output=-", "--per-socket", "--per-core", "--no-aggr" };

    return scopes[choice % ARRAY_SIZE(scopes)];
}
