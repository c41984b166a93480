/* What every page is made of. A page needs nothing else: no script, no font, no network. */
#ifndef CLI_VIEWS_PAGE_HTML_H
#define CLI_VIEWS_PAGE_HTML_H

#include "base/note.h"
#include "cli/print/table.h"

#include <stdio.h>

/* Users' text stays text, in an element or in a quoted attribute. */
void html_print_text(FILE *out, const char *text);

/* The same between two pieces of markup. The second frees the text. */
void html_print_between(FILE *out, const char *before, const char *text, const char *after);
void html_print_owned(FILE *out, const char *before, char *text, const char *after);

/* Codes or other remarks on a value; they stand out if `warns`. Nothing for NULL or "". */
void html_print_remarks(FILE *out, const char *remarks, bool warns);

/* A bar in a table's cell, between two shares of its width. */
void html_print_bar(FILE *out, double from, double to, const char *class_name);

/* Like its text, it leaves out the columns that have only empty cells. */
void html_print_table(FILE *out, const struct table *table);

/* `simulation` names the model that made the counts up, or is NULL. */
void html_begin_page(FILE *out, const char *title, const char *simulation);
void html_end_page(FILE *out);

/* One entry of a <dl>; nothing for NULL or "". */
void html_print_fact(FILE *out, const char *name, const char *text);

/* The warnings, or the other notes, as a list; nothing if there are none. */
void html_print_notes(FILE *out, const struct notes *notes, bool warnings);

/* Sections are held back, so that their contents can stand before them. */
struct sections {
    FILE *out, *contents;
    char *text, *contents_text;
    size_t length, contents_length, count;
};

void sections_open(struct sections *sections);
void sections_begin(struct sections *sections, const char *heading);

/* Ends them with the notes that are no warnings, and prints the contents and the sections. */
void sections_close(struct sections *sections, const struct notes *notes, FILE *out);

#endif
