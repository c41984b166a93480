#include "cli/recipe/syntax.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static size_t span_length(struct span span)
{
    return (size_t)(span.end - span.start);
}

bool span_is(struct span span, const char *text)
{
    return span_length(span) == strlen(text) && memcmp(span.start, text, span_length(span)) == 0;
}

bool span_contains(struct span span, const char *text)
{
    return memmem(span.start, span_length(span), text, strlen(text)) != NULL;
}

static bool starts_with(struct span span, const char *text)
{
    return span_length(span) >= strlen(text) && memcmp(span.start, text, strlen(text)) == 0;
}

size_t syntax_name_length(struct span text)
{
    const char *at = text.start;

    while (at < text.end &&
           (*at == '_' || isalpha((unsigned char)*at) || (at > text.start && isdigit((unsigned char)*at))))
        at++;
    return (size_t)(at - text.start);
}

static const char *skip_nested(const char *at, const char *end, char within, unsigned depth);

static const char *skip_until(const char *at, const char *end, char closer, unsigned depth)
{
    if (depth == MAX_NESTING)
        return NULL;
    while (at && at < end && *at != closer)
        at = skip_nested(at, end, closer, depth + 1);
    return at && at < end ? at + 1 : NULL;
}

/* `within` is the character that will close what we are in. */
static const char *skip_nested(const char *at, const char *end, char within, unsigned depth)
{
    const bool more = at + 1 < end;

    if (*at == '\\')
        return more ? at + 2 : end;
    if (*at == '\'' && within != '"') {
        const char *closing = memchr(at + 1, '\'', (size_t)(end - at - 1));

        return closing ? closing + 1 : NULL;
    }
    if (*at == '"' || *at == '`')
        return skip_until(at + 1, end, *at, depth);
    if (*at == '$' && more && (at[1] == '(' || at[1] == '{'))
        return skip_until(at + 2, end, at[1] == '(' ? ')' : '}', depth);
    return *at == '(' && within == ')' ? skip_until(at + 1, end, ')', depth) : at + 1;
}

const char *syntax_skip(struct span text)
{
    return skip_nested(text.start, text.end, '\0', 0);
}

struct parser {
    struct span rest;
    uint32_t line;
    struct statements *statements;
    struct statement current;
    struct error *err;
};

static void advance(struct parser *parser, const char *to)
{
    for (; parser->rest.start < to; parser->rest.start++)
        parser->line += *parser->rest.start == '\n';
}

static bool accept(struct parser *parser, const char *token)
{
    if (!starts_with(parser->rest, token))
        return false;
    advance(parser, parser->rest.start + strlen(token));
    return true;
}

/* No-break spaces come with text copied from a web page. */
static bool at_blank(struct span text)
{
    return starts_with(text, " ") || starts_with(text, "\t") || starts_with(text, "\xc2\xa0");
}

static void skip_blanks(struct parser *parser)
{
    while (accept(parser, " ") || accept(parser, "\t") || accept(parser, "\xc2\xa0") || accept(parser, "\\\n"))
        ;
}

static bool read_word(struct parser *parser, struct span *word)
{
    struct span rest = parser->rest;

    while (rest.start < rest.end && !at_blank(rest) && !strchr("\n;&|<>()", *rest.start)) {
        rest.start = syntax_skip(rest);
        if (!rest.start)
            return error_set(parser->err, REMEDY("close it, or put a # before text that is no command"),
                             "a quotation or substitution is not closed, or is nested more than %d deep", MAX_NESTING);
    }
    *word = (struct span){ parser->rest.start, rest.start };
    advance(parser, rest.start);
    return true;
}

static void end_statement(struct parser *parser, const char *trail)
{
    struct statement *current = &parser->current;

    if (!current->text.start)
        return;
    current->trail = trail;
    *ARRAY_APPEND(parser->statements->items, parser->statements->count) = *current;
    *current = (struct statement){ 0 };
}

static void extend_statement(struct parser *parser, const char *from, uint32_t line)
{
    if (!parser->current.text.start) {
        parser->current.text.start = from;
        parser->current.line = line;
    }
    parser->current.text.end = parser->rest.start;
}

static bool at_redirection(struct span text)
{
    if (text.start < text.end && (isdigit((unsigned char)*text.start) || *text.start == '&'))
        text.start++;
    return starts_with(text, ">") || starts_with(text, "<");
}

static bool read_redirection(struct parser *parser)
{
    const char *start = parser->rest.start;
    const uint32_t line = parser->line;
    struct span target;

    advance(parser, start + 1);
    if (*start == '<' && starts_with(parser->rest, "<"))
        return error_set(parser->err, REMEDY("leave it out"), "a here-document cannot be followed");
    while (accept(parser, ">") || accept(parser, "<"))
        ;
    const bool to_stream = accept(parser, "&");

    skip_blanks(parser);
    if (!read_word(parser, &target))
        return false;
    parser->current.uses_file = parser->current.uses_file || !(to_stream || span_is(target, "/dev/null"));
    extend_statement(parser, start, line);
    return true;
}

/* After a name and its opening bracket. */
static bool read_function_head(struct parser *parser)
{
    struct statement *current = &parser->current;

    skip_blanks(parser);
    if (!accept(parser, ")") ||
        !(current->word_count == 1 || (current->word_count == 2 && span_is(current->words[0], "function"))))
        return false;
    do
        skip_blanks(parser);
    while (accept(parser, "\n"));
    if (!accept(parser, "{"))
        return false;
    current->words[0] = current->words[current->word_count - 1];
    current->word_count = 1;
    current->kind = STATEMENT_FUNCTION;
    end_statement(parser, NULL);
    return true;
}

/* What follows a bracket is left to a statement that is refused when its turn comes, so that faults come in order. */
static void read_bracket(struct parser *parser)
{
    const char *start = parser->rest.start;
    const uint32_t line = parser->line;

    advance(parser, start + 1);
    if (*start == '(' && read_function_head(parser))
        return;
    extend_statement(parser, start, line);
    end_statement(parser, "a bracket");
}

static bool read_plain_word(struct parser *parser)
{
    struct statement *current = &parser->current;
    const uint32_t line = parser->line;
    struct span word;

    if (!read_word(parser, &word))
        return false;
    if (!current->text.start && span_is(word, "$")) /* a prompt, pasted with its command */
        return true;
    extend_statement(parser, word.start, line);
    if (current->word_count == 0 && span_is(word, "}")) {
        current->kind = STATEMENT_CLOSE;
        end_statement(parser, NULL);
    } else {
        *ARRAY_APPEND(current->words, current->word_count) = word;
    }
    return true;
}

static bool read_token(struct parser *parser)
{
    if (starts_with(parser->rest, "#")) {
        const char *newline = memchr(parser->rest.start, '\n', span_length(parser->rest));

        advance(parser, newline ? newline : parser->rest.end);
    } else if (accept(parser, "\n") || accept(parser, ";") || accept(parser, "&&")) {
        end_statement(parser, NULL);
    } else if (accept(parser, "||")) {
        end_statement(parser, NULL);
        parser->current.on_failure = true;
    } else if (at_redirection(parser->rest)) {
        return read_redirection(parser);
    } else if (starts_with(parser->rest, "|") || starts_with(parser->rest, "&")) {
        const char *sign = parser->rest.start;

        advance(parser, sign + 1);
        extend_statement(parser, sign, parser->line);
        end_statement(parser, *sign == '|' ? "a pipe" : "a command in the background");
    } else if (starts_with(parser->rest, "(") || starts_with(parser->rest, ")")) {
        read_bracket(parser);
    } else {
        return read_plain_word(parser);
    }
    return true;
}

bool statements_parse(struct statements *statements, struct span text, uint32_t *line, struct error *err)
{
    struct parser parser = { .rest = text, .line = *line, .statements = statements, .err = err };
    bool ok = true;

    *statements = (struct statements){ 0 };
    for (skip_blanks(&parser); ok && parser.rest.start < parser.rest.end; skip_blanks(&parser))
        ok = read_token(&parser);
    end_statement(&parser, NULL);
    if (!ok)
        *line = parser.line;
    return ok;
}

void statements_free(struct statements *statements)
{
    for (size_t i = 0; i < statements->count; i++)
        free(statements->items[i].words);
    free(statements->items);
    *statements = (struct statements){ 0 };
}
