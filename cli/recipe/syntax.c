#include "cli/recipe/syntax.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

size_t span_length(struct span span)
{
    return (size_t)(span.end - span.start);
}

bool span_is(struct span span, const char *text)
{
    return span_length(span) == strlen(text) && memcmp(span.start, text, span_length(span)) == 0;
}

struct span span_of(const char *text)
{
    return (struct span){ text, text + strlen(text) };
}

bool span_is_one_of(struct span span, const char *words)
{
    return span.start && text_has_word_of_length(words, span.start, span_length(span));
}

bool span_contains(struct span span, const char *text)
{
    return span.start && memmem(span.start, span_length(span), text, strlen(text)) != NULL;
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

/* `within` is the character that closes the enclosing quotation or substitution. */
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
    size_t *open_blocks; /* indexes of the statements that began them, the innermost last */
    size_t open_count;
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
        rest.start = starts_with(rest, "=(") ? skip_until(rest.start + 2, rest.end, ')', 0) : syntax_skip(rest);
        if (!rest.start)
            return error_set(parser->err, REMEDY("close it, or put a # before text that is no command"),
                             "a quotation or substitution is not closed, or is nested more than %d deep", MAX_NESTING);
    }
    *word = (struct span){ parser->rest.start, rest.start };
    advance(parser, rest.start);
    return true;
}

static const char *closer_of(const struct statement *head)
{
    return head->kind == STATEMENT_LOOP ? "done" : head->kind == STATEMENT_IF ? "fi" : "}";
}

static void match_blocks(struct parser *parser)
{
    struct statement *all = parser->statements->items;
    const size_t last = parser->statements->count - 1;

    if (all[last].kind == STATEMENT_COMMAND || all[last].kind == STATEMENT_THEN)
        return;
    if (all[last].kind != STATEMENT_CLOSE) {
        *ARRAY_APPEND(parser->open_blocks, parser->open_count) = last;
        return;
    }
    if (parser->open_count == 0)
        return;
    const size_t head = parser->open_blocks[parser->open_count - 1];

    if (span_is(all[last].text, closer_of(&all[head]))) {
        all[head].block_length = last - head;
        parser->open_count--;
    }
}

static void end_statement(struct parser *parser, const char *unsupported)
{
    struct statement *current = &parser->current;

    if (!current->text.start)
        return;
    current->unsupported = unsupported;
    *ARRAY_APPEND(parser->statements->items, parser->statements->count) = *current;
    *current = (struct statement){ 0 };
    match_blocks(parser);
}

static void link_statements(struct parser *parser, enum link link)
{
    end_statement(parser, NULL);
    parser->current.link = link;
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

    const bool is_input = *start == '<';

    advance(parser, start + 1);
    if (is_input && starts_with(parser->rest, "<"))
        return error_set(parser->err, REMEDY("remove it"), "here-documents (<<) are not supported in a recipe");
    while (accept(parser, ">") || accept(parser, "<"))
        ;
    const bool to_stream = accept(parser, "&");

    skip_blanks(parser);
    if (!read_word(parser, &target))
        return false;
    if (!is_input && !to_stream && !span_is(target, "/dev/null"))
        parser->current.target = target;
    extend_statement(parser, start, line);
    return true;
}

/* Reads the rest of `name() {`, after the opening bracket. */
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

static void add_word(struct parser *parser, struct span word, uint32_t line)
{
    extend_statement(parser, word.start, line);
    *ARRAY_APPEND(parser->current.words, parser->current.word_count) = word;
}

/* ((...)) is understood as the head of a loop, and as the condition of an `if`. */
static bool read_double_bracket(struct parser *parser)
{
    const struct statements *before = parser->statements;
    const char *start = parser->rest.start;
    const uint32_t line = parser->line;
    const bool is_head = parser->current.text.start != NULL;
    const bool expected = is_head ? parser->current.kind == STATEMENT_LOOP && parser->current.word_count == 1
                                  : before->count && before->items[before->count - 1].kind == STATEMENT_IF;
    const char *end =
        expected && starts_with(parser->rest, "((") ? skip_until(start + 1, parser->rest.end, ')', 0) : NULL;

    if (!end || end[-2] != ')')
        return false;
    advance(parser, end);
    add_word(parser, (struct span){ start, is_head ? end : start + 2 }, line);
    if (is_head) /* `do` may follow without a semicolon */
        end_statement(parser, NULL);
    return true;
}

/* Any other bracket is refused only when its statement is reached, so that errors are reported in the file's order. */
static void read_bracket(struct parser *parser)
{
    const char *start = parser->rest.start;
    const uint32_t line = parser->line;

    if (read_double_bracket(parser))
        return;
    advance(parser, start + 1);
    if (*start == '(' && read_function_head(parser))
        return;
    extend_statement(parser, start, line);
    end_statement(parser, "commands in round brackets");
}

/* Returns whether the first word of a statement is a keyword that stands by itself. */
static bool take_keyword(struct parser *parser, struct span word, uint32_t line)
{
    static const struct {
        const char *words;
        enum statement_kind kind;
    } keywords[] = {
        { "{", STATEMENT_GROUP }, { "if", STATEMENT_IF }, { "then", STATEMENT_THEN }, { "} done fi", STATEMENT_CLOSE }
    };

    for (size_t i = 0; i < ARRAY_SIZE(keywords); i++)
        if (span_is_one_of(word, keywords[i].words)) {
            extend_statement(parser, word.start, line);
            parser->current.kind = keywords[i].kind;
            end_statement(parser, NULL);
            return true;
        }
    return span_is_one_of(word, "do else elif");
}

static bool read_plain_word(struct parser *parser)
{
    const bool first = !parser->current.text.start;
    const uint32_t line = parser->line;
    struct span word;

    if (!read_word(parser, &word))
        return false;
    if (first && take_keyword(parser, word, line))
        return true;
    if (first && span_is_one_of(word, "for while until select"))
        parser->current.kind = STATEMENT_LOOP;
    /* Inside [[...]], && and < are not the shell's. */
    const char *test_end = span_is(word, "[[") ? memmem(word.end, span_length(parser->rest), " ]]", 3) : NULL;

    if (test_end)
        advance(parser, test_end + 3);
    add_word(parser, word, line);
    return true;
}

static void read_comment(struct parser *parser)
{
    const char *newline = memchr(parser->rest.start, '\n', span_length(parser->rest));
    const struct span comment = { parser->rest.start + 1, newline ? newline : parser->rest.end };
    const struct statements *before = parser->statements;

    if (parser->current.text.start)
        parser->current.comment = comment;
    else if (before->count && before->items[before->count - 1].line == parser->line)
        before->items[before->count - 1].comment = comment;
    advance(parser, comment.end);
}

static bool read_token(struct parser *parser)
{
    const char *start = parser->rest.start;

    if (starts_with(parser->rest, "#")) {
        read_comment(parser);
    } else if (accept(parser, "\n") || accept(parser, ";")) {
        end_statement(parser, NULL);
    } else if (accept(parser, "&&")) {
        link_statements(parser, LINK_AND);
    } else if (accept(parser, "||")) {
        link_statements(parser, LINK_OR);
    } else if (accept(parser, "|&") || accept(parser, "|")) {
        link_statements(parser, LINK_PIPE);
    } else if (at_redirection(parser->rest)) {
        return read_redirection(parser);
    } else if (accept(parser, "&")) {
        extend_statement(parser, start, parser->line);
        end_statement(parser, "commands in the background (&)");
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
    free(parser.open_blocks);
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
