/* A file that is written out of sight, and then takes its place in one step. */
#ifndef CLI_PRINT_DRAFT_H
#define CLI_PRINT_DRAFT_H

#include <stdbool.h>

/* Where the file system allows it, a draft has no name, so that a kill leaves nothing behind. */
struct draft {
    int descriptor;  /* the caller closes it */
    char *name;      /* or NULL */
    bool was_copied; /* into a file that cannot be replaced, which the descriptor now stands for */
};

/* In the folder of `target`. Like those below, it sets errno on failure. */
bool draft_create(struct draft *draft, const char *target);

/* Fails with EEXIST if `target` is there. */
bool draft_add(struct draft *draft, const char *target);
bool draft_replace(struct draft *draft, const char *target);

/* Removes a draft that has not taken its place. */
void draft_discard(struct draft *draft);

/* How much of a path is its folder, with the last slash. */
int folder_length(const char *path);

#endif
