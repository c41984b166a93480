#include "cli/views/live/screen.h"

#include "base/memory.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* The second screen, with no cursor and no wrapping of lines; and back. */
#define TAKE_OVER "\033[?1049h\033[?25l\033[?7l"
#define GIVE_BACK "\033[?7h\033[?25h\033[?1049l"

/* msrstat never calls setlocale, and a static program has no locales to load. */
static bool locale_has_unicode(void)
{
    static const char *const names[] = { "LC_ALL", "LC_CTYPE", "LANG" };

    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        const char *value = getenv(names[i]);

        if (value && *value)
            return strcasestr(value, "UTF-8") || strcasestr(value, "utf8");
    }
    return false;
}

static bool watch(int poller, int descriptor)
{
    return epoll_ctl(poller, EPOLL_CTL_ADD, descriptor, &(struct epoll_event){ .events = EPOLLIN }) == 0;
}

static void stop_watching(struct screen *screen)
{
    close(screen->descriptor);
    close(screen->signals);
    sigprocmask(SIG_SETMASK, &screen->found_mask, NULL);
}

bool screen_open(struct screen *screen, struct error *err)
{
    sigset_t watched;

    *screen = (struct screen){ .has_unicode = locale_has_unicode() };
    /* In the background, tcdrain stops the process until the terminal is its own. */
    if (!isatty(STDOUT_FILENO) || tcdrain(STDIN_FILENO) != 0 || tcgetattr(STDIN_FILENO, &screen->found) != 0)
        return error_set(err, REMEDY("for a file or a pipe, use 'msrstat run -I 1000'"), "top needs a terminal");
    struct termios keys = screen->found;

    keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    keys.c_cc[VMIN] = keys.c_cc[VTIME] = 0;
    sigemptyset(&watched);
    sigaddset(&watched, SIGWINCH);
    sigaddset(&watched, SIGTSTP);
    sigprocmask(SIG_BLOCK, &watched, &screen->found_mask);
    screen->signals = signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
    screen->descriptor = epoll_create1(EPOLL_CLOEXEC);
    if (!watch(screen->descriptor, screen->signals) || !watch(screen->descriptor, STDIN_FILENO) ||
        tcsetattr(STDIN_FILENO, TCSANOW, &keys) != 0) {
        error_record(err, REMEDY("use 'msrstat run -I 1000'"), "cannot take the terminal over: %s", strerror(errno));
        stop_watching(screen);
        return false;
    }
    screen->spool = allocated(spool_open(STDOUT_FILENO));
    screen->terminal = terminal_of(STDOUT_FILENO);
    fputs(TAKE_OVER, screen->spool->stream);
    spool_send(screen->spool, true);
    return true;
}

void screen_close(struct screen *screen)
{
    tcsetattr(STDIN_FILENO, TCSANOW, &screen->found);
    fputs(GIVE_BACK, screen->spool->stream);
    spool_send(screen->spool, true);
    spool_close(screen->spool);
    stop_watching(screen);
}

/* An unknown sequence is taken whole, so that its letters are not mistaken for keys. */
static int decode(const char *bytes, size_t count, size_t *length)
{
    static const struct {
        const char *ending;
        enum key key;
    } sequences[] = { { "A", KEY_UP },       { "B", KEY_DOWN },       { "C", KEY_RIGHT }, { "D", KEY_LEFT },
                      { "5~", KEY_PAGE_UP }, { "6~", KEY_PAGE_DOWN }, { "H", KEY_HOME },  { "1~", KEY_HOME },
                      { "F", KEY_END },      { "4~", KEY_END } };

    *length = 1;
    if (bytes[0] != '\033' || count < 3 || (bytes[1] != '[' && bytes[1] != 'O'))
        return (unsigned char)bytes[0];
    for (*length = 3; *length < count && bytes[*length - 1] < '@';)
        ++*length;
    for (size_t i = 0; i < ARRAY_SIZE(sequences); i++)
        if (strlen(sequences[i].ending) == *length - 2 && memcmp(sequences[i].ending, bytes + 2, *length - 2) == 0)
            return (int)sequences[i].key;
    return '\0';
}

int screen_next_key(struct screen *screen)
{
    struct pollfd keyboard = { .fd = STDIN_FILENO, .events = POLLIN };
    struct signalfd_siginfo received;
    size_t length;

    if (read(screen->signals, &received, sizeof received) > 0) {
        screen->terminal = terminal_of(STDOUT_FILENO);
        return received.ssi_signo == SIGTSTP ? KEY_SUSPEND : KEY_RESIZE;
    }
    if (screen->typed_count == 0 && poll(&keyboard, 1, 0) > 0) {
        const ssize_t count = read(STDIN_FILENO, screen->typed, sizeof screen->typed);

        if (count < 0 || keyboard.revents & (POLLHUP | POLLERR))
            return KEY_HANG_UP;
        screen->typed_count = (size_t)count;
    }
    if (screen->typed_count == 0)
        return KEY_NONE;
    const int key = decode(screen->typed, screen->typed_count, &length);

    screen->typed_count -= length;
    memmove(screen->typed, screen->typed + length, screen->typed_count);
    return key;
}

bool screen_begin(struct screen *screen)
{
    if (!spool_send(screen->spool, false) || !spool_is_empty(screen->spool))
        return false;
    screen->terminal.width = screen->terminal.width ? screen->terminal.width : 80;
    screen->terminal.height = screen->terminal.height ? screen->terminal.height : 24;
    screen->line = screen->column = 0;
    fputs("\033[H", screen->spool->stream);
    return true;
}

void screen_put(struct screen *screen, enum style style, const char *text)
{
    size_t length = 0;

    if (screen->line >= screen->terminal.height)
        return;
    for (; text[length] && screen->column < screen->terminal.width; screen->column++)
        for (length++; (text[length] & 0xc0) == 0x80;)
            length++;
    char *visible = xstrndup(text, length);

    terminal_print(&screen->terminal, style, visible, screen->spool->stream);
    free(visible);
}

void screen_move_to(struct screen *screen, size_t column)
{
    for (; screen->line < screen->terminal.height && screen->column < MIN(column, screen->terminal.width);
         screen->column++)
        fputc(' ', screen->spool->stream);
}

/* Erasing in the last column would take its character along, and a line feed on the last line would scroll. */
void screen_end_line(struct screen *screen)
{
    if (screen->line < screen->terminal.height && screen->column < screen->terminal.width)
        fputs("\033[K", screen->spool->stream);
    if (++screen->line < screen->terminal.height)
        fputs("\r\n", screen->spool->stream);
    screen->column = 0;
}

void screen_show(struct screen *screen)
{
    while (screen->line < screen->terminal.height)
        screen_end_line(screen);
    spool_send(screen->spool, false);
}
