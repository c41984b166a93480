#include "tests/sim/notation.h"

#include "base/bits.h"
#include "base/memory.h"
#include "base/text.h"
#include "tests/sim/affinity.h"
#include "tests/sim/pci.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name, *older_name;
    bool has_boxes;
} kinds[] = {
    [KIND_CPU] = { .name = "cpu" },
    [KIND_NB] = { .name = "nb" },
    [KIND_DF] = { .name = "df" },
    [KIND_L3] = { .name = "l3" },
    [KIND_UMC] = { "umc", NULL, true },
    [KIND_UNCORE] = { .name = "uncore" },
    [KIND_PCU] = { .name = "pcu" },
    [KIND_UBOX] = { .name = "ubox" },
    [KIND_CHA] = { "cha", "cbox", true },
    [KIND_IMC] = { "imc", NULL, true },
    [KIND_HA] = { "ha", NULL, true },
    [KIND_UPI] = { "upi", "qpi", true },
    [KIND_M2M] = { "m2m", "b2cmi", true },
    [KIND_IIO] = { "iio", NULL, true },
    [KIND_HBM] = { "hbm", NULL, true },
    [KIND_CXLCM] = { "cxlcm", NULL, true },
    [KIND_CXLDP] = { "cxldp", NULL, true },
    [KIND_MC] = { "mc", NULL, true },
    [KIND_MC_TOTALS] = { "totals", NULL, true },
};

bool parse_number(const char *text, uint64_t *number, struct error *err)
{
    return text_to_number(text, number) || error_set(err, SEE_SIMCTL, "'%s' is not a number", text);
}

bool parse_time(const char *text, uint64_t *ns, struct error *err)
{
    static const char *const units[] = { "ns", "us", "ms", "s" };
    char *unit;
    long double number = strtold(text, &unit);

    for (size_t i = 0; i < ARRAY_SIZE(units) && isdigit((unsigned char)*text) && number < 1e18L; i++) {
        if (text_equal(unit, units[i])) {
            *ns = (uint64_t)llroundl(number);
            return true;
        }
        number *= 1000;
    }
    return error_set(err, SEE_SIMCTL, "'%s' is not a time", text);
}

/* A list, or "all", of numbers below `limit`. */
static bool parse_numbers(const char *text, uint32_t limit, struct cpuset *set, struct error *err)
{
    *set = (struct cpuset){ 0 };
    if (text_equal(text, "all")) {
        for (uint32_t i = 0; i < limit; i++)
            cpuset_add(set, i);
        return true;
    }
    if (!options_parse_list(set, text, err))
        return false;
    return cpuset_next(set, limit) == MAX_CPUS ||
           error_set(err, SEE_SIMCTL, "'%s' goes beyond the %u that this machine has", text, limit);
}

bool parse_cpus(const char *text, struct cpuset *cpus, struct error *err)
{
    if (!text_equal(text, "self"))
        return parse_numbers(text, cpu_count(), cpus, err);
    *cpus = (struct cpuset){ 0 };
    cpuset_add(cpus, current_cpu());
    return true;
}

static bool parse_boxes(const struct bank *bank, char *numbers, struct where *where, struct error *err)
{
    const char *owner_list = strsep(&numbers, ".");
    const bool cores = bank->kind == KIND_CPU;
    struct cpuset owners;
    struct cpuset boxes;

    if (!(cores ? parse_cpus(owner_list, &owners, err)
                : parse_numbers(owner_list, scope_count(bank->scope), &owners, err)) ||
        !parse_numbers(numbers ? numbers : "all", bank->boxes, &boxes, err))
        return false;
    CPUSET_FOR_EACH (owner, &owners) {
        CPUSET_FOR_EACH (box, &boxes) {
            const struct place place = cores ? place_of_cpu(owner) : (struct place){ bank, owner, box };

            if (place_exists(place))
                *ARRAY_APPEND(where->places, where->count) = place;
        }
    }
    return where->count || error_set(err, SEE_SIMCTL, "this machine lacks that %s", kinds[bank->kind].name);
}

static bool parse_function(const char *text, struct where *where, struct error *err)
{
    char name[PCI_NAME_SIZE];

    where->space = SPACE_PCI;
    for (where->target = 0; where->target < pci_count(); where->target++) {
        pci_function_name(where->target, name);
        if (text_equal(name, text))
            return true;
    }
    return error_set(err, SEE_SIMCTL, "this machine has no PCI function %s", text);
}

static const struct bank *bank_named(const char *name)
{
    for (enum kind kind = 0; kind < ARRAY_SIZE(kinds); kind++)
        if (text_equal(name, kinds[kind].name) || (kinds[kind].older_name && text_equal(name, kinds[kind].older_name)))
            return bank_of_kind(kind);
    return NULL;
}

bool parse_where(const char *text, struct where *where, struct error *err)
{
    *where = (struct where){ 0 };
    if (text_after(text, "pci:"))
        return parse_function(text_after(text, "pci:"), where, err);
    if (text_equal(text, "mem:4") || text_equal(text, "mem:8")) {
        *where = (struct where){ .space = SPACE_MEMORY, .target = text_equal(text, "mem:4") ? 4 : 8 };
        return true;
    }
    char *copy = xstrdup(text);
    char *numbers = copy;
    const struct bank *bank = bank_named(strsep(&numbers, ":"));
    const bool ok = bank && numbers ? parse_boxes(bank, numbers, where, err)
                                    : error_set(err, SEE_SIMCTL, "this machine has no place '%s'", text);

    free(copy);
    return ok;
}

static bool parse_term(const char *name, const char *value, struct what *what, struct error *err)
{
    static const char *const qualifiers[] = { [EXTRA] = "extra", [FILTER0] = "filter0", [FILTER1] = "filter1" };
    struct event *event = &what->happening.event;
    const struct {
        const char *name;
        uint64_t *number;
    } numbers[] = { { "cmask", &event->cmask }, { "inv", &event->invert },         { "edge", &event->edge },
                    { "eq", &event->equal },    { "port", &what->happening.port }, { "msr", &what->msr },
                    { "joules", &what->msr } };

    what->in_joules |= text_equal(name, "joules");
    if (text_equal(name, "mode") && (text_equal(value, "kernel") || text_equal(value, "user"))) {
        what->happening.in_kernel = text_equal(value, "kernel");
        return true;
    }
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
        if (text_equal(name, numbers[i].name))
            return parse_number(value, numbers[i].number, err);
    for (unsigned q = 0; q < QUALIFIER_COUNT; q++) {
        if (text_equal(name, qualifiers[q])) {
            what->happening.given |= BIT(q);
            return parse_number(value, &event->qualifiers[q], err);
        }
    }
    return error_set(err, SEE_SIMCTL, "an event has no term %s=%s", name, value);
}

bool parse_what(const char *text, struct what *what, struct error *err)
{
    struct event *event = &what->happening.event;
    char *copy = xstrdup(text);
    bool ok = true;

    *what = (struct what){ 0 };
    for (char *rest = copy, *item; ok && (item = strsep(&rest, ","));) {
        const bool is_term = item != copy || strchr(item, '=');
        const char *first = strsep(&item, is_term ? "=" : "/");

        if (is_term)
            ok = parse_term(first, item ? item : "1", what, err);
        else
            ok = parse_number(first, &event->code, err) && (!item || parse_number(item, &event->umask, err));
    }
    free(copy);
    return ok;
}

void print_place(FILE *out, struct place place)
{
    const enum kind kind = place.bank->kind;

    if (kind == KIND_SHARED)
        print_target(out, SPACE_MSR, scope_first_cpu(place.bank->scope, place.owner));
    else if (kinds[kind].has_boxes)
        fprintf(out, "%s:%u.%u", kinds[kind].name, place.owner, place.box);
    else
        fprintf(out, "%s:%u", kinds[kind].name, place.owner);
}

void print_target(FILE *out, enum space space, uint32_t target)
{
    char name[PCI_NAME_SIZE];

    if (space == SPACE_PCI) {
        pci_function_name(target, name);
        fprintf(out, "pci:%s", name);
    } else {
        fprintf(out, "%s:%u", space == SPACE_MSR ? "cpu" : "mem", target);
    }
}
