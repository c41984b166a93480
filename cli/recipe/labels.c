/* The comment beside a write or read labels the count of its counter. */
#include "base/memory.h"
#include "base/text.h"
#include "cli/recipe/draft.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_LABEL = 60 /* beyond this, no more comments are joined to it */
};

/* A counter is labelled by the last write that starts it and nothing else, or else by a read of it. */
void draft_find_comments(struct draft *draft)
{
    for (size_t i = 0; i < draft->script.step_count; i++) {
        const struct step *step = &draft->script.steps[i];
        struct unit_register at = draft->places[i];
        const uint64_t started = i < draft->wait ? step_started_counters(draft, i) : 0;

        if (!step->comment.start || (started & (started - 1)) || !(started || step_reads_counter(draft, i)))
            continue;
        if (started)
            at = (struct unit_register){ at.pmu, at.instance, REGISTER_COUNTER, lowest_bit(started), 0 };
        const struct reg counter = draft_identity(draft, at, draft_cpu(draft, i));

        if (started || !regmap_has(&draft->comments, counter))
            regmap_put(&draft->comments, counter, i);
    }
}

struct note *recipe_label_of(const struct event *event)
{
    for (size_t i = 0; i < event->notes.count; i++)
        if (text_equal(event->notes.items[i].code, "label"))
            return &event->notes.items[i];
    return NULL;
}

/* An event that is summed over several counters gets each of their comments once. */
void draft_label(struct draft *draft, struct event *event, struct unit_register counter, uint32_t cpu)
{
    uint64_t step;

    if (!regmap_get(&draft->comments, draft_identity(draft, counter, cpu), &step))
        return;
    const struct span comment = draft->script.steps[step].comment;
    const char *start = comment.start + strspn(comment.start, "# \t");
    char *raw = xasprintf("%.*s", SPAN_FOR_MESSAGE(((struct span){ start, comment.end })));
    char *label = text_safe(raw);
    /* The comments in a script from `msrstat plan` only repeat the register and the event. */
    const bool adds_nothing = !*label || text_equal_any_case(label, event->name) ||
                              (text_after(label, box_label(counter.pmu->unit, counter.instance).text) &&
                               (strstr(label, " control") || strstr(label, " counter ")));
    struct note *earlier = recipe_label_of(event);

    if (!adds_nothing && !earlier) {
        notes_add(&event->notes, NOTE_INFO, "label", "%s", label);
    } else if (!adds_nothing && !strstr(earlier->text, label) && !text_ends_with(earlier->text, "; ...")) {
        char *joined = xasprintf("%s; %s", earlier->text, strlen(earlier->text) < MAX_LABEL ? label : "...");

        free(earlier->text);
        earlier->text = joined;
    }
    free(label);
    free(raw);
}
