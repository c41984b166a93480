/* The page of a result. It opens with the answer, and goes on to the evidence. */
#include "cli/views/writer.h"

#include "base/memory.h"
#include "cli/results/values/findings.h"
#include "cli/views/describe.h"
#include "cli/views/page/timeline.h"
#include "cli/views/topdown_text.h"

#include <stdlib.h>

static void print_facts(FILE *out, const struct result *result)
{
    const struct origin *origin = result->origins;
    const struct extent extent = result_extent(result);
    const struct times times = describe_times(result);

    fputs("<dl>\n", out);
    if (result->origin_count == 1) {
        html_print_fact(out, "host", origin->host);
        html_print_fact(out, "processor", origin->processor);
        html_print_fact(out, "CPUs", origin->cpus);
    } else {
        html_print_fact(out, "results merged", number_readable(result->origin_count, true).text);
    }
    html_print_fact(out, "started", origin->started);
    if (times.elapsed.count)
        html_print_fact(out, "seconds elapsed", number_readable(times.elapsed.mean, false).text);
    if (extent.passes > 1)
        html_print_fact(out, result->multiplexed ? "sets in rotation" : "passes",
                        number_readable(extent.passes, true).text);
    if (extent.repeats > 1)
        html_print_fact(out, "runs averaged", number_readable(extent.repeats, true).text);
    if (times.failures)
        html_print_fact(out, "exit status", number_readable(times.exit_status, true).text);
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
    char *title = describe_run(result, command);

    html_begin_page(state->out, title, result->simulation);
    html_print_between(state->out, "<h1>", command ? command : "Counts", "</h1>\n");
    print_facts(state->out, result);
    free(title);
    free(command);
}

void html_keep_interval(struct writer_state *state, const struct result *result, const struct frame *frame,
                        const struct rows *rows)
{
    state->timeline = state->timeline ? state->timeline : xcalloc(1, sizeof *state->timeline);
    timeline_add(state->timeline, result, frame, rows);
}

void html_write_totals(struct writer_state *state, const struct result *result, struct totals *totals)
{
    struct page page = { .result = result, .headlines = headlines_of(result) };

    rows_summarise(&page.whole, result, REPORT_TOTAL);
    rows_summarise(&page.each, result, REPORT_EACH);
    findings_in_rows(&totals->notes, &page.whole);
    findings_in_rows(&totals->notes, &page.each);
    findings_in_events(&totals->notes, result);
    findings_in_reach(&totals->notes, result);
    print_head(state, result);
    sections_open(&page.sections);
    page_add_topdown(&page, state->out);
    notes_drop(&totals->notes, topdown_has_code);
    notes_drop(&totals->notes, verdict_has_code);
    page_print_verdicts(&totals->verdicts, state->out);
    page_print_tiles(&page, state->out);
    html_print_notes(state->out, &totals->notes, true);
    page_add_roofline(&page, &totals->verdicts);
    page_add_regions(&page);
    if (state->timeline)
        page_add_timeline(&page, state->timeline);
    page_add_ranks(&page);
    page_add_places(&page);
    page_add_tables(&page, &totals->summary, state->scope);
    sections_close(&page.sections, &totals->notes, state->out);
    html_end_page(state->out);
    rows_release(&page.each);
    rows_release(&page.whole);
}
