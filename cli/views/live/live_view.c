#include "cli/views/live/live_view.h"

#include "base/host.h"
#include "base/text.h"
#include "cli/print/prose.h"
#include "cli/results/codes.h"
#include "cli/results/values/findings.h"
#include "cli/views/live/pane.h"

#include <stdlib.h>
#include <string.h>

#define KEYS "q quit  s scope  < > column  o order  p pause  n notes  h help"

static const char help[] = "s            show cores, CPUs, the cores of each socket, channels and boxes,\n"
                           "             or the cores or the shared units of each NUMA node\n"
                           "< >          choose the column that has the bar and the history\n"
                           "tab          choose it in the other table\n"
                           "o            sort by it: highest first, lowest first, or by place\n"
                           "up, down     scroll; also page up, page down, home and end\n"
                           "p, space     pause the picture; the counters run on\n"
                           "n            show the notes on these values\n"
                           "h, ?         show this help\n"
                           "q, Ctrl-C    put the registers back, and quit\n"
                           "Ctrl-Z       put them back until 'fg'\n"
                           "\n"
                           "Counts are per second. * marks a value with a warning, and ~ an estimate.\n"
                           "A full bar is 100%, or else the highest recent value of its column.\n";

static const struct {
    enum report_scope scope;
    bool of_shared_units;
} scopes[] = { { REPORT_PER_CORE, false }, { REPORT_EACH, false },     { REPORT_PER_SOCKET, false },
               { REPORT_EACH, true },      { REPORT_PER_NUMA, false }, { REPORT_PER_NUMA, true } };

enum page {
    PAGE_VALUES,
    PAGE_NOTES,
    PAGE_HELP
};

enum {
    SOCKETS,
    DETAIL,
    PANES
};

struct live_view {
    struct sink sink; /* first, so that its functions find the rest */
    struct screen screen;
    const struct result *result; /* NULL before the first interval */
    struct frame latest;
    struct pane panes[PANES];
    size_t steered, scope; /* the pane that keys act on; an index into `scopes` */
    enum page page;
    size_t first_text_line;
    bool is_paused, is_over, is_suspended;
};

/* ---- Drawing */

static void put_owned(struct screen *screen, enum style style, char *text)
{
    char *safe = text_safe(text);

    screen_put(screen, style, safe);
    free(safe);
    free(text);
}

static void draw_title(struct live_view *view)
{
    struct screen *screen = &view->screen;

    screen_put(screen, STYLE_HEADING, "msrstat top  ");
    screen_put(screen, STYLE_DOUBT, view->is_paused ? "PAUSED  " : "");
    if (!view->result) {
        screen_put(screen, STYLE_FAINT, "waiting for the first interval");
    } else {
        const struct origin *origin = view->result->origins;

        screen_put(screen, STYLE_DOUBT, view->result->simulation ? "made-up counts (simulated)  " : "");
        put_owned(screen, STYLE_PLAIN,
                  xasprintf("%.0Lf s  CPUs %.24s  %s  %s", (long double)view->latest.time_ns / NS_PER_SECOND,
                            origin->cpus, origin->host, origin->processor));
    }
    screen_end_line(screen);
}

/* The caller frees it. */
static char *notes_as_text(const struct live_view *view)
{
    struct notes notes = { 0 };
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);

    if (view->result) {
        findings_in_result(&notes, view->result);
        findings_in_rows(&notes, &view->panes[SOCKETS].schema.rows);
        findings_in_rows(&notes, &view->panes[DETAIL].schema.rows);
        findings_in_events(&notes, view->result);
    }
    notes_print_within(&notes, "", view->screen.terminal.width, out);
    fputs(notes.count ? "" : "There are no notes.\n", out);
    fclose(out);
    notes_free(&notes);
    return text;
}

static void draw_text(struct live_view *view, char *text, size_t height)
{
    size_t lines = 0;

    for (const char *next = text; (next = strchr(next, '\n')); next++)
        lines++;
    view->first_text_line = MIN(view->first_text_line, lines - MIN(lines, height));
    char *rest = text;

    for (size_t i = 0; i < MIN(lines, view->first_text_line + height); i++) {
        const char *line = strsep(&rest, "\n");

        if (i >= view->first_text_line) {
            screen_put(&view->screen, STYLE_PLAIN, line);
            screen_end_line(&view->screen);
        }
    }
    free(text);
}

/* The sockets get up to half of the room, or what the detail leaves. */
static void draw_panes(struct live_view *view, size_t height, char **codes)
{
    const size_t detail = pane_full_height(&view->panes[DETAIL]);
    const size_t sockets =
        MIN(pane_full_height(&view->panes[SOCKETS]), MAX(height / 2, height - MIN(height, detail + 1)));

    pane_draw(&view->panes[SOCKETS], &view->screen, sockets, view->steered == SOCKETS, codes);
    if (sockets)
        screen_end_line(&view->screen);
    pane_draw(&view->panes[DETAIL], &view->screen, height - MIN(height, sockets + (sockets > 0)),
              view->steered == DETAIL, codes);
}

static void draw(struct live_view *view)
{
    struct screen *screen = &view->screen;

    if (!screen_begin(screen))
        return;
    const size_t height = screen->terminal.height - MIN(screen->terminal.height, 4);
    char *codes =
        view->result ? findings_general_codes(view->result, &view->result->notes, &view->latest, false) : NULL;

    draw_title(view);
    screen_end_line(screen);
    if (view->page == PAGE_VALUES)
        draw_panes(view, height, &codes);
    else
        draw_text(view, view->page == PAGE_HELP ? xstrdup(help) : notes_as_text(view), height);
    while (screen->line + 2 < screen->terminal.height)
        screen_end_line(screen);
    if (codes)
        put_owned(screen, STYLE_DOUBT, xasprintf("[%s]", codes));
    screen_end_line(screen);
    screen_put(screen, STYLE_FAINT, KEYS);
    screen_show(screen);
    free(codes);
}

/* ---- Keys */

static void set_scope(struct live_view *view, size_t scope)
{
    struct pane *pane = &view->panes[DETAIL];

    pane_clear(pane);
    view->scope = scope % ARRAY_SIZE(scopes);
    pane->schema.scope = scopes[view->scope].scope;
    pane->of_shared_units = scopes[view->scope].of_shared_units;
    pane->first_line = 0;
    if (view->result)
        pane_take(pane, view->result, &view->latest);
}

/* It passes over a scope at which nothing is counted. */
static void next_scope(struct live_view *view)
{
    for (size_t tried = 0;
         tried == 0 || (view->result && !view->panes[DETAIL].line_count && tried < ARRAY_SIZE(scopes)); tried++)
        set_scope(view, view->scope + 1);
}

/* Drawing keeps the line within the table. */
static void scroll(size_t *line, int key, size_t page)
{
    const size_t step = key == KEY_UP || key == KEY_DOWN             ? 1
                        : key == KEY_PAGE_UP || key == KEY_PAGE_DOWN ? page
                                                                     : INT32_MAX;

    *line = key == KEY_UP || key == KEY_PAGE_UP || key == KEY_HOME ? *line - MIN(*line, step) : *line + step;
}

static void turn_to(struct live_view *view, enum page page)
{
    view->page = view->page == page ? PAGE_VALUES : page;
    view->first_text_line = 0;
}

static void obey(struct live_view *view, int key)
{
    struct pane *pane = &view->panes[view->panes[view->steered].line_count ? view->steered : PANES - 1 - view->steered];

    switch (key) {
    case 'q':
    case KEY_HANG_UP:
    case KEY_SUSPEND:
        view->is_over = true;
        view->is_suspended = key == KEY_SUSPEND;
        break;
    case 's':
        next_scope(view);
        break;
    case '\t':
        view->steered = (view->steered + 1) % PANES;
        break;
    case '<':
    case KEY_LEFT:
        pane->chosen -= pane->chosen > 0;
        break;
    case '>':
    case KEY_RIGHT:
        pane->chosen += pane->chosen + 1 < pane->column_count;
        break;
    case 'o':
        pane->order = (pane->order + 1) % (BY_PLACE + 1);
        break;
    case 'p':
    case ' ':
        view->is_paused = !view->is_paused;
        break;
    case 'n':
    case 'h':
    case '?':
    case '\033':
        turn_to(view, key == 'n' ? PAGE_NOTES : key == '\033' ? PAGE_VALUES : PAGE_HELP);
        break;
    case KEY_UP:
    case KEY_DOWN:
    case KEY_PAGE_UP:
    case KEY_PAGE_DOWN:
    case KEY_HOME:
    case KEY_END:
        scroll(view->page == PAGE_VALUES ? &pane->first_line : &view->first_text_line, key,
               view->screen.terminal.height / 2);
        break;
    default:
        break;
    }
}

/* ---- The sink */

static bool take(struct sink *sink, const struct result *result, const struct frame *frame)
{
    struct live_view *view = (struct live_view *)sink;

    if (view->is_over || frame->count == 0 || (view->is_paused && view->result))
        return !view->is_over;
    const bool is_first = !view->result;

    view->result = result;
    view->latest.counts = allocated(reallocarray(view->latest.counts, frame->count, sizeof *frame->counts));
    view->latest = (struct frame){ memcpy(view->latest.counts, frame->counts, frame->count * sizeof *frame->counts),
                                   frame->count, frame->interval, frame->time_ns };
    for (size_t i = 0; i < PANES; i++)
        pane_take(&view->panes[i], result, frame);
    if (is_first && !view->panes[DETAIL].line_count)
        next_scope(view);
    draw(view);
    return true;
}

static struct pollfd awaited(const struct sink *sink)
{
    return (struct pollfd){ .fd = ((const struct live_view *)sink)->screen.descriptor, .events = POLLIN };
}

static bool attend(struct sink *sink)
{
    struct live_view *view = (struct live_view *)sink;

    for (int key; !view->is_over && (key = screen_next_key(&view->screen)) != KEY_NONE;)
        obey(view, key);
    if (!view->is_over)
        draw(view);
    return !view->is_over;
}

struct live_view *live_view_new(void)
{
    struct live_view *view = xcalloc(1, sizeof *view);

    view->sink = (struct sink){ take, awaited, attend };
    view->panes[SOCKETS] =
        (struct pane){ .schema.scope = REPORT_PER_SOCKET, .of_shared_units = true, .order = BY_PLACE };
    view->steered = DETAIL;
    set_scope(view, 0);
    return view;
}

struct sink *live_view_open(struct live_view *view, struct error *err)
{
    if (!screen_open(&view->screen, err))
        return NULL;
    view->is_over = view->is_suspended = false;
    draw(view);
    return &view->sink;
}

bool live_view_close(struct live_view *view)
{
    screen_close(&view->screen);
    for (size_t i = 0; i < PANES; i++)
        pane_clear(&view->panes[i]);
    view->result = NULL;
    return view->is_suspended;
}

void live_view_free(struct live_view *view)
{
    free(view->latest.counts);
    free(view);
}
