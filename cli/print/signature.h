/* Which rank wrote a file, so that another rank of the job spares it. */
#ifndef CLI_PRINT_SIGNATURE_H
#define CLI_PRINT_SIGNATURE_H

#include <stdint.h>

void signature_write(int descriptor, int32_t rank);

/* `descriptor` is the file at `path`, and need not be readable. Negative if the file names no rank. */
int32_t signature_read(int descriptor, const char *path);

#endif
