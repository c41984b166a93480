#include "cli/commands/command.h"

#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/commands/options/habits.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_OPTIONS = 64,
    FIRST_LONG_CODE = 256,
    LONGEST_DURATION_DAYS = 3650
};

const struct option_spec help_option = { OPT_HELP, 'h', NULL, "show this help", false };

const char *option_name(enum option_id id)
{
#define NAME_OF(id, name) [id] = (name),
    static const char *const names[] = { EACH_OPTION(NAME_OF) };

    return names[id];
}

/* A command's options in the forms that getopt_long takes. */
struct option_table {
    const struct option_spec *specs[MAX_OPTIONS];
    size_t count;
    struct option long_options[MAX_OPTIONS + 1];
    char letters[2 * MAX_OPTIONS + 3];
};

static void add_option(struct option_table *table, const struct option_spec *spec)
{
    char *end = strchr(table->letters, '\0');

    table->long_options[table->count] =
        (struct option){ option_name(spec->id), spec->argument ? required_argument : no_argument, NULL,
                         FIRST_LONG_CODE + (int)table->count };
    table->specs[table->count++] = spec;
    if (spec->letter) {
        end[0] = spec->letter;
        end[1] = spec->argument ? ':' : '\0';
    }
}

static const struct option_spec *spec_for(const struct option_table *table, int code)
{
    for (size_t i = 0; i < table->count; i++)
        if (code == FIRST_LONG_CODE + (int)i || (code && code == table->specs[i]->letter))
            return table->specs[i];
    return NULL;
}

static bool point_to_help(const struct command *command, struct error *err)
{
    error_remedy(err, "see 'msrstat %s --help'%s", command->name,
                 command->wraps_workload ? "; the workload and its own options go after --" : "");
    return false;
}

static const char *similar_option(const struct option_table *table, const char *name)
{
    for (size_t i = 0; i < table->count; i++)
        if (text_after(option_name(table->specs[i]->id), name) ||
            text_distance(option_name(table->specs[i]->id), name) <= 2)
            return option_name(table->specs[i]->id);
    return NULL;
}

static bool unknown_option(const struct option_table *table, const struct command *command, const char *word,
                           struct error *err)
{
    char *option = xstrndup(word, strcspn(word, "="));
    const char *advice = advice_for_option(command, option);
    const char *similar = text_after(option, "--") ? similar_option(table, option + 2) : NULL;

    error_record(err, "", "%s has no option '%.80s'", command->name, option);
    if (advice)
        error_remedy(err, "%s", advice);
    else if (similar)
        error_remedy(err, "did you mean --%s? See 'msrstat %s --help'", similar, command->name);
    else
        point_to_help(command, err);
    free(option);
    return false;
}

static bool bad_option(const struct option_table *table, const struct command *command, const char *word,
                       struct error *err)
{
    const struct option_spec *spec = spec_for(table, optopt);

    if (spec && spec->argument)
        error_record(err, "", "%s needs a value: --%s %s", word, option_name(spec->id), spec->argument);
    else if (spec)
        error_record(err, "", "--%s takes no value", option_name(spec->id));
    else
        return unknown_option(table, command, optopt ? (const char[]){ '-', (char)optopt, '\0' } : word, err);
    return point_to_help(command, err);
}

static bool is_option(const struct option_table *table, const char *word)
{
    for (size_t i = 0; word[0] == '-' && i < table->count; i++) {
        const struct option_spec *spec = table->specs[i];

        if (word[1] == '-' ? !word[2] || text_equal(word + 2, option_name(spec->id))
                           : word[1] && word[1] == spec->letter && !word[2])
            return true;
    }
    return false;
}

/* getopt takes -output for -o utput, and -o --format for a file of that name. */
static bool check_value(const struct option_table *table, const struct option_spec *spec, const char *word,
                        struct error *err)
{
    if (word == optarg && is_option(table, word))
        return error_set(err, REMEDY("give its value before the next option"),
                         "--%s needs a value, and %s is an option", option_name(spec->id), word);
    if (word != optarg && word[0] == '-' && text_equal(word + 1, option_name(spec->id)))
        return error_set(err, REMEDY("a long option has two dashes"), "'%s' is no option", word);
    return true;
}

static bool take_option(struct arguments *arguments, const struct option_table *table, int code, char *const *argv,
                        struct error *err)
{
    const struct option_spec *spec = spec_for(table, code);
    const char *word = argv[optind - 1];

    if (!spec)
        return bad_option(table, arguments->command, word, err);
    if (spec->argument && !check_value(table, spec, word, err))
        return false;
    if (code >= FIRST_LONG_CODE) {
        word = word == optarg ? argv[optind - 2] : word;
        /* An abbreviation that works today could be ambiguous in the next release. */
        if (!text_after(word + 2, option_name(spec->id)))
            return unknown_option(table, arguments->command, word, err);
    }
    if (spec->argument && !spec->repeats && arguments_have(arguments, spec->id))
        return error_set(err, REMEDY("give it once"), "--%s is given twice", option_name(spec->id));
    *ARRAY_APPEND(arguments->given, arguments->given_count) = (struct argument){ spec, spec->argument ? optarg : NULL };
    return true;
}

bool arguments_parse(struct arguments *arguments, const struct command *command, int argc, char **argv,
                     struct error *err)
{
    struct option_table table = { 0 };

    *arguments = (struct arguments){ .command = command };
    snprintf(table.letters, sizeof table.letters, "%s:", command->wraps_workload ? "+" : "");
    add_option(&table, &help_option);
    for (const struct option_spec *spec = command->options; spec && spec->id; spec++)
        add_option(&table, spec);
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, table.letters, table.long_options, NULL)) != -1;)
        if (!take_option(arguments, &table, code, argv, err))
            return false;
    arguments->operands = argv + optind;
    arguments->operand_count = (size_t)(argc - optind);
    if (arguments->operand_count &&
        (!command->operands || (command->ignores_workload && !text_equal(argv[optind - 1], "--")))) {
        error_record(err, "", "%s takes only options, and '%.80s' is none", command->name, argv[optind]);
        return point_to_help(command, err);
    }
    return true;
}

void arguments_free(struct arguments *arguments)
{
    free(arguments->given);
}

static const struct argument *find(const struct arguments *arguments, enum option_id id)
{
    for (size_t i = 0; i < arguments->given_count; i++)
        if (arguments->given[i].option->id == id)
            return &arguments->given[i];
    return NULL;
}

bool arguments_have(const struct arguments *arguments, enum option_id id)
{
    return find(arguments, id) != NULL;
}

const char *arguments_value(const struct arguments *arguments, enum option_id id)
{
    const struct argument *argument = find(arguments, id);

    return argument ? argument->value : NULL;
}

const char **arguments_values(const struct arguments *arguments, enum option_id id, size_t *count)
{
    const char **values = xcalloc(arguments->given_count, sizeof *values);

    *count = 0;
    for (size_t i = 0; i < arguments->given_count; i++)
        if (arguments->given[i].option->id == id)
            values[(*count)++] = arguments->given[i].value;
    return values;
}

static bool bad_value(enum option_id id, const char *value, struct error *err)
{
    return error_set(err, "", "'%.80s' is not a value for --%s", value, option_name(id));
}

bool arguments_number(const struct arguments *arguments, enum option_id id, uint64_t least, uint64_t most,
                      uint64_t *number, struct error *err)
{
    const char *value = arguments_value(arguments, id);

    if (!value || (text_to_number(value, number) && *number >= least && *number <= most))
        return true;
    bad_value(id, value, err);
    error_remedy(err, "give a whole number from %" PRIu64 " to %" PRIu64, least, most);
    return false;
}

static uint64_t suffix_ns(const char *suffix, uint64_t bare_ns)
{
    static const struct {
        const char *suffix;
        uint64_t ns;
    } units[] = { { "ms", NS_PER_MS },
                  { "s", NS_PER_SECOND },
                  { "m", 60 * NS_PER_SECOND },
                  { "h", 3600 * NS_PER_SECOND },
                  { "d", 86400 * NS_PER_SECOND } };

    for (size_t i = 0; i < ARRAY_SIZE(units); i++)
        if (text_equal(suffix, units[i].suffix))
            return units[i].ns;
    return *suffix ? 0 : bare_ns;
}

bool arguments_duration(const struct arguments *arguments, enum option_id id, uint64_t unit_ns, uint64_t least_ns,
                        uint64_t *ns, struct error *err)
{
    const char *value = arguments_value(arguments, id);
    char *suffix;

    if (!value)
        return true;
    const double amount = strtod(value, &suffix);
    const uint64_t each_ns = suffix_ns(suffix, unit_ns);
    const double total = amount * (double)each_ns + 0.5;

    if (each_ns && (isdigit((unsigned char)*value) || *value == '.') && total >= (double)least_ns &&
        total <= (double)LONGEST_DURATION_DAYS * 86400e9) {
        *ns = (uint64_t)total;
        return true;
    }
    bad_value(id, value, err);
    error_remedy(err, "give a time from %g ms to %d days, as in 250ms, 1.5s, 3m, 1h or 7d; a bare number is in %s",
                 (double)least_ns / 1e6, LONGEST_DURATION_DAYS, unit_ns == NS_PER_MS ? "milliseconds" : "seconds");
    return false;
}

bool arguments_choice(const struct arguments *arguments, enum option_id id, const char *const *choices, size_t *choice,
                      struct error *err)
{
    const char *value = arguments_value(arguments, id);

    if (!value)
        return true;
    for (size_t i = 0; choices[i]; i++)
        if (text_equal_any_case(choices[i], value)) {
            *choice = i;
            return true;
        }
    bad_value(id, value, err);
    for (size_t i = 0; choices[i]; i++)
        error_remedy(err, "%s%s%s", err->remedy, i == 0 ? "use " : choices[i + 1] ? ", " : " or ", choices[i]);
    return false;
}

bool arguments_exclusive(const struct arguments *arguments, enum option_id id, enum option_id other, struct error *err)
{
    return !arguments_have(arguments, id) || !arguments_have(arguments, other) ||
           error_set(err, REMEDY("give one of them"), "--%s and --%s do not go together", option_name(id),
                     option_name(other));
}

bool arguments_need(const struct arguments *arguments, enum option_id id, bool present, const char *what,
                    struct error *err)
{
    return present || !arguments_have(arguments, id) ||
           error_set(err, REMEDY("add that, or leave the option out"), "--%s needs %s", option_name(id), what);
}
