#include "base/title.h"

#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

/* The arguments lie end to end in memory, and /proc shows whatever that memory holds when it is read. */
static char *command_line;
static size_t command_line_size;

void process_note_arguments(int argc, char **argv)
{
    if (argc == 0)
        return;
    command_line = argv[0];
    command_line_size = (size_t)(strchr(argv[argc - 1], '\0') + 1 - argv[0]);
}

void process_rename(const char *name)
{
    if (command_line) {
        memset(command_line, 0, command_line_size);
        snprintf(command_line, command_line_size, "%s", name);
    }
    prctl(PR_SET_NAME, name);
}
