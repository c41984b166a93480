/* The name and command line under which ps, pkill and killall know this process. */
#ifndef BASE_TITLE_H
#define BASE_TITLE_H

/* Call it with main's arguments, before they are reordered. */
void process_note_arguments(int argc, char **argv);

/* For a forked helper. It overwrites the arguments, so nothing that points into them may be used afterwards. */
void process_rename(const char *name);

#endif
