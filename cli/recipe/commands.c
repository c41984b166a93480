/* What each command means to a recipe. One that is not known is the workload, of which there can be only one. */
#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/recipe/shell.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define PLAIN_LINES REMEDY("write it out as plain lines of wrmsr, rdmsr, setpci, devmem and sleep")
#define MAX_SLEEP_SECONDS 1e9

typedef bool follower(struct shell *shell, struct values words);

bool command_check(struct shell *shell, const struct statement *statement)
{
    static const struct {
        const char *words, *what;
    } keywords[] = {
        { "for while until do done select", "a loop" },
        { "if then elif else fi case esac [ [[ test !", "a condition" },
        { "{ function", "a block" },
        { ". source eval exec read local declare typeset let shift unset return wait kill alias",
          "this built-in command" },
    };
    char first[12] = "";

    if (statement->word_count)
        snprintf(first, sizeof first, "%.*s", SPAN_FOR_MESSAGE(statement->words[0]));
    for (size_t i = 0; i < ARRAY_SIZE(keywords); i++)
        if (text_has_word(keywords[i].words, first))
            return error_set(shell->err, PLAIN_LINES, "'%s': %s cannot be followed", first, keywords[i].what);
    if (span_contains(statement->text, "nmi_watchdog"))
        return error_set(shell->err,
                         REMEDY("remove the line, and give --pause-watchdog, which also switches it on again"),
                         "a recipe cannot switch the NMI watchdog");
    return !statement->trail || error_set(shell->err, PLAIN_LINES, "%s cannot be followed: %.*s", statement->trail,
                                          SPAN_FOR_MESSAGE(statement->text));
}

/* ---- The place of the workload */

static bool add_wait(struct shell *shell, const char *what)
{
    struct script *script = shell->script;

    if (shell->output)
        return error_set(shell->err, PLAIN_LINES, "'%.100s' cannot be followed inside $(...)", what);
    if (script->wait_line)
        return error_set(shell->err,
                         REMEDY("keep one sleep or one other command, and remove the rest or put a # before it"),
                         "'%.100s' would be where the workload runs, but so is '%.100s' on line %" PRIu32, what,
                         script->workload ? script->workload : "sleep", script->wait_line);
    *ARRAY_APPEND(script->steps, script->step_count) = (struct step){ .kind = STEP_WAIT, .line = shell->line };
    script->wait_line = shell->line;
    return true;
}

static bool add_duration(const struct value *word, double *seconds)
{
    static const char suffixes[] = "smhd";
    static const double factors[] = { 1, 60, 3600, 86400 };
    char *end;
    const double number = strtod(word->text, &end);
    const char *suffix = *end ? strchr(suffixes, *end) : suffixes;

    if (word->number.kind != VALUE_KNOWN || end == word->text || !suffix || (*end && end[1]) || !(number >= 0))
        return false;
    *seconds += number * factors[suffix - suffixes];
    return *seconds <= MAX_SLEEP_SECONDS;
}

static bool follow_sleep(struct shell *shell, struct values words)
{
    struct script *script = shell->script;
    double seconds = (double)script->sleep_ns / (double)NS_PER_SECOND;
    const bool goes_on = !shell->output && !script->workload && script->step_count &&
                         script->steps[script->step_count - 1].kind == STEP_WAIT;

    if (words.count == 1)
        return error_set(shell->err, REMEDY("write, say, sleep 1"), "sleep has no duration");
    for (size_t i = 1; i < words.count; i++)
        if (!add_duration(&words.items[i], &seconds))
            return error_set(shell->err, REMEDY("write seconds, as in 1 or 0.5, or a number with s, m, h or d"),
                             "'%.100s' is no duration of at most %.0f seconds", words.items[i].text, MAX_SLEEP_SECONDS);
    script->sleep_ns = (uint64_t)(seconds * (double)NS_PER_SECOND);
    return goes_on || add_wait(shell, "sleep");
}

static bool touches_registers(const struct statement *statement, struct values words)
{
    static const char *const signs[] = { "wrmsr",    "rdmsr",   "setpci",     "devmem",  "/dev/cpu",
                                         "/dev/mem", "pcm-msr", "pcm-pcicfg", "pcm-mmio" };

    for (size_t sign = 0; sign < ARRAY_SIZE(signs); sign++) {
        if (span_contains(statement->text, signs[sign]))
            return true;
        for (size_t i = 0; i < words.count; i++)
            if (strstr(words.items[i].text, signs[sign]))
                return true;
    }
    return false;
}

static bool follow_workload(struct shell *shell, const struct statement *statement, struct values words,
                            const struct cpuset *pinned)
{
    static const char *const tools[] = { "wrmsr", "rdmsr", "setpci", "devmem", "sleep" };
    const char *name = words.items[0].text;

    for (size_t i = 0; i < ARRAY_SIZE(tools); i++)
        if (text_distance(name, tools[i]) <= 1) {
            error_record(shell->err, "", "'%.100s' is no command that a recipe knows", name);
            error_remedy(shell->err, "write %s, with that tool's arguments; if it is the workload, put ./ before it",
                         tools[i]);
            return false;
        }
    if (touches_registers(statement, words) ||
        text_has_word("modprobe insmod rmmod sysctl tee su chcpu cpupower", name))
        return error_set(shell->err, PLAIN_LINES, "this changes the machine in a way that cannot be followed: %.*s",
                         SPAN_FOR_MESSAGE(statement->text));
    char *text = xstrndup(statement->text.start, (size_t)(statement->text.end - statement->text.start));

    if (!add_wait(shell, text)) {
        free(text);
        return false;
    }
    shell->script->workload = text;
    shell->script->pinned = *pinned;
    return true;
}

/* ---- Commands that leave registers alone */

static bool follow_exit(struct shell *shell, struct values words)
{
    (void)words;
    shell->exited = true;
    return true;
}

static bool follow_set(struct shell *shell, struct values words)
{
    for (size_t i = 1; i < words.count; i++) {
        const char *word = words.items[i].text;

        if (!text_has_word("pipefail errexit nounset xtrace", word) &&
            !((*word == '-' || *word == '+') && word[1] && word[1 + strspn(word + 1, "euxvo")] == '\0'))
            return error_set(shell->err, REMEDY("remove it"), "'set %.100s' cannot be followed", word);
    }
    return true;
}

/* Signals are msrstat's to handle, so only what happens at the exit is followed. */
static bool follow_trap(struct shell *shell, struct values words)
{
    for (size_t i = 2; i < words.count; i++) {
        if (!text_has_word("EXIT exit 0", words.items[i].text))
            continue;
        if (words.items[1].number.kind != VALUE_KNOWN)
            return error_set(shell->err, REMEDY("put it in single quotes"), "this trap's action cannot be followed");
        free(shell->on_exit);
        shell->on_exit = text_equal(words.items[1].text, "-") ? NULL : xstrdup(words.items[1].text);
        shell->on_exit_line = shell->line;
    }
    return true;
}

static bool is_inert(const char *name, struct values words)
{
    size_t module = 1;

    if (text_has_word(": true echo printf cd date hostname uname nproc pwd dirname basename", name))
        return true;
    while (module < words.count && text_has_word("-v -q", words.items[module].text))
        module++;
    return text_equal(name, "modprobe") && module < words.count && text_has_word("msr cpuid", words.items[module].text);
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
            return error_set(shell->err, REMEDY("write taskset -c CPUS COMMAND"), "'taskset %.100s' cannot be followed",
                             option);
        list = list || strchr(option, 'c');
    }
    const char *cpus = *skipped < words.count ? words.items[(*skipped)++].text : "";

    *pinned = (struct cpuset){ 0 };
    if (list)
        return cpuset_parse(pinned, cpus, shell->err);
    return parse_cpu_mask(pinned, cpus) ||
           error_set(shell->err, REMEDY("write taskset -c CPUS COMMAND"), "'%.100s' is no mask of CPUs", cpus);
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
    if (!text_has_word("sudo doas env time busybox", name))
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
        { "wrmsr", follow_wrmsr }, { "rdmsr", follow_rdmsr }, { "setpci", follow_setpci }, { "devmem", follow_devmem },
        { "sleep", follow_sleep }, { "exit", follow_exit },   { "set", follow_set },       { "trap", follow_trap },
    };
    struct cpuset pinned = { 0 };

    for (size_t skipped = 1; skipped; words = (struct values){ words.items + skipped, words.count - skipped }) {
        if (!read_wrapper(shell, words, &skipped, &pinned))
            return false;
        if (skipped >= words.count)
            return error_set(shell->err, REMEDY("remove the line"), "%.100s is given no command", words.items[0].text);
    }
    const char *name = basename(words.items[0].text);
    follower *follow = NULL;

    for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
        follow = text_equal(name, commands[i].name) ? commands[i].follow : follow;
    if (!follow && !is_inert(name, words))
        return follow_workload(shell, statement, words, &pinned);
    if (statement->uses_file)
        return error_set(shell->err, REMEDY("remove the redirection; -o sends the counts to a file"),
                         "a recipe cannot read or write files: %.*s", SPAN_FOR_MESSAGE(statement->text));
    if (follow == follow_sleep)
        shell->script->pinned = pinned;
    if (!follow && shell->output)
        *ARRAY_APPEND(shell->output->items, shell->output->count) =
            (struct value){ .text = xstrdup(name), .number.kind = VALUE_UNKNOWN };
    return !follow || follow(shell, words);
}
