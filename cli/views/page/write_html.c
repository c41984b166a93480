/* One page that needs nothing else: no script, no font, no network. */
#include "cli/views/writer.h"

#include "base/embedded.h"
#include "base/memory.h"
#include "base/version.h"
#include "cli/results/values/findings.h"
#include "cli/views/describe.h"
#include "cli/views/page/bars.h"
#include "cli/views/page/chart.h"
#include "cli/views/page/html.h"

enum {
    MOST_TILES = 10
};

static void print_fact(FILE *out, const char *name, const char *text)
{
    if (!text || !text[0])
        return;
    fprintf(out, "<div><dt>%s</dt>", name);
    html_print_between(out, "<dd>", text, "</dd></div>\n");
}

static void print_facts(FILE *out, const struct result *result)
{
    const struct origin *origin = result->origins;
    const struct extent extent = result_extent(result);
    const struct times times = describe_times(result);

    fputs("<dl>\n", out);
    if (result->origin_count == 1) {
        print_fact(out, "host", origin->host);
        print_fact(out, "processor", origin->processor);
        print_fact(out, "CPUs", origin->cpus);
    } else {
        print_fact(out, "results merged", number_readable(result->origin_count, true).text);
    }
    print_fact(out, "started", origin->started);
    if (times.elapsed.count)
        print_fact(out, "seconds elapsed", number_readable(times.elapsed.mean, false).text);
    if (extent.passes > 1)
        print_fact(out, result->multiplexed ? "sets in rotation" : "passes", number_readable(extent.passes, true).text);
    if (extent.repeats > 1)
        print_fact(out, "runs averaged", number_readable(extent.repeats, true).text);
    if (times.failures)
        print_fact(out, "exit status", number_readable(times.exit_status, true).text);
    fputs("</dl>\n", out);
}

static void print_head(FILE *out, const struct result *result)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
          out);
    html_print_owned(out, "<title>", describe_run(result), "</title>\n");
    fprintf(out, "<style>\n%s</style>\n", embedded_find("cli/views/page/page.css")->text);
    if (result->simulation)
        html_print_between(out, "<p class=\"banner\">These counts are simulated: made up by a model of ",
                           result->simulation[0] ? result->simulation : "a machine", ", not read from hardware.</p>\n");
    html_print_between(out, "<h1>", result->origins->command ? result->origins->command : "Counts", "</h1>\n");
    print_facts(out, result);
}

static void print_tiles(FILE *out, const struct result *result, const struct rows *totals)
{
    size_t shown = 0;

    fputs("<div class=\"tiles\">\n", out);
    for (const struct row *row = totals->items; row < totals->items + totals->count && shown < MOST_TILES; row++) {
        if (row->is_count || row->hidden || row->region)
            continue;
        html_print_owned(out, "<div class=\"card\"><small>", describe_name(result, row), "</small>");
        html_print_between(out, "<b>", describe_value(row).text, " ");
        html_print_between(out, "<small>", row->unit, "</small></b>");
        html_print_owned(out, "<code>", describe_remarks(result, row, false), "</code></div>\n");
        shown++;
    }
    fputs("</div>\n", out);
}

static void print_notes(FILE *out, const struct notes *notes)
{
    if (notes->count == 0)
        return;
    fputs("<h2>Notes</h2>\n<ul class=\"card\">\n", out);
    for (const struct note *note = notes->items; note < notes->items + notes->count; note++) {
        html_print_between(out, note->level == NOTE_WARNING ? "<li><b class=\"warning\">Warning:</b> " : "<li>",
                           note->text, " ");
        html_print_between(out, "<code>[", note->code, "]</code></li>\n");
    }
    fputs("</ul>\n", out);
}

static void print_number_cell(FILE *out, const char *text)
{
    html_print_between(out, "<td class=\"number\">", text, "</td>");
}

static void print_table_row(const struct sheet *sheet, const struct result *result, const struct row *row, bool passes)
{
    const long double spread[] = { row->ranks.least, row->ranks.mean, row->ranks.most };
    FILE *out = sheet->out;

    html_print_owned(out, "<tr><td>", describe_name(result, row), "</td>");
    if (sheet->scope != REPORT_TOTAL)
        html_print_owned(out, "<td>", describe_host_and_place(result, row), "</td>");
    print_number_cell(out, describe_value(row).text);
    for (size_t i = 0; result->origin_count > 1 && sheet->scope == REPORT_TOTAL && i < ARRAY_SIZE(spread); i++)
        print_number_cell(out, row->ranks.count ? number_readable(spread[i], row->whole).text : "");
    html_print_between(out, "<td class=\"faint\">", row->unit, "</td>");
    print_number_cell(out, number_readable((long double)row->span_ns / 1e9L, false).text);
    html_print_owned(out, "<td><code>", describe_remarks(result, row, passes), "</code></td></tr>\n");
}

static void begin_table(const struct sheet *sheet, const struct result *result, uint32_t region)
{
    if (region)
        html_print_between(sheet->out, "<h2>Region ", result->regions[region - 1].name, "</h2>\n");
    else
        fputs("<h2>The whole run</h2>\n", sheet->out);
    fprintf(sheet->out, "<div class=\"card\"><table>\n<tr><th>name%s<th class=\"number\">%s",
            sheet->scope == REPORT_TOTAL ? "" : "<th>where", result->origin_count > 1 ? "total" : "value");
    if (result->origin_count > 1 && sheet->scope == REPORT_TOTAL)
        fputs("<th class=\"number\">min<th class=\"number\">mean<th class=\"number\">max", sheet->out);
    fputs("<th>unit<th class=\"number\">seconds<th>remarks</tr>\n", sheet->out);
}

static void print_tables(const struct sheet *sheet, const struct result *result, const struct rows *rows)
{
    const bool passes = result_extent(result).passes > 1;

    for (size_t i = 0; i < rows->count; i++) {
        const struct row *row = &rows->items[i];

        if (i == 0 || row[-1].region != row->region)
            begin_table(sheet, result, row->region);
        if (!row->hidden)
            print_table_row(sheet, result, row, passes);
        if (i + 1 == rows->count || row[1].region != row->region)
            fputs("</table></div>\n", sheet->out);
    }
}

static void print_legend(FILE *out, const struct result *result, const struct timeline_track *track)
{
    for (size_t i = 0; track->curve_count > 1 && i < track->curve_count; i++) {
        const struct curve *curve = &track->curves[i];
        const struct origin *origin = &result->origins[curve->origin];

        fprintf(out, "<small><span class=\"c%zu\">&#9632;</span> ", i);
        if (result->origin_count > 1)
            html_print_between(out, "", origin->host, " ");
        if (origin->rank >= 0)
            fprintf(out, "rank %d ", origin->rank);
        fprintf(out, "run %u", curve->repeat + 1);
        if (curve->pass && curve->pass != ANY_PASS)
            fprintf(out, " pass %u", curve->pass + 1);
        fputs("</small>\n", out);
    }
    if (track->more_curves)
        fputs("<small>(the others are not drawn)</small>\n", out);
}

static void print_timeline(FILE *out, const struct result *result, const struct timeline *timeline)
{
    fputs("<h2>Over time</h2>\n<div class=\"charts\">\n", out);
    for (const struct timeline_track *track = timeline->tracks; track < timeline->tracks + timeline->count; track++) {
        html_begin_figure(out, describe_name(result, &track->row), track->row.unit,
                          track->row.is_count ? " per second" : "");
        chart_print_timeline(out, track);
        print_legend(out, result, track);
        fputs("</figure>\n", out);
    }
    fputs("</div>\n", out);
}

void html_write_totals(struct sheet *sheet, const struct result *result, struct totals *totals)
{
    struct rows whole = { 0 }, each = { 0 };

    rows_summarise(&whole, result, REPORT_TOTAL);
    rows_summarise(&each, result, REPORT_EACH);
    findings_in_rows(&totals->notes, &whole);
    findings_in_rows(&totals->notes, &each);
    findings_in_events(&totals->notes, result);
    findings_in_reach(&totals->notes, result);
    print_head(sheet->out, result);
    print_tiles(sheet->out, result, &whole);
    print_notes(sheet->out, &totals->notes);
    if (sheet->timeline)
        print_timeline(sheet->out, result, sheet->timeline);
    bars_print_ranks(sheet->out, result);
    bars_print_places(sheet->out, result, &each);
    print_tables(sheet, result, &totals->summary);
    fprintf(sheet->out, "<footer>msrstat %s</footer>\n</html>\n", MSRSTAT_VERSION);
    rows_release(&each);
    rows_release(&whole);
}
