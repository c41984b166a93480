/* The one parser of the metric language (docs/metrics.md). It looks up no event and no metric. */
#ifndef ARCH_METRICS_PARSER_H
#define ARCH_METRICS_PARSER_H

#include "arch/metrics/expression.h"

enum {
    DEEPEST_EXPRESSION = 64,    /* in parentheses */
    DEEPEST_REFERENCE = 1024,   /* of formulas that name each other */
    LONGEST_WRITTEN_OUT = 4096, /* bytes of a formula's text; beyond them a linked name stays a name */
    MOST_SYNTAX_TREES = 16384,  /* these two in one forest */
    MOST_TERMS = 1 << 18
};

enum term_kind {
    TERM_STEP,      /* a number, `time`, `tsc_hz` or an operator */
    TERM_NAME,      /* a metric, or else an event */
    TERM_BRACED,    /* an event, or else a metric */
    TERM_LINK,      /* another tree: a `let` name, or one of LIKWID's counters */
    TERM_CONSTANT,  /* of the machine; its name starts with '#' */
    TERM_HAS_EVENT, /* these are functions of an event's name */
    TERM_CENSUS,    /* its step says which number */
    TERM_BOXES
};

struct term {
    enum term_kind kind;
    struct postfix_step step;
    char *name;
    const struct syntax_tree *link;
    size_t offset, end; /* in the tree's `typed` */
};

struct syntax_tree {
    size_t number;      /* in its forest */
    struct term *terms; /* in postfix order */
    size_t count;
    char *typed;
    char *text;      /* to show: as typed, with the links written out */
    bool abridged;   /* some were too long for that */
    bool incomplete; /* a $NAME in it has no value, so it cannot be bound */
    unsigned depth;  /* of links */
};

/* Owns trees that link to each other. Start with { 0 }. */
struct forest {
    struct syntax_tree **trees;
    size_t count;
    size_t terms; /* of all of them */
};

/* How a file's format gives names a meaning of its own. `link` sees each name that is not in braces, with its '$' if it
 * has one, and may set *tree. */
struct linker {
    bool (*link)(void *context, const char *name, const struct syntax_tree **tree, struct error *err);
    void *context;
};

/* NULL on failure; the error points at the column. `linker` may be NULL. With `rest`, more may follow the formula, and
 * *rest is left at it. */
const struct syntax_tree *forest_parse(struct forest *forest, const char *text, const char **rest,
                                       const struct linker *linker, struct error *err);

void forest_free(struct forest *forest);

/* Whether two trees say the same, as far as their texts and links tell. */
bool syntax_same(const struct syntax_tree *a, const struct syntax_tree *b);

/* Puts the column of that byte of `text` before the recorded cause, and returns false. */
bool syntax_blame(const char *text, size_t offset, struct error *err);

#endif
