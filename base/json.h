/* The conventions of msrstat's JSON, on top of Jansson. */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include "base/note.h"

#include <jansson.h>
#include <stdint.h>

/* Register values and addresses are "0x..." strings, which keep all 64 bits in any reader. */
json_t *json_hex(uint64_t value);

/* A number where every reader holds it exactly, else a string of decimal digits. */
json_t *json_exact(uint64_t value);

/* Users' text, which need not be UTF-8. NULL gives null. */
json_t *json_text(const char *text);

/* From a non-negative integer, or a decimal or hexadecimal string. */
bool json_to_number(const json_t *json, uint64_t *number);

/* An array of { "level", "code", "text" }. */
json_t *notes_to_json(const struct notes *notes);
bool notes_from_json(struct notes *notes, const json_t *json);

/* Parses a whole file of at most `limit` bytes; NULL on failure. */
json_t *json_read_file(const char *path, uint64_t limit, struct error *err);

/* Every stored file is an object that starts with "format" and "version". */
json_t *stored_new(const char *format, int version);

/* Checks that `json` is of this format, and of a version from 1 to `newest`. */
bool stored_check(const json_t *json, const char *format, int newest, struct error *err);

#endif
