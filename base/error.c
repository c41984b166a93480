#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(char *text, size_t size, const char *more)
{
    const size_t used = strlen(text);

    snprintf(text + used, size - used, "%s", more);
}

void error_record(struct error *err, const char *remedy, const char *format, ...)
{
    char cause[sizeof err->cause];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (error_is_set(err)) {
        append(err->later, sizeof err->later, err->later[0] ? "; " : "");
        append(err->later, sizeof err->later, cause);
        return;
    }
    append(err->cause, sizeof err->cause, cause);
    snprintf(err->remedy, sizeof err->remedy, "%s", remedy);
}

void error_remedy(struct error *err, const char *format, ...)
{
    char remedy[sizeof err->remedy]; /* the arguments may include the old remedy */
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(remedy, sizeof remedy, format, arguments);
    va_end(arguments);
    memcpy(err->remedy, remedy, sizeof remedy);
}

void error_context(struct error *err, const char *format, ...)
{
    char cause[sizeof err->cause];
    va_list arguments;

    /* The context is often the user's text, so it is shortened to leave room for the cause. */
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause / 3, format, arguments);
    va_end(arguments);
    append(cause, sizeof cause, ": ");
    append(cause, sizeof cause, err->cause);
    memcpy(err->cause, cause, sizeof cause);
}

bool error_is_set(const struct error *err)
{
    return err->cause[0] != '\0';
}
