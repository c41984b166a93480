/* The scheduler against brute force, on made-up units that have every kind of constraint. */
#include "arch/pmu/schedule.h"
#include "base/memory.h"
#include "tests/unit/support/check.h"

#include <stdlib.h>

#define ENABLE BIT(22)

enum {
    CPUS = 2,
    CODES = 8, /* 1 to 8 have random constraints */
    OFFCORE = 0xb7,
    OTHER_OFFCORE = 0xbb,
    FILTERED = 0x34,
    MAX_EVENTS = 7,
    MAX_USES = 32,
    ROUNDS = 6000,
};

enum feature {
    PAIRS,
    SIBLINGS,
    NODE,
    OFFCORES,
    FILTERS,
    FEATURES
};

static const struct field fields[] = {
    { .name = "event", .parts = { BITS(7, 0) } },
    { .name = "umask", .parts = { BITS(15, 8) } },
    { .name = "enable", .parts = { BITS(22, 22) }, .role = FIELD_ENABLE },
};
static const struct fixed_counter fixed[] = { { .select = 0x100, .control = 0x38d, .control_mask = 1, .enable = 1 } };
static const struct second_register offcore[] = {
    { .field = "offcore", .mask = 0xff, .slots = { { OFFCORE, 0x1a6 }, { OTHER_OFFCORE, 0x1a7 } } },
};
static const struct filter_rule filter_rules[] = { { .mask = 0xff, .match = FILTERED, .bits = 3 } };

/* One event on one counter. */
struct use {
    unsigned cpu, counter, code;
    uint64_t extra;
    size_t event; /* SIZE_MAX: someone else's */
};

struct world {
    enum feature feature;
    unsigned counters, counting_cpus;
    struct constraint constraints[CODES];
    struct unit unit;
    struct cpu cpus[CPUS];
    struct instance instances[CPUS];
    struct pmu pmu;
    struct machine machine;
    struct cpuset chosen;
    struct event items[MAX_EVENTS];
    struct event_list events;
    struct use uses[MAX_USES];
    size_t use_count;
};

/* ---- The rules, stated anew */

static unsigned flags_of(const struct world *world, unsigned code)
{
    return code <= CODES ? world->constraints[code - 1].flags : 0;
}

static uint64_t footprint(const struct world *world, const struct use *use)
{
    return (flags_of(world, use->code) & CONSTRAINT_MERGED ? UINT64_C(3) : 1) << use->counter;
}

static bool clash(const struct world *world, const struct use *a, const struct use *b)
{
    const unsigned either = flags_of(world, a->code) | flags_of(world, b->code);
    const unsigned both = flags_of(world, a->code) & flags_of(world, b->code);
    const bool ours = a->event != SIZE_MAX && b->event != SIZE_MAX;

    if (a->cpu != b->cpu)
        return a->counter == b->counter && (either & CONSTRAINT_CORRUPTS_SIBLING || both & CONSTRAINT_NODE_WIDE);
    if (footprint(world, a) & footprint(world, b))
        return true;
    if (a->code == b->code && (a->code == OFFCORE || a->code == OTHER_OFFCORE))
        return !ours || a->extra != b->extra;
    return a->code == FILTERED && b->code == FILTERED && a->extra != b->extra;
}

static bool add_use(struct world *world, struct use use)
{
    const uint64_t allowed = use.code <= CODES ? world->constraints[use.code - 1].counters : GENERAL_COUNTERS;

    if (!(allowed & BIT(use.counter)) || footprint(world, &use) & ~world->instances[use.cpu].counters)
        return false;
    for (size_t i = 0; i < world->use_count; i++)
        if (clash(world, &world->uses[i], &use))
            return false;
    world->uses[world->use_count++] = use;
    return true;
}

/* Tries every counter, and both offcore codes, for each of the events in `subset` on each CPU. */
static bool brute_force(struct world *world, unsigned subset, unsigned cpu)
{
    if (!subset)
        return true;
    const size_t event = lowest_bit(subset);
    const struct encoding encoding = world->items[event].encoding;
    const unsigned code = encoding.control & 0xff;
    const bool last_cpu = cpu + 1 == world->counting_cpus;

    for (uint64_t rest = world->instances[cpu].counters; rest; rest &= rest - 1)
        for (unsigned slot = 0; slot <= (code == OFFCORE); slot++) {
            if (!add_use(world,
                         (struct use){ cpu, lowest_bit(rest), slot ? OTHER_OFFCORE : code, encoding.extra, event }))
                continue;
            const bool done = brute_force(world, last_cpu ? subset & (subset - 1) : subset, last_cpu ? 0 : cpu + 1);

            world->use_count--;
            if (done)
                return true;
        }
    return false;
}

/* ---- Random worlds */

static unsigned pick(uint64_t *seed, unsigned below)
{
    return (unsigned)((next_random(seed) >> 32) * below >> 32);
}

static void make_unit(struct world *world, uint64_t *seed)
{
    static const unsigned flags[FEATURES] = {
        [PAIRS] = CONSTRAINT_MERGED, [SIBLINGS] = CONSTRAINT_CORRUPTS_SIBLING, [NODE] = CONSTRAINT_NODE_WIDE
    };

    for (unsigned i = 0; i < CODES; i++) {
        const uint64_t some = pick(seed, 2) ? GENERAL_COUNTERS : 1 + pick(seed, (unsigned)low_bits(world->counters));

        world->constraints[i] = (struct constraint){ .mask = 0xff, .first = i + 1, .counters = some };
        if (i < 3)
            world->constraints[i].flags = flags[world->feature];
        if (world->constraints[i].flags == CONSTRAINT_MERGED)
            world->constraints[i].counters = 0x15;
    }
    world->constraints[CODES - 1].counters |= FIXED_COUNTER(0);
    world->unit = (struct unit){ .name = "made-up",
                                 .perf_name = "made_up",
                                 .max_counters = (uint8_t)world->counters,
                                 LIST(fields, field_count, fields),
                                 LIST(fixed, fixed_count, fixed),
                                 LIST(constraints, constraint_count, world->constraints),
                                 LIST(second_registers, second_register_count, offcore),
                                 LIST(filter_rules, filter_rule_count, filter_rules),
                                 .filters = { world->feature == FILTERS ? 0xe05 : 0 } };
}

static struct encoding random_encoding(const struct world *world, uint64_t *seed)
{
    if (world->feature == OFFCORES && pick(seed, 2))
        return (struct encoding){ ENABLE | OFFCORE, 1 + pick(seed, 3) };
    if (world->feature == FILTERS && pick(seed, 2))
        return (struct encoding){ ENABLE | FILTERED, 1 + (pick(seed, 4) == 0) };
    return (struct encoding){ ENABLE | (1 + pick(seed, CODES)), 0 };
}

static void add_strangers(struct world *world, uint64_t *seed)
{
    for (unsigned left = pick(seed, 4); left; left--) {
        const struct encoding encoding = random_encoding(world, seed);
        const struct use use = { pick(seed, CPUS), pick(seed, world->counters), encoding.control & 0xff, encoding.extra,
                                 SIZE_MAX };
        struct instance *instance = &world->instances[use.cpu];

        if (flags_of(world, use.code) & CONSTRAINT_MERGED || !add_use(world, use))
            continue;
        instance->busy |= BIT(use.counter);
        instance->found_controls[use.counter] = encoding.control;
        if (use.code == FILTERED)
            instance->found_extra[0] = use.extra;
    }
}

static struct world *random_world(uint64_t *seed)
{
    static char name[] = "event";
    struct world *world = xcalloc(1, sizeof *world);

    world->feature = (enum feature)pick(seed, FEATURES);
    world->counters = world->feature == PAIRS ? 6 : 4;
    world->counting_cpus = world->feature == SIBLINGS ? 1 + pick(seed, 2) : 1;
    make_unit(world, seed);
    for (uint32_t cpu = 0; cpu < CPUS; cpu++) {
        world->cpus[cpu] = (struct cpu){ .id = cpu, .core = world->feature == SIBLINGS ? 0 : cpu };
        world->instances[cpu] =
            (struct instance){ .domain = cpu, .counters = low_bits(world->counters) | FIXED_COUNTER(0) };
    }
    world->chosen.words[0] = low_bits(world->counting_cpus);
    world->pmu =
        (struct pmu){ .unit = &world->unit, .probed = true, .instances = world->instances, .instance_count = CPUS };
    world->machine = (struct machine){ .cpus = world->cpus,
                                       .cpu_count = CPUS,
                                       .pmus = &world->pmu,
                                       .pmu_count = 1,
                                       .threads_per_core = world->feature == SIBLINGS ? 2 : 1 };
    add_strangers(world, seed);
    world->events = (struct event_list){ world->items, 1 + pick(seed, MAX_EVENTS) };
    for (size_t i = 0; i < world->events.count; i++) {
        world->items[i] = (struct event){ .name = name,
                                          .pmu = &world->pmu,
                                          .box = ALL_BOXES,
                                          .encoding = random_encoding(world, seed),
                                          .counters = UINT64_MAX };
        world->items[i].encoding.control |= i << 8; /* no two are the same */
    }
    return world;
}

static struct schedule_request request_of(const struct world *world, bool force)
{
    return (struct schedule_request){
        .machine = &world->machine, .cpus = &world->chosen, .events = &world->events, .force = force
    };
}

static unsigned all_events(const struct world *world)
{
    return (unsigned)low_bits((unsigned)world->events.count);
}

/* ---- Tests */

static void assert_lawful(struct world *world, const struct schedule *schedule)
{
    size_t kept = 0;

    for (size_t i = 0; i < world->use_count; i++) {
        bool borrowed = false;

        for (size_t j = 0; j < schedule->borrowed_count; j++)
            borrowed |= schedule->borrowed[j].cpu == world->uses[i].cpu &&
                        schedule->borrowed[j].counter == world->uses[i].counter;
        if (!borrowed)
            world->uses[kept++] = world->uses[i];
    }
    world->use_count = kept;
    assert_int_equal(schedule->count, world->events.count * world->counting_cpus);
    for (const struct placement *placed = schedule->placements; placed < schedule->placements + schedule->count;
         placed++)
        assert_true(add_use(world, (struct use){ placed->cpu, placed->counter, placed->encoding.control & 0xff,
                                                 placed->encoding.extra, placed->event }));
}

static void check_against_brute_force(bool force)
{
    size_t seen[SCHEDULE_IMPOSSIBLE + 1] = { 0 };
    uint64_t seed = 1 + force;

    for (unsigned round = 0; round < ROUNDS; round++) {
        struct world *world = random_world(&seed);
        const struct schedule_request request = request_of(world, force);
        const size_t strangers = world->use_count;
        const bool fits = brute_force(world, all_events(world), 0);
        struct schedule schedule;
        struct error err = { 0 };

        world->use_count = 0;
        struct world idle = *world;
        const bool fits_if_idle = brute_force(&idle, all_events(world), 0);
        const enum schedule_outcome outcome = schedule_events(&request, NULL, &schedule, &err);

        world->use_count = strangers;
        assert_int_equal(outcome == SCHEDULE_DONE, force ? fits_if_idle : fits);
        assert_int_equal(outcome == SCHEDULE_BUSY, !force && fits_if_idle && !fits);
        assert_int_equal(error_is_set(&err), outcome != SCHEDULE_DONE);
        if (outcome == SCHEDULE_DONE) {
            assert_int_equal(schedule.borrowed_count == 0, fits);
            assert_lawful(world, &schedule);
        }
        seen[schedule.borrowed_count ? SCHEDULE_BUSY : outcome]++;
        schedule_free(&schedule);
        free(world);
    }
    for (int outcome = SCHEDULE_DONE; outcome <= SCHEDULE_TOO_MANY; outcome++)
        assert_true(seen[outcome] > ROUNDS / 20);
}

static void an_assignment_is_found_whenever_brute_force_finds_one(void **state)
{
    (void)state;
    check_against_brute_force(false);
}

static void force_borrows_only_where_the_free_counters_do_not_do(void **state)
{
    (void)state;
    check_against_brute_force(true);
}

/* The fewest subsets that each fit, and that between them hold each wanted subset whole. */
static unsigned fewest_passes(const bool *fits, unsigned all, const unsigned *wanted, size_t count, unsigned below)
{
    if (count == 0)
        return 0;
    for (unsigned subset = all; subset && below > 1; subset--) {
        unsigned rest[2 * MAX_EVENTS];
        size_t left = 0;
        bool maximal = fits[subset] && (subset & wanted[0]) == wanted[0];

        for (unsigned more = 1; maximal && more <= all; more <<= 1)
            maximal = subset & more || !fits[subset | more];
        for (size_t i = 0; maximal && i < count; i++)
            if ((subset & wanted[i]) != wanted[i])
                rest[left++] = wanted[i];
        if (maximal)
            below = 1 + fewest_passes(fits, all, rest, left, below - 1);
    }
    return below;
}

static unsigned subset_of(const struct event_set *set)
{
    unsigned subset = 0;

    for (size_t i = 0; i < set->count; i++)
        subset |= 1U << set->items[i];
    return subset;
}

static void assert_each_is_in_a_pass(const struct passes *passes, const unsigned *wanted, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        bool whole = false;

        for (size_t pass = 0; pass < passes->count; pass++)
            whole |= (subset_of(&passes->sets[pass]) & wanted[i]) == wanted[i];
        assert_true(whole);
    }
}

/* Returns the number of passes, or 0 where some event fits nowhere. */
static size_t check_passes(struct world *world, uint64_t *seed)
{
    const struct schedule_request request = request_of(world, false);
    const unsigned all = all_events(world);
    bool fits[1 << MAX_EVENTS] = { 0 };
    bool possible = true;
    size_t members[3][2];
    struct event_set metrics[ARRAY_SIZE(members)];
    unsigned wanted[2 * MAX_EVENTS];
    size_t count = 0;
    struct passes passes;
    struct error err = { 0 };

    for (unsigned subset = 1; subset <= all; subset++)
        fits[subset] = brute_force(world, subset, 0);
    for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
        members[i][0] = pick(seed, (unsigned)world->events.count);
        members[i][1] = pick(seed, (unsigned)world->events.count);
        metrics[i] = (struct event_set){ members[i], 2 };
        if (fits[subset_of(&metrics[i])])
            wanted[count++] = subset_of(&metrics[i]);
    }
    for (unsigned event = 1; event <= all; event <<= 1) {
        wanted[count++] = event;
        possible = possible && fits[event];
    }
    assert_int_equal(schedule_passes(&request, metrics, ARRAY_SIZE(metrics), NULL, &passes, &err), possible);
    const size_t pass_count = passes.count;

    if (possible) {
        assert_int_equal(pass_count, fewest_passes(fits, all, wanted, count, 2 * MAX_EVENTS));
        assert_each_is_in_a_pass(&passes, wanted, count);
    }
    for (size_t pass = 0; pass < passes.count; pass++)
        assert_true(fits[subset_of(&passes.sets[pass])]);
    passes_free(&passes);
    return pass_count;
}

static void passes_are_as_few_as_brute_force_finds_and_keep_metrics_whole(void **state)
{
    uint64_t seed = 3;
    size_t with_three = 0;

    (void)state;
    for (unsigned round = 0; round < ROUNDS / 4; round++) {
        struct world *world = random_world(&seed);

        with_three += check_passes(world, &seed) >= 3;
        free(world);
    }
    assert_true(with_three > ROUNDS / 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_assignment_is_found_whenever_brute_force_finds_one),
        cmocka_unit_test(force_borrows_only_where_the_free_counters_do_not_do),
        cmocka_unit_test(passes_are_as_few_as_brute_force_finds_and_keep_metrics_whole),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
