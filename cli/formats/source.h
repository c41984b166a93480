/* The bytes of a file of results, which can be read more than once although it may be a pipe. */
#ifndef CLI_FORMATS_SOURCE_H
#define CLI_FORMATS_SOURCE_H

#include "base/lines.h"

struct source {
    char *path;
    struct lines lines; /* of the file itself; closed between two readings of a regular file */
    bool is_pipe;       /* or anything else that cannot be read again */
    char *head;         /* the first 64 KiB, or less, with a NUL after them */
    size_t head_size;
    uint64_t position, size; /* `size` is how much has been read of it so far */
    bool is_complete;        /* what is appended after that is not read */
    bool keeps_copy;         /* set it to read a pipe again: what follows the head then goes to a temporary file */
    int copy, copy_error;
};

/* "-" is standard input. The head of a pipe ends as soon as `is_enough` holds. Call source_close whatever it returns.
 */
bool source_open(struct source *source, const char *path, struct line_limits limits,
                 bool (*is_enough)(const char *head), struct error *err);

/* The head, past any byte order mark. */
const char *source_text(const struct source *source);

/* Reads it from the start. On success, call lines_close. */
bool source_read(struct source *source, struct lines *lines, struct error *err);

/* Lets go of what a regular file does not need until it is read again, so that thousands can wait. */
void source_set_aside(struct source *source);

void source_close(struct source *source);

#endif
