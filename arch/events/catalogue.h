/* Named events: the built-in tables, searched in place, and vendor JSON loaded at run time. */
#ifndef ARCH_EVENTS_CATALOGUE_H
#define ARCH_EVENTS_CATALOGUE_H

#include "arch/pmu/machine.h"

struct catalogue;

/* Texts are never NULL, and last as long as the catalogue. */
struct catalogue_entry {
    const char *name;  /* in the vendor's own case: "ex_ret_instr", "UNC_M_CAS_COUNT.RD", "L3_CACHE_MISSES.ANY_READ" */
    const char *pmu;   /* the unit's perf_name */
    const char *terms; /* for codec_set_terms: "event=0xb7,umask=0x1,offcore_rsp=0x10001" */
    uint64_t counters; /* where it may count; all ones if the table does not say */
    double scale;      /* the vendor's factor to unit_name; 0 if none */
    const char *unit_name;
    const char *errata;      /* the vendor's numbers, separated by commas */
    const char *description; /* that of loaded JSON, else our own line, else the vendor's if that is loaded */
    bool is_default;         /* the umask meant where its event is named alone */
    bool deprecated;
    /* Umask bits of `terms` that are only the default of another group of umasks, as "all cores" is beside "any read".
     * Several umasks of one event combine to the OR of their other bits, with the AND of these. */
    uint64_t implied_umask;
};

struct catalogue *catalogue_open(const struct machine *machine);
void catalogue_close(struct catalogue *catalogue);

/* A file, or a folder of files, of perf's or Intel's event JSON. Its events hide built-in ones of the same name. */
bool catalogue_load_json(struct catalogue *catalogue, const char *path, struct notes *notes, struct error *err);

/* Takes the vendor's texts, and nothing else, from a perfmon checkout or a Linux tree. */
bool catalogue_load_descriptions(struct catalogue *catalogue, const char *checkout, struct error *err);

/* Our own line on a code that this CPU's table has no name for; empty if there is none. */
const char *catalogue_description_of_code(struct catalogue *catalogue, const struct unit *unit,
                                          struct encoding encoding);

/* Where some of the built-in events came from. */
struct catalogue_source {
    const char *name;    /* "perfmon" */
    const char *version; /* "V1.39" */
    const char *part;    /* a folder of its checkout, or one of libpfm4's PMUs */
};

/* False beyond the last. */
bool catalogue_source(struct catalogue *catalogue, size_t index, struct catalogue_source *source);

/* Fails if events were loaded for one core type of an unknown model, and one of `cpus` is of another. */
bool catalogue_check_cpus(const struct catalogue *catalogue, const struct cpuset *cpus, struct error *err);

/* Return false to stop. */
typedef bool catalogue_visitor(const struct catalogue_entry *entry, void *context);

/* Names are compared without regard to letter case, and with '.', ':' and '_' alike. Both are binary searches; a name
 * can have several entries, as on a hybrid CPU. An empty prefix visits everything, in order. */
void catalogue_find(struct catalogue *catalogue, const char *name, catalogue_visitor *visit, void *context);
void catalogue_with_prefix(struct catalogue *catalogue, const char *prefix, catalogue_visitor *visit, void *context);

/* The best name for what an encoding counts, whatever its enable, interrupt and mode bits; false if none has one. */
bool catalogue_name_of(struct catalogue *catalogue, const struct unit *unit, struct encoding encoding,
                       struct catalogue_entry *entry);

/* The entry's encoding on its unit, not yet completed. */
bool catalogue_encode(const struct catalogue_entry *entry, const struct unit *unit, struct encoding *encoding,
                      struct error *err);

#endif
