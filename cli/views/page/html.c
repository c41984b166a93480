#include "cli/views/page/html.h"

#include "base/embedded.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/version.h"

#include <math.h>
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

void html_print_remarks(FILE *out, const char *remarks, bool warns)
{
    if (remarks && remarks[0])
        html_print_between(out, warns ? " <code class=\"warning\">" : " <code>", remarks, "</code>");
}

void html_print_bar(FILE *out, double from, double to, const char *class_name)
{
    const double left = fmin(fmax(fmin(from, to), 0), 1), right = fmin(fmax(fmax(from, to), 0), 1);

    fprintf(out, "<i class=\"bar %s\" style=\"margin-left:%.1f%%;width:%.1f%%\"></i>", class_name, 100 * left,
            100 * (right - left));
}

static void print_cell(FILE *out, const char *tag, const struct column *column, const char *text)
{
    fprintf(out, "<%s%s>", tag, column->kind == COLUMN_NUMBER ? " class=\"number\"" : "");
    html_print_text(out, text);
    fprintf(out, "</%s>", tag);
}

void html_print_table(FILE *out, const struct table *table)
{
    const size_t columns = table->column_count;
    bool *is_used = xcalloc(columns, sizeof *is_used);

    for (size_t i = 0; i < table->cell_count; i++)
        is_used[i % columns] |= table->cells[i][0] != '\0';
    fputs("<div class=\"card\"><table>\n", out);
    for (size_t row = 0; row * columns <= table->cell_count; row++) {
        fputs("<tr>", out);
        for (size_t i = 0; i < columns; i++)
            if (is_used[i])
                print_cell(out, row ? "td" : "th", &table->columns[i],
                           row ? table->cells[(row - 1) * columns + i] : table->columns[i].name);
        fputs("</tr>\n", out);
    }
    fputs("</table></div>\n", out);
    free(is_used);
}

void html_begin_page(FILE *out, const char *title, const char *simulation)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
          out);
    html_print_between(out, "<title>", title, "</title>\n");
    fprintf(out, "<style>\n%s</style>\n", embedded_find("cli/views/page/page.css")->text);
    if (simulation)
        html_print_between(out,
                           "<body class=\"made-up\">\n"
                           "<p class=\"banner\">These counts are simulated: made up by a model of ",
                           simulation[0] ? simulation : "a machine", ", not read from hardware.</p>\n");
}

void html_end_page(FILE *out)
{
    fprintf(out, "<footer>msrstat %s</footer>\n</html>\n", MSRSTAT_VERSION);
}

void html_print_fact(FILE *out, const char *name, const char *text)
{
    if (!text || !text[0])
        return;
    fprintf(out, "<div><dt>%s</dt>", name);
    html_print_between(out, "<dd>", text, "</dd></div>\n");
}

static bool has_notes(const struct notes *notes, bool warnings)
{
    for (size_t i = 0; i < notes->count; i++)
        if ((notes->items[i].level == NOTE_WARNING) == warnings)
            return true;
    return false;
}

void html_print_notes(FILE *out, const struct notes *notes, bool warnings)
{
    if (!has_notes(notes, warnings))
        return;
    fputs(warnings ? "<ul class=\"card warnings\">\n" : "<ul class=\"card\">\n", out);
    ARRAY_FOR_EACH (const struct note, note, notes->items, notes->count)
        if ((note->level == NOTE_WARNING) == warnings) {
            html_print_between(out, warnings ? "<li><b class=\"warning\">Warning:</b> " : "<li>", note->text, " ");
            html_print_between(out, "<code>[", note->code, "]</code></li>\n");
        }
    fputs("</ul>\n", out);
}

void sections_open(struct sections *sections)
{
    sections->count = 0;
    sections->out = xmemstream(&sections->text, &sections->length);
    sections->contents = xmemstream(&sections->contents_text, &sections->contents_length);
}

void sections_begin(struct sections *sections, const char *heading)
{
    fputs(sections->count++ ? "</section>\n" : "", sections->out);
    fprintf(sections->contents, "<a href=\"#part%zu\">%s</a>\n", sections->count, heading);
    fprintf(sections->out, "<section id=\"part%zu\"><h2>%s</h2>\n", sections->count, heading);
}

void sections_close(struct sections *sections, const struct notes *notes, FILE *out)
{
    if (has_notes(notes, false))
        sections_begin(sections, "Notes");
    html_print_notes(sections->out, notes, false);
    fclose(sections->out);
    fclose(sections->contents);
    if (sections->count)
        fprintf(out, "<nav aria-label=\"Contents\">\n%s</nav>\n%s</section>\n", sections->contents_text,
                sections->text);
    free(sections->contents_text);
    free(sections->text);
}
