#include "arch/metrics/parser.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SYNTAX_REMEDY                                                                                                  \
    REMEDY("use numbers, events, metrics, time, + - * / ( ), min(a, b), max(a, b), d_ratio(a, b), comparisons and "    \
           "'a if c else b'; a name with other signs than _ . : goes in braces, as in {ref-cycles}")
#define LIMIT_REMEDY REMEDY("split it into several metrics")

enum precedence {
    PRECEDENCE_OR,
    PRECEDENCE_AND,
    PRECEDENCE_COMPARISON,
    PRECEDENCE_SUM,
    PRECEDENCE_PRODUCT
};

/* A sign comes before any that it starts with. */
static const struct infix {
    const char *sign;
    enum postfix_kind kind;
    enum precedence precedence;
} infixes[] = {
    { "||", STEP_OR, PRECEDENCE_OR },
    { "|", STEP_OR, PRECEDENCE_OR },
    { "&&", STEP_AND, PRECEDENCE_AND },
    { "&", STEP_AND, PRECEDENCE_AND },
    { "<=", STEP_LESS_OR_EQUAL, PRECEDENCE_COMPARISON },
    { "<", STEP_LESS, PRECEDENCE_COMPARISON },
    { ">=", STEP_GREATER_OR_EQUAL, PRECEDENCE_COMPARISON },
    { ">", STEP_GREATER, PRECEDENCE_COMPARISON },
    { "==", STEP_EQUAL, PRECEDENCE_COMPARISON },
    { "!=", STEP_UNEQUAL, PRECEDENCE_COMPARISON },
    { "+", STEP_ADD, PRECEDENCE_SUM },
    { "-", STEP_SUBTRACT, PRECEDENCE_SUM },
    { "*", STEP_MULTIPLY, PRECEDENCE_PRODUCT },
    { "/", STEP_DIVIDE, PRECEDENCE_PRODUCT },
};

static const struct builtin {
    const char *name;
    enum term_kind term;
    enum postfix_kind step;
} builtins[] = {
    { "time", TERM_STEP, STEP_TIME },
    { "duration_time", TERM_STEP, STEP_TIME },
    { "tsc_hz", TERM_STEP, STEP_TSC_HZ },
    { "min", TERM_STEP, STEP_MIN },
    { "max", TERM_STEP, STEP_MAX },
    { "d_ratio", TERM_STEP, STEP_RATIO },
    { .name = "has_event", .term = TERM_HAS_EVENT },
    { "summed", TERM_CENSUS, STEP_SUMMED },
    { "nonzero", TERM_CENSUS, STEP_NONZERO },
    { "cores", TERM_CENSUS, STEP_CORES },
    { .name = "boxes", .term = TERM_BOXES },
    { .name = "source_count", .term = TERM_BOXES },
};

struct parser {
    const char *text, *next;
    unsigned depth;
    struct syntax_tree *tree;
    const struct linker *linker;
    struct error *err;
};

static bool parse_choice(struct parser *parser);

bool syntax_blame(const char *text, size_t offset, struct error *err)
{
    error_context(err, "column %zu", 1 + text_characters(text, offset));
    return false;
}

static bool blame(const struct parser *parser, const char *at)
{
    return syntax_blame(parser->text, (size_t)(at - parser->text), parser->err);
}

static bool expected(const struct parser *parser, const char *what)
{
    if (*parser->next)
        error_record(parser->err, SYNTAX_REMEDY, "expected %s, found '%.24s'", what, parser->next);
    else
        error_record(parser->err, SYNTAX_REMEDY, "expected %s, but the expression ends", what);
    return blame(parser, parser->next);
}

static char peek(struct parser *parser)
{
    while (isspace((unsigned char)*parser->next))
        parser->next++;
    return *parser->next;
}

static bool take(struct parser *parser, char sign)
{
    const bool found = peek(parser) == sign;

    parser->next += found;
    return found;
}

static bool require(struct parser *parser, char sign)
{
    return take(parser, sign) || expected(parser, (const char[]){ '\'', sign, '\'', '\0' });
}

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '.' || character == ':';
}

static bool take_keyword(struct parser *parser, const char *keyword)
{
    const char *rest = peek(parser) ? text_after(parser->next, keyword) : NULL;

    if (!rest || is_name_character(*rest))
        return false;
    parser->next = rest;
    return true;
}

static bool emit_step(struct parser *parser, enum postfix_kind kind, double number)
{
    ARRAY_APPEND(parser->tree->terms, parser->tree->count)->step =
        (struct postfix_step){ .kind = kind, .number = number };
    return true;
}

/* For what was read from `at` on. It takes `name` over. */
static struct term *emit_name(struct parser *parser, enum term_kind kind, char *name, const char *at)
{
    struct term *term = ARRAY_APPEND(parser->tree->terms, parser->tree->count);

    term->kind = kind;
    term->name = name;
    term->offset = (size_t)(at - parser->text);
    term->end = (size_t)(parser->next - parser->text);
    return term;
}

/* Beside a name's own characters it takes the value of a modifier, as in cycles:c=1, and perf's way to write other
 * signs: a backslash before one, and @ for a slash. */
static char *take_name(struct parser *parser)
{
    char *name;
    size_t length;
    FILE *out = xmemstream(&name, &length);
    bool has_modifier = false;

    if (*parser->next == '$' || *parser->next == '#')
        fputc(*parser->next++, out);
    for (const char *next; *(next = parser->next); parser->next++) {
        if (*next == '\\' && next[1] && strchr("-,=", next[1]))
            fputc(*++parser->next, out);
        else if (is_name_character(*next) || *next == '@' || (*next == '=' && has_modifier && next[1] != '='))
            fputc(*next == '@' ? '/' : *next, out);
        else
            break;
        has_modifier |= *next == ':';
    }
    fclose(out);
    return name;
}

static bool parse_braced(struct parser *parser, enum term_kind kind)
{
    const char *at = parser->next;
    const char *end = strchr(at, '}');

    if (!end) {
        error_record(parser->err, SYNTAX_REMEDY, "this brace is not closed");
        return blame(parser, at);
    }
    char *name = xstrndup(at + 1, (size_t)(end - at - 1));

    parser->next = end + 1;
    emit_name(parser, kind, xstrdup(text_trim(name)), at);
    free(name);
    return true;
}

static bool parse_event_argument(struct parser *parser, const struct builtin *builtin)
{
    const bool is_braced = peek(parser) == '{';
    const char *at = parser->next;

    if (is_braced && !parse_braced(parser, builtin->term))
        return false;
    if (!is_braced && !is_name_character(*at))
        return expected(parser, "the name of an event");
    if (!is_braced)
        emit_name(parser, builtin->term, take_name(parser), at);
    parser->tree->terms[parser->tree->count - 1].step.kind = builtin->step;
    return true;
}

static bool parse_builtin(struct parser *parser, const struct builtin *builtin)
{
    if (builtin->term != TERM_STEP)
        return require(parser, '(') && parse_event_argument(parser, builtin) && require(parser, ')');
    if (step_takes(builtin->step) && !(require(parser, '(') && parse_choice(parser) && require(parser, ',') &&
                                       parse_choice(parser) && require(parser, ')')))
        return false;
    return emit_step(parser, builtin->step, 0);
}

static bool link_name(struct parser *parser, struct term *term)
{
    struct syntax_tree *tree = parser->tree;

    if (parser->linker && !parser->linker->link(parser->linker->context, term->name, &term->link, parser->err))
        return false;
    if (!parser->linker && *term->name == '$')
        return error_set(parser->err, REMEDY("name a metric without '$', which is for a group file's 'let' names"),
                         "%.80s is not defined", term->name);
    tree->incomplete |= !term->link && *term->name == '$';
    if (!term->link)
        return true;
    term->kind = TERM_LINK;
    if (term->link->depth >= tree->depth)
        tree->depth = term->link->depth + 1;
    return tree->depth < DEEPEST_REFERENCE ||
           error_set(parser->err, LIMIT_REMEDY, "names are nested deeper than the limit of %d", DEEPEST_REFERENCE);
}

static bool parse_name(struct parser *parser)
{
    const char *at = parser->next;
    char *name = take_name(parser);

    for (const struct builtin *builtin = builtins; builtin < builtins + ARRAY_SIZE(builtins); builtin++)
        if (text_equal(name, builtin->name) && (builtin->term == TERM_STEP || *parser->next == '(')) {
            free(name);
            return parse_builtin(parser, builtin);
        }
    struct term *term = emit_name(parser, *name == '#' ? TERM_CONSTANT : TERM_NAME, name, at);

    if (*parser->next == '(') {
        error_record(parser->err,
                     REMEDY("the functions are min, max, d_ratio, has_event, boxes, summed, nonzero and cores"),
                     "there is no function '%.80s'", name);
        return blame(parser, at);
    }
    return term->kind == TERM_CONSTANT || link_name(parser, term) || blame(parser, at);
}

static bool parse_number(struct parser *parser)
{
    const char *at = parser->next;
    char *end;
    const double number = strtod(at, &end);

    if (end == at || *end == '.')
        return expected(parser, "a number");
    if (is_name_character(*end))
        return parse_name(parser);
    if (!isfinite(number)) {
        error_record(parser->err, REMEDY("use a number below 1e308"), "the number is too large");
        return blame(parser, at);
    }
    parser->next = end;
    return emit_step(parser, STEP_NUMBER, number);
}

static bool parse_factor(struct parser *parser)
{
    const char first = peek(parser);
    bool ok;

    if (parser->depth > DEEPEST_EXPRESSION) {
        error_record(parser->err, LIMIT_REMEDY, "the expression is nested more than %d deep", DEEPEST_EXPRESSION);
        return blame(parser, parser->next);
    }
    parser->depth++;
    if (take(parser, '('))
        ok = parse_choice(parser) && require(parser, ')');
    else if (take(parser, '-') || take(parser, '!'))
        ok = parse_factor(parser) && emit_step(parser, first == '-' ? STEP_NEGATE : STEP_NOT, 0);
    else if (first == '{')
        ok = parse_braced(parser, TERM_BRACED);
    else if (isdigit((unsigned char)first) || first == '.')
        ok = parse_number(parser);
    else if (is_name_character(first) || first == '$' || first == '#')
        ok = parse_name(parser);
    else
        ok = expected(parser, "a number, an event or '('");
    parser->depth--;
    return ok;
}

static const struct infix *next_infix(struct parser *parser)
{
    for (size_t i = 0; peek(parser) && i < ARRAY_SIZE(infixes); i++)
        if (text_after(parser->next, infixes[i].sign))
            return &infixes[i];
    return NULL;
}

/* Factors, joined by operators of at least that precedence. */
static bool parse_infixes(struct parser *parser, unsigned least)
{
    bool ok = parse_factor(parser), compared = false;

    for (const struct infix *infix; ok && (infix = next_infix(parser)) && infix->precedence >= least;) {
        if (compared && infix->precedence == PRECEDENCE_COMPARISON) {
            error_record(parser->err, REMEDY("write 'a < b & b < c'"), "a comparison cannot follow another");
            return blame(parser, parser->next);
        }
        compared = infix->precedence == PRECEDENCE_COMPARISON;
        parser->next += strlen(infix->sign);
        ok = parse_infixes(parser, infix->precedence + 1) && emit_step(parser, infix->kind, 0);
    }
    return ok;
}

/* A if CONDITION else B if CONDITION else C */
static bool parse_choice(struct parser *parser)
{
    bool ok = parse_infixes(parser, PRECEDENCE_OR);
    size_t conditions = 0;

    for (; ok && take_keyword(parser, "if"); conditions++)
        ok = parse_infixes(parser, PRECEDENCE_OR) && (take_keyword(parser, "else") || expected(parser, "'else'")) &&
             parse_infixes(parser, PRECEDENCE_OR);
    while (ok && conditions--)
        emit_step(parser, STEP_IF, 0);
    return ok;
}

static void write_out_links(struct syntax_tree *tree)
{
    size_t length, written = 0;
    FILE *out = xmemstream(&tree->text, &length);

    ARRAY_FOR_EACH (const struct term, term, tree->terms, tree->count) {
        if (!term->link)
            continue;
        fwrite(tree->typed + written, 1, term->offset - written, out);
        written = term->offset;
        if (term->link->abridged || (size_t)ftell(out) + strlen(term->link->text) > LONGEST_WRITTEN_OUT) {
            tree->abridged = true;
            continue;
        }
        fprintf(out, term->link->count > 1 ? "(%s)" : "%s", term->link->text);
        written = term->end;
    }
    fputs(tree->typed + written, out);
    fclose(out);
}

const struct syntax_tree *forest_parse(struct forest *forest, const char *text, const char **rest,
                                       const struct linker *linker, struct error *err)
{
    if (strnlen(text, LONGEST_EXPRESSION + 1) > LONGEST_EXPRESSION) {
        error_record(err, LIMIT_REMEDY, "the expression is longer than the limit of %d bytes", LONGEST_EXPRESSION);
        return NULL;
    }
    if (forest->count == MOST_SYNTAX_TREES || forest->terms > MOST_TERMS) {
        error_record(err, REMEDY("split the group"), "more than the limit of %d expressions, or %d terms in all",
                     MOST_SYNTAX_TREES, MOST_TERMS);
        return NULL;
    }
    struct syntax_tree *tree = xcalloc(1, sizeof *tree);
    struct parser parser = { .text = text, .next = text, .tree = tree, .linker = linker, .err = err };

    tree->number = forest->count;
    *ARRAY_APPEND(forest->trees, forest->count) = tree;
    if (!parse_choice(&parser) || (peek(&parser) && !rest && !expected(&parser, "an operator")))
        return NULL;
    forest->terms += tree->count;
    if (rest)
        *rest = parser.next;
    tree->typed = xstrndup(text, (size_t)(parser.next - text));
    write_out_links(tree);
    return tree;
}

void forest_free(struct forest *forest)
{
    for (size_t i = 0; i < forest->count; i++) {
        struct syntax_tree *tree = forest->trees[i];

        for (size_t j = 0; j < tree->count; j++)
            free(tree->terms[j].name);
        free(tree->terms);
        free(tree->typed);
        free(tree->text);
        free(tree);
    }
    free(forest->trees);
    *forest = (struct forest){ 0 };
}

bool syntax_same(const struct syntax_tree *a, const struct syntax_tree *b)
{
    if (!text_equal(a->text, b->text) || a->abridged != b->abridged || (a->abridged && a->count != b->count))
        return false;
    for (size_t i = 0; a->abridged && i < a->count; i++)
        if (a->terms[i].link != b->terms[i].link)
            return false;
    return true;
}
