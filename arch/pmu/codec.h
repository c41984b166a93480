/* Encodes, decodes and prints an event by its unit's fields. */
#ifndef ARCH_PMU_CODEC_H
#define ARCH_PMU_CODEC_H

#include "arch/pmu/unit.h"
#include "base/error.h"

/* NULL if the unit has none. Names match in any letter case. */
const struct field *unit_field(const struct unit *unit, const char *name);

/* Each is 0 if the unit has no such field. */
uint64_t unit_field_mask(const struct unit *unit, const char *name);
uint64_t unit_field_value(const struct unit *unit, const char *name, struct encoding encoding);

/* The control bits of several fields. */
uint64_t unit_role_mask(const struct unit *unit, enum field_role role);
uint64_t unit_mode_mask(const struct unit *unit);    /* user and kernel */
uint64_t unit_code_mask(const struct unit *unit);    /* event and umask */
uint64_t unit_defined_mask(const struct unit *unit); /* all fields */

uint64_t field_mask(const struct field *field);
unsigned field_width(const struct field *field);
uint64_t field_get(const struct field *field, struct encoding encoding);

/* A value too wide for the field is an error. */
bool field_set(const struct field *field, uint64_t value, struct encoding *encoding, struct error *err);

/* Sets one field by name. An unknown name is an error that lists the unit's fields. */
bool codec_set(const struct unit *unit, const char *name, uint64_t value, struct encoding *encoding, struct error *err);

/* Says that the `text` given to a term is not a number, and returns false. */
bool term_is_no_number(const char *name, const char *text, struct error *err);

/* Sets the fields in "event=0x1f,umask=0x7fe,edge". */
bool codec_set_terms(const struct unit *unit, const char *terms, struct encoding *encoding, struct error *err);

/* Makes an encoding ready to count: enable, both modes unless one is chosen, and the unit's defaults. */
void codec_complete(const struct unit *unit, struct encoding *encoding);

/* The constraint that applies; with none, one that allows every general counter. */
struct constraint unit_constraint(const struct unit *unit, uint64_t control);

/* NULL unless the control selects one. */
const struct second_register *unit_second_register(const struct unit *unit, uint64_t control);
const struct free_counter *unit_free_counter(const struct unit *unit, uint64_t control);

/* Which of a second register's slots the control selects. */
unsigned second_register_slot(const struct second_register *second, uint64_t control);

/* The `index` of the REGISTER_SECOND that the control selects; negative if it selects none. */
int unit_second_index(const struct unit *unit, uint64_t control);

/* The filter bits that the count depends on, or that the encoding sets. */
uint64_t unit_filter_mask(const struct unit *unit, struct encoding encoding);

/* The fixed counter that a pseudo-event names, and the byte of the shares register; negative if it names none. */
int unit_fixed_index(const struct unit *unit, uint64_t control);
int unit_share_index(const struct unit *unit, uint64_t control);

/* Whether the fixed counter supports every field that the control sets. */
bool fixed_can_count(const struct unit *unit, unsigned index, uint64_t control);

/* From an event's control to a fixed counter's bits of its control register, and back to its pseudo-event. */
uint64_t fixed_encode(const struct unit *unit, unsigned index, uint64_t control);
struct encoding fixed_decode(const struct unit *unit, unsigned index, uint64_t value);

/* Whether the control makes its counter the second half of a merged pair. */
bool control_merges(const struct unit *unit, uint64_t control);

/* The fields of second registers overlap, and the event says which one is meant. */
bool field_applies(const struct unit *unit, const struct field *field, uint64_t control);

/* "amd_df/event=0x11f,umask=0x7fe/"; `box` is negative for all boxes. The caller frees it. */
char *codec_perf_string(const struct unit *unit, int32_t box, struct encoding encoding);

#endif
