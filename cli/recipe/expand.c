/* Quotes, variables and substitutions. */
#include "base/memory.h"
#include "base/text.h"
#include "cli/recipe/shell.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_WORD = 4096,
    MAX_EFFORT = 64 << 20,
    EFFORT_OF_A_WORD = 32
};

#define LIST_LENGTH UINT64_MAX

void values_free(struct values *values)
{
    for (size_t i = 0; i < values->count; i++)
        free(values->items[i].text);
    free(values->items);
    *values = (struct values){ 0 };
}

struct shell_number value_number(const struct value *value, bool hexadecimal)
{
    const struct shell_number unknown = { .kind = VALUE_UNKNOWN };
    const bool prefixed = text_equal_any_case(value->text, "0x");
    const bool negative = !hexadecimal && value->text[0] == '-';
    uint64_t bits;

    if (value->number.kind == VALUE_KNOWN)
        return text_to_number_in_base(value->text + negative, hexadecimal ? 16 : 0, &bits)
                   ? (struct shell_number){ .bits = negative ? -bits : bits }
                   : unknown;
    if (value->notation == NOTATION_BARE_HEX)
        return prefixed || (hexadecimal && !value->text[0]) ? value->number : unknown;
    return !value->text[0] && (value->notation == NOTATION_C_HEX || !hexadecimal) ? value->number : unknown;
}

static struct value *find_variable(const struct shell *shell, struct span name)
{
    const size_t *index = map_find(&shell->names, name.start, span_length(name));

    return index ? &shell->variables.items[*index] : NULL;
}

const struct value *shell_variable(struct shell *shell, struct span name)
{
    const struct value *value = find_variable(shell, name);

    if (name.end - name.start == 1 && isdigit((unsigned char)*name.start) && shell->arguments &&
        (size_t)(*name.start - '0') < shell->arguments->count)
        value = &shell->arguments->items[*name.start - '0'];
    if (value && value->number.kind == VALUE_READ && shell->printing)
        shell->script->steps[value->number.step].kind = STEP_READ;
    return value;
}

static void set_variable(struct shell *shell, struct span name, struct value value)
{
    struct value *variable = find_variable(shell, name);

    if (!variable) {
        map_enter(&shell->names, name.start, span_length(name), shell->variables.count);
        variable = ARRAY_APPEND(shell->variables.items, shell->variables.count);
    }
    free(variable->text);
    *variable = value;
    if (shell->doubt.line)
        variable->number.kind = VALUE_UNKNOWN;
}

struct value value_copy(const struct value *value)
{
    return (struct value){ xstrdup(value->text), value->number, value->notation };
}

/* A list is kept as the variables NAME[0], NAME[1] and so on. NAME[#] has its length, and NAME its first element. */
static char *element_name(struct span name, uint64_t index)
{
    const int length = (int)span_length(name);

    return index == LIST_LENGTH ? xasprintf("%.*s[#]", length, name.start)
                                : xasprintf("%.*s[%" PRIu64 "]", length, name.start, index);
}

static void assign_element(struct shell *shell, struct span name, uint64_t index, struct value value)
{
    char *key = element_name(name, index);

    set_variable(shell, span_of(key), value);
    free(key);
}

static const struct value *find_element(struct shell *shell, struct span name, uint64_t index)
{
    char *key = element_name(name, index);
    const struct value *value = shell_variable(shell, span_of(key));

    free(key);
    return value;
}

void shell_assign(struct shell *shell, struct span name, struct value value)
{
    if (find_element(shell, name, 0))
        assign_element(shell, name, 0, value_copy(&value));
    set_variable(shell, name, value);
}

void shell_assign_list(struct shell *shell, struct span name, struct values elements)
{
    struct value length = { .text = xasprintf("%zu", elements.count) };

    for (size_t i = 0; i < elements.count; i++) {
        assign_element(shell, name, i, value_copy(&elements.items[i]));
        if (elements.items[i].number.kind == VALUE_UNKNOWN) /* it may stand for any number of words */
            length.number.kind = VALUE_UNKNOWN;
    }
    assign_element(shell, name, LIST_LENGTH, length);
    set_variable(shell, name, elements.count ? value_copy(elements.items) : (struct value){ .text = xstrdup("") });
}

/* The field being made from a word. */
struct field_maker {
    struct shell *shell;
    struct span word;
    struct values *fields;
    bool split;
    bool begun; /* quotes begin a field that may stay empty */
    struct value value;
    size_t length;
    char text[MAX_WORD];
};

bool shell_spend(struct shell *shell, size_t effort)
{
    shell->effort += effort;
    return shell->effort <= MAX_EFFORT ||
           error_set(shell->err, REMEDY("look for a function or variable that grows without end, or split the recipe"),
                     "the recipe expands to more than the limit of %d bytes", MAX_EFFORT);
}

static bool end_field(struct field_maker *maker)
{
    struct value *value = &maker->value;

    if (!maker->begun)
        return true;
    value->text = value->number.kind == VALUE_UNKNOWN ? xasprintf("%.*s", SPAN_FOR_MESSAGE(maker->word))
                                                      : xstrndup(maker->text, maker->length);
    *ARRAY_APPEND(maker->fields->items, maker->fields->count) = *value;
    *value = (struct value){ 0 };
    maker->length = 0;
    maker->begun = false;
    return shell_spend(maker->shell, EFFORT_OF_A_WORD);
}

static bool add_character(struct field_maker *maker, char character)
{
    if (maker->length == MAX_WORD)
        return error_set(maker->shell->err, REMEDY("shorten it"), "a word is longer than the limit of %d bytes",
                         MAX_WORD);
    if (maker->value.number.kind == VALUE_READ)
        maker->value.number.kind = VALUE_UNKNOWN;
    maker->text[maker->length++] = character;
    maker->begun = true;
    return shell_spend(maker->shell, 1);
}

static bool add_value(struct field_maker *maker, const struct value *value, bool quoted)
{
    const bool splits = maker->split && !quoted;

    for (const char *at = value->text; value->number.kind != VALUE_UNKNOWN && *at; at++)
        if (!(splits && isspace((unsigned char)*at) ? end_field(maker) : add_character(maker, *at)))
            return false;
    if (value->number.kind == VALUE_KNOWN)
        return true;
    if (maker->value.number.kind == VALUE_KNOWN)
        maker->value = (struct value){ .number = value->number, .notation = value->notation };
    else
        maker->value.number.kind = VALUE_UNKNOWN;
    maker->begun = true;
    return true;
}

static bool add_unknown(struct field_maker *maker)
{
    maker->value.number.kind = VALUE_UNKNOWN;
    maker->begun = true;
    return true;
}

static bool add_number(struct field_maker *maker, struct shell_number number)
{
    char digits[24] = "";

    if (number.kind == VALUE_KNOWN)
        snprintf(digits, sizeof digits, "%" PRId64, (int64_t)number.bits);
    return add_value(maker, &(struct value){ digits, number, NOTATION_DECIMAL }, true);
}

static bool add_arithmetic(struct field_maker *maker, struct span expression)
{
    struct shell_number number;

    return arithmetic_evaluate(maker->shell, expression, &number) && add_number(maker, number);
}

static bool add_output(struct field_maker *maker, struct span command, bool quoted)
{
    struct values output = { 0 };

    if (asks_for_cpu_count(command))
        return add_number(maker, (struct shell_number){ .bits = cpuset_count(&maker->shell->machine->online) });
    const bool ok = shell_capture(maker->shell, command, &output) &&
                    (output.count == 1 ? add_value(maker, output.items, quoted) : add_unknown(maker));

    values_free(&output);
    return ok;
}

/* Each element is a word of its own, or with `indexes` its number is. */
static bool add_elements(struct field_maker *maker, struct span name, uint64_t length, bool indexes, bool quoted)
{
    for (uint64_t i = 0; i < length; i++) {
        if (i && !(maker->split ? end_field(maker) : add_character(maker, ' ')))
            return false;
        if (!(indexes ? add_number(maker, (struct shell_number){ .bits = i })
                      : add_value(maker, find_element(maker->shell, name, i), quoted)))
            return false;
    }
    return true;
}

/* NAME[INDEX], NAME[@], #NAME[@] or !NAME[@]. */
static bool add_from_list(struct field_maker *maker, struct span text, bool quoted)
{
    const char *start = text.start + (*text.start == '#' || *text.start == '!');
    const struct span name = { start, start + syntax_name_length((struct span){ start, text.end }) };
    const struct span subscript = { name.end + 1, text.end - 1 };
    const struct value *stored_length = find_element(maker->shell, name, LIST_LENGTH);
    struct shell_number index;

    if (*name.end != '[' || !stored_length || stored_length->number.kind != VALUE_KNOWN)
        return add_unknown(maker);
    const struct shell_number length = value_number(stored_length, false);

    if (span_is_one_of(subscript, "@ *"))
        return *text.start == '#' ? add_number(maker, length)
                                  : add_elements(maker, name, length.bits, *text.start == '!', quoted);
    if (!arithmetic_evaluate(maker->shell, subscript, &index))
        return false;
    if (start > text.start || index.kind != VALUE_KNOWN || index.bits >= length.bits)
        return add_unknown(maker);
    return add_value(maker, find_element(maker->shell, name, index.bits), quoted);
}

static bool add_parts(struct field_maker *maker, struct span text, bool quoted);

static size_t parameter_length(struct span text)
{
    if (text.start < text.end && (isdigit((unsigned char)*text.start) || strchr("@*#?$!", *text.start)))
        return 1;
    return syntax_name_length(text);
}

/* NAME, NAME:-DEFAULT or NAME:?MESSAGE. The environment is never consulted: a recipe means the same for everyone. */
static bool add_parameter(struct field_maker *maker, struct span text, bool quoted)
{
    const struct span name = { text.start, text.start + parameter_length(text) };
    const struct value *value = shell_variable(maker->shell, name);
    const char *sign = name.end + (name.end < text.end && *name.end == ':');

    if (name.end == text.end || (sign < text.end && *sign == '?'))
        return value ? add_value(maker, value, quoted) : add_unknown(maker);
    if (sign == text.end || *sign != '-')
        return add_unknown(maker);
    if (value && (sign == name.end || value->number.kind != VALUE_KNOWN || value->text[0]))
        return add_value(maker, value, quoted);
    struct values fallback = { 0 };
    const bool ok = expand_word(maker->shell, (struct span){ sign + 1, text.end }, false, &fallback) &&
                    add_value(maker, fallback.items, quoted);

    values_free(&fallback);
    return ok;
}

/* `part` starts with a dollar sign and ends with its closing bracket. */
static bool add_substitution(struct field_maker *maker, struct span part, bool quoted)
{
    const struct span inside = { part.start + 2, part.end - 1 };

    if (part.start[1] == '{')
        return inside.end[-1] == ']' ? add_from_list(maker, inside, quoted) : add_parameter(maker, inside, quoted);
    if (inside.end - inside.start >= 2 && *inside.start == '(' && inside.end[-1] == ')')
        return add_arithmetic(maker, (struct span){ inside.start + 1, inside.end - 1 });
    return add_output(maker, inside, quoted);
}

static bool add_literally(struct field_maker *maker, struct span text)
{
    maker->begun = true;
    for (const char *at = text.start; at < text.end; at++)
        if (!add_character(maker, *at))
            return false;
    return true;
}

/* Adds what starts `text`, and moves past it. */
static bool add_part(struct field_maker *maker, struct span *text, bool quoted)
{
    const char *start = text->start;
    const size_t name_length = *start == '$' ? parameter_length((struct span){ start + 1, text->end }) : 0;

    text->start = name_length || (quoted && *start == '\'') ? start + 1 + name_length : syntax_skip(*text);
    if (!text->start)
        return error_set(maker->shell->err, REMEDY("close it"), "a quotation or substitution is not closed");
    const struct span part = { start, text->start };
    const struct span inside = { start + 1, part.end - 1 };

    if (name_length)
        return add_parameter(maker, (struct span){ start + 1, part.end }, quoted);
    if (part.end == start + 1)
        return add_character(maker, *start);
    switch (*start) {
    case '\\':
        return start[1] == '\n' || add_character(maker, start[1]);
    case '\'':
        return add_literally(maker, inside);
    case '"':
        maker->begun = true;
        return add_parts(maker, inside, true);
    case '`':
        return add_output(maker, inside, quoted);
    default:
        return add_substitution(maker, part, quoted);
    }
}

static bool add_parts(struct field_maker *maker, struct span text, bool quoted)
{
    while (text.start < text.end)
        if (!add_part(maker, &text, quoted))
            return false;
    return true;
}

static bool add_arguments(struct field_maker *maker)
{
    const struct values *arguments = maker->shell->arguments;

    for (size_t i = 1; i < arguments->count; i++) {
        maker->begun = true;
        if (!add_value(maker, &arguments->items[i], true) || !end_field(maker))
            return false;
    }
    return true;
}

bool expand_word(struct shell *shell, struct span word, bool split, struct values *fields)
{
    struct field_maker maker = { .shell = shell, .word = word, .fields = fields, .split = split, .begun = !split };

    if (split && shell->arguments && (span_is(word, "\"$@\"") || span_is(word, "$@") || span_is(word, "$*")))
        return add_arguments(&maker);
    const bool ok = shell_descend(shell) && shell_spend(shell, (size_t)(word.end - word.start)) &&
                    add_parts(&maker, word, false) && end_field(&maker);

    shell->depth--;
    return ok;
}
