/* The sink behind `msrstat top`: sockets above, cores below, and the keys that change what is shown. */
#ifndef CLI_VIEWS_LIVE_LIVE_VIEW_H
#define CLI_VIEWS_LIVE_LIVE_VIEW_H

#include "cli/results/frame.h"

struct live_view;

struct live_view *live_view_new(void);
void live_view_free(struct live_view *view);

/* Takes the terminal over for one measurement, which ends when the user quits or suspends. NULL on failure. */
struct sink *live_view_open(struct live_view *view, struct error *err);

/* Gives the terminal back, and returns whether the user asked to suspend. The view keeps how it was set. */
bool live_view_close(struct live_view *view);

#endif
