/* The page of a result, while it is being written. */
#ifndef CLI_VIEWS_PAGE_PAGE_H
#define CLI_VIEWS_PAGE_PAGE_H

#include "cli/results/values/verdicts.h"
#include "cli/views/page/headlines.h"
#include "cli/views/page/html.h"

struct page {
    const struct result *result;
    struct rows whole, each; /* its summaries, as a total and place by place */
    struct headlines headlines;
    struct sections sections;
};

/* Each of these adds its sections, if the result has anything for them. */
void page_add_regions(struct page *page);
void page_add_region_bars(struct page *page); /* to the current section: all but the headlines */
void page_add_ranks(struct page *page);
void page_add_places(struct page *page);
void page_add_tables(struct page *page, const struct rows *rows, enum report_scope scope);

/* It prints the verdicts on the whole run to `answer`. */
void page_add_topdown(struct page *page, FILE *answer);

void page_add_roofline(struct page *page, const struct verdicts *verdicts);

/* Those on regions, and most of many, are folded away. */
void page_print_verdicts(const struct verdicts *verdicts, FILE *out);

/* The headline figures. */
void page_print_tiles(const struct page *page, FILE *out);

/* A row's spread, coverage and codes. */
void page_print_remarks(FILE *out, const struct result *result, const struct report_row *row, bool with_pass);

/* A row's value, or its status. */
void page_print_value(FILE *out, const struct report_row *row);

/* Adds the row's codes to a set of them (codes.h), and its status unless that is "ok". */
void page_gather_codes(char **codes, const struct report_row *row);

#endif
