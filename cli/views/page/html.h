/* Users' text on a page. */
#ifndef CLI_VIEWS_PAGE_HTML_H
#define CLI_VIEWS_PAGE_HTML_H

#include <stdio.h>

/* It stays text, in an element or in a quoted attribute. */
void html_print_text(FILE *out, const char *text);

/* The same between two pieces of markup. The second frees the text. */
void html_print_between(FILE *out, const char *before, const char *text, const char *after);
void html_print_owned(FILE *out, const char *before, char *text, const char *after);

/* Opens a figure and writes its caption, with `per` after the unit. It frees `name`. */
void html_begin_figure(FILE *out, char *name, const char *unit, const char *per);

#endif
