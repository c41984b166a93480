#include "tests/sim/options.h"

#include "base/memory.h"
#include "base/text.h"
#include "tests/sim/dump.h"
#include "tests/sim/profile.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define SEE_MANUAL REMEDY("docs/simulator.md lists the machines and their options")
#define DECIDED_BY_DUMP "sockets cores threads small lowpower nps snc stepping missing part tsx-abort pmu"
#define AT(member) offsetof(struct options, member)

struct option {
    const char *name;
    size_t offset;
    bool changeable;
    bool is_list;
    uint64_t least, most; /* of a number */
    const char *words[16];
};

static const struct option known[] = {
    { "sockets", AT(sockets), .least = 1, .most = MAX_SOCKETS },
    { "cores", AT(cores), .least = 1, .most = 512 },
    { "threads", AT(threads), .least = 1, .most = 2 },
    { "small", AT(small), .most = 256 },
    { "lowpower", AT(low_power), .most = 256 },
    { "nps", AT(numa), .least = 1, .most = 16 },
    { "snc", AT(numa), .least = 1, .most = 16 },
    { "stepping", AT(stepping), .most = 15 },
    { "offline", AT(offline), .is_list = true },
    { "cpuset", AT(cpuset), .is_list = true },
    { "affinity", AT(affinity), .is_list = true },
    { "counts", AT(exact), .words = { "normal", "exact" } },
    { "profile", AT(profile), .words = { "normal", PROFILE_NAMES } },
    { "clock", AT(clock), .words = { "real", "manual", "eager" } },
    { "speed", AT(speed), .least = 1, .most = 1000000 },
    { "global", AT(global), .most = 1 },
    { "missing", AT(missing), .is_list = true },
    { "phantom", AT(phantom), .is_list = true },
    { "pci", AT(pci), .words = { "normal", "hidden", "no-links", "domains", "reversed" } },
    { "discovery", AT(discovery), .words = { "normal", "none", "wild", "huge", "gaps", "split", "no-global" } },
    { "part", AT(part),
      .words = { "normal", "two-dies", "no-mispredicts", "large-l3", "new-model", "no-tsx", "no-any-thread", "hbm",
                 "third-channel", "no-cxl", "medium-die", "version-5" } },
    { "freeze", AT(freeze_hidden), .words = { "normal", "hidden" } },
    { "tsx-abort", AT(tsx_abort), .words = { "off", "on" } },
    { "stat", AT(stat), .words = { "off", "on" } },
    { "rdpmc-switch", AT(rdpmc_boolean), .words = { "normal", "boolean" } },
    { "detector", AT(buddy_detector), .words = { "normal", "buddy" } },

    { "watchdog", AT(watchdog), true, .words = { "off", "on" } },
    { "rdpmc", AT(rdpmc), true, .most = 2 },
    { "boot", AT(boot), true, .most = UINT32_MAX },
    { "driver", AT(no_driver), true, .words = { "normal", "none" } },
    { "cpuid", AT(no_cpuid), true, .words = { "normal", "none" } },
    { "permission", AT(permission), true, .words = { "normal", "none", "no-rawio" } },
    { "lockdown", AT(lockdown), true, .words = { "off", "on" } },
    { "allow_writes", AT(writes_off), true, .words = { "on", "off" } },
    { "mem", AT(mem_closed), true, .words = { "normal", "closed" } },
    { "pmu", AT(no_pmu), true, .words = { "normal", "none" } },
    { "writes", AT(writes_dropped), true, .words = { "normal", "dropped" } },
    { "msr-safe", AT(msr_safe), true, .words = { "off", "on" } },
    { "miscount", AT(miscount), true, .most = 10000 },
    { "fail", AT(fail), true, .most = UINT64_MAX },
    { "kill", AT(kill), true, .most = UINT64_MAX },
    { "broken", AT(broken), true, .most = UINT32_MAX, .words = { "off" } },
    { "k10temp", AT(k10temp), true, .words = { "normal", "none", "offset" } },
    { "warmer", AT(warmer), true, .most = 100 },
    { "torn", AT(torn), true, .words = { "off", "on" } },
};

bool options_parse_list(struct cpuset *set, const char *text, struct error *err)
{
    char *list = xstrdup(text);

    for (char *plus = list; (plus = strchr(plus, '+'));)
        *plus = ',';
    *set = (struct cpuset){ 0 };
    const bool ok = cpuset_parse(set, list, err);

    free(list);
    return ok;
}

static bool parse_value(const struct option *option, const char *text, uint64_t *value)
{
    for (size_t i = 0; i < ARRAY_SIZE(option->words) && option->words[i]; i++) {
        if (text_equal(text, option->words[i]) || text_equal(text, "normal")) {
            *value = i;
            return true;
        }
    }
    return option->most && text_to_number(text, value) && *value >= option->least && *value <= option->most;
}

static bool set_one(struct options *options, const char *name, const char *text, bool running, struct error *err)
{
    for (const struct option *option = known; option < known + ARRAY_SIZE(known); option++) {
        void *member = (char *)options + option->offset;

        if (!text_equal(name, option->name))
            continue;
        if (running && !option->changeable)
            return error_set(err, REMEDY("put it in MSRSTAT_SIM"), "a running machine cannot change '%s'", name);
        if (options->from_dump && text_has_word(DECIDED_BY_DUMP, name))
            return error_set(err, REMEDY("edit a copy of the dump, or use a named machine"),
                             "a dump decides its machine's '%s'", name);
        if (option->is_list)
            return options_parse_list(member, text, err);
        return parse_value(option, text, member) ||
               error_set(err, SEE_MANUAL, "the simulator's option '%s' cannot be '%s'", name, text);
    }
    return error_set(err, SEE_MANUAL, "the simulator has no option '%s'", name);
}

static bool set_all(struct options *options, const char *list, bool running, struct error *err)
{
    char *copy = xstrdup(list);
    bool ok = true;

    for (char *rest = copy, *item; ok && (item = strsep(&rest, ","));) {
        const char *name = strsep(&item, "=");

        ok = set_one(options, name, item ? item : "", running, err);
    }
    free(copy);
    return ok;
}

static bool check_size(const struct options *options, const struct model *model, struct error *err)
{
    const uint64_t nodes = model->nodes ? model->nodes : 1;

    if (options->small && !model->small_core)
        return error_set(err, SEE_MANUAL, "%s has no small cores", options->name);
    if (options->low_power && !model->low_power_core)
        return error_set(err, SEE_MANUAL, "%s has no low-power cores", options->name);
    if (model->small_core && options->sockets > 1)
        return error_set(err, SEE_MANUAL, "%s has one socket", options->name);
    if (options->cores % nodes || options->cores < options->numa || (model->core == ZEN1 && options->cores > 32))
        return error_set(err, SEE_MANUAL, "the nodes of %s cannot share that many cores", options->name);
    return true;
}

static bool check_lists(const struct options *options, uint64_t cpus, struct error *err)
{
    const struct cpuset *lists[] = { &options->offline, &options->cpuset, &options->affinity };

    for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
        if (cpuset_next(lists[i], (uint32_t)cpus) != MAX_CPUS)
            return error_set(err, SEE_MANUAL, "the simulated machine has only %u CPUs", (unsigned)cpus);
    if (cpuset_count(&options->offline) == cpus)
        return error_set(err, SEE_MANUAL, "a simulated machine needs one CPU online");
    return true;
}

static bool parse_named(struct options *options, const char *name, const char *list, struct error *err)
{
    struct model model;

    snprintf(options->name, sizeof options->name, "%s", name);
    if (!model_find(name, &model, &options->model_row))
        return error_set(err, REMEDY("set MSRSTAT_SIM to a name from 'msrstat list models', or to a dump's path"),
                         "the simulator has no machine '%s'", name);
    options->cores = model.cores;
    options->threads = model.threads;
    options->small = model.small_core ? 8 : 0;
    options->low_power = model.low_power_core ? 2 : 0;
    options->numa = model.nodes ? model.nodes : 1;
    options->stepping = model.stepping;
    return (!*list || set_all(options, list, false, err)) && check_size(options, &model, err) &&
           check_lists(options,
                       options->sockets * (options->cores * options->threads + options->small + options->low_power),
                       err);
}

/* The machine is called after its file. The name goes into every output, so it keeps only plain characters. */
static void name_after_file(struct options *options, const char *path)
{
    const char *slash = strrchr(path, '/');

    snprintf(options->name, sizeof options->name, "%s", slash ? slash + 1 : path);
    if (text_ends_with(options->name, ".txt") && !text_equal(options->name, ".txt"))
        *strrchr(options->name, '.') = '\0';
    for (char *next = options->name; *next; next++)
        if (!isalnum((unsigned char)*next) && !strchr(".-", *next))
            *next = '_';
}

static bool parse_dump(struct options *options, struct dump *dump, const char *path, const char *list,
                       struct error *err)
{
    options->from_dump = true;
    name_after_file(options, path);
    if (!dump_read(dump, path, err) || (*list && !set_all(options, list, false, err)))
        return false;
    dump_set_options(dump, options);
    return check_lists(options, dump->cpu_count, err);
}

bool options_parse(struct options *options, struct dump *dump, const char *description, struct error *err)
{
    char *name = xstrdup(description);
    char *slash = strrchr(name, '/');
    char *list = slash ? slash : name; /* a folder's name may have a colon */

    *options = (struct options){ .sockets = 1, .speed = 1, .global = 1, .rdpmc = 1, .miscount = 100 };
    strsep(&list, ":");
    const bool ok = slash || strchr(name, '.') ? parse_dump(options, dump, name, list ? list : "", err)
                                               : parse_named(options, name, list ? list : "", err);

    free(name);
    return ok;
}

bool options_change(struct options *options, const char *list, struct error *err)
{
    struct options changed = *options;

    if (!set_all(&changed, list, true, err))
        return false;
    *options = changed;
    return true;
}
