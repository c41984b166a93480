#include "arch/pmu/core_type.h"

#include "base/text.h"

enum core_type core_type_named(const char *name)
{
    for (unsigned type = 0; type < CORE_TYPES; type++)
        if (core_types[type].name && text_equal_any_case(core_types[type].name, name))
            return (enum core_type)type;
    return CORE_ANY;
}

enum core_type core_type_of_pmu(const char *pmu)
{
    for (unsigned type = 0; type < CORE_TYPES; type++)
        if (core_types[type].pmu && text_equal(core_types[type].pmu, pmu))
            return (enum core_type)type;
    return CORE_ANY;
}

bool core_type_parse(const char *word, enum core_type *type)
{
    *type = word ? core_type_named(word) : CORE_ANY;
    return word && (*type != CORE_ANY || text_equal(word, "any"));
}
