/* -g and --metric, for the commands that read results. */
#ifndef CLI_COMMANDS_OPTIONS_METRICS_H
#define CLI_COMMANDS_OPTIONS_METRICS_H

#include "cli/commands/options/shared.h"

bool metrics_are_asked_for(const struct arguments *arguments);

/* Adds them to the result. `opened` is the machine that the options name, or has no generation; then it becomes the
 * result's own, if any. */
bool metrics_from_arguments(struct result *result, const struct arguments *arguments, struct opened_machine *opened,
                            struct error *err);

/* What -M and --topdown say. The caller frees `lists`, whatever it returns. */
bool vendor_request_from_arguments(struct vendor_request *request, const struct arguments *arguments,
                                   struct error *err);

#endif
