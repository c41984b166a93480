/* What each command means to a recipe. A command that is not known is never run, but the workload may belong there. */
#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/recipe/shell.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define PLAIN_LINES REMEDY("write what it does as plain lines of wrmsr, rdmsr, setpci, devmem and sleep")
#define MAX_SLEEP_SECONDS 1e9

enum {
    MAX_PAUSES = 1024
};

typedef bool follower(struct shell *shell, struct values words);

/* NAME+=VALUE and NAME[INDEX]=VALUE */
static bool changes_part_of_variable(struct span word)
{
    const struct span rest = { word.start + syntax_name_length(word), word.end };

    return rest.start > word.start && span_length(rest) > 1 && strchr("+[", *rest.start) && span_contains(rest, "=");
}

bool command_check(struct shell *shell, const struct statement *statement)
{
    const struct span first = statement->word_count ? statement->words[0] : span_of("");

    if (span_is_one_of(first, "while until select"))
        return error_set(shell->err, REMEDY("write a loop over a fixed list or range, as in: for cpu in $(seq 0 3)"),
                         "'%.*s' loops are not supported in a recipe", SPAN_FOR_MESSAGE(first));
    if (span_is_one_of(first, "case esac function . source eval read local declare typeset let shift unset return "
                              "break continue wait kill alias") ||
        (span_is(first, "exec") && !shell->doubt.line) || changes_part_of_variable(first))
        return error_set(shell->err, PLAIN_LINES, "the shell's '%.*s' is not supported in a recipe",
                         SPAN_FOR_MESSAGE(first));
    if (span_is(first, "printf") && statement->word_count > 1 && span_is(statement->words[1], "-v"))
        return error_set(shell->err, REMEDY("set the variable with NAME=VALUE"),
                         "'printf -v' is not supported in a recipe");
    return !statement->unsupported || error_set(shell->err, PLAIN_LINES, "%s are not supported in a recipe: %.*s",
                                                statement->unsupported, SPAN_FOR_MESSAGE(statement->text));
}

void command_print(struct shell *shell, const char *text)
{
    if (shell->output)
        *ARRAY_APPEND(shell->output->items, shell->output->count) =
            (struct value){ .text = xstrdup(text ? text : ""), .number.kind = text ? VALUE_KNOWN : VALUE_UNKNOWN };
}

/* ---- Where the workload may belong */

static bool add_pause(struct shell *shell, const struct statement *statement, struct pause pause, bool is_sleep)
{
    struct script *script = shell->script;

    if (shell->output || statement->link == LINK_PIPE)
        return error_set(shell->err, PLAIN_LINES, "msrstat runs no command of a recipe, so it cannot %s '%.*s'",
                         shell->output ? "use the output of" : "pipe anything into", SPAN_FOR_MESSAGE(statement->text));
    if (shell->doubt.line) {
        housekeeping_mark(shell);
        return true;
    }
    if (script->pause_count == MAX_PAUSES)
        return error_set(shell->err, REMEDY("keep one, where the workload should run"),
                         "the recipe has more than the limit of %d sleeps and other commands", MAX_PAUSES);
    if (!add_step(shell, (struct step){ .kind = STEP_PAUSE, .value = script->pause_count }))
        return false;
    pause.command = is_sleep ? NULL : xstrndup(statement->text.start, span_length(statement->text));
    *ARRAY_APPEND(script->pauses, script->pause_count) = pause;
    shell->may_have_run = shell->written_bits.count > 0;
    return true;
}

static bool add_duration(const struct value *word, double *seconds)
{
    static const char suffixes[] = "smhd";
    static const double factors[] = { 1, 60, 3600, 86400 };
    char *end;
    const double number = strtod(word->text, &end);
    const char *suffix = *end ? strchr(suffixes, *end) : suffixes;

    if (end == word->text || !suffix || (*end && end[1]) || !(number >= 0))
        return false;
    *seconds += number * factors[suffix - suffixes];
    return *seconds <= MAX_SLEEP_SECONDS;
}

static bool follow_sleep(struct shell *shell, const struct statement *statement, struct values words,
                         const struct cpuset *pinned)
{
    double seconds = 0;

    if (words.count == 1)
        return error_set(shell->err, REMEDY("give it one, as in: sleep 1"), "sleep has no duration");
    /* A duration that is not known, as in `sleep $1`, still marks the workload's place. */
    for (size_t i = 1; i < words.count; i++)
        if (words.items[i].number.kind == VALUE_KNOWN && !add_duration(&words.items[i], &seconds))
            return error_set(shell->err, REMEDY("write seconds, as in 1 or 0.5, or a number with s, m, h or d"),
                             "'%.100s' is not a duration of at most %.0f seconds", words.items[i].text,
                             MAX_SLEEP_SECONDS);
    return add_pause(shell, statement,
                     (struct pause){ .sleep_ns = (uint64_t)(seconds * (double)NS_PER_SECOND), .pinned = *pinned },
                     true);
}

/* A command with two hexadecimal arguments is most likely someone's own wrmsr. */
static bool may_touch_registers(const struct statement *statement, struct values words)
{
    static const char *const signs[] = { "wrmsr",    "rdmsr",   "setpci",     "devmem",  "/dev/cpu",
                                         "/dev/mem", "pcm-msr", "pcm-pcicfg", "pcm-mmio" };
    size_t numbers = 0;

    for (size_t sign = 0; sign < ARRAY_SIZE(signs); sign++) {
        if (span_contains(statement->text, signs[sign]))
            return true;
        for (size_t i = 0; i < words.count; i++)
            if (strcasestr(words.items[i].text, signs[sign]))
                return true;
    }
    for (size_t i = 1; i < words.count; i++)
        numbers += strncasecmp(words.items[i].text, "0x", 2) == 0;
    return numbers >= 2;
}

static bool follow_other_command(struct shell *shell, const struct statement *statement, struct values words,
                                 const struct cpuset *pinned)
{
    static const char *const tools[] = { "wrmsr", "rdmsr", "setpci", "devmem", "sleep" };
    const char *name = words.items[0].text;

    for (size_t i = 0; i < ARRAY_SIZE(tools); i++)
        if (text_distance(name, tools[i]) <= 1) {
            error_record(shell->err, "", "'%.100s' is not a command that recipes know", name);
            error_remedy(shell->err, "write %s, with that tool's arguments; if it is the workload, put ./ before it",
                         tools[i]);
            return false;
        }
    if (may_touch_registers(statement, words))
        return error_set(shell->err, PLAIN_LINES,
                         "this seems to access registers in a way that recipes do not support: %.*s",
                         SPAN_FOR_MESSAGE(statement->text));
    return add_pause(shell, statement, (struct pause){ .pinned = *pinned }, false);
}

/* ---- Built-in commands */

/* Under a condition, an exit is taken for a check that passes, if it reports failure or comes before any access. */
static bool follow_exit(struct shell *shell, struct values words)
{
    const bool fails = words.count > 1 && !text_equal(words.items[1].text, "0");

    if (shell->doubt.line && (fails || (!shell->in_loop && shell->script->step_count == shell->script->pause_count))) {
        housekeeping_mark(shell);
        return true;
    }
    shell->exited = true;
    return shell_check_certain(shell);
}

static bool follow_set(struct shell *shell, struct values words)
{
    for (size_t i = 1; i < words.count; i++) {
        const char *word = words.items[i].text;

        if (!text_has_word("pipefail errexit nounset xtrace", word) &&
            !((*word == '-' || *word == '+') && word[1] && word[1 + strspn(word + 1, "euxvo")] == '\0'))
            return error_set(shell->err, REMEDY("remove it"), "'set %.100s' is not supported in a recipe", word);
    }
    return true;
}

/* msrstat handles signals itself, so only a trap on EXIT matters. */
static bool follow_trap(struct shell *shell, struct values words)
{
    for (size_t i = 2; i < words.count; i++) {
        if (!text_has_word("EXIT exit 0", words.items[i].text))
            continue;
        if (words.items[1].number.kind != VALUE_KNOWN)
            return error_set(shell->err, REMEDY("put it in single quotes"),
                             "this trap's action is not known before the run");
        if (!shell_check_certain(shell))
            return false;
        free(shell->on_exit);
        shell->on_exit = text_equal(words.items[1].text, "-") ? NULL : xstrdup(words.items[1].text);
        shell->on_exit_line = shell->line;
    }
    return true;
}

/* ---- Commands that run another */

static bool parse_cpu_mask(struct cpuset *cpus, const char *text)
{
    const char *digits = text_after(text, "0x") ? text + 2 : text;
    uint32_t cpu = 0;

    for (size_t left = strlen(digits); left--;) {
        uint64_t nibble;

        if (digits[left] == ',')
            continue;
        if (cpu == MAX_CPUS || !text_to_number_in_base((char[]){ digits[left], '\0' }, 16, &nibble))
            return false;
        cpus->words[cpu / 64] |= nibble << cpu % 64;
        cpu += 4;
    }
    return cpuset_count(cpus) > 0;
}

/* *skipped is how many words come before the command. */
static bool read_taskset(struct shell *shell, struct values words, size_t *skipped, struct cpuset *pinned)
{
    bool list = false;

    for (*skipped = 1; *skipped < words.count && words.items[*skipped].text[0] == '-'; ++*skipped) {
        const char *option = words.items[*skipped].text;

        if (!text_has_word("-c --cpu-list -a -ac -ca --all-tasks", option))
            return error_set(shell->err, REMEDY("write taskset -c CPUS COMMAND"),
                             "taskset's option '%.100s' is not supported in a recipe", option);
        list = list || strchr(option, 'c');
    }
    const char *cpus = *skipped < words.count ? words.items[(*skipped)++].text : "";

    *pinned = (struct cpuset){ 0 };
    if (list)
        return cpuset_parse(pinned, cpus, shell->err);
    return parse_cpu_mask(pinned, cpus) ||
           error_set(shell->err, REMEDY("write taskset -c CPUS COMMAND"), "'%.100s' is not a mask of CPUs", cpus);
}

static bool read_numactl(struct shell *shell, struct values words, size_t *skipped, struct cpuset *pinned)
{
    for (*skipped = 1; *skipped < words.count && words.items[*skipped].text[0] == '-'; ++*skipped) {
        const char *option = words.items[*skipped].text;
        const char *cpus = text_after(option, option[1] == '-' ? "--physcpubind=" : "-C");

        if (text_has_word("-C --physcpubind", option) && *skipped + 1 < words.count)
            cpus = words.items[++*skipped].text;
        else if (text_has_word("-N -m -i -p --cpunodebind --membind --interleave --preferred", option))
            ++*skipped;
        if (cpus && !cpuset_parse(pinned, cpus, shell->err))
            return false;
    }
    return true;
}

static bool read_wrapper(struct shell *shell, struct values words, size_t *skipped, struct cpuset *pinned)
{
    const char *name = basename(words.items[0].text);

    *skipped = 0;
    if (text_equal(name, "taskset"))
        return read_taskset(shell, words, skipped, pinned);
    if (text_equal(name, "numactl"))
        return read_numactl(shell, words, skipped, pinned);
    shell->tested = shell->tested || text_equal(name, "!");
    if (!text_has_word("sudo doas env time busybox !", name))
        return true;
    for (*skipped = 1; *skipped < words.count; ++*skipped) {
        const char *word = words.items[*skipped].text;

        if (*word != '-' && !strchr(word, '='))
            break;
        *skipped += text_has_word("-u -g -f -o", word);
    }
    return true;
}

bool command_follow(struct shell *shell, const struct statement *statement, struct values words)
{
    static const struct {
        const char *name;
        follower *follow;
    } commands[] = {
        { "wrmsr", follow_wrmsr },   { "rdmsr", follow_rdmsr }, { "setpci", follow_setpci },
        { "devmem", follow_devmem }, { "seq", follow_seq },     { "expr", follow_expr },
        { "exit", follow_exit },     { "set", follow_set },     { "trap", follow_trap },
    };
    struct cpuset pinned = { 0 };

    for (size_t skipped = 1; skipped; words = (struct values){ words.items + skipped, words.count - skipped }) {
        if (!read_wrapper(shell, words, &skipped, &pinned))
            return false;
        if (skipped >= words.count) { /* as in `sudo -i` or `numactl --hardware` */
            housekeeping_mark(shell);
            command_print(shell, NULL);
            return true;
        }
    }
    const char *name = basename(words.items[0].text);

    for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
        if (text_equal(name, commands[i].name)) {
            if (statement->target.start)
                housekeeping_mark(shell);
            return (!text_has_word("wrmsr rdmsr setpci devmem", name) || shell_check_certain(shell)) &&
                   commands[i].follow(shell, words);
        }
    if (text_equal(name, "sleep"))
        return follow_sleep(shell, statement, words, &pinned);
    /* A pinned command is the workload whatever it is. These others can run commands, or write to a device. */
    const bool suspect = text_has_word("sh bash su awk sed tee", name) || span_contains(statement->target, "/dev/");

    if (cpuset_count(&pinned) || (suspect && may_touch_registers(statement, words)) ||
        !is_housekeeping(statement, words))
        return follow_other_command(shell, statement, words, &pinned);
    follow_housekeeping(shell, statement, words);
    return true;
}
