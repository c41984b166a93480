/* Says which events conflict, and why. */
#include "arch/access/access.h"
#include "arch/pmu/codec.h"
#include "arch/pmu/identify.h"
#include "arch/pmu/label.h"
#include "arch/pmu/schedule/fit.h"
#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    NAMES_BYTES = 360 /* of a message, for events' names */
};

static const char *separator(size_t index, size_t count)
{
    if (index == 0)
        return "";
    return index + 1 == count ? " and " : ", ";
}

static void print_names(FILE *out, const struct demand *demands, size_t count)
{
    int length = 0;

    for (size_t i = 0; i < count; i++) {
        if (length > NAMES_BYTES) {
            fprintf(out, " and %zu more", count - i);
            return;
        }
        length += fprintf(out, "%s%.100s", separator(i, count), demands[i].event->name);
    }
}

char *holder_describe(const struct holder *holder)
{
    const struct unit *unit = holder->pmu->unit;
    const unsigned counter = holder->counter;
    const struct encoding encoding = {
        .control = counter < ARRAY_SIZE(holder->instance->found_controls)
                       ? holder->instance->found_controls[counter]
                       : unit->fixed[unit_governing_counter(unit, counter) - FIRST_FIXED_COUNTER].select
    };

    if (holder->instance->unreadable & BIT(counter))
        return xasprintf("%s of %s, for all that is known: %.300s", counter_label(counter).text,
                         instance_label(unit, holder->instance).text, holder->pmu->unread.cause);
    char *event = codec_perf_string(unit, ALL_BOXES, encoding);
    char *text = xasprintf("%s of %s, which %s sets to count %s", counter_label(counter).text,
                           instance_label(unit, holder->instance).text,
                           reg_name(control_of(unit, holder->instance, holder->cpu, counter)).text, event);

    free(event);
    return text;
}

/* ---- One event */

static bool no_counter_for(const struct counter_pool *pool, const struct demand *demand, struct error *err)
{
    const struct unit *unit = pool->pmu->unit;
    const struct instance *instance = pool->threads[0].instance;
    struct event unrestricted = *demand->event;
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);

    unrestricted.counters = UINT64_MAX;
    const struct demand by_unit = demand_of(&unrestricted);

    if (!by_unit.counters && unit_fixed_index(unit, demand->encoding.control) >= 0) {
        fputs("it names a fixed counter, which takes no such modifier", out);
    } else if (!by_unit.counters) {
        fputs("no counter of this unit can count that code", out);
    } else if (demand->shares) {
        fputs("this CPU has no register of top-down shares", out);
    } else {
        fprintf(out, "it needs %s, but here that code can use %s",
                counters_label(demand->counters ? demand->counters : demand->event->counters).text,
                counters_label(fit_candidates(pool, &by_unit)).text);
    }
    fclose(out);
    error_record(err, REMEDY("see 'msrstat explain' for the event, and 'msrstat list units' for the counters"),
                 "%.200s cannot be counted on %s: %s", demand->event->name, instance_label(unit, instance).text, text);
    free(text);
    return false;
}

/* The pool as it would be if all its registers could be read. */
static struct counter_pool all_readable(const struct counter_pool *pool)
{
    struct counter_pool readable = *pool;

    readable.unreadable = 0;
    readable.extras_in_doubt = false;
    return readable;
}

static bool lacks_field(const struct counter_pool *pool, const struct demand *demand, uint64_t bits, struct error *err)
{
    const struct field *field = pool->pmu->unit->fields;

    while (field->in_extra || !(field_mask(field) & bits))
        field++;
    return error_set(err,
                     REMEDY("count it without that field; TSX may be turned off, and a hypervisor hides AnyThread"),
                     "%.200s sets bits 0x%" PRIx64 " of the field %s, and CPUID says that this CPU lacks them",
                     demand->event->name, field_mask(field) & bits, field->name);
}

static bool check_one(const struct counter_pool *pool, const struct demand *demand, struct error *err)
{
    const struct unit *unit = pool->pmu->unit;
    const char *name = demand->event->name;
    const char *remedy = REMEDY("see its fields with 'msrstat explain'");
    const uint64_t control = demand->encoding.control;
    const struct counter_pool readable = all_readable(pool);

    if (!fit_candidates(&readable, demand))
        return no_counter_for(&readable, demand, err);
    if (!fit_candidates(pool, demand))
        return error_set(err, pool->pmu->unread.remedy, "%.200s cannot be counted on %s: %.400s", name,
                         instance_label(unit, pool->threads[0].instance).text, pool->pmu->unread.cause);
    const uint64_t lacking = control & pool->threads[0].instance->lacking_bits & unit_defined_mask(unit);

    if (lacking)
        return lacks_field(pool, demand, lacking, err);
    if (demand->second && demand->second->valid && demand->encoding.extra & ~demand->second->valid)
        return error_set(err, remedy, "%.200s sets bits 0x%" PRIx64 " of %s, which are reserved on this CPU", name,
                         demand->encoding.extra & ~demand->second->valid, demand->second->field);
    if (!(demand->counters & GENERAL_COUNTERS))
        return true;
    if (!(control & control_run_bits(unit, 0)))
        return error_set(err, remedy, "%.200s is the control value 0x%" PRIx64 ", which stops a counter of %s", name,
                         control, unit->perf_name);
    const unsigned bits = 8U * control_of(unit, pool->threads[0].instance, pool->threads[0].cpu, 0).bytes;

    return control <= low_bits(bits) ||
           error_set(err, remedy, "%.200s is the control value 0x%" PRIx64 ", but the controls of %s have %u bits",
                     name, control, unit->perf_name, bits);
}

bool fit_check_each(const struct counter_pool *pool, const struct demand *demands, size_t count, struct error *err)
{
    for (size_t i = 0; i < count; i++)
        if (pool_takes(pool, &demands[i]) && !check_one(pool, &demands[i], err))
            return false;
    return true;
}

/* ---- Several */

static bool fits(const struct counter_pool *pool, const struct demand *demands, size_t count, bool force)
{
    struct fit fit;

    return fit_demands(&fit, pool, demands, count, force) == FIT_DONE;
}

/* Reduces demands that do not fit to a minimal conflict, which would fit without any one of its members. Returns its
 * size. */
static size_t keep_culprits(const struct counter_pool *pool, struct demand *demands, size_t count, bool force)
{
    size_t kept = 1;

    while (kept < count && fits(pool, demands, kept, force))
        kept++;
    for (size_t i = kept; i-- > 0;) {
        const struct demand left_out = demands[i];

        memmove(&demands[i], &demands[i + 1], (kept - i - 1) * sizeof *demands);
        if (!fits(pool, demands, kept - 1, force)) {
            kept--;
            continue;
        }
        memmove(&demands[i + 1], &demands[i], (kept - i - 1) * sizeof *demands);
        demands[i] = left_out;
    }
    return kept;
}

static void print_shortage(FILE *out, const struct counter_pool *pool, const struct demand *culprits, size_t count)
{
    uint64_t usable = 0;
    unsigned flags = 0;

    for (size_t i = 0; i < count; i++) {
        const uint64_t candidates = fit_candidates(pool, &culprits[i]);

        usable |= candidates | (culprits[i].flags & CONSTRAINT_MERGED ? candidates << 1 : 0);
        flags |= culprits[i].flags;
    }
    fprintf(out, "these %zu events can use only %s", count, counters_label(usable).text);
    if (flags & CONSTRAINT_MERGED)
        fputs(", and an event that adds more than 15 a cycle takes a pair", out);
    if (flags & CONSTRAINT_CORRUPTS_SIBLING && pool->counting_threads > 1)
        fputs(", and by an erratum a memory event spoils the same counter of the core's other thread", out);
    if (pool->unreadable)
        fprintf(out, ", since %.300s", pool->pmu->unread.cause);
}

static void print_conflict(FILE *out, const struct counter_pool *pool, const struct demand *culprits, size_t count)
{
    struct fit fit;
    const enum fit_outcome outcome = fit_demands(&fit, pool, culprits, count, true);
    const struct second_register *second = culprits[0].second;

    if (outcome == FIT_FILTERS_DIFFER)
        fputs("they need different values in the filter, which all its counters share", out);
    else if (outcome == FIT_NO_SECOND_REGISTER && second)
        fprintf(out, "they need %zu different values of %s, and it has %s", count, second->field,
                second->slots[1].address ? "two such registers" : "one such register");
    else
        print_shortage(out, pool, culprits, count);
}

static void print_first_displaced(FILE *out, const struct counter_pool *pool, const struct demand *culprits,
                                  size_t count)
{
    struct fit fit;

    fit_demands(&fit, pool, culprits, count, true);
    for (size_t i = 0; i < pool->foreign_count; i++)
        if (fit_displaces(&fit, pool, &pool->foreign_counters[i])) {
            char *holder = holder_describe(&pool->foreign_counters[i].holder);

            fprintf(out, "someone else is using %s", holder);
            free(holder);
            return;
        }
}

enum schedule_outcome fit_explain(const struct counter_pool *pool, const struct demand *demands, size_t count,
                                  struct error *err)
{
    const bool busy = fits(pool, demands, count, true);
    struct demand *culprits = memcpy(xcalloc(count, sizeof *demands), demands, count * sizeof *demands);
    const size_t culprit_count = keep_culprits(pool, culprits, count, !busy);
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);

    print_names(out, culprits, culprit_count);
    fprintf(out, " cannot be counted %son %s: ", culprit_count > 1 ? "together " : "",
            instance_label(pool->pmu->unit, pool->threads[0].instance).text);
    if (busy)
        print_first_displaced(out, pool, culprits, culprit_count);
    else
        print_conflict(out, pool, culprits, culprit_count);
    fclose(out);
    error_record(err,
                 busy ? REMEDY("'msrstat status' shows who counts; --force borrows busy counters and gives them back")
                      : REMEDY("count them in several passes"),
                 "%s", text);
    free(text);
    free(culprits);
    return busy ? SCHEDULE_BUSY : SCHEDULE_TOO_MANY;
}
