#include "cli/views/page/html.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

void html_print_text(FILE *out, const char *text)
{
    char *safe = text_safe(text);

    for (const char *next = safe; *next; next++)
        if (strchr("&<>\"'", *next))
            fprintf(out, "&#%d;", *next);
        else
            fputc(*next, out);
    free(safe);
}

void html_print_between(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    html_print_text(out, text);
    fputs(after, out);
}

void html_print_owned(FILE *out, const char *before, char *text, const char *after)
{
    html_print_between(out, before, text, after);
    free(text);
}

void html_begin_figure(FILE *out, char *name, const char *unit, const char *per)
{
    html_print_owned(out, "<figure class=\"card\"><figcaption>", name, " ");
    html_print_between(out, "<small>", unit, per);
    fputs("</small></figcaption>\n", out);
}
