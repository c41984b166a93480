/*
 * Gives every execution of a workload the same input: on standard input, on descriptors that its arguments name, as a
 * shell's <(...) does, and from inherited files. A file is read from where it stood. What is read from a pipe or socket
 * is kept, and each execution gets a pipe of its own. A terminal or other device is left as it is.
 */
#ifndef CLI_LAUNCH_INPUT_H
#define CLI_LAUNCH_INPUT_H

#include "base/error.h"

struct input;

/* Call it before the first execution. It reads nothing. The other functions accept NULL, and then do nothing. */
struct input *input_keep(char *const *argv);

/* Before the fork. Fails if an earlier execution read more than could be kept. */
bool input_rewind(struct input *input, struct error *err);

/* In the child. */
void input_attach(const struct input *input);

/* In the parent, after the fork: starts a thread for each pipe. Call input_stop whatever it returns. */
bool input_feed(struct input *input, struct error *err);
void input_stop(struct input *input);

void input_free(struct input *input);

#endif
