#include "arch/events/cpu_key.h"

#include "arch/pmu/generation.h"
#include "base/embedded.h"
#include "base/memory.h"
#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

#define HAS_UNIT "has-"
#define LACKS_UNIT "lacks-"

enum {
    LONGEST_KEY = 64
};

/* What the keys are held against. */
struct subject {
    const struct machine *machine;
    enum core_type type;
    const struct generation *beyond; /* the first of those that it is like whose name no longer counts; or NULL */
};

static bool keys_match(const char *keys, const struct subject *subject);

static bool list_matches(const char *name, const struct subject *subject)
{
    char head[LONGEST_KEY + 2];

    snprintf(head, sizeof head, "\n%s ", name);
    const char *line = strstr(embedded_find("arch/events/cpu_keys.txt")->text, head);

    return line && keys_match(line + strlen(head), subject);
}

/* Of the CPUs of that type that are to be measured. */
static uint32_t count_without_l3(const struct machine *machine, enum core_type type)
{
    uint32_t count = 0;

    ARRAY_FOR_EACH (const struct cpu, cpu, machine->cpus, machine->cpu_count)
        count += cpu->lacks_l3 && (type == CORE_ANY || cpu->type == type) && cpuset_has(&machine->asked, cpu->id);
    return count;
}

static bool generation_matches(const char *pattern, const struct subject *subject)
{
    for (const struct generation *each = subject->machine->generation; each != subject->beyond; each = each->like)
        if (fnmatch(pattern, each->name, 0) == 0)
            return true;
    return false;
}

/* A unit that cannot be probed may be there all the same. */
static bool may_have(const struct pmu *pmu)
{
    return pmu && !pmu->not_fitted && (pmu->instance_count || error_is_set(&pmu->unavailable));
}

static bool lacks(const struct pmu *pmu)
{
    return !pmu || pmu->not_fitted;
}

static bool word_matches(char *word, const struct subject *subject)
{
    const struct machine *machine = subject->machine;
    const struct cpu_signature *signature = &machine->signature;
    char perf_id[LONGEST_KEY];

    if (*word == '@')
        return list_matches(word, subject);
    const char *pattern = strsep(&word, "/");
    const enum core_type type = word ? core_type_named(word) : CORE_ANY;

    if (word && !((subject->type == CORE_ANY ? machine_core_types(machine) : BIT(subject->type)) & BIT(type)))
        return false;
    if (text_equal(pattern, "some-lack-l3"))
        return count_without_l3(machine, type) > 0;
    if (text_equal(pattern, "all-lack-l3"))
        return count_without_l3(machine, type) > 0 && count_without_l3(machine, type) == cpuset_count(&machine->asked);
    if (text_after(pattern, HAS_UNIT))
        return may_have(machine_pmu(machine, text_after(pattern, HAS_UNIT)));
    if (text_after(pattern, LACKS_UNIT))
        return lacks(machine_pmu(machine, text_after(pattern, LACKS_UNIT)));
    if (*pattern < 'A' || *pattern > 'Z')
        return generation_matches(pattern, subject);
    snprintf(perf_id, sizeof perf_id, "%s-%u-%02X-%X", signature->vendor, signature->family, signature->model,
             signature->stepping);
    return fnmatch(pattern, perf_id, 0) == 0;
}

/* A ']' ends the keys, unless it closes a set in a pattern. */
static size_t word_length(const char *word)
{
    size_t length = 0;

    for (bool in_set = false; !strchr(in_set ? " \t\n" : " ]\t\n", word[length]); length++)
        in_set = word[length] == '[' || (in_set && word[length] != ']');
    return length;
}

static bool keys_match(const char *keys, const struct subject *subject)
{
    bool matches = false;

    for (size_t length; keys += strspn(keys, " "), (length = word_length(keys)) > 0; keys += length) {
        const bool against = *keys == '!';
        char word[LONGEST_KEY];

        snprintf(word, sizeof word, "%.*s", (int)length - against, keys + against);
        if (matches == against && word_matches(word, subject))
            matches = !against;
    }
    return matches;
}

void cpu_key_probe(const char *keys, struct machine *machine, struct access *access)
{
    for (size_t length; keys += strspn(keys, " !"), (length = word_length(keys)) > 0; keys += length) {
        char word[LONGEST_KEY];

        snprintf(word, sizeof word, "%.*s", (int)length, keys);
        const char *name = text_after(word, text_after(word, HAS_UNIT) ? HAS_UNIT : LACKS_UNIT);
        struct pmu *pmu = name ? machine_pmu(machine, name) : NULL;

        if (pmu)
            machine_probe_pmu(machine, access, pmu);
    }
}

bool cpu_key_matches(const char *keys, const struct machine *machine, enum core_type type)
{
    return keys_match(keys, &(struct subject){ machine, type, NULL });
}

bool cpu_key_matches_table(const char *keys, const struct machine *machine, enum core_type type)
{
    return keys_match(keys, &(struct subject){ machine, type, generation_with_events(machine->generation)->like });
}
