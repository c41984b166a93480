/* Follows statements: assignments, functions and the exit trap. Every command is taken to succeed. */
#include "base/memory.h"
#include "cli/recipe/shell.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool follow_statements(struct shell *shell, const struct statement *first, const struct statement *end);

bool shell_descend(struct shell *shell)
{
    return ++shell->depth <= MAX_NESTING ||
           error_set(shell->err, REMEDY("write it out"), "brackets or calls are nested more than %d deep", MAX_NESTING);
}

static bool is_assignment(struct span word)
{
    const char *after_name = word.start + syntax_name_length(word);

    return after_name > word.start && after_name < word.end && *after_name == '=';
}

static bool assign(struct shell *shell, struct span word)
{
    const struct span name = { word.start, word.start + syntax_name_length(word) };
    struct values fields = { 0 };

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
    const json_t *index = json_object_get(shell->names, key);

    free(key);
    return index ? &shell->functions[json_integer_value(index)] : NULL;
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

static bool follow_statement(struct shell *shell, const struct statement *statement)
{
    size_t first = 0;

    if (!command_check(shell, statement))
        return false;
    if (statement->on_failure)
        return true;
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

/* Returns its closing brace, or NULL on failure. */
static const struct statement *define_function(struct shell *shell, const struct statement *head,
                                               const struct statement *end)
{
    const struct statement *close = head + 1;

    while (close < end && close->kind == STATEMENT_COMMAND)
        close++;
    if (close == end || close->kind != STATEMENT_CLOSE || shell->depth > 0) {
        error_record(shell->err, REMEDY("define each function by itself, and end it with }"),
                     "the function %.*s is not closed, or is inside or around another",
                     SPAN_FOR_MESSAGE(head->words[0]));
        return NULL;
    }
    char *key = xasprintf("%.*s()", (int)(head->words[0].end - head->words[0].start), head->words[0].start);

    json_object_set_new_nocheck(shell->names, key, json_integer((json_int_t)shell->function_count));
    *ARRAY_APPEND(shell->functions, shell->function_count) = (struct function){ head + 1, close };
    free(key);
    return close;
}

static bool follow_statements(struct shell *shell, const struct statement *first, const struct statement *end)
{
    const uint32_t outer_line = shell->line;

    for (const struct statement *statement = first; statement < end && !shell->exited; statement++) {
        shell->line = statement->line;
        if (statement->kind == STATEMENT_CLOSE)
            return error_set(shell->err, REMEDY("remove it"), "this } closes no function");
        if (statement->kind == STATEMENT_FUNCTION)
            statement = define_function(shell, statement, end);
        else if (!follow_statement(shell, statement))
            return false;
        if (!statement)
            return false;
    }
    shell->line = outer_line;
    return true;
}

static bool follow_all(struct shell *shell, const struct statements *statements)
{
    return !statements->count || follow_statements(shell, statements->items, statements->items + statements->count);
}

static bool follow_nested_text(struct shell *shell, struct span text)
{
    struct statements statements = { 0 };
    const bool ok = shell_descend(shell) && statements_parse(&statements, text, &shell->line, shell->err) &&
                    follow_all(shell, &statements);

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
    const bool ok = follow_nested_text(shell, (struct span){ action, action + strlen(action) });

    free(action);
    return ok;
}

/* With plain line endings, and without blanks before them, which would undo a continuation. */
static char *read_text(struct lines *lines, size_t *length, struct error *err)
{
    char *text;
    FILE *out = xmemstream(&text, length);

    while (lines_next(lines, err)) {
        size_t kept = strlen(lines->text);

        if (strchr(lines->text, '\033')) {
            error_record(err, REMEDY("save it as plain text"),
                         "the line has a terminal's escape codes, such as colours");
            lines_blame(lines, err);
            break;
        }
        while (kept && (lines->text[kept - 1] == ' ' || lines->text[kept - 1] == '\t'))
            kept--;
        fwrite(lines->text, 1, kept, out);
        fputc('\n', out);
    }
    fclose(out);
    return text;
}

bool script_read(struct script *script, struct lines *lines, const struct machine *machine, struct access *access,
                 struct error *err)
{
    size_t length;
    char *text = read_text(lines, &length, err);
    struct shell shell = { .script = script,
                           .name = lines->name,
                           .machine = machine,
                           .access = access,
                           .err = err,
                           .line = 1,
                           .names = json_object() };
    struct statements statements = { 0 };
    bool ok = !error_is_set(err);

    *script = (struct script){ 0 };
    if (ok) {
        ok = statements_parse(&statements, (struct span){ text, text + length }, &shell.line, err) &&
             follow_all(&shell, &statements) && follow_exit_trap(&shell);
        if (!ok)
            error_context(err, "%s:%" PRIu32, lines->name, shell.line);
    }
    regmap_free(&shell.written_bits);
    regmap_free(&shell.last_write);
    free(shell.on_exit);
    free(shell.functions);
    values_free(&shell.variables);
    json_decref(shell.names);
    statements_free(&statements);
    free(text);
    return ok;
}

void script_free(struct script *script)
{
    free(script->steps);
    free(script->workload);
    notes_free(&script->notes);
    *script = (struct script){ 0 };
}
