/* What mail, logs, launchers and terminals add to the lines of a result. */
#ifndef CLI_FORMATS_MARGIN_H
#define CLI_FORMATS_MARGIN_H

#include <stdbool.h>
#include <stdint.h>

#define NO_RANK UINT32_MAX

/* The prefix of one line. That of the others may differ in numbers, blanks, and names of months and days. */
struct margin {
    char prefix[256];
    bool is_rank;      /* as from srun --label or mpirun --tag-output */
    bool keeps_blanks; /* no-break spaces are the user's own text, as in msrstat's CSV */
};

/* Looks in `head` for a line that `is_result` holds for, with or without a prefix. False if there is none. A line that
 * is `weak` proof may be a program's own, so its prefix must be a rank, a time or mere punctuation. */
bool margin_find(struct margin *margin, const char *head, bool (*is_result)(const char *line), bool weak);

/* Removes colour codes, mail quoting, the prefix and a fence, and makes no-break spaces plain, in place. Returns the
 * line's rank, or NO_RANK. */
uint32_t margin_strip(const struct margin *margin, char *line);

/* The same for each line of a text. The caller frees the result. */
char *margin_strip_all(const struct margin *margin, const char *text);

#endif
