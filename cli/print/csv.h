/* CSV fields (RFC 4180), written so that neither a spreadsheet nor a terminal obeys them. */
#ifndef CLI_PRINT_CSV_H
#define CLI_PRINT_CSV_H

#include "base/error.h"

#include <stdio.h>

/* One field. Text that a spreadsheet would take for a formula gets an apostrophe before it. */
void csv_print_text(FILE *out, const char *text);

/* Undoes the apostrophe. */
const char *csv_plain_text(const char *field);

/* Splits a line in place into at most `most` fields, without their quotes and the blanks around them. */
bool csv_split(char *line, char separator, char **fields, size_t most, size_t *count, struct error *err);

#endif
