/* Lists of events in a file: one a line with comments, as pcm-raw's -el takes them, or nanoBench's configurations. */
#ifndef CLI_RECIPE_EVENT_FILE_H
#define CLI_RECIPE_EVENT_FILE_H

#include "base/error.h"

#include <stddef.h>

/* Each is an argument as -e takes it. Start with { 0 }. */
struct event_spellings {
    char **items;
    size_t count;
};

/* Appends the file's events. A file without any is an error. */
bool event_file_read(struct event_spellings *spellings, const char *path, struct error *err);

void event_spellings_free(struct event_spellings *spellings);

#endif
