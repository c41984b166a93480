/* A section of charts: the headlines' in the open, the others folded away, and none that says nothing new. */
#ifndef CLI_VIEWS_PAGE_GALLERY_H
#define CLI_VIEWS_PAGE_GALLERY_H

#include "cli/views/page/page.h"

/* What a chart is of. It owns its texts. */
struct chart_subject {
    enum row_kind kind;
    size_t item;
    enum core_type core_type;
    bool is_count, accumulates;
    char *name, *unit;
    char *codes; /* and statuses, of all the values that are drawn */
};

struct chart_subject chart_subject_of(const struct result *result, const struct report_row *row);
void chart_subject_rename(struct chart_subject *subject, const char *name);
void chart_subject_free(struct chart_subject *subject);

struct picture {
    const struct chart_subject *subject;
    bool per_second, is_wide;
    bool needs_variety; /* with one value throughout, it would be a plain block */
    double *values;     /* all that it draws, with NAN where there is none */
    size_t count;
    void (*draw)(FILE *out, const struct result *result, const void *data);
    const void *data;
};

/* Frees the pictures and their values. With no heading, they go into the current section. */
void gallery_add(struct page *page, const char *heading, struct picture *pictures, size_t count);

#endif
