/* libpfm4's syntax: pmu::EVENT:UMASK:c=1. */
#include "arch/events/spelling/dialects.h"
#include "arch/events/spelling/rules.h"
#include "arch/pmu/codec.h"
#include "arch/pmu/generation.h"
#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool libpfm_names_pmu(struct spelling_parse *parse, const char *name)
{
    struct rules rules = rules_open("libpfm_pmus", parse->speller->machine, parse->event.pmu);
    struct pmu_rule rule;

    while (rules_next(&rules, name))
        if (rules_name_pmu(&rules, parse->event.pmu, &rule)) {
            parse->tool = TOOL_LIBPFM;
            parse->event.box = rule.box;
            snprintf(parse->prefix, sizeof parse->prefix, "%s", rule.prefix ? rule.prefix : "");
            return true;
        }
    return false;
}

static const struct option_name options[] = {
    { "cmask", ":c=" }, { "thresh", ":t=" },  { "edge", ":e=" },         { "inv", ":i=" },
    { "any", ":t=" },   { "in_tx", ":intx" }, { "in_tx_cp", ":intxcp" }, { 0 },
};

static bool print_event(const struct speller *speller, const struct event *event, const char *pmu, FILE *out)
{
    const struct unit *unit = event->pmu->unit;
    const struct foreign_name found =
        pmu ? foreign_name_of(speller, event, TOOL_LIBPFM, NULL) : (struct foreign_name){ 0 };

    if (!found.name) {
        const enum core_type type = event->pmu->source->core_type;

        fprintf(out, "perf_raw::r%" PRIx64, event->encoding.control & unit_role_mask(unit, FIELD_FORMAT));
        return pmu_is_core(event->pmu) && !event->encoding.extra &&
               !(event->encoding.control & unit_role_mask(unit, FIELD_OTHER)) &&
               (type == CORE_ANY || core_types[type].takes_raw_events);
    }
    char separator = ':';

    for (char *dot = found.name; (dot = strchr(dot, '.')); separator = '_')
        *dot = separator;
    fprintf(out, "%s::%s", pmu, found.name);
    free(found.name);
    return foreign_options(unit, found.rest, options, out);
}

char *libpfm_spell(const struct speller *speller, const struct event *event)
{
    const struct unit *unit = event->pmu->unit;
    const bool user = event->encoding.control & unit_role_mask(unit, FIELD_USER);
    const bool kernel = event->encoding.control & unit_role_mask(unit, FIELD_KERNEL);
    struct rules rules = rules_open("libpfm_pmus", speller->machine, event->pmu);
    struct pmu_rule rule;
    char *pmu = rules_spell_pmu(&rules, event->pmu, event->box < 0 ? 0 : event->box, 0, &rule), *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);
    const bool ok = print_event(speller, event, pmu && strcmp(pmu, "perf_raw") != 0 ? pmu : NULL, out);

    if (user != kernel)
        fputs(user ? ":u" : ":k", out);
    fclose(out);
    free(pmu);
    if (ok)
        return text;
    free(text);
    return NULL;
}
