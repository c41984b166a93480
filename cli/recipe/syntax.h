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
    STATEMENT_CLOSE,    /* `}` */
};

struct statement {
    enum statement_kind kind;
    uint32_t line;
    struct span text; /* all of it */
    struct span *words;
    size_t word_count;
    bool on_failure;   /* it follows `||` */
    bool uses_file;    /* it has a redirection, other than between streams or to /dev/null */
    const char *trail; /* "a pipe", or another ending that no recipe can follow; else NULL */
};

/* They point into the text. */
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

bool span_is(struct span span, const char *text);
bool span_contains(struct span span, const char *text);

/* For "%.*s", cut to what suits a message. */
#define SPAN_FOR_MESSAGE(span) (int)((span).end - (span).start < 100 ? (span).end - (span).start : 100), (span).start

#endif
