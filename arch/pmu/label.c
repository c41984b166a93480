#include "arch/pmu/label.h"

#include <stdlib.h>

struct label counter_label(unsigned counter)
{
    if (counter == SHARES_COUNTER)
        return label_of("shares register");
    if (counter >= FIRST_FIXED_COUNTER)
        return label_of("fixed counter %u", counter - FIRST_FIXED_COUNTER);
    return label_of("counter %u", counter);
}

static struct label numbers_label(const char *noun, uint64_t numbers)
{
    char *list = cpuset_format(&(struct cpuset){ .words = { numbers } });
    const struct label label = label_of("%s%s %s", noun, bit_count(numbers) == 1 ? "" : "s", list);

    free(list);
    return label;
}

struct label counters_label(uint64_t counters)
{
    const uint64_t general = counters & GENERAL_COUNTERS;
    const uint64_t fixed = (counters & FIXED_COUNTERS) >> FIRST_FIXED_COUNTER;

    if (general && fixed)
        return label_of("%s and %s", numbers_label("counter", general).text,
                        numbers_label("fixed counter", fixed).text);
    if (fixed)
        return numbers_label("fixed counter", fixed);
    return general ? numbers_label("counter", general) : label_of("no counter");
}

struct label box_label(const struct unit *unit, const struct instance *at)
{
    return unit->numbered ? label_of("%s%u", unit->name, at->box) : label_of("%s", unit->name);
}

struct label instance_label(const struct unit *unit, const struct instance *at)
{
    static const char *const scopes[] = {
        [SCOPE_CPU] = "CPU", [SCOPE_CORE] = "core", [SCOPE_L3] = "L3", [SCOPE_NODE] = "node", [SCOPE_SOCKET] = "socket"
    };

    return label_of("%s of %s %u", box_label(unit, at).text, scopes[unit->scope], at->domain);
}

static struct label role_label(const struct unit *unit, enum register_role role, unsigned index)
{
    switch (role) {
    case REGISTER_CONTROL:
        return label_of("control %u", index);
    case REGISTER_COUNTER:
        return counter_label(index);
    case REGISTER_FIXED_CONTROL:
        return label_of("fixed control");
    case REGISTER_FREE_COUNTER:
        return label_of("%s", unit->free_counters[index].name);
    case REGISTER_FREE_GATE:
        return label_of("%s enable", unit->free_counters[index].name);
    case REGISTER_GATE:
        return label_of("%s", unit->gates[index].name);
    case REGISTER_SECOND:
        return unit->second_registers[index / 2].slots[1].address
                   ? label_of("%s register %u", unit->second_registers[index / 2].field, index % 2)
                   : label_of("%s register", unit->second_registers[index / 2].field);
    case REGISTER_FILTER:
        return label_of("filter %u", index);
    case REGISTER_SIDE:
        break;
    }
    return label_of("%s", unit->side_registers[index].name);
}

struct label register_label(const struct unit_register *found)
{
    const struct unit *unit = found->pmu->unit;

    if (found->role == REGISTER_GATE && unit->gates[found->index].kind == GATE_RELEASE)
        return role_label(unit, found->role, found->index);
    return label_of("%s %s", box_label(unit, found->instance).text, role_label(unit, found->role, found->index).text);
}
