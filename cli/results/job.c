#include "cli/results/job.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/results/domain.h"

#include <stdlib.h>
#include <string.h>

#define UNRELATED_REMEDY "there is no total: remove the files that an earlier job left, or use 'msrstat compare'"

enum {
    MOST_GAPS_NAMED = 8
};

/* What a file does not say differs from nothing. */
static bool differs(const char *a, const char *b)
{
    return a && b && !text_equal(a, b);
}

/* "rank 3 on node1", or "a run on node1" */
static char *origin_label(const struct origin *origin)
{
    char *who = origin->rank < 0   ? xstrdup("a run")
                : origin->job_size ? xasprintf("rank %d of %u", origin->rank, origin->job_size)
                                   : xasprintf("rank %d", origin->rank);
    char *label = xasprintf("%s%s%.64s%s%.19s", who, origin->host[0] ? " on " : "", origin->host,
                            origin->started ? " from " : "", origin->started ? origin->started : "");

    free(who);
    return label;
}

static void note_pair(struct notes *notes, const char *code, const struct origin *a, const struct origin *b,
                      const char *finding)
{
    char *first = origin_label(a), *second = origin_label(b);

    notes_add(notes, NOTE_WARNING, code, "%s and %s %s", first, second, finding);
    free(first);
    free(second);
}

static bool check_one_launch(const struct result *result, struct notes *notes)
{
    const struct origin *named = result->origins, *sized = result->origins;

    ARRAY_FOR_EACH (const struct origin, each, result->origins, result->origin_count) {
        named = named->job ? named : each;
        sized = sized->job_size ? sized : each;
        const bool renamed = differs(named->job, each->job);

        if (renamed || (each->job_size && each->job_size != sized->job_size)) {
            note_pair(notes, "not-one-job", renamed ? named : sized, each,
                      "are of different jobs, so " UNRELATED_REMEDY);
            return false;
        }
    }
    return true;
}

/* They all ran at some moment if the last to start did so before the first ended. ISO 8601 sorts as text. */
static bool check_concurrent(const struct result *result, bool has_rank_twice, struct notes *notes)
{
    const struct origin *early = NULL, *late = NULL;

    ARRAY_FOR_EACH (const struct origin, each, result->origins, result->origin_count) {
        if (each->ended && (!early || strcmp(each->ended, early->ended) < 0))
            early = each;
        if (each->started && (!late || strcmp(each->started, late->started) > 0))
            late = each;
    }
    if (!early || !late || early == late || strcmp(late->started, early->ended) <= 0)
        return true;
    /* The ranks of one job may run different programs. */
    if (has_rank_twice || ((early->rank < 0 || late->rank < 0) && differs(early->command, late->command))) {
        note_pair(notes, "not-one-job", early, late, "are separate runs, one after the other, so " UNRELATED_REMEDY);
        return false;
    }
    note_pair(notes, "not-concurrent", early, late,
              "did not run at the same time: one may be left from an earlier job, and a total rate, which adds theirs, "
              "was never reached");
    return true;
}

/* The ranks that are there, in order. */
struct roll {
    uint32_t *ranks;
    size_t count;
    uint32_t size; /* of the job, or else the least that it can be */
    bool has_rank_twice;
};

static int compare_ranks(const void *a, const void *b)
{
    return ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

static struct roll call_roll(const struct result *result)
{
    struct roll roll = { .ranks = xcalloc(result->origin_count, sizeof *roll.ranks) };

    ARRAY_FOR_EACH (const struct origin, each, result->origins, result->origin_count) {
        if (each->rank < 0)
            continue;
        const uint32_t size = each->job_size > (uint32_t)each->rank ? each->job_size : (uint32_t)each->rank + 1;

        roll.ranks[roll.count++] = (uint32_t)each->rank;
        roll.size = MAX(size, roll.size);
    }
    qsort(roll.ranks, roll.count, sizeof *roll.ranks, compare_ranks);
    for (size_t i = 1; i < roll.count; i++)
        roll.has_rank_twice |= roll.ranks[i] == roll.ranks[i - 1];
    return roll;
}

static bool check_complete(const struct roll *roll, struct notes *notes)
{
    uint32_t expected = 0, missing = 0, gaps = 0;
    char *list;
    size_t length;
    FILE *out = xmemstream(&list, &length);

    for (size_t i = 0; i <= roll->count; i++) {
        const uint32_t next = i < roll->count ? roll->ranks[i] : roll->size;

        if (next > expected && ++gaps <= MOST_GAPS_NAMED) {
            fprintf(out, "%s%u", missing ? "," : "", expected);
            if (next - expected > 1)
                fprintf(out, "-%u", next - 1);
        }
        missing += next > expected ? next - expected : 0;
        expected = next + 1;
    }
    fclose(out);
    if (missing)
        notes_add(notes, NOTE_WARNING, "ranks-missing",
                  "there is no total, as the results of %u of %u ranks are missing (%s%s); the minimum, mean and "
                  "maximum are those of the others",
                  missing, roll->size, list, gaps > MOST_GAPS_NAMED ? " and more" : "");
    free(list);
    return !missing;
}

bool job_check(const struct result *result, struct notes *notes)
{
    if (result->origin_count < 2)
        return true;
    const struct roll roll = call_roll(result);
    const bool whole = check_one_launch(result, notes) && check_concurrent(result, roll.has_rank_twice, notes) &&
                       check_complete(&roll, notes);

    free(roll.ranks);
    return whole;
}
