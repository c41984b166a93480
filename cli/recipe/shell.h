/* Inside script_read: the state of a shell that follows a recipe without running anything. */
#ifndef CLI_RECIPE_SHELL_H
#define CLI_RECIPE_SHELL_H

#include "arch/access/regmap.h"
#include "cli/recipe/script.h"
#include "cli/recipe/syntax.h"

enum value_kind {
    VALUE_KNOWN,
    VALUE_READ,    /* what a register will have read, give or take some bits */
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

/* A word. `text` is all of a known one, what comes before the number of a read one, and an unknown one as typed. */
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

struct shell {
    struct script *script;
    const char *name;
    const struct machine *machine;
    struct access *access;
    struct error *err;
    uint32_t line;

    json_t *names; /* of variables, and with "()" of functions: each an index */
    struct values variables;
    struct function *functions;
    size_t function_count;
    const struct values *arguments; /* of the function being followed, its name first; else NULL */
    char *on_exit;
    uint32_t on_exit_line;
    bool exited;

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

/* Takes the value over. */
void shell_assign(struct shell *shell, struct span name, struct value value);

/* As strtoull with base 0 reads it, or with base 16. */
struct shell_number value_number(const struct value *value, bool hexadecimal);

void values_free(struct values *values);

/* ---- arithmetic.c */

bool arithmetic_evaluate(struct shell *shell, struct span expression, struct shell_number *result);

/* ---- script.c */

/* Follows the inside of $(...). */
bool shell_capture(struct shell *shell, struct span text, struct values *output);

/* Goes one level deeper, unless that is beyond the limit. The caller lowers `depth` again. */
bool shell_descend(struct shell *shell);

/* ---- commands.c */

/* Follows any command but a function's call. */
bool command_follow(struct shell *shell, const struct statement *statement, struct values words);

/* Fails for a statement that is no simple command. */
bool command_check(struct shell *shell, const struct statement *statement);

/* ---- tools.c and setpci.c; each takes a command's words */

bool follow_wrmsr(struct shell *shell, struct values words);
bool follow_rdmsr(struct shell *shell, struct values words);
bool follow_devmem(struct shell *shell, struct values words);
bool follow_setpci(struct shell *shell, struct values words);

/* `what` is the word's role, for a message. */
bool tool_number(struct shell *shell, const struct value *word, bool hexadecimal, const char *what,
                 struct shell_number *number);
bool tool_write(struct shell *shell, struct reg reg, uint64_t mask, struct shell_number number);

/* `printed` says how the tool would show it; its step is filled in. */
bool tool_read(struct shell *shell, struct reg reg, struct value printed);

#endif
