/* Lines that check or prepare the machine, or print something. They are passed over, and a note says so. */
#include "base/memory.h"
#include "base/text.h"
#include "cli/recipe/shell.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SILENT_COMMANDS ": true echo printf cd date hostname uname nproc pwd dirname basename clear"
#define TESTS "[ [[ (( test false grep egrep"
#define OTHER_COMMANDS                                                                                                 \
    "id whoami which type hash lsmod lscpu lspci dmesg getconf uptime ls cat tee wc head tail cut tr sort "            \
    "uniq awk sed bc column mkdir rm chmod sync realpath readlink apt apt-get yum dnf"
#define SETTING_COMMANDS "modprobe insmod rmmod sysctl chcpu cpupower"

enum {
    MAX_SETTING_NOTES = 16
};

/* The kernel's switches that recipes touch to get at the counters. */
static const struct {
    const char *name, *advice;
} switches[] = {
    { "rdpmc", "give --rdpmc if the workload uses RDPMC" },
    { "watchdog", "give --pause-watchdog to free the NMI watchdog's counter" },
    { "perf_event_paranoid", NULL },
    { "allow_writes", NULL },
};

static bool mentions(const struct statement *statement, struct values words, const char *text)
{
    for (size_t i = 0; i < words.count; i++)
        if (strstr(words.items[i].text, text))
            return true;
    return span_contains(statement->text, text);
}

static bool loads_msr_driver(struct values words)
{
    size_t module = 1;

    while (module < words.count && words.items[module].text[0] == '-')
        module++;
    return module < words.count && text_has_word("msr cpuid", words.items[module].text);
}

static bool changes_setting(const struct statement *statement, struct values words)
{
    const char *name = basename(words.items[0].text);

    if (text_has_word(SETTING_COMMANDS, name))
        return !loads_msr_driver(words);
    if (text_has_word("tee sh bash su", name))
        return mentions(statement, words, "/sys/");
    return span_contains(statement->target, "/sys/");
}

bool is_housekeeping(const struct statement *statement, struct values words)
{
    const char *name = basename(words.items[0].text);

    if (text_after(words.items[0].text, "./"))
        return false;
    if (text_equal(name, "command")) /* without -v, it runs its arguments */
        return words.count > 1 && text_equal_any_case(words.items[1].text, "-v");
    return text_has_word(SILENT_COMMANDS " " TESTS " " OTHER_COMMANDS " " SETTING_COMMANDS " su", name) ||
           (text_has_word("sh bash", name) && changes_setting(statement, words));
}

/* Any other setting, such as the frequency governor, may change what is measured. */
static void note_setting(struct shell *shell, const struct statement *statement, struct values words)
{
    struct notes *notes = &shell->script->notes;

    if (notes->count >= MAX_SETTING_NOTES && notes_have(notes, "setting-not-made"))
        return;
    for (size_t i = 0; i < ARRAY_SIZE(switches); i++) {
        if (!mentions(statement, words, switches[i].name))
            continue;
        if (switches[i].advice && notes->count < MAX_SETTING_NOTES)
            notes_add(notes, NOTE_INFO, "housekeeping", "%s:%" PRIu32 ": the %s switch is left as it is; %s",
                      shell->name, shell->line, switches[i].name, switches[i].advice);
        return;
    }
    notes_add(notes, NOTE_WARNING, "setting-not-made",
              "%s:%" PRIu32 ": '%.*s' is not run; if the measurement depends on that setting, make it yourself first",
              shell->name, shell->line, SPAN_FOR_MESSAGE(statement->text));
}

void follow_housekeeping(struct shell *shell, const struct statement *statement, struct values words)
{
    const char *name = basename(words.items[0].text);
    const bool silent =
        text_has_word(SILENT_COMMANDS, name) || (text_equal(name, "modprobe") && loads_msr_driver(words));

    shell->tested = shell->tested || text_has_word(TESTS, name);
    if (changes_setting(statement, words))
        note_setting(shell, statement, words);
    if (!shell->output && (!silent || statement->target.start || shell->doubt.line))
        housekeeping_mark(shell);
    command_print(shell, NULL);
}

bool asks_for_cpu_count(struct span command)
{
    /* Without blanks, quotes and ^. */
    static const char known[] = "nproc nproc--all getconf_NPROCESSORS_ONLN grep-cprocessor/proc/cpuinfo "
                                "cat/proc/cpuinfo|grep-cprocessor grepprocessor/proc/cpuinfo|wc-l "
                                "cat/proc/cpuinfo|grepprocessor|wc-l";
    char squeezed[48];
    size_t length = 0;

    for (const char *at = command.start; at < command.end && length < sizeof squeezed; at++)
        if (!isspace((unsigned char)*at) && !strchr("'\"^", *at))
            squeezed[length++] = *at;
    return length && text_has_word_of_length(known, squeezed, length);
}

void housekeeping_mark(struct shell *shell)
{
    for (size_t i = 0; i < shell->housekeeping_count; i++)
        if (shell->housekeeping_lines[i] == shell->line)
            return;
    if (shell->housekeeping_count <= MAX_LISTED_LINES)
        shell->housekeeping_lines[shell->housekeeping_count++] = shell->line;
}

void housekeeping_report(struct shell *shell)
{
    const size_t count = shell->housekeeping_count;
    char *list;
    size_t length;

    if (count == 0)
        return;
    FILE *out = xmemstream(&list, &length);

    for (size_t i = 0; i < count && i < MAX_LISTED_LINES; i++)
        fprintf(out, "%s%" PRIu32, i ? ", " : "", shell->housekeeping_lines[i]);
    fclose(out);
    notes_add(&shell->script->notes, NOTE_INFO, "housekeeping",
              "%s: checks, redirections and other housekeeping are passed over on line%s %s%s", shell->name,
              count > 1 ? "s" : "", list, count > MAX_LISTED_LINES ? " and more" : "");
    free(list);
}
