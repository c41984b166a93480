#include "arch/events/cpu_key.h"

#include "arch/pmu/generation.h"
#include "base/embedded.h"
#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

enum {
    LONGEST_KEY = 64
};

static bool list_matches(const char *name, const struct machine *machine, enum core_type type)
{
    char head[LONGEST_KEY + 2];

    snprintf(head, sizeof head, "\n%s ", name);
    const char *line = strstr(embedded_find("arch/events/cpu_keys.txt")->text, head);

    return line && cpu_key_matches(line + strlen(head), machine, type);
}

/* Of the CPUs that are to be measured. */
static uint32_t count_without_l3(const struct machine *machine)
{
    uint32_t count = 0;

    for (size_t i = 0; i < machine->cpu_count; i++)
        count += machine->cpus[i].lacks_l3 && cpuset_has(&machine->asked, machine->cpus[i].id);
    return count;
}

static bool word_matches(char *word, const struct machine *machine, enum core_type type)
{
    const struct identity *identity = &machine->identity;
    char perf_id[LONGEST_KEY];

    if (*word == '@')
        return list_matches(word, machine, type);
    if (text_equal(word, "some-lack-l3"))
        return count_without_l3(machine) > 0;
    if (text_equal(word, "all-lack-l3"))
        return count_without_l3(machine) > 0 && count_without_l3(machine) == cpuset_count(&machine->asked);
    const char *pattern = strsep(&word, "/");

    if (word && type != CORE_ANY && !text_equal(word, type == CORE_BIG ? "big" : "small"))
        return false;
    if (*pattern < 'A' || *pattern > 'Z')
        return fnmatch(pattern, machine->generation->name, 0) == 0;
    snprintf(perf_id, sizeof perf_id, "%s-%u-%02X-%X", identity->vendor, identity->family, identity->model,
             identity->stepping);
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

bool cpu_key_matches(const char *keys, const struct machine *machine, enum core_type type)
{
    bool matches = false;

    for (size_t length; keys += strspn(keys, " "), (length = word_length(keys)) > 0; keys += length) {
        const bool against = *keys == '!';
        char word[LONGEST_KEY];

        snprintf(word, sizeof word, "%.*s", (int)length - against, keys + against);
        if (matches == against && word_matches(word, machine, type))
            matches = !against;
    }
    return matches;
}
