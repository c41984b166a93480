/* A terminal taken over for a live view, and given back as it was found. */
#ifndef CLI_VIEWS_LIVE_SCREEN_H
#define CLI_VIEWS_LIVE_SCREEN_H

#include "base/error.h"
#include "cli/print/spool.h"
#include "cli/print/terminal.h"

#include <signal.h>
#include <termios.h>

/* Any other key is its byte. */
enum key {
    KEY_NONE = 256, /* no more is waiting */
    KEY_UP,
    KEY_DOWN,
    KEY_RIGHT,
    KEY_LEFT,
    KEY_PAGE_UP,
    KEY_PAGE_DOWN,
    KEY_HOME,
    KEY_END,
    KEY_RESIZE,
    KEY_SUSPEND,
    KEY_HANG_UP,
};

struct screen {
    int descriptor; /* readable when screen_next_key has something */
    int signals;
    struct termios found;
    sigset_t found_mask;
    struct spool *spool;
    struct terminal terminal;
    bool has_unicode;
    char typed[64];
    size_t typed_count;
    size_t line, column; /* of the picture being drawn */
};

/* Standard input and output must be the terminal. Call it before any thread starts. On success, call screen_close. */
bool screen_open(struct screen *screen, struct error *err);
void screen_close(struct screen *screen);

int screen_next_key(struct screen *screen);

/* A picture is drawn from the top left, and what falls outside the terminal is dropped. screen_begin is false while the
 * terminal has not taken the last one. Texts must be safe for a terminal. */
bool screen_begin(struct screen *screen);
void screen_put(struct screen *screen, enum style style, const char *text);
void screen_move_to(struct screen *screen, size_t column);
void screen_end_line(struct screen *screen);
void screen_show(struct screen *screen);

#endif
