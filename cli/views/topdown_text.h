/* The top-down trees in words: as text for a terminal, and as notes for the formats that have no tree. */
#ifndef CLI_VIEWS_TOPDOWN_TEXT_H
#define CLI_VIEWS_TOPDOWN_TEXT_H

#include "cli/results/topdown.h"

/* "cpu2, cpu_core, region solve"; empty for the one tree of a whole run. The caller frees it. */
char *topdown_title(const struct result *result, const struct topdown_tree *tree);

/* A note with each tree's verdict, in place of any that a stored result has. */
void topdown_add_notes(struct notes *notes, const struct result *result, const struct rows *rows);

/* Whether a note is such a verdict. A format that prints them beside the trees drops those notes. */
bool topdown_has_code(const char *code);

/* Hides the rows of the trees' nodes, so that no table shows them again. */
void topdown_hide_rows(const struct topdown_trees *trees, struct rows *rows);

/* 0 columns are no limit. */
void topdown_print(const struct topdown_trees *trees, const struct result *result, size_t columns, FILE *out);

#endif
