/* A subcommand, its options, and the arguments it was given. */
#ifndef CLI_COMMANDS_COMMAND_H
#define CLI_COMMANDS_COMMAND_H

#include "base/note.h"
#include "cli/commands/options/names.h"

#include <stdint.h>
#include <stdio.h>

enum exit_status {
    STATUS_OK = 0,
    STATUS_FINDING = 1,
    STATUS_TROUBLE = 2,
    STATUS_RUN_FAILED = 125, /* run's own failure, apart from the workload's statuses */
};

struct option_spec {
    enum option_id id;    /* 0 ends a list */
    char letter;          /* or 0 */
    const char *argument; /* "FILE"; NULL for a flag */
    const char *help;
    bool repeats; /* else giving it twice is an error */
};

struct argument {
    const struct option_spec *option;
    const char *value;
};

struct arguments {
    const struct command *command;
    struct argument *given;
    size_t given_count;
    char **operands; /* NULL-terminated */
    size_t operand_count;
};

struct command {
    const char *name;
    const char *summary;  /* "pin a workload, count, report" */
    const char *operands; /* "[--] [COMMAND...]"; NULL if it takes none */
    const char *details;  /* a paragraph or two, wrapped at 80 columns */
    const char *examples; /* one a line */
    const struct option_spec *options;
    bool wraps_workload;   /* options end at the first operand, and its own failures exit with 125 */
    bool ignores_workload; /* it takes one after --, so that run's command line can be reused */
    bool follows_start;    /* it leaves counters running for another process, or looks at those */
    /* Returns the exit status. If it sets `err`, main prints that. */
    int (*run)(const struct arguments *arguments, struct error *err);
};

extern const struct command run_command, top_command, start_command, read_command, stop_command, plan_command,
    explain_command, status_command, compare_command, report_command, list_command, doctor_command, selftest_command,
    restore_command;

/* Every command takes it. */
extern const struct option_spec help_option;

/* argv[0] is the command's name. Call arguments_free whatever it returns. */
bool arguments_parse(struct arguments *arguments, const struct command *command, int argc, char **argv,
                     struct error *err);
void arguments_free(struct arguments *arguments);

/* An option that the command does not take was not given. */
bool arguments_have(const struct arguments *arguments, enum option_id id);
const char *arguments_value(const struct arguments *arguments, enum option_id id); /* NULL if not given */

/* Every value, in order; the caller frees the array. */
const char **arguments_values(const struct arguments *arguments, enum option_id id, size_t *count);

/* Each leaves its result alone if the option was not given. */
bool arguments_number(const struct arguments *arguments, enum option_id id, uint64_t least, uint64_t most,
                      uint64_t *number, struct error *err);
/* "1.5", "250ms", "2s", "3m", "1h"; a bare number is in `unit_ns`. */
bool arguments_duration(const struct arguments *arguments, enum option_id id, uint64_t unit_ns, uint64_t least_ns,
                        uint64_t *ns, struct error *err);
/* `choices` ends with NULL. */
bool arguments_choice(const struct arguments *arguments, enum option_id id, const char *const *choices, size_t *choice,
                      struct error *err);

/* Fails if it was given although `what` it needs is not `present`. */
bool arguments_need(const struct arguments *arguments, enum option_id id, bool present, const char *what,
                    struct error *err);

/* Fails if both were given. */
bool arguments_exclusive(const struct arguments *arguments, enum option_id id, enum option_id other, struct error *err);

#endif
