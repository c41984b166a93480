/* Follows statements: assignments, functions, conditions and the exit trap. Every command is taken to succeed. */
#include "base/memory.h"
#include "cli/recipe/pasted.h"
#include "cli/recipe/shell.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool follow_statements(struct shell *shell, const struct statement *first, const struct statement *end);

bool shell_descend(struct shell *shell)
{
    return ++shell->depth <= MAX_NESTING ||
           error_set(shell->err, REMEDY("write the inner ones out as plain lines"),
                     "brackets, blocks or calls are nested more than %d deep", MAX_NESTING);
}

static bool is_assignment(struct span word)
{
    const char *after_name = word.start + syntax_name_length(word);

    return after_name > word.start && after_name < word.end && *after_name == '=';
}

bool shell_check_certain(struct shell *shell)
{
    return !shell->doubt.line ||
           error_set(shell->err,
                     REMEDY("remove the condition or spell out the list, and keep the lines that should run"),
                     "whether this line runs depends on the %s on line %" PRIu32 ", which msrstat cannot evaluate",
                     shell->doubt.what, shell->doubt.line);
}

static bool assign_list(struct shell *shell, struct span name, struct span inside)
{
    struct statements rows;
    struct values elements = { 0 };
    uint32_t line = shell->line;
    bool ok = statements_parse(&rows, inside, &line, shell->err);

    for (size_t row = 0; row < rows.count; row++)
        for (size_t i = 0; ok && i < rows.items[row].word_count; i++)
            ok = expand_list_word(shell, rows.items[row].words[i], &elements);
    shell_assign_list(shell, name, elements);
    values_free(&elements);
    statements_free(&rows);
    return ok;
}

static bool assign(struct shell *shell, struct span word)
{
    const struct span name = { word.start, word.start + syntax_name_length(word) };
    struct values fields = { 0 };

    if (word.end - name.end >= 3 && name.end[1] == '(' && word.end[-1] == ')')
        return assign_list(shell, name, (struct span){ name.end + 2, word.end - 1 });
    if (!expand_word(shell, (struct span){ name.end + 1, word.end }, false, &fields)) {
        values_free(&fields);
        return false;
    }
    shell_assign(shell, name, fields.items[0]);
    free(fields.items);
    return true;
}

static bool declares(struct span word)
{
    return span_is(word, "export") || span_is(word, "readonly");
}

static const struct function *find_function(const struct shell *shell, const struct value *name)
{
    char *key = xasprintf("%s()", name->text);
    const size_t *index = map_find_text(&shell->names, key);

    free(key);
    return index ? &shell->functions[*index] : NULL;
}

static bool call(struct shell *shell, struct function function, const struct values *words)
{
    const struct values *outer = shell->arguments;

    shell->arguments = words;
    const bool ok = shell_descend(shell) && follow_statements(shell, function.first, function.end);

    shell->depth--;
    shell->arguments = outer;
    return ok;
}

static bool follow_command(struct shell *shell, const struct statement *statement, size_t first)
{
    const bool was_printing = shell->printing;
    struct values words = { 0 };
    bool ok = true;

    shell->printing =
        was_printing || span_is(statement->words[first], "echo") || span_is(statement->words[first], "printf");
    for (size_t i = first; ok && i < statement->word_count; i++)
        ok = expand_word(shell, statement->words[i], true, &words);
    shell->printing = was_printing;
    if (ok && words.count) {
        const struct function *function = find_function(shell, words.items);

        ok = function ? call(shell, *function, &words) : command_follow(shell, statement, words);
    }
    values_free(&words);
    return ok;
}

static bool follow_simple_command(struct shell *shell, const struct statement *statement)
{
    size_t first = 0;

    shell->tested = false;
    while (first < statement->word_count && is_assignment(statement->words[first]))
        first++;
    /* Assignments before a command are for its environment only. */
    if (first < statement->word_count && !declares(statement->words[first]))
        return follow_command(shell, statement, first);
    for (size_t i = 0; i < statement->word_count; i++)
        if (is_assignment(statement->words[i]) && !assign(shell, statement->words[i]))
            return false;
    return true;
}

static bool define_function(struct shell *shell, const struct statement *head)
{
    if (shell->depth > 0)
        return error_set(shell->err, REMEDY("define it at the top level of the recipe"),
                         "the function %.*s is defined inside another function or a block",
                         SPAN_FOR_MESSAGE(head->words[0]));
    *map_enter_printed(&shell->names, 0, "%.*s()", (int)span_length(head->words[0]), head->words[0].start) =
        shell->function_count;
    *ARRAY_APPEND(shell->functions, shell->function_count) = (struct function){ head + 1, head + head->block_length };
    return true;
}

bool shell_follow_block(struct shell *shell, const struct statement *head)
{
    const bool ok = shell_descend(shell) && follow_statements(shell, head + 1, head + head->block_length);

    shell->depth--;
    return ok;
}

static bool follow_statement(struct shell *shell, const struct statement *statement)
{
    if (!command_check(shell, statement) || !shell_spend(shell, 1))
        return false;
    if (statement->kind == STATEMENT_COMMAND)
        return follow_simple_command(shell, statement);
    if (statement->kind == STATEMENT_CLOSE)
        return error_set(shell->err, REMEDY("remove it, or add the line that opens its block"),
                         "this '%.*s' closes no block", SPAN_FOR_MESSAGE(statement->text));
    if (!statement->block_length)
        return error_set(shell->err, REMEDY("end a loop with done, an if with fi, and a function with }"),
                         "the block that begins with '%.*s' is not closed", SPAN_FOR_MESSAGE(statement->text));
    if (statement->kind == STATEMENT_FUNCTION)
        return define_function(shell, statement);
    return statement->kind == STATEMENT_LOOP ? follow_loop(shell, statement) : shell_follow_block(shell, statement);
}

/* A list of commands that are joined by &&, || and |. */
struct chain {
    bool has_test;
    bool skipping; /* the current pipeline follows ||, and what came before it succeeded */
    bool doubtful; /* the current pipeline depends on a test */
};

static void extend_chain(struct chain *chain, enum link link)
{
    if (link == LINK_NONE)
        *chain = (struct chain){ 0 };
    if (link == LINK_AND || link == LINK_OR) {
        chain->doubtful = chain->has_test;
        chain->skipping = link == LINK_OR && !chain->has_test;
    }
}

/* Conditions are never evaluated. What depends on one is read all the same, to make sure that it is housekeeping. */
static bool follow_statements(struct shell *shell, const struct statement *first, const struct statement *end)
{
    const uint32_t outer_line = shell->line;
    const struct span outer_comment = shell->comment;
    const struct doubt outer_doubt = shell->doubt;
    struct doubt doubt = outer_doubt;
    struct chain chain = { 0 };

    for (const struct statement *next = first; next < end && !shell->exited; next += next->block_length + 1) {
        extend_chain(&chain, next->link);
        shell->line = next->line;
        shell->comment = outer_comment.start || next->kind != STATEMENT_COMMAND ? outer_comment : next->comment;
        if (next->kind == STATEMENT_THEN && !doubt.line)
            doubt = (struct doubt){ outer_line, "condition" };
        shell->doubt = chain.doubtful && !doubt.line ? (struct doubt){ next->line, "condition" } : doubt;
        if (chain.skipping || next->kind == STATEMENT_THEN)
            continue;
        if (!follow_statement(shell, next))
            return false;
        chain.has_test = chain.has_test || shell->tested;
    }
    shell->line = outer_line;
    shell->comment = outer_comment;
    shell->doubt = outer_doubt;
    return true;
}

static bool follow_all(struct shell *shell, const struct statements *statements)
{
    return !statements->count || follow_statements(shell, statements->items, statements->items + statements->count);
}

static bool follow_nested_text(struct shell *shell, struct span text)
{
    struct statements statements = { 0 };
    bool ok = shell_descend(shell) && statements_parse(&statements, text, &shell->line, shell->err);

    /* This text may be freed before the steps are. */
    for (size_t i = 0; i < statements.count; i++)
        statements.items[i].comment = (struct span){ 0 };
    ok = ok && follow_all(shell, &statements);
    shell->depth--;
    statements_free(&statements);
    return ok;
}

bool shell_capture(struct shell *shell, struct span text, struct values *output)
{
    struct values *outer = shell->output;

    shell->output = output;
    const bool ok = follow_nested_text(shell, text);

    shell->output = outer;
    shell->exited = false;
    return ok;
}

static bool follow_exit_trap(struct shell *shell)
{
    char *action = shell->on_exit;

    if (!action)
        return true;
    shell->on_exit = NULL;
    shell->exited = false;
    shell->line = shell->on_exit_line;
    const bool ok = follow_nested_text(shell, span_of(action));

    free(action);
    return ok;
}

bool script_read(struct script *script, struct lines *lines, const struct machine *machine, struct access *access,
                 struct error *err)
{
    *script = (struct script){ 0 };
    script->text = read_pasted_text(lines, &script->notes, err);
    struct shell shell = {
        .script = script, .name = lines->name, .machine = machine, .access = access, .err = err, .line = 1
    };
    struct statements statements = { 0 };
    bool ok = !error_is_set(err);

    if (ok) {
        ok = statements_parse(&statements, span_of(script->text), &shell.line, err) &&
             follow_all(&shell, &statements) && follow_exit_trap(&shell);
        if (!ok)
            error_context(err, "%s:%" PRIu32, lines->name, shell.line);
    }
    housekeeping_report(&shell);
    regmap_free(&shell.written_bits);
    regmap_free(&shell.last_write);
    free(shell.on_exit);
    free(shell.functions);
    values_free(&shell.variables);
    map_free(&shell.names);
    statements_free(&statements);
    return ok;
}

void script_free(struct script *script)
{
    free(script->steps);
    for (size_t i = 0; i < script->pause_count; i++)
        free(script->pauses[i].command);
    free(script->pauses);
    free(script->text);
    notes_free(&script->notes);
    *script = (struct script){ 0 };
}
