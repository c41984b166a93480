/* msrstat.h's functions as symbols, for the languages that cannot include it. */
#include "cli/marker/msrstat.h"

void msrstat_library_prepare(void);
void msrstat_library_begin(const char *name);
void msrstat_library_end(const char *name);
void msrstat_library_reset(const char *name);
void msrstat_library_get(const char *name, int *event_count, double *events, double *seconds, int *calls);

void msrstat_library_prepare(void)
{
    msrstat_prepare();
}

void msrstat_library_begin(const char *name)
{
    msrstat_begin(name);
}

void msrstat_library_end(const char *name)
{
    msrstat_end(name);
}

void msrstat_library_reset(const char *name)
{
    msrstat_reset(name);
}

void msrstat_library_get(const char *name, int *event_count, double *events, double *seconds, int *calls)
{
    msrstat_get(name, event_count, events, seconds, calls);
}
