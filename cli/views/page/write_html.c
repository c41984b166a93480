/* One page that needs nothing else: no script, no font, no network. */
#include "cli/views/writer.h"

#include "base/embedded.h"
#include "base/memory.h"
#include "base/version.h"
#include "cli/results/values/findings.h"
#include "cli/results/values/levels.h"
#include "cli/views/describe.h"
#include "cli/views/page/bars.h"
#include "cli/views/page/chart.h"
#include "cli/views/page/html.h"

#include <stdlib.h>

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

/* A page is made to be passed on, and arguments may hold secrets. The command is in a shell's words. */
static char *command_shown(const struct writer_state *state, const char *command)
{
    size_t length = 0;

    for (bool quoted = false; command[length] && (quoted || command[length] != ' '); length++)
        if (!quoted && command[length] == '\\' && command[length + 1])
            length++;
        else
            quoted ^= command[length] == '\'';
    return state->shows_arguments ? xstrdup(command) : xstrndup(command, length);
}

static void print_head(const struct writer_state *state, const struct result *result)
{
    char *command = result->origins->command ? command_shown(state, result->origins->command) : NULL;
    FILE *out = state->out;

    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
          out);
    html_print_owned(out, "<title>", describe_run(result, command), "</title>\n");
    fprintf(out, "<style>\n%s</style>\n", embedded_find("cli/views/page/page.css")->text);
    if (result->simulation)
        html_print_between(out, "<p class=\"banner\">These counts are simulated: made up by a model of ",
                           result->simulation[0] ? result->simulation : "a machine", ", not read from hardware.</p>\n");
    html_print_between(out, "<h1>", command ? command : "Counts", "</h1>\n");
    print_facts(out, result);
    free(command);
}

static void print_tiles(FILE *out, const struct result *result, const struct rows *totals)
{
    size_t shown = 0;

    fputs("<div class=\"tiles\">\n", out);
    for (const struct report_row *row = totals->items; row < totals->items + totals->count && shown < MOST_TILES;
         row++) {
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

static void print_table_row(const struct writer_state *state, const struct result *result, const struct report_row *row,
                            bool passes, bool places)
{
    const long double spread[] = { row->ranks.least, row->ranks.mean, row->ranks.most };
    FILE *out = state->out;

    html_print_owned(out, "<tr><td>", describe_name(result, row), "</td>");
    if (places)
        html_print_owned(out, "<td>", describe_host_and_place(result, row), "</td>");
    print_number_cell(out, describe_value(row).text);
    for (size_t i = 0; result->origin_count > 1 && state->scope == REPORT_TOTAL && i < ARRAY_SIZE(spread); i++)
        print_number_cell(out, row->ranks.count ? number_readable(spread[i], row->whole).text : "");
    html_print_between(out, "<td class=\"faint\">", row->unit, "</td>");
    print_number_cell(out, number_readable((long double)row->span_ns / 1e9L, false).text);
    html_print_owned(out, "<td><code>", describe_remarks(result, row, passes), "</code></td></tr>\n");
}

static void begin_table(const struct writer_state *state, const struct result *result, uint32_t region, bool places)
{
    if (region)
        html_print_between(state->out, "<h2>Region ", result->regions[region - 1].name, "</h2>\n");
    else
        fputs("<h2>The whole run</h2>\n", state->out);
    fprintf(state->out, "<div class=\"card\"><table>\n<tr><th>name%s<th class=\"number\">%s", places ? "<th>where" : "",
            result->origin_count > 1 ? "total" : "value");
    if (result->origin_count > 1 && state->scope == REPORT_TOTAL)
        fputs("<th class=\"number\">min<th class=\"number\">mean<th class=\"number\">max", state->out);
    fputs("<th>unit<th class=\"number\">seconds<th>remarks</tr>\n", state->out);
}

static void print_tables(const struct writer_state *state, const struct result *result, const struct rows *rows)
{
    const bool passes = result_extent(result).passes > 1, places = rows_have_places(rows, state->scope);

    for (size_t i = 0; i < rows->count; i++) {
        const struct report_row *row = &rows->items[i];

        if (i == 0 || row[-1].region != row->region)
            begin_table(state, result, row->region, places);
        if (!row->hidden)
            print_table_row(state, result, row, passes, places);
        if (i + 1 == rows->count || row[1].region != row->region)
            fputs("</table></div>\n", state->out);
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
        if (curve->domain.level != LEVEL_TOTAL)
            fprintf(out, "%s ", domain_name(curve->domain).text);
        if (curve->region)
            html_print_between(out, "", result->regions[curve->region - 1].name, "");
        else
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
        html_begin_figure(out, xstrdup(track->name), track->unit, track->per_second ? " per second" : "");
        chart_print_timeline(out, track);
        print_legend(out, result, track);
        fputs("</figure>\n", out);
    }
    fputs("</div>\n", out);
}

void html_keep_interval(struct writer_state *state, const struct result *result, const struct frame *frame,
                        const struct rows *rows)
{
    (void)frame;
    state->timeline = state->timeline ? state->timeline : xcalloc(1, sizeof *state->timeline);
    timeline_add(state->timeline, result, rows);
}

void html_write_totals(struct writer_state *state, const struct result *result, struct totals *totals)
{
    struct rows whole = { 0 }, each = { 0 };

    rows_summarise(&whole, result, REPORT_TOTAL);
    rows_summarise(&each, result, REPORT_EACH);
    findings_in_rows(&totals->notes, &whole);
    findings_in_rows(&totals->notes, &each);
    findings_in_events(&totals->notes, result);
    findings_in_reach(&totals->notes, result);
    print_head(state, result);
    print_tiles(state->out, result, &whole);
    print_notes(state->out, &totals->notes);
    if (state->timeline)
        print_timeline(state->out, result, state->timeline);
    bars_print_ranks(state->out, result);
    bars_print_places(state->out, result, &each);
    print_tables(state, result, &totals->summary);
    fprintf(state->out, "<footer>msrstat %s</footer>\n</html>\n", MSRSTAT_VERSION);
    rows_release(&each);
    rows_release(&whole);
}
