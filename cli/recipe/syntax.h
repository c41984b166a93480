/* The shell's grammar, as far as recipes go: text becomes statements whose words are still as typed. */
#ifndef CLI_RECIPE_SYNTAX_H
#define CLI_RECIPE_SYNTAX_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum {
    MAX_NESTING = 32 /* of quotes, substitutions, brackets and calls */
};

struct span {
    const char *start, *end;
};

enum statement_kind {
    STATEMENT_COMMAND,
    STATEMENT_FUNCTION, /* `name() {`; its one word is the name */
    STATEMENT_GROUP,    /* `{` */
    STATEMENT_LOOP,     /* `for`, `while`, `until` or `select`, with that keyword as its first word */
    STATEMENT_IF,
    STATEMENT_THEN,
    STATEMENT_CLOSE, /* `}`, `done` or `fi` */
};

/* What joins a statement to the one before it. */
enum link {
    LINK_NONE,
    LINK_AND,
    LINK_OR,
    LINK_PIPE
};

struct statement {
    enum statement_kind kind;
    enum link link;
    uint32_t line;
    struct span text;    /* all of it */
    struct span comment; /* what follows a # after it on its line */
    struct span *words;
    size_t word_count;
    size_t block_length;     /* how far on the statement is that closes its block; 0 if there is none */
    struct span target;      /* the file that its output is redirected to, unless that is /dev/null */
    const char *unsupported; /* names a construct in it that recipes cannot have; else NULL */
};

/* The spans in the statements point into the text that was parsed. */
struct statements {
    struct statement *items;
    size_t count;
};

/* *line is that of the text's start; after a failure, that of the fault. Call statements_free whatever it returns. */
bool statements_parse(struct statements *statements, struct span text, uint32_t *line, struct error *err);
void statements_free(struct statements *statements);

/* What follows the character, escape, quotation or substitution at the start of `text`; NULL if it never ends. */
const char *syntax_skip(struct span text);

/* The length of the variable's name at the start of `text`, or 0. */
size_t syntax_name_length(struct span text);

size_t span_length(struct span span);
struct span span_of(const char *text);
bool span_is(struct span span, const char *text);
bool span_is_one_of(struct span span, const char *words);
bool span_contains(struct span span, const char *text);

/* For "%.*s", cut to what suits a message. */
#define SPAN_FOR_MESSAGE(span) (int)((span).end - (span).start < 100 ? (span).end - (span).start : 100), (span).start

#endif
