/* The long name of every option. Code asks for an option by its constant, so that a misspelt one does not compile. */
#ifndef CLI_COMMANDS_OPTIONS_NAMES_H
#define CLI_COMMANDS_OPTIONS_NAMES_H

/* clang-format off */
#define EACH_OPTION(X) \
    X(OPT_ALL_CPUS, "all-cpus") \
    X(OPT_ALLOW_ANY_REGISTER, "allow-any-register") \
    X(OPT_AS_CALLER, "as-caller") \
    X(OPT_BASIS, "basis") \
    X(OPT_BY_NAME, "by-name") \
    X(OPT_CPUS, "cpus") \
    X(OPT_CROSS_CHECK, "cross-check") \
    X(OPT_DELAY, "delay") \
    X(OPT_DESCRIPTIONS, "descriptions") \
    X(OPT_DISCARD, "discard") \
    X(OPT_DUMP, "dump") \
    X(OPT_DURATION, "duration") \
    X(OPT_EVENT, "event") \
    X(OPT_EVENT_LIST, "event-list") \
    X(OPT_EVENTS_JSON, "events-json") \
    X(OPT_FAIL_IF, "fail-if") \
    X(OPT_FIT, "fit") \
    X(OPT_FORCE, "force") \
    X(OPT_FORMAT, "format") \
    X(OPT_FREE, "free") \
    X(OPT_GROUP, "group") \
    X(OPT_HELP, "help") \
    X(OPT_INTERVAL, "interval") \
    X(OPT_LIKE, "like") \
    X(OPT_MACHINE, "machine") \
    X(OPT_METRIC, "metric") \
    X(OPT_METRICS, "metrics") \
    X(OPT_MODEL, "model") \
    X(OPT_MULTIPLEX, "multiplex") \
    X(OPT_NAMES, "names") \
    X(OPT_NO_AGGR, "no-aggr") \
    X(OPT_ONLY_PASS, "only-pass") \
    X(OPT_OUTPUT, "output") \
    X(OPT_PASSES, "passes") \
    X(OPT_PAUSE_WATCHDOG, "pause-watchdog") \
    X(OPT_PER_CORE, "per-core") \
    X(OPT_PER_NUMA, "per-numa") \
    X(OPT_PER_SOCKET, "per-socket") \
    X(OPT_PERF_EVENT, "perf-event") \
    X(OPT_PIN, "pin") \
    X(OPT_PIN_THREADS, "pin-threads") \
    X(OPT_QUIET, "quiet") \
    X(OPT_PREFETCH, "prefetch") \
    X(OPT_RDPMC, "rdpmc") \
    X(OPT_RECIPE, "recipe") \
    X(OPT_REPEAT, "repeat") \
    X(OPT_REPORT, "report") \
    X(OPT_ROTATE, "rotate") \
    X(OPT_SHOW_ARGUMENTS, "show-arguments") \
    X(OPT_SINCE, "since") \
    X(OPT_TOLERANCE, "tolerance") \
    X(OPT_TOPDOWN, "topdown") \
    X(OPT_WARMUP, "warmup")

#define CONSTANT_OF(id, name) id,
enum option_id { OPT_NONE, EACH_OPTION(CONSTANT_OF) };
/* clang-format on */

/* Without the dashes. */
const char *option_name(enum option_id id);

#endif
