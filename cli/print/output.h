/*
 * Where a command writes: a stream, or a file that is checked early and replaced atomically. Devices and pipes are
 * written as they are, and a symbolic link keeps pointing at its target.
 *
 *     struct output *output = output_open(path, stdout, err);   before any work is done
 *     FILE *out = output_stream(output, err);                   then write to it
 *     ok = output_commit(output, err);
 *     output_close(output);
 */
#ifndef CLI_PRINT_OUTPUT_H
#define CLI_PRINT_OUTPUT_H

#include "base/error.h"

#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

struct output;

/* With `path` NULL it is `stream`, and "-" is standard output. NULL if the path cannot be written. It changes no file.
 */
struct output *output_open(const char *path, FILE *stream, struct error *err);

/* Whether it is a regular file, which can be replaced; and whether both write to one place. */
bool output_is_file(const struct output *output);
bool output_is_same(const struct output *a, const struct output *b);

/* The file will be this user's. */
void output_give_to(struct output *output, uid_t uid, gid_t gid);

/* A file that another process has written since output_open, or that another rank wrote, will not be replaced. The
 * output then gets a name of its own, such as out.rank3.json, which output_other_name tells; else that is NULL. `rank`
 * is negative for none. */
void output_spare_others(struct output *output, int32_t rank);
const char *output_other_name(const struct output *output);

/* The same buffered stream at every call; NULL on failure. */
FILE *output_stream(struct output *output, struct error *err);

/* Flushes, reports any write that failed, and puts the file in its place. Writing and committing may go on. */
bool output_commit(struct output *output, struct error *err);

/* Like output_commit, but a file stays out of its place. */
bool output_flush(struct output *output, struct error *err);

/* After a commit to a file: what is written from now on replaces it at the next commit. */
void output_begin_again(struct output *output);

/* Of a stream, or of a file that is being written. */
int output_descriptor(const struct output *output);

/* Without a commit, the old file stays. Takes NULL. */
void output_close(struct output *output);

/* Call it before anything is written. From then on output_offer commits only what a pipe or terminal takes at once. */
void output_stop_waiting(struct output *output);
bool output_offer(struct output *output, struct error *err);

/* Whether the last failure was that of a pipe whose reader has gone. */
bool output_reader_has_left(const struct output *output);

/* While something waits for the reader, the descriptor that will be writable when it is ready; else -1. */
int output_backlog(const struct output *output);

#endif
