/* The syntax of PCM's pcm-raw: core/config=0x4300c0,name=X and imc/fixed, with whole register values. */
#include "arch/events/spelling/dialects.h"
#include "arch/events/spelling/rules.h"
#include "arch/pmu/codec.h"
#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool pcm_names_pmu(struct spelling_parse *parse, const char *name)
{
    struct rules rules = rules_open("pcm_pmus", parse->speller->machine, parse->event.pmu);
    struct pmu_rule rule;

    while (rules_next(&rules, name))
        if (rules_name_pmu(&rules, parse->event.pmu, &rule)) {
            parse->tool = TOOL_PCM;
            return true;
        }
    return false;
}

bool pcm_is_register_pmu(const char *name)
{
    return text_equal(name, "package_msr") || text_equal(name, "thread_msr");
}

static const char *term_value(const struct words *terms, const char *key_and_sign)
{
    for (size_t i = 0; i < terms->count; i++)
        if (text_after(terms->items[i], key_and_sign))
            return text_after(terms->items[i], key_and_sign);
    return "";
}

static enum outcome read_free_counter(struct spelling_parse *parse, const struct words *terms)
{
    const struct unit *unit = reading_unit(parse);
    const char *label = term_value(terms, "name=");
    uint64_t address, runs_freely;

    if (!text_to_number(term_value(terms, "config="), &address) ||
        !text_to_number(term_value(terms, "config1="), &runs_freely) || runs_freely != 1)
        return found_if(error_set(parse->err, REMEDY("write config=ADDRESS,config1=1; rdmsr shows a static value"),
                                  "only free-running registers can be counted"));
    for (size_t i = 0; unit->space == SPACE_MSR && i < unit->free_counter_count; i++)
        if (unit->free_counters[i].address == address) {
            parse->event.encoding.control = unit->free_counters[i].select;
            parse->event.name = *label ? xstrdup(label) : NULL;
            return FOUND;
        }
    return ABSENT;
}

enum outcome pcm_read_register(struct spelling_parse *parse, const char *text)
{
    struct words terms = words_split(text, ",");
    const enum outcome outcome = read_free_counter(parse, &terms);

    words_free(&terms);
    return outcome;
}

enum outcome pcm_read_fixed(struct spelling_parse *parse, uint64_t control)
{
    const struct unit *unit = reading_unit(parse);
    uint64_t known = 0, running = 0;

    if (unit->fixed_count == 0)
        return found_if(error_set(parse->err, REMEDY("name an event"), "%s has no fixed counter", unit->perf_name));
    parse->event.encoding.control = unit->fixed[0].select;
    if (unit->fixed_count == 1)
        return FOUND;
    for (size_t i = 0; i < unit->fixed_count; i++) {
        known |= unit->fixed[i].control_mask;
        running |= unit->fixed[i].user | unit->fixed[i].kernel;
    }
    parse->fixed_control = control;
    return found_if(((control & running) && !(control & ~known)) ||
                    error_set(parse->err, REMEDY("give each counter a digit, as in config=0x333"),
                              "config=0x%" PRIx64 " does not fit the %zu fixed counters of %s", control,
                              unit->fixed_count, unit->perf_name));
}

bool pcm_set_extra(struct spelling_parse *parse, unsigned number, uint64_t value)
{
    const struct unit *unit = reading_unit(parse);
    const bool second_filter = number == 2 && unit->filters[1] && value <= UINT32_MAX;

    if (value && !unit->second_register_count && !(number == 1 && unit->filters[0]) && !second_filter)
        return error_set(parse->err, REMEDY("leave it out, or write that register with --recipe"),
                         "msrstat knows no register of %s that config%u=0x%" PRIx64 " fits", unit->perf_name, number,
                         value);
    parse->event.encoding.extra |= second_filter ? value << 32 : value;
    return true;
}

static unsigned config_number(const struct second_register *second, uint64_t control)
{
    if (text_equal(second->field, "ldlat"))
        return 3;
    return text_equal(second->field, "frontend") ? 4 : 1 + second_register_slot(second, control);
}

static char *spell_programmable(const char *pmu, const struct unit *unit, struct encoding encoding)
{
    const struct second_register *second = unit_second_register(unit, encoding.control);
    const int fixed = unit_fixed_index(unit, encoding.control);

    if (fixed >= 0 && unit->fixed_count == 1)
        return xasprintf("%s/fixed/", pmu);
    if (fixed >= 0)
        return xasprintf("%s/fixed,config=0x%" PRIx64 "/", pmu, fixed_encode(unit, (unsigned)fixed, encoding.control));
    if (!encoding.extra)
        return xasprintf("%s/config=0x%" PRIx64 "/", pmu, encoding.control);
    if (second || encoding.extra <= UINT32_MAX)
        return xasprintf("%s/config=0x%" PRIx64 ",config%u=0x%" PRIx64 "/", pmu, encoding.control,
                         second ? config_number(second, encoding.control) : 1, encoding.extra);
    return xasprintf("%s/config=0x%" PRIx64 ",config1=0x%" PRIx64 ",config2=0x%" PRIx64 "/", pmu, encoding.control,
                     bits_of(encoding.extra, 31, 0), bits_of(encoding.extra, 63, 32));
}

char *pcm_spell(const struct speller *speller, const struct event *event)
{
    const struct unit *unit = event->pmu->unit;
    const struct free_counter *counter = unit_free_counter(unit, event->encoding.control);
    struct rules rules = rules_open("pcm_pmus", speller->machine, event->pmu);
    struct pmu_rule rule;
    char *pmu = rules_spell_pmu(&rules, event->pmu, 0, 0, &rule), *text = NULL;

    if (pmu && counter)
        text = xasprintf("%s/config=0x%" PRIx32 ",config1=1/", pmu, counter->address);
    else if (pmu && unit_share_index(unit, event->encoding.control) < 0)
        text = spell_programmable(pmu, unit, event->encoding);
    free(pmu);
    return text;
}
