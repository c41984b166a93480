/* An event table: lines of tab-separated columns, sorted by name after a head of '#' lines. Those of the head that
 * start with "# Source" have the columns of a catalogue_source. */
#ifndef ARCH_EVENTS_CATALOGUE_TABLE_H
#define ARCH_EVENTS_CATALOGUE_TABLE_H

#include "arch/events/catalogue.h"

/* Numbers are hexadecimal without 0x. Empty columns at the end of a line are left out. */
enum event_column {
    EVENT_COLUMN_NAME,
    EVENT_COLUMN_PMU,
    EVENT_COLUMN_EVENT,
    EVENT_COLUMN_UMASK,
    EVENT_COLUMN_TERMS, /* the other fields */
    EVENT_COLUMN_COUNTERS,
    EVENT_COLUMN_FLAGS, /* '*' default umask, '!' deprecated */
    EVENT_COLUMN_ERRATA,
    EVENT_COLUMN_IMPLIED_UMASK,
    EVENT_COLUMN_SCALE, /* "64Bytes" */
    EVENT_COLUMN_DESCRIPTION,
    EVENT_COLUMN_COUNT
};

/* Whole lines, each ended by a line feed. */
struct event_table {
    const char *begin, *end;
    const char *head; /* of a built-in table; it ends at `begin` */
};

#define EVENT_SOURCE_LINE "# Source\t"

void event_source_write(const char *name, const char *version, const char *part, FILE *out);

/* The table in a built-in file; empty if there is no such file. */
struct event_table event_table_embedded(const char *path);

/* Orders two names, each ended by a tab or NUL, as the catalogue compares them. */
int event_table_compare(const char *a, const char *b);
bool event_table_has_prefix(const char *line, const char *prefix);

/* The first line whose name is not below `name`, or the table's end. */
const char *event_table_seek(struct event_table table, const char *name);
const char *event_table_next(const char *line);

/* A line on its way into a table. The texts are owned, and may be NULL. */
struct catalogue_row {
    char *name;
    const struct unit *unit;
    struct encoding encoding;
    uint64_t counters; /* 0: any */
    bool is_default, deprecated;
    uint64_t implied_umask;
    char *errata, *scale, *description;
    size_t order;
};

enum {
    DESIGN_NAME_SIZE = 32
};

/* Start with { 0 }. */
struct rows {
    struct catalogue_row *items;
    size_t count, added;
    /* Of the files for the one core PMU of an unknown model, as in "lioncove"; else empty and CORE_ANY. */
    char design[DESIGN_NAME_SIZE];
    enum core_type core_type;
};

struct catalogue_row *rows_add(struct rows *rows, const char *name, const struct unit *unit);
void rows_remove(struct rows *rows, size_t index);

/* By name and unit, which are a row's key, then in the order of adding. */
void rows_sort(struct rows *rows);
bool rows_have_same_key(const struct catalogue_row *a, const struct catalogue_row *b);

/* Sorts the rows and writes them as lines. Of those with one name and unit, the last one added stands. */
void rows_write(struct rows *rows, bool with_descriptions, FILE *out);

void rows_free(struct rows *rows);

/* Appends the events of a file or folder. Those that the machine's units cannot count are left out, with a note. */
bool rows_read_json(struct rows *rows, const struct machine *machine, const char *path, struct notes *notes,
                    struct error *err);

#endif
