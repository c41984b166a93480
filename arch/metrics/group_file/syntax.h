/* The two formats of a group file, and what their readers share. */
#ifndef ARCH_METRICS_GROUP_FILE_SYNTAX_H
#define ARCH_METRICS_GROUP_FILE_SYNTAX_H

#include "arch/metrics/constants.h"
#include "arch/metrics/group.h"
#include "base/lines.h"

enum {
    GROUP_LONGEST_LINE = 16384,
    GROUP_MOST_ITEMS = 1024, /* each of events, metrics, definitions and notes */
};
#define GROUP_LIMITS ((struct line_limits){ GROUP_LONGEST_LINE, 1 << 20 })

#define GROUP_FOLDER "arch/metrics/groups/"
#define GROUP_BLANKS " \t"
#define GROUP_WORD_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* Each reads from the current line, which is the file's first that says anything, to the end. */
bool group_read_native(struct group *group, const struct counting_site *site, struct lines *lines, struct error *err);
bool group_read_likwid(struct group *group, const struct counting_site *site, struct lines *lines, struct error *err);

bool group_is_likwid(const char *first_line);

/* Moves to the next line that says anything, and strips it of its comment and outer blanks. */
bool group_next_line(struct lines *lines, struct error *err);

/* Cuts the first word off `*rest`, which is left at the next. */
char *group_take_word(char **rest);

/* Cuts "[UNIT]" off the end of a metric's name, and returns the unit; "" if there is none. */
const char *group_take_unit(char *name);

bool group_has_room(size_t count, const char *what, struct error *err);
bool group_add_event(struct group *group, const char *spelling, struct error *err);
void group_append_formula(struct group *group, const char *name, const char *unit, const struct syntax_tree *value,
                          enum core_type core_type);

/* The same, unless the group has it already. Another formula of that name is refused. */
bool group_add_formula(struct group *group, const char *name, const char *unit, const struct syntax_tree *value,
                       enum core_type core_type, struct error *err);

#endif
