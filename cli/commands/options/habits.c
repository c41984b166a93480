#include "cli/commands/options/habits.h"

#include "base/memory.h"
#include "base/text.h"

struct habit {
    const char *words;      /* separated by blanks */
    enum option_id only_if; /* for an option: the advice holds where the command has this one */
    const char *advice;
};

static const struct habit command_habits[] = {
    { "stat perfctr measure count", OPT_NONE, "use 'msrstat run', as in 'msrstat run -C 2 -e cycles -- ./app'" },
    { "record top annotate", OPT_NONE,
      "msrstat counts and does not sample: use perf for that, or 'msrstat run' to count" },
    { "diff", OPT_NONE, "use 'msrstat compare A B'" },
    { "topology", OPT_NONE, "use 'msrstat list cpus'" },
    { "events groups units cpus models notes", OPT_NONE, "put 'list' before it, as in 'msrstat list groups'" },
    { "version -v -V", OPT_NONE, "use 'msrstat --version'" },
};

static const struct habit option_habits[] = {
    { "-x -O --csv --field-separator", OPT_FORMAT, "use --format csv, or -o FILE.csv" },
    { "-j --json --json-output", OPT_FORMAT, "use --format json, or -o FILE.json" },
    { "-p --pid --tid -G --cgroup", OPT_EVENT,
      "counts are of CPUs, not processes: pin the process with taskset, then 'msrstat run -C CPUS --duration 10'" },
    { "-c", OPT_PIN, "-C pins and counts; to count without pinning, add --pin with the CPUs that the command may use" },
    { "-c", OPT_CPUS, "use -C" },
    { "-m --marker", OPT_PIN, "leave it out: regions that a program marks with msrstat.h are always reported" },
    { "-d --detailed", OPT_PASSES, "use -g ipc,cache,branch,tlb --passes" },
    { "--td-level", OPT_TOPDOWN, "use --topdown LEVEL" },
    { "--topdown", OPT_GROUP, "use -g topdown" },
    { "-t", OPT_INTERVAL, "for a timeline use -I MS; counts are of CPUs, so no thread can be named" },
    { "-S --timeout --interval-count", OPT_DURATION, "use --duration SECONDS" },
    { "--interval-print", OPT_INTERVAL, "use -I MS" },
    { "-T", OPT_MULTIPLEX, "use --multiplex --rotate MS" },
    { "-f", OPT_FORCE, "use --force" },
    { "-v -V --verbose -n --dry-run", OPT_PIN, "'msrstat plan' shows every register operation, and writes none" },
    { "--per-node --per-die --per-cache --per-thread --per-cpu", OPT_NO_AGGR,
      "-A shows each CPU, L3, channel and box; --per-core, --per-socket and --per-numa sum them" },
    { "--all-user --all-kernel", OPT_EVENT, "put :u or :k after each event, as in -e '{cycles,instructions}:u'" },
    { "--model --machine", OPT_PAUSE_WATCHDOG,
      "it counts on this machine only; for another, use 'msrstat plan --model' or 'MSRSTAT_SIM=MODEL msrstat-sim'" },
    { "--multiplex", OPT_ONLY_PASS, "use --passes: the sets that take turns are the same" },
    { "-I --interval -r --repeat -D --delay --duration --pin --pin-threads --as-caller -A --per-core --per-socket "
      "--per-numa",
      OPT_ONLY_PASS, "leave it out: it does not change how the counters are set up" },
    { "-e --event", OPT_NAMES, "use 'msrstat list events PATTERN'" },
};

static bool has_option(const struct command *command, enum option_id id)
{
    for (const struct option_spec *spec = command->options; spec->id; spec++)
        if (spec->id == id)
            return true;
    return false;
}

const char *advice_for_command(const char *word)
{
    for (size_t i = 0; i < ARRAY_SIZE(command_habits); i++)
        if (text_has_word(command_habits[i].words, word))
            return command_habits[i].advice;
    return word[0] == '-' ? "options follow a command, as in 'msrstat run -C 2 -g mem -- ./app'" : NULL;
}

const char *advice_for_option(const struct command *command, const char *word)
{
    for (size_t i = 0; i < ARRAY_SIZE(option_habits); i++)
        if (text_has_word(option_habits[i].words, word) && has_option(command, option_habits[i].only_if))
            return option_habits[i].advice;
    return NULL;
}
