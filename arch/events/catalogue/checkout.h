/* A user's copy of the vendors' event files: Intel's perfmon repository, or a Linux tree. */
#ifndef ARCH_EVENTS_CATALOGUE_CHECKOUT_H
#define ARCH_EVENTS_CATALOGUE_CHECKOUT_H

#include "arch/events/catalogue/table.h"

#define LINUX_EVENTS "tools/perf/pmu-events/arch/x86"
#define LIBPFM_SOURCE "libpfm4" /* the one source that is no checkout */

/* Appends the events in one folder of a checkout, under the names that the built-in tables use. */
bool checkout_read(struct rows *rows, const struct machine *machine, const char *checkout, const char *folder,
                   struct notes *notes, struct error *err);

/* The same for each of the catalogue's sources that the checkout has. It must have one. */
bool checkout_read_sources(struct rows *rows, struct catalogue *catalogue, const struct machine *machine,
                           const char *checkout, struct error *err);

#endif
