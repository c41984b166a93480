#include "arch/events/caveats/rule.h"

#include "arch/events/cpu_key.h"
#include "arch/pmu/clusters.h"
#include "arch/pmu/codec.h"
#include "base/embedded.h"
#include "base/memory.h"
#include "base/text.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_WORD = 32
};

static const char *next_line(const char *line)
{
    return strchrnul(line, '\n') + 1;
}

/* NULL at the line's end. */
static const char *next_word(const char *word)
{
    if (!word)
        return NULL;
    word += strcspn(word, " \n");
    word += strspn(word, " ");
    return *word == '\n' ? NULL : word;
}

struct rule rule_begin(const char *path)
{
    return (struct rule){ .next = embedded_find(path)->text };
}

bool rule_next(struct rule *rule, const struct machine *machine)
{
    bool applies = true; /* a rule was found in this section, or none has begun */

    for (const char *line = rule->next; *line; line = next_line(line)) {
        if (*line == '[')
            applies = cpu_key_matches(line + 1, machine, CORE_ANY);
        if (!applies || strchr("[# \n", *line))
            continue;
        rule->kind = line;
        rule->code = next_word(line);
        rule->selector = next_word(rule->code);
        rule->arguments[0] = next_word(rule->selector);
        rule->arguments[1] = next_word(rule->arguments[0]);
        rule->next = next_line(line);
        return true;
    }
    return false;
}

bool rule_is(const struct rule *rule, const char *kind)
{
    const char *rest = text_after(rule->kind, kind);

    return rest && *rest == ' ';
}

/* Copies up to the first of `stops`, and returns where that is. */
static const char *take_word(const char *text, const char *stops, char word[LONGEST_WORD])
{
    const size_t length = strcspn(text, stops);

    snprintf(word, LONGEST_WORD, "%.*s", (int)length, text);
    return text + length;
}

static bool is_among(uint64_t value, const char *list)
{
    for (char *end;; list = end + 1) {
        const uint64_t first = strtoull(list, &end, 0);
        const uint64_t last = *end == '-' ? strtoull(end + 1, &end, 0) : first;

        if (first <= value && value <= last)
            return true;
        if (*end != '|')
            return false;
    }
}

/* False where the event has no such field. */
static bool value_of(const char *name, const struct machine *machine, const struct event *event, uint64_t *value)
{
    const struct unit *unit = event->pmu->unit;
    const struct field *field = unit_field(unit, name);

    if (field) {
        const struct second_register *second = unit_second_register(unit, event->encoding.control);

        *value = field_get(field, event->encoding);
        return !field->in_extra || unit->filters[0] || (second && text_equal(second->field, name));
    }
    if (text_equal(name, "threads"))
        *value = machine->threads_per_core;
    else if (text_equal(name, "clustered"))
        *value = machine_is_clustered(machine);
    else if (text_equal(name, "named"))
        *value = event->canonical != NULL;
    else
        return false;
    return true;
}

static bool holds(const char *condition, const struct machine *machine, const struct event *event)
{
    char name[LONGEST_WORD];
    const char *rest = take_word(condition, "&!=", name);
    uint64_t value;

    if (!value_of(name, machine, event, &value))
        return false;
    if (*rest == '&')
        value &= strtoull(rest + 1, NULL, 0);
    rest += strcspn(rest, "=");
    return is_among(value, rest + 1) != (rest[-1] == '!');
}

static bool selects(const char *selector, const struct machine *machine, const struct event *event)
{
    char pmu[LONGEST_WORD];
    const char *rest = take_word(selector, "/", pmu);

    if (fnmatch(pmu, event->pmu->unit->perf_name, 0) != 0)
        return false;
    for (rest++; *rest != '/'; rest += *rest == ',') {
        if (!holds(rest, machine, event))
            return false;
        rest += strcspn(rest, ",/");
    }
    return true;
}

bool rule_selects(const char *selector, const struct machine *machine, const struct event *event)
{
    while (!event->lacking && !selects(selector, machine, event)) {
        selector += strcspn(selector, "+ \n");
        if (*selector++ != '+')
            return false;
    }
    return !event->lacking;
}

char *rule_code(const struct rule *rule)
{
    return xstrndup(rule->code, strcspn(rule->code, " "));
}

char *rule_text(const struct rule *rule)
{
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);

    for (const char *line = rule->next; *line == ' '; line = next_line(line)) {
        const char *words = line + strspn(line, " ");

        fprintf(out, "%s%.*s", line == rule->next ? "" : " ", (int)strcspn(words, "\n"), words);
    }
    fclose(out);
    return text;
}
