/* A short text that is passed by value, so that there is nothing to free. */
#ifndef BASE_LABEL_H
#define BASE_LABEL_H

#include "base/error.h"

struct label {
    char text[96];
};

/* A longer text is cut off. */
struct label label_of(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
