/* Text that was pasted from a terminal or a web page: colours, code fences, prompts and what the commands printed. */
#ifndef CLI_RECIPE_PASTED_H
#define CLI_RECIPE_PASTED_H

#include "base/lines.h"
#include "base/note.h"

/* Removes a terminal's control sequences and the blanks at the end, and makes no-break spaces plain, in place. */
void clean_pasted_line(char *text);

/* Reads a recipe, and leaves blank each line that is not a command. The caller frees the text. */
char *read_pasted_text(struct lines *lines, struct notes *notes, struct error *err);

#endif
