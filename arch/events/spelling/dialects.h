/* What the readers of the tools' spellings share. */
#ifndef ARCH_EVENTS_SPELLING_DIALECTS_H
#define ARCH_EVENTS_SPELLING_DIALECTS_H

#include "arch/events/spelling.h"
#include "arch/events/translate.h"

/* A spelling is tried on each PMU in turn. ABSENT moves on to the next; REFUSED sets the error. */
enum outcome {
    ABSENT,
    FOUND,
    REFUSED
};

static inline enum outcome found_if(bool ok)
{
    return ok ? FOUND : REFUSED;
}

/* One spelling, being read for one PMU. */
struct spelling_parse {
    const struct speller *speller;
    struct event event; /* not yet completed */
    enum tool tool;     /* whose syntax it is in, where that shows */
    char prefix[16];    /* what the vendor puts before this tool's names: "UNC_M_" */
    bool pmu_named;     /* the spelling names this PMU */
    uint64_t raw;       /* the number that it gives in place of fields, if is_raw */
    bool is_raw;
    bool tool_modified;     /* a modifier of tool_modifiers.txt has been applied */
    uint64_t fixed_control; /* PCM's value for the control of several fixed counters */
    char *formula;
    struct error *err;
};

static inline const struct unit *reading_unit(const struct spelling_parse *parse)
{
    return parse->event.pmu->unit;
}

/* ---- read.c */

struct spelling_parse reading_start(const struct speller *speller, struct pmu *pmu, struct error *err);
void reading_free(struct spelling_parse *parse);

/* Any spelling; aliases come back here with their definitions. */
enum outcome spelling_read(struct spelling_parse *parse, const char *text);

/* ---- words.c */

/* A text cut at separators, without the blanks around them. */
struct words {
    char *text;
    char **items;
    size_t count;
};

struct words words_split(const char *text, const char *separators);
void words_free(struct words *words);

/* ---- perf.c */

/* Whether `name` is this PMU or one of its boxes, as perf or PCM writes it. */
bool perf_names_pmu(struct spelling_parse *parse, const char *name);
enum outcome perf_read_terms(struct spelling_parse *parse, const char *text);

/* r1c7, or a register value such as 0x4300c0. */
enum outcome perf_read_raw(struct spelling_parse *parse, const char *word);

/* ---- pcm.c */

bool pcm_names_pmu(struct spelling_parse *parse, const char *name);

/* package_msr/.../ and thread_msr/.../ */
bool pcm_is_register_pmu(const char *name);
enum outcome pcm_read_register(struct spelling_parse *parse, const char *text);

/* Makes the reading its unit's fixed counter, or those that `control` switches on. */
enum outcome pcm_read_fixed(struct spelling_parse *parse, uint64_t control);

/* Takes config1 to config4, which are second registers and filters. */
bool pcm_set_extra(struct spelling_parse *parse, unsigned number, uint64_t value);

/* ---- libpfm.c */

/* Whether the word before "::" is this PMU. */
bool libpfm_names_pmu(struct spelling_parse *parse, const char *name);

/* ---- likwid.c */

bool likwid_is_counter(const char *word);

/* `words` is EVENT:COUNTER:OPTION... */
enum outcome likwid_read(struct spelling_parse *parse, struct words *words);

/* ---- names.c */

/* A name, then umasks and modifiers. */
enum outcome names_read(struct spelling_parse *parse, const struct words *words);

/* The encoding of one bare name, with no notes and no error. */
bool names_encode(const struct speller *speller, struct pmu *pmu, const char *name, struct encoding *encoding);

/* ---- modifiers.c */

/* Whether the word is written as a modifier is: in lower case, or with a value. */
bool modifier_is_plain(const char *word);
bool modifier_apply(struct spelling_parse *parse, const char *word);

/* ---- tool_modifiers.c */

/* ABSENT unless some tool has such a modifier for this CPU and unit. */
enum outcome tool_modifier_apply(struct spelling_parse *parse, const char *key, uint64_t value);

/* ---- check.c */

/* Whether its unit can count the event, whose encoding is not yet completed. */
bool check_event(const struct event *event, struct error *err);

/* ---- suggest.c */

/* Words the error for a spelling that no PMU has, and returns false. `named` is the PMU that it names, or NULL. */
bool suggest_spelling(const struct speller *speller, const char *spelling, const struct pmu *named, struct error *err);

/* The same for an event that needs a umask, or has none called `wrong`. */
bool suggest_umasks(const struct speller *speller, const char *event, const char *wrong, struct error *err);

/* ---- foreign_name.c */

/* What libpfm4 or LIKWID calls an event. */
struct foreign_name {
    char *name;           /* EVENT.UMASK, or NULL if it has none. The caller frees it */
    struct encoding rest; /* the fields that are left to modifiers; with no name, all but the code */
};

/* `prefix` is what the tool leaves off the vendor's names, or NULL. */
struct foreign_name foreign_name_of(const struct speller *speller, const struct event *event, enum tool tool,
                                    const char *prefix);

struct option_name {
    const char *field; /* NULL ends a list */
    const char *text;  /* followed by the value in hexadecimal if it ends in '=' */
};

/* Writes the fields in `rest` as options; false if the tool has none for one of them. */
bool foreign_options(const struct unit *unit, struct encoding rest, const struct option_name *options, FILE *out);

/* ---- Each tool's way to write an event, or NULL */

char *libpfm_spell(const struct speller *speller, const struct event *event);
char *likwid_spell(const struct speller *speller, const struct event *event);
char *pcm_spell(const struct speller *speller, const struct event *event);

#endif
