#include "arch/events/caveats.h"

#include "arch/events/caveats/rule.h"
#include "arch/events/caveats/setup.h"
#include "arch/pmu/codec.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>

/* The spelling of the event with the rule's umask bits added. */
static char *working_spelling(const struct rule *rule, struct catalogue *catalogue, const struct event *event)
{
    const struct unit *unit = event->pmu->unit;
    const struct field *umask = unit_field(unit, "umask");
    struct encoding encoding = event->encoding;
    struct catalogue_entry entry;
    struct error ignored = { 0 };

    field_set(umask, field_get(umask, encoding) | strtoull(rule->arguments[0], NULL, 0), &encoding, &ignored);
    char *perf = codec_perf_string(unit, event->box, encoding);

    if (!catalogue_name_of(catalogue, unit, encoding, &entry))
        return perf;
    char *both = xasprintf("%s (%s)", entry.name, perf);

    free(perf);
    return both;
}

static bool refuse(const struct rule *rule, struct catalogue *catalogue, struct event *event, bool force,
                   struct error *err)
{
    char *code = rule_code(rule), *text = rule_text(rule), *working = working_spelling(rule, catalogue, event);

    if (force && !notes_have(&event->notes, code)) {
        notes_add(&event->notes, NOTE_WARNING, code, "%s; use %s", text, working);
    } else if (!force) {
        error_record(err, "", "%s", text);
        error_remedy(err, "use %s; --force programs it anyway", working);
    }
    free(working);
    free(text);
    free(code);
    return force;
}

static void remark(const struct rule *rule, struct event *event)
{
    char *code = rule_code(rule), *text = rule_text(rule);

    notes_add(&event->notes, rule_is(rule, "note") ? NOTE_INFO : NOTE_WARNING, code, "%s", text);
    free(text);
    free(code);
}

static bool remark_on_vendor_errata(const struct catalogue_entry *entry, void *context)
{
    struct event *event = context;

    if (*entry->errata && text_equal(entry->pmu, event->pmu->unit->perf_name))
        notes_add(&event->notes, NOTE_INFO, "vendor-errata",
                  "the vendor lists errata for %s: %s; see the processor's specification update", entry->name,
                  entry->errata);
    return true;
}

bool caveats_attach(const struct machine *machine, struct catalogue *catalogue, struct event *event, bool force,
                    struct error *err)
{
    struct catalogue_entry plain;
    bool sound = false;

    for (struct rule rule = rule_begin("arch/events/caveats.txt"); rule_next(&rule, machine);) {
        if (!rule_selects(rule.selector, machine, event))
            continue;
        if (rule_is(&rule, "sound"))
            sound = true;
        else if (!rule_is(&rule, "refuse"))
            remark(&rule, event);
        else if (!refuse(&rule, catalogue, event, force, err))
            return false;
    }
    if (!sound)
        setup_check(catalogue, event);
    if (event->canonical && !event->lacking)
        catalogue_find(catalogue, event->canonical, remark_on_vendor_errata, event);
    else if (!event->lacking && setup_plain_entry(catalogue, event, &plain))
        remark_on_vendor_errata(&plain, event);
    return true;
}
