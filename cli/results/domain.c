#include "cli/results/domain.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/print/number.h"

#include <string.h>

const char *level_name(unsigned level)
{
    return level == LEVEL_TOTAL ? "total" : level == LEVEL_NUMA ? "numa" : scope_name((enum scope)level);
}

uint32_t place_id(const struct place *place, unsigned level)
{
    return level == LEVEL_TOTAL ? 0 : level == LEVEL_NUMA ? place->numa : cpu_domain(&place->cpu, (enum scope)level);
}

struct domain domain_around(const struct place *place, struct grain grain)
{
    if (grain.level == LEVEL_NUMA && place->numa == UNKNOWN_ID)
        grain.level = SCOPE_SOCKET;
    struct domain domain = { grain.level, place_id(place, grain.level), grain.by_box ? place->box : ALL_BOXES };

    if (domain.id == UNKNOWN_ID) {
        domain.level = LEVEL_TOTAL;
        domain.id = 0;
    }
    return domain;
}

int domain_compare(struct domain a, struct domain b)
{
    return a.level != b.level ? ORDER(a.level, b.level) : a.id != b.id ? ORDER(a.id, b.id) : ORDER(a.box, b.box);
}

static const char *separator_after(unsigned level)
{
    return level == SCOPE_L3 ? "-" : "";
}

struct label domain_name(struct domain domain)
{
    struct label name;
    char *end = stpcpy(name.text, level_name(domain.level)); /* not printf, since each row of a timeline needs it */

    if (domain.level != LEVEL_TOTAL)
        stpcpy(stpcpy(end, separator_after(domain.level)), number_exact(domain.id, true).text);
    return name;
}

bool place_from_name(struct place *place, const char *name)
{
    *place = place_known_as(SCOPE_CPU, UNKNOWN_ID);
    for (unsigned level = SCOPE_CPU; level < LEVEL_TOTAL; level++) {
        const char *rest = text_after(name, level_name(level));
        const char *digits = rest ? text_after(rest, separator_after(level)) : NULL;
        uint64_t id;

        if (digits && text_to_number_in_base(digits, 10, &id) && id < UNKNOWN_ID) {
            *place = place_known_as(level, (uint32_t)id);
            return true;
        }
    }
    return text_equal(name, "total");
}
