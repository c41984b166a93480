#include "arch/events/spelling/rules.h"

#include "arch/events/cpu_key.h"
#include "arch/pmu/event.h"
#include "arch/pmu/generation.h"
#include "base/embedded.h"
#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_DIGITS = 4
};

const char *const alias_tables[] = { "perf_events",   "papi_presets",  "papi_events",
                                     "libpfm_events", "likwid_events", NULL };

struct rules rules_open(const char *table, const struct machine *machine, const struct pmu *pmu)
{
    char path[RULE_BYTES];

    snprintf(path, sizeof path, "arch/events/spelling/%s.txt", table);
    const struct embedded_file *file = embedded_find(path);

    /* The presets name the events of one table, so a generation with a table of its own does not inherit them. */
    return (struct rules){ .machine = machine,
                           .matches = text_equal(table, "papi_presets") ? cpu_key_matches_table : cpu_key_matches,
                           .core_type = pmu ? pmu->source->core_type : CORE_ANY,
                           .next = file ? file->text : "" };
}

static bool alternative_matches(const char *pattern, const char *word, int32_t *number)
{
    *number = NO_NUMBER;
    for (; *pattern != '|' && *pattern != ' '; pattern++) {
        const size_t digits = *pattern == '#' || *pattern == '%' ? strspn(word, "0123456789") : 0;

        if (digits > 0 && digits <= MAX_DIGITS) {
            if (*pattern == '#')
                *number = (int32_t)strtol(word, NULL, 10);
            word += digits;
        } else if (*pattern == '#' || *pattern == '%' ||
                   tolower((unsigned char)*pattern) != tolower((unsigned char)*word++)) {
            return false;
        }
    }
    return !*word;
}

static bool pattern_matches(const char *pattern, const char *word, int32_t *number)
{
    while (!alternative_matches(pattern, word, number)) {
        pattern += strcspn(pattern, "| ");
        if (*pattern++ != '|')
            return false;
    }
    return true;
}

/* Copies up to one of `ends`, with single blanks. */
static void fill_in(char out[static RULE_BYTES], const char *text, const char *ends, int32_t number, unsigned any)
{
    size_t length = 0;

    for (; !strchr(ends, *text) && length < RULE_BYTES - 16; text++)
        if (*text == '%' || (*text == '#' && number != NO_NUMBER))
            length += (size_t)snprintf(out + length, 16, "%u", *text == '%' ? any : (unsigned)number);
        else if (*text != ' ' || (length > 0 && out[length - 1] != ' '))
            out[length++] = *text;
    out[length] = '\0';
}

bool rules_next(struct rules *rules, const char *word)
{
    while (*rules->next) {
        const char *line = rules->next;

        rules->next = strchrnul(line, '\n');
        rules->next += *rules->next == '\n';
        rules->number = NO_NUMBER;
        if (*line == '[') {
            rules->keys = line + 1;
        } else if (isalpha((unsigned char)*line) && (!word || pattern_matches(line, word, &rules->number)) &&
                   (!rules->machine || !rules->keys || rules->matches(rules->keys, rules->machine, rules->core_type))) {
            rules->line = line;
            fill_in(rules->definition, line + strcspn(line, " "), "\n", rules->number, 0);
            return true;
        }
    }
    return false;
}

char *rules_spell_other(const struct rules *rules, unsigned alternative, int32_t number, unsigned any_number)
{
    const char *pattern = rules->line;
    char text[RULE_BYTES];

    for (; alternative > 0; alternative--) {
        pattern += strcspn(pattern, "| ");
        if (*pattern++ != '|')
            return NULL;
    }
    fill_in(text, pattern, "| ", number, any_number);
    return xstrdup(text);
}

char *rules_spell(const struct rules *rules, int32_t number, unsigned any_number)
{
    return rules_spell_other(rules, 0, number, any_number);
}

bool rules_name_pmu(struct rules *rules, const struct pmu *pmu, struct pmu_rule *rule)
{
    char *rest = rules->definition;
    const char *name = strsep(&rest, " "), *box = strsep(&rest, " ");

    rule->box = box && isdigit((unsigned char)*box) ? (int32_t)strtol(box, NULL, 10) : ALL_BOXES;
    rule->prefix = rest;
    return text_equal(name, pmu->unit->perf_name) || (text_equal(name, "cpu") && pmu_is_core(pmu));
}

char *rules_spell_pmu(struct rules *rules, const struct pmu *pmu, int32_t box, unsigned counter, struct pmu_rule *rule)
{
    while (rules_next(rules, NULL))
        if (rules_name_pmu(rules, pmu, rule) && (rule->box == ALL_BOXES || rule->box == box))
            return rules_spell(rules, box, counter);
    return NULL;
}
