#include "cli/print/terminal.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value ? value : "";
}

struct terminal terminal_of(int descriptor)
{
    struct winsize size = { 0 };
    const bool is_terminal = ioctl(descriptor, TIOCGWINSZ, &size) == 0;
    uint64_t columns = 0;

    if (!size.ws_col && !text_to_number(variable("COLUMNS"), &columns))
        columns = is_terminal ? 80 : 0;
    return (struct terminal){ .width = size.ws_col ? size.ws_col : (size_t)columns,
                              .height = size.ws_row,
                              .has_colour =
                                  is_terminal && !*variable("NO_COLOR") && !text_equal(variable("TERM"), "dumb") };
}

void terminal_print(const struct terminal *terminal, enum style style, const char *text, FILE *out)
{
    static const char *const codes[] = { [STYLE_HEADING] = "1", [STYLE_CHOSEN] = "1;7", [STYLE_BAR] = "32",
                                         [STYLE_FAINT] = "2",   [STYLE_DOUBT] = "33",   [STYLE_FAULT] = "31" };

    if (terminal->has_colour && style != STYLE_PLAIN && *text)
        fprintf(out, "\033[%sm%s\033[m", codes[style], text);
    else
        fputs(text, out);
}

size_t terminal_columns(const char *text)
{
    return text_characters(text, strlen(text));
}
