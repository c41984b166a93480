/* What `explain` found out, on its way to being printed. */
#ifndef CLI_COMMANDS_EXPLAIN_EXPLAIN_H
#define CLI_COMMANDS_EXPLAIN_EXPLAIN_H

#include "arch/events/translate.h"
#include "arch/metrics/vendor.h"
#include "cli/print/table.h"

/* The key of each tool's spelling. */
extern const char *const tool_keys[TOOL_COUNT];

/* An object with every key that docs/events.md lists, for an event that is not lacking. */
json_t *explanation_of_event(const struct speller *speller, const struct event *event);

/* The same with every key null, but for the name. */
json_t *explanation_new(const char *name);

/* Sets a key from a text, which is freed. */
void explanation_take(json_t *explanation, const char *key, char *text);

/* Appends to `explanations` what writing `value` to an MSR sets up. */
bool explain_write(const struct speller *speller, const char *text, json_t *explanations, struct error *err);

/* Whether the operands are a vendor's metrics or metric groups; they are then marked in `metrics`, which
 * starts as { 0 } and is freed by the caller. */
bool metrics_named_by(struct vendor_metrics *metrics, const struct speller *speller, char *const *operands,
                      struct notes *notes);
/* Adds to the refusal of an unknown event the group or the metrics that may have been meant. */
void metrics_suggest(const struct vendor_metrics *metrics, const char *name, struct error *err);
void metrics_explain(struct vendor_metrics *metrics, const struct speller *speller, const struct notes *notes,
                     enum table_format format, FILE *out);

/* Whether the spelling names events or a sum of them. A refusal has no suggestions. */
bool can_resolve(struct speller speller, const char *spelling, struct error *err);

/* Where the operands are words rather than events, the names of the events that have them all, separated by commas;
 * otherwise an empty text. Fails if they are too many to explain. The caller frees `names` in any case. */
bool events_with_words(const struct speller *speller, char *const *operands, char **names, struct error *err);

/* `explanations` is an array that is not empty. */
void explanations_print(const json_t *explanations, enum table_format format, FILE *out);

#endif
