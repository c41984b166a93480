/* Writes out `for` loops over fixed lists and ranges: words, {0..3}, {a,b}, $(seq ...) and ((i = 0; i < 4; i++)). */
#include "base/memory.h"
#include "base/text.h"
#include "cli/recipe/shell.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct range {
    int64_t first, last, step;
    int width; /* to which its numbers are padded with zeros */
};

static bool within_limit(struct shell *shell, uint64_t rounds)
{
    return rounds <= MAX_LOOP_ROUNDS ||
           error_set(shell->err, REMEDY("check the loops' bounds; wrmsr -a writes to every CPU without a loop"),
                     "the recipe's loops make more than the limit of %d rounds", MAX_LOOP_ROUNDS);
}

/* Bounds stay within 48 bits, so that no sum of them overflows. */
static bool read_bound(const char *text, int base, int64_t *bound)
{
    uint64_t magnitude;

    if (!text_to_number_in_base(text + (*text == '-'), base, &magnitude) || magnitude >> 48)
        return false;
    *bound = *text == '-' ? -(int64_t)magnitude : (int64_t)magnitude;
    return true;
}

static uint64_t range_length(struct range range)
{
    const bool empty = range.step > 0 ? range.last < range.first : range.last > range.first;

    return empty ? 0 : (uint64_t)((range.last - range.first) / range.step) + 1;
}

bool follow_seq(struct shell *shell, struct values words)
{
    int64_t numbers[3];
    const size_t count = words.count - 1;
    bool known = count >= 1 && count <= 3;
    char *text;
    size_t length;

    for (size_t i = 0; known && i < count; i++) {
        const struct value *word = &words.items[i + 1];

        known = word->number.kind == VALUE_KNOWN &&
                read_bound(word->text, text_after(word->text, "0x") ? 16 : 10, &numbers[i]);
    }
    if (!known || (count == 3 && numbers[1] == 0)) {
        command_print(shell, NULL);
        return true;
    }
    const struct range range = { count > 1 ? numbers[0] : 1, numbers[count - 1], count == 3 ? numbers[1] : 1, 0 };

    if (!within_limit(shell, range_length(range)) || !shell_spend(shell, 8 * range_length(range)))
        return false;
    FILE *out = xmemstream(&text, &length);

    for (uint64_t i = 0; i < range_length(range); i++)
        fprintf(out, "%s%" PRId64, i ? "\n" : "", range.first + (int64_t)i * range.step);
    fclose(out);
    command_print(shell, text);
    free(text);
    return true;
}

/* Only `expr A + B` and `expr A - B`, with which older scripts compute the end of a range. */
bool follow_expr(struct shell *shell, struct values words)
{
    int64_t left, right;
    char result[24];
    bool known = words.count == 4;

    for (size_t i = 1; known && i < words.count; i++)
        known = words.items[i].number.kind == VALUE_KNOWN;
    known = known && text_has_word("+ -", words.items[2].text) && read_bound(words.items[1].text, 10, &left) &&
            read_bound(words.items[3].text, 10, &right);
    if (known)
        snprintf(result, sizeof result, "%" PRId64, words.items[2].text[0] == '+' ? left + right : left - right);
    command_print(shell, known ? result : NULL);
    return true;
}

/* ---- Braces */

/* FIRST..LAST[..STEP], in decimal. It changes the text. */
static bool read_brace_range(char *first, struct range *range)
{
    char *last = strstr(first, "..");
    char *step = last ? strstr(last + 2, "..") : NULL;

    if (!last)
        return false;
    *last = '\0';
    last += 2;
    if (step)
        *step = '\0';
    *range = (struct range){ .step = 1 };
    if (!read_bound(first, 10, &range->first) || !read_bound(last, 10, &range->last) ||
        (step && (!read_bound(step + 2, 10, &range->step) || range->step == 0)))
        return false;
    range->step = range->first <= range->last ? llabs(range->step) : -llabs(range->step);
    if ((first[0] == '0' && first[1]) || (last[0] == '0' && last[1]))
        range->width = (int)(strlen(first) > strlen(last) ? strlen(first) : strlen(last));
    return true;
}

static bool expand_with(struct shell *shell, struct span word, struct span braces, const char *choice,
                        struct values *fields)
{
    char *text = xasprintf("%.*s%s%.*s", (int)(braces.start - word.start), word.start, choice,
                           (int)(word.end - braces.end), braces.end);
    const bool ok =
        shell_descend(shell) && shell_spend(shell, strlen(text)) && expand_list_word(shell, span_of(text), fields);

    shell->depth--;
    free(text);
    return ok;
}

static bool add_unknown_word(struct span word, struct values *fields)
{
    *ARRAY_APPEND(fields->items, fields->count) =
        (struct value){ .text = xasprintf("%.*s", SPAN_FOR_MESSAGE(word)), .number.kind = VALUE_UNKNOWN };
    return true;
}

static bool expand_braces(struct shell *shell, struct span word, struct span braces, struct values *fields)
{
    char *inside = xstrndup(braces.start + 1, span_length(braces) - 2);
    struct range range;
    bool ok = true;

    if (strchr(inside, ',') && !strpbrk(inside, "{'\"`(\\")) {
        for (char *rest = inside; ok && rest;)
            ok = expand_with(shell, word, braces, strsep(&rest, ","), fields);
    } else if (read_brace_range(inside, &range)) {
        ok = within_limit(shell, range_length(range));
        for (uint64_t i = 0; ok && i < range_length(range); i++) {
            char *number = xasprintf("%0*" PRId64, range.width, range.first + (int64_t)i * range.step);

            ok = expand_with(shell, word, braces, number, fields);
            free(number);
        }
    } else {
        add_unknown_word(word, fields);
    }
    free(inside);
    return ok;
}

bool expand_list_word(struct shell *shell, struct span word, struct values *fields)
{
    for (const char *at = word.start; at && at < word.end; at = syntax_skip((struct span){ at, word.end })) {
        const char *closing = *at == '{' ? memchr(at, '}', (size_t)(word.end - at)) : NULL;

        if (closing)
            return expand_braces(shell, word, (struct span){ at, closing + 1 }, fields);
        if (strchr("*?[", *at)) /* a pattern of file names */
            return add_unknown_word(word, fields);
    }
    return expand_word(shell, word, true, fields) && within_limit(shell, fields->count);
}

/* ---- Loops */

static bool follow_round(struct shell *shell, const struct statement *head)
{
    return within_limit(shell, ++shell->rounds) && shell_follow_block(shell, head);
}

/* Such a loop is accepted if it holds only housekeeping. */
static bool follow_unknown_rounds(struct shell *shell, const struct statement *head, struct span name)
{
    const struct doubt outer = shell->doubt;

    shell->doubt = outer.line ? outer : (struct doubt){ head->line, "list or range of the loop" };
    shell_assign(shell, name, (struct value){ .text = xstrdup("") });
    const bool ok = follow_round(shell, head);

    shell->doubt = outer;
    return ok;
}

static bool follow_list(struct shell *shell, const struct statement *head)
{
    struct values list = { 0 };
    bool ok = true;
    bool known = true;

    for (size_t i = 3; ok && i < head->word_count; i++)
        ok = expand_list_word(shell, head->words[i], &list);
    for (size_t i = 0; i < list.count; i++)
        known = known && list.items[i].number.kind != VALUE_UNKNOWN;
    if (ok && !known)
        ok = follow_unknown_rounds(shell, head, head->words[1]);
    for (size_t i = 0; ok && known && i < list.count && !shell->exited; i++) {
        shell_assign(shell, head->words[1], value_copy(&list.items[i]));
        ok = follow_round(shell, head);
    }
    values_free(&list);
    return ok;
}

/* ((NAME = FIRST; NAME < BOUND; NAME++)), as expressions that arithmetic_evaluate takes. */
struct counting_loop {
    struct span name;
    char *first, *bound, *next;
    bool while_less, while_equal, while_greater;
};

/* What follows the loop's variable at the start of a clause, or NULL. */
static const char *after_variable(const struct counting_loop *loop, const char *clause)
{
    const size_t length = span_length(loop->name);

    clause += *clause == '$';
    return strncmp(clause, loop->name.start, length) == 0 && syntax_name_length(span_of(clause)) == length
               ? clause + length + strspn(clause + length, " \t")
               : NULL;
}

static char *next_value(const struct counting_loop *loop, const char *clause)
{
    const int length = (int)span_length(loop->name);
    const bool prefixed = text_after(clause, "++") || text_after(clause, "--");
    const char *change = after_variable(loop, prefixed ? clause + 2 : clause);

    if (!change || (prefixed && *change))
        return NULL;
    if (prefixed || text_has_word("++ --", change))
        return xasprintf("%.*s %c 1", length, loop->name.start, prefixed ? *clause : *change);
    if (*change && strchr("+-*", *change) && change[1] == '=')
        return xasprintf("%.*s %c (%s)", length, loop->name.start, *change, change + 2);
    return *change == '=' ? xstrdup(change + 1) : NULL;
}

/* The loop's name points into `text`, which is changed. */
static bool read_counting_loop(struct counting_loop *loop, char *text)
{
    char *clauses[3];

    for (size_t i = 0; i < ARRAY_SIZE(clauses); i++) {
        if (!text)
            return false;
        clauses[i] = text_trim(strsep(&text, ";"));
    }
    loop->name = (struct span){ clauses[0], clauses[0] + syntax_name_length(span_of(clauses[0])) };
    const char *start = after_variable(loop, clauses[0]);
    const char *test = after_variable(loop, clauses[1]);

    if (text || !span_length(loop->name) || !start || *start != '=' || !test ||
        !(*test == '<' || *test == '>' || text_after(test, "!=")))
        return false;
    loop->while_less = *test != '>';
    loop->while_greater = *test != '<';
    loop->while_equal = *test != '!' && test[1] == '=';
    loop->first = xstrdup(start + 1);
    loop->bound = xstrdup(test + 1 + (test[1] == '='));
    loop->next = next_value(loop, clauses[2]);
    return loop->next != NULL;
}

static bool follow_count(struct shell *shell, const struct statement *head, const struct counting_loop *loop)
{
    for (const char *expression = loop->first; !shell->exited; expression = loop->next) {
        struct shell_number value, bound;

        if (!arithmetic_evaluate(shell, span_of(expression), &value) ||
            !arithmetic_evaluate(shell, span_of(loop->bound), &bound))
            return false;
        if (value.kind != VALUE_KNOWN || bound.kind != VALUE_KNOWN)
            return follow_unknown_rounds(shell, head, loop->name);
        const int64_t now = (int64_t)value.bits, end = (int64_t)bound.bits;

        shell_assign(shell, loop->name, (struct value){ .text = xasprintf("%" PRId64, now) });
        if (!(now < end ? loop->while_less : now > end ? loop->while_greater : loop->while_equal))
            break;
        if (!follow_round(shell, head))
            return false;
    }
    return true;
}

static bool refuse_loop(struct shell *shell, const struct statement *head)
{
    return error_set(shell->err, REMEDY("write 'for NAME in WORDS', or 'for ((i = 0; i < 4; i++))'"),
                     "this form of loop is not supported in a recipe: %.*s", SPAN_FOR_MESSAGE(head->text));
}

static bool follow_counting_loop(struct shell *shell, const struct statement *head)
{
    struct counting_loop loop = { 0 };
    char *text = xstrndup(head->words[1].start + 2, span_length(head->words[1]) - 4);
    const bool ok = read_counting_loop(&loop, text) ? follow_count(shell, head, &loop) : refuse_loop(shell, head);

    free(loop.first);
    free(loop.bound);
    free(loop.next);
    free(text);
    return ok;
}

bool follow_loop(struct shell *shell, const struct statement *head)
{
    const bool was_in_loop = shell->in_loop;
    bool ok;

    shell->in_loop = true;
    if (head->word_count == 2 && *head->words[1].start == '(')
        ok = follow_counting_loop(shell, head);
    else if (head->word_count >= 3 && span_is(head->words[2], "in"))
        ok = follow_list(shell, head);
    else
        ok = refuse_loop(shell, head);
    shell->in_loop = was_in_loop;
    return ok;
}
