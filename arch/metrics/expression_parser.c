#include "arch/metrics/expression.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SYNTAX_REMEDY                                                                                                  \
    REMEDY("use numbers, events, + - * / ( ), min(a, b), max(a, b), time and tsc_hz; an event with other signs than "  \
           "_ . : goes in braces, as in {ref-cycles}")
#define LIMIT_REMEDY REMEDY("split it into several metrics")

struct parser {
    const char *text, *next;
    unsigned depth;
    struct expression *expression;
    name_resolver *resolve;
    void *context;
    struct error *err;
};

static bool parse_sum(struct parser *parser);

/* Puts the column of `at`, counted in characters, before the recorded cause. */
static bool blame(const struct parser *parser, const char *at)
{
    error_context(parser->err, "column %zu", 1 + text_characters(parser->text, (size_t)(at - parser->text)));
    return false;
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

static bool emit(struct parser *parser, struct postfix_step step)
{
    if (parser->expression->count == LONGEST_EXPRESSION)
        return error_set(parser->err, LIMIT_REMEDY, "the expression has more than %d steps", LONGEST_EXPRESSION);
    *ARRAY_APPEND(parser->expression->steps, parser->expression->count) = step;
    return true;
}

static bool emit_kind(struct parser *parser, enum postfix_kind kind)
{
    return emit(parser, (struct postfix_step){ .kind = kind });
}

static bool parse_whole(struct parser *parser)
{
    return parse_sum(parser) && (!peek(parser) || expected(parser, "an operator"));
}

static bool emit_event(struct parser *parser, const char *name, const char *at)
{
    struct postfix_step step = { .kind = STEP_OPERAND };
    char *expansion = NULL;
    bool ok = parser->resolve(parser->context, name, &step.operand, &expansion, parser->err);

    if (ok && expansion) {
        struct parser inner = *parser;

        inner.text = inner.next = expansion;
        ok = parse_whole(&inner);
    } else if (ok) {
        ok = emit(parser, step);
    }
    free(expansion);
    return ok || blame(parser, at);
}

static bool parse_braced(struct parser *parser)
{
    const char *at = parser->next;
    const char *end = strchr(at, '}');

    if (!end) {
        error_record(parser->err, SYNTAX_REMEDY, "this brace is not closed");
        return blame(parser, at);
    }
    char *name = xstrndup(at + 1, (size_t)(end - at - 1));
    const bool ok = emit_event(parser, text_trim(name), at);

    free(name);
    parser->next = end + 1;
    return ok;
}

static bool parse_call(struct parser *parser, enum postfix_kind kind)
{
    return (take(parser, '(') || expected(parser, "'('")) && parse_sum(parser) &&
           (take(parser, ',') || expected(parser, "','")) && parse_sum(parser) &&
           (take(parser, ')') || expected(parser, "')'")) && emit_kind(parser, kind);
}

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '.' || character == ':';
}

static bool parse_bare_event(struct parser *parser, const char *name, const char *at)
{
    if (emit_event(parser, name, at))
        return true;
    /* "ref-cycles" was read as a difference, and "cpu/event=1/" as a quotient. */
    if ((*parser->next == '-' || *parser->next == '/') && isalpha((unsigned char)parser->next[1])) {
        char *remedy = xstrdup(parser->err->remedy);

        error_remedy(parser->err, "%.380s; a name with '%c' in it goes in braces, as in {ref-cycles}", remedy,
                     *parser->next);
        free(remedy);
    }
    return false;
}

static bool parse_name(struct parser *parser)
{
    const char *at = parser->next;

    while (is_name_character(*parser->next))
        parser->next++;
    char *name = xstrndup(at, (size_t)(parser->next - at));
    const bool ok = text_equal(name, "time")     ? emit_kind(parser, STEP_TIME)
                    : text_equal(name, "tsc_hz") ? emit_kind(parser, STEP_TSC_HZ)
                    : text_equal(name, "min")    ? parse_call(parser, STEP_MIN)
                    : text_equal(name, "max")    ? parse_call(parser, STEP_MAX)
                                                 : parse_bare_event(parser, name, at);

    free(name);
    return ok;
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
    return emit(parser, (struct postfix_step){ .kind = STEP_NUMBER, .number = number });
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
        ok = parse_sum(parser) && (take(parser, ')') || expected(parser, "')'"));
    else if (take(parser, '-'))
        ok = parse_factor(parser) && emit_kind(parser, STEP_NEGATE);
    else if (first == '{')
        ok = parse_braced(parser);
    else if (isdigit((unsigned char)first) || first == '.')
        ok = parse_number(parser);
    else
        ok = is_name_character(first) ? parse_name(parser) : expected(parser, "a number, an event or '('");
    parser->depth--;
    return ok;
}

static bool parse_product(struct parser *parser)
{
    bool ok = parse_factor(parser);

    while (ok && (peek(parser) == '*' || peek(parser) == '/')) {
        const enum postfix_kind kind = *parser->next++ == '*' ? STEP_MULTIPLY : STEP_DIVIDE;

        ok = parse_factor(parser) && emit_kind(parser, kind);
    }
    return ok;
}

static bool parse_sum(struct parser *parser)
{
    bool ok = parse_product(parser);

    while (ok && (peek(parser) == '+' || peek(parser) == '-')) {
        const enum postfix_kind kind = *parser->next++ == '+' ? STEP_ADD : STEP_SUBTRACT;

        ok = parse_product(parser) && emit_kind(parser, kind);
    }
    return ok;
}

struct expression *expression_parse(const char *text, name_resolver *resolve, void *context, struct error *err)
{
    if (strnlen(text, LONGEST_EXPRESSION + 1) > LONGEST_EXPRESSION) {
        error_record(err, LIMIT_REMEDY, "the expression is longer than the limit of %d bytes", LONGEST_EXPRESSION);
        return NULL;
    }
    struct parser parser = { .text = text, .next = text, .resolve = resolve, .context = context, .err = err };

    parser.expression = xcalloc(1, sizeof *parser.expression);
    if (parse_whole(&parser))
        return parser.expression;
    expression_free(parser.expression);
    return NULL;
}
