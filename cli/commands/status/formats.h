/* The ways to print what status found. */
#ifndef CLI_COMMANDS_STATUS_FORMATS_H
#define CLI_COMMANDS_STATUS_FORMATS_H

#include "cli/health/status.h"
#include "cli/print/table.h"

void status_print(const struct status_report *report, bool show_free, enum table_format format, FILE *out);

#endif
