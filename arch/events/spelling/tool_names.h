/*
 * tool_names.tsv: where libpfm4's and LIKWID's names depart from the vendor's. The lines are sorted by their first
 * column, and the columns are:
 *   EVENT, the tool, the generations, the PMU, the event's code, and its umasks separated by blanks
 * A umask is NAME=VALUE[,TERMS][/TERMS]. NAME is empty for the event alone. The terms after the slash are those bits of
 * the others that only fill in for umasks that were not given. NAME=- says that the tool lacks a name of the vendor's,
 * and *=- that it lacks the whole event; the event * stands for all. NAME=? says that the tool's releases disagree
 * about the name, or that it has other bits than the vendor which a line cannot hold.
 */
#ifndef ARCH_EVENTS_SPELLING_TOOL_NAMES_H
#define ARCH_EVENTS_SPELLING_TOOL_NAMES_H

#include "arch/events/spelling/meaning.h"
#include "arch/events/translate.h"

/* What `tool` means by a name that the vendor lacks, or encodes differently. */
bool tool_names_find(const struct machine *machine, const struct pmu *pmu, enum tool tool, const char *name,
                     struct meaning *meaning);

/* Whether some release of the tool means other bits by this name than the vendor or tool_names_find. */
bool tool_names_dispute(const struct machine *machine, const struct pmu *pmu, enum tool tool, const char *name);

/* Whether the tool has no event of this name of the vendor's, or its names were never compared with this CPU's. */
bool tool_names_lack(const struct machine *machine, const struct pmu *pmu, enum tool tool, const char *name);

/* The tool's own undisputed name for an encoding, as EVENT.UMASK; NULL if there is none. The caller frees it. */
char *tool_names_spell(const struct machine *machine, const struct pmu *pmu, enum tool tool, struct encoding encoding);

#endif
