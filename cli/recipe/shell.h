/* Inside script_read: the state of a shell that follows a recipe without running anything. */
#ifndef CLI_RECIPE_SHELL_H
#define CLI_RECIPE_SHELL_H

#include "arch/access/regmap.h"
#include "base/map.h"
#include "cli/recipe/script.h"
#include "cli/recipe/syntax.h"

enum value_kind {
    VALUE_KNOWN,
    VALUE_READ,    /* a register's value at run time, with some bits set or cleared */
    VALUE_UNKNOWN, /* harmless until a register's address or value depends on it */
};

enum notation {
    NOTATION_BARE_HEX,
    NOTATION_C_HEX,
    NOTATION_DECIMAL
};

/* A number: for VALUE_READ, (what `step` read & keep) | bits; for VALUE_KNOWN, `bits`. */
struct shell_number {
    enum value_kind kind;
    size_t step;
    uint64_t keep, bits;
};

/* A word after expansion. `text` is the whole word if it is known, the part before the number if it holds a value that
 * was read, and the word as typed if it is unknown. */
struct value {
    char *text;
    struct shell_number number;
    enum notation notation;
};

struct values {
    struct value *items;
    size_t count;
};

struct function {
    const struct statement *first, *end;
};

/* Why it is not known whether the statements being read would run. */
struct doubt {
    uint32_t line; /* 0: they do run */
    const char *what;
};

enum {
    MAX_LOOP_ROUNDS = 65536, /* of all loops together */
    MAX_LISTED_LINES = 16
};

struct shell {
    struct script *script;
    const char *name;
    const struct machine *machine;
    struct access *access;
    struct error *err;
    uint32_t line;
    struct span comment; /* beside the current command, or the call that led to it */

    struct map names; /* of variables, and with "()" of functions: each an index */
    struct values variables;
    struct function *functions;
    size_t function_count;
    const struct values *arguments; /* of the function being followed, its name first; else NULL */
    char *on_exit;
    uint32_t on_exit_line;
    bool exited;

    struct doubt doubt;
    bool tested; /* the last command was a test, whose outcome is not known */
    bool in_loop;
    size_t rounds;     /* that loops have made so far */
    bool may_have_run; /* the workload: there has been a pause after a write */
    uint32_t housekeeping_lines[MAX_LISTED_LINES + 1];
    size_t housekeeping_count;

    struct values *output; /* inside $(...): what the tools would print */
    bool printing;         /* the words being expanded are echo's */
    unsigned depth;
    size_t effort; /* bytes expanded so far */
    struct regmap last_write, written_bits;
};

/* ---- expand.c */

/* Appends the fields of one word; without `split` there is exactly one. */
bool expand_word(struct shell *shell, struct span word, bool split, struct values *fields);

const struct value *shell_variable(struct shell *shell, struct span name); /* NULL if it is not set */

/* Takes ownership of the value's text. A variable that may or may not be assigned becomes unknown. */
void shell_assign(struct shell *shell, struct span name, struct value value);

/* NAME=(...). The elements are copied. */
void shell_assign_list(struct shell *shell, struct span name, struct values elements);

/* Counts work towards the limit that ends a recipe whose calls or variables multiply. */
bool shell_spend(struct shell *shell, size_t effort);

struct value value_copy(const struct value *value);

/* As strtoull with base 0 reads it, or with base 16. */
struct shell_number value_number(const struct value *value, bool hexadecimal);

void values_free(struct values *values);

/* ---- arithmetic.c */

bool arithmetic_evaluate(struct shell *shell, struct span expression, struct shell_number *result);

/* ---- loops.c */

/* Appends the fields of a word in a list, in which {0..3} and {a,b} are written out. */
bool expand_list_word(struct shell *shell, struct span word, struct values *fields);

bool follow_loop(struct shell *shell, const struct statement *head);
bool follow_expr(struct shell *shell, struct values words);
bool follow_seq(struct shell *shell, struct values words);

/* ---- script.c */

/* Follows what is between a block's head and its end. */
bool shell_follow_block(struct shell *shell, const struct statement *head);

/* Fails if it is not known whether the current command would run. */
bool shell_check_certain(struct shell *shell);

/* Follows the inside of $(...). */
bool shell_capture(struct shell *shell, struct span text, struct values *output);

/* Goes one level deeper, unless that is beyond the limit. The caller lowers `depth` again. */
bool shell_descend(struct shell *shell);

/* ---- commands.c */

/* Follows any command but a function's call. */
bool command_follow(struct shell *shell, const struct statement *statement, struct values words);

/* Fails for a keyword, built-in command or construct that recipes do not support. */
bool command_check(struct shell *shell, const struct statement *statement);

/* Inside $(...), adds what a command prints. NULL: that is not known before the run. */
void command_print(struct shell *shell, const char *text);

/* ---- housekeeping.c */

/* Whether a command only checks or prepares the machine, or prints something, and so can be passed over. */
bool is_housekeeping(const struct statement *statement, struct values words);
void follow_housekeeping(struct shell *shell, const struct statement *statement, struct values words);

/* Whether the inside of a $(...) is one of the usual ways to ask how many CPUs there are. */
bool asks_for_cpu_count(struct span command);

/* Adds the current line to those that the note of housekeeping_report lists. */
void housekeeping_mark(struct shell *shell);
void housekeeping_report(struct shell *shell);

/* ---- tools.c and setpci.c; each takes a command's words */

bool follow_wrmsr(struct shell *shell, struct values words);
bool follow_rdmsr(struct shell *shell, struct values words);
bool follow_devmem(struct shell *shell, struct values words);
bool follow_setpci(struct shell *shell, struct values words);

bool add_step(struct shell *shell, struct step step);

/* `what` is the word's role, for a message. */
bool tool_number(struct shell *shell, const struct value *word, bool hexadecimal, const char *what,
                 struct shell_number *number);
bool tool_write(struct shell *shell, struct reg reg, uint64_t mask, struct shell_number number);

/* `printed` says in which notation the tool prints the value. */
bool tool_read(struct shell *shell, struct reg reg, struct value printed);

#endif
