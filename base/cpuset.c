#include "base/cpuset.h"

#include "base/bits.h"
#include "base/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define LIST_REMEDY REMEDY("write CPU numbers and rising ranges, separated by commas, as in 0-3,8")

void cpuset_add(struct cpuset *set, uint32_t cpu)
{
    set->words[cpu / 64] |= BIT(cpu % 64);
}

bool cpuset_has(const struct cpuset *set, uint32_t cpu)
{
    return cpu < MAX_CPUS && (set->words[cpu / 64] & BIT(cpu % 64));
}

uint32_t cpuset_count(const struct cpuset *set)
{
    uint32_t count = 0;

    for (size_t i = 0; i < ARRAY_SIZE(set->words); i++)
        count += bit_count(set->words[i]);
    return count;
}

void cpuset_unite(struct cpuset *set, const struct cpuset *other)
{
    for (size_t i = 0; i < ARRAY_SIZE(set->words); i++)
        set->words[i] |= other->words[i];
}

void cpuset_intersect(struct cpuset *set, const struct cpuset *other)
{
    for (size_t i = 0; i < ARRAY_SIZE(set->words); i++)
        set->words[i] &= other->words[i];
}

void cpuset_subtract(struct cpuset *set, const struct cpuset *other)
{
    for (size_t i = 0; i < ARRAY_SIZE(set->words); i++)
        set->words[i] &= ~other->words[i];
}

uint32_t cpuset_next(const struct cpuset *set, uint32_t cpu)
{
    for (; cpu < MAX_CPUS; cpu = (cpu | 63) + 1) {
        const uint64_t rest = set->words[cpu / 64] >> (cpu % 64);

        if (rest)
            return cpu + lowest_bit(rest);
    }
    return MAX_CPUS;
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

static bool take_number(const char **cursor, unsigned long *number)
{
    const char *start = skip_blanks(*cursor);
    char *end;

    if (!isdigit((unsigned char)*start))
        return false;
    *number = strtoul(start, &end, 10);
    *cursor = skip_blanks(end);
    return true;
}

static bool take_mark(const char **cursor, char mark)
{
    if (**cursor != mark)
        return false;
    ++*cursor;
    return true;
}

static bool take_range(const char **cursor, unsigned long *first, unsigned long *last, unsigned long *step)
{
    if (!take_number(cursor, first))
        return false;
    *last = *first;
    *step = 1;
    if (!take_mark(cursor, '-'))
        return true;
    return take_number(cursor, last) && (!take_mark(cursor, ':') || take_number(cursor, step));
}

/* Adds to `set`, and to `order` unless that is NULL. Only an order gives a falling range a meaning. */
static bool add_list(struct cpuset *set, struct cpu_order *order, const char *text, struct error *err)
{
    const char *cursor = text;

    do {
        unsigned long first, last, step;

        if (!take_range(&cursor, &first, &last, &step) || step == 0 || step > MAX_CPUS)
            return error_set(err, LIST_REMEDY, "'%.200s' is not a CPU list", text);
        if (last < first && !order)
            return error_set(err, LIST_REMEDY, "the CPU range %lu-%lu runs backwards", first, last);
        if (MAX(first, last) >= MAX_CPUS)
            return error_set(err, REMEDY("'msrstat list cpus' shows this machine's CPUs"),
                             "the CPU list '%.200s' goes beyond CPU %d, the highest there can be", text, MAX_CPUS - 1);
        for (unsigned long gone = 0; gone <= MAX(first, last) - MIN(first, last); gone += step) {
            const uint32_t cpu = (uint32_t)(last < first ? first - gone : first + gone);

            if (order)
                cpu_order_add(order, cpu);
            cpuset_add(set, cpu);
        }
    } while (take_mark(&cursor, ','));
    return *cursor == '\0' || error_set(err, LIST_REMEDY, "'%.200s' is not a CPU list", text);
}

bool cpuset_parse(struct cpuset *set, const char *text, struct error *err)
{
    *set = (struct cpuset){ 0 };
    return add_list(set, NULL, text, err);
}

bool cpu_order_parse(struct cpu_order *order, const char *text, struct error *err)
{
    struct cpuset listed = { 0 };

    return add_list(&listed, order, text, err);
}

void cpu_order_add(struct cpu_order *order, uint32_t cpu)
{
    if (!cpuset_has(&order->set, cpu))
        order->cpus[order->count++] = (uint16_t)cpu;
    cpuset_add(&order->set, cpu);
}

void cpu_order_add_all(struct cpu_order *order, const struct cpuset *cpus)
{
    CPUSET_FOR_EACH (cpu, cpus)
        cpu_order_add(order, cpu);
}

char *cpuset_format(const struct cpuset *set)
{
    char *text;
    size_t length;
    FILE *out = xmemstream(&text, &length);
    const char *separator = "";

    for (uint32_t first = cpuset_next(set, 0); first < MAX_CPUS;) {
        uint32_t last = first;

        while (cpuset_has(set, last + 1))
            last++;
        fprintf(out, "%s%u", separator, first);
        if (last > first)
            fprintf(out, "-%u", last);
        separator = ",";
        first = cpuset_next(set, last + 1);
    }
    fclose(out);
    return text;
}
