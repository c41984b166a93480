#include "cli/measure/journal/survey.h"

#include "arch/pmu/canonical_reg.h"
#include "arch/pmu/label.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/measure/journal/zones.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define JOURNAL_PREFIX "journal-"

struct label journal_name(uint64_t id)
{
    return label_of(JOURNAL_PREFIX "%" PRIu64, id);
}

static bool id_in_name(const char *name, uint64_t *id)
{
    const char *digits = text_after(name, JOURNAL_PREFIX);

    return digits && text_to_number(digits, id) && *id > 0 && *id < INT64_MAX &&
           text_equal(name, journal_name(*id).text);
}

static enum run_state judge(struct surveyed *run, const struct state *state, const char *boot, struct error *doubt)
{
    /* This comes before reading the journal, which is final only once its run has ended. */
    const bool alive = state_is_alive(state, run->id);
    json_t *json = state_load(state, journal_name(run->id).text, doubt);
    const bool readable = json && journal_from_json(&run->journal, json, doubt);

    json_decref(json);
    if (!readable)
        return RUN_DOUBTFUL;
    if (alive)
        return run->journal.started ? RUN_STARTED : RUN_LIVE;
    if (text_equal(run->journal.boot, boot))
        return run->journal.started ? RUN_STARTED : RUN_DEAD;
    if (run->journal.boot[0] && boot[0])
        return RUN_OTHER_BOOT;
    error_record(doubt, REMEDY(""), "without /proc it cannot be told whether it is of this boot");
    return RUN_DOUBTFUL;
}

static void add_run(struct survey *survey, const struct state *state, const char *boot, uint64_t id)
{
    struct surveyed *run = ARRAY_APPEND(survey->runs, survey->count);
    struct error doubt = { 0 };

    run->id = id;
    run->state = judge(run, state, boot, &doubt);
    if (run->state != RUN_DOUBTFUL)
        return;
    journal_free(&run->journal);
    if (state_has(state, journal_name(id).text))
        run->doubt = xstrdup(doubt.cause);
    else
        survey->count--; /* it has ended since the directory was read */
}

static int newest_first(const void *a, const void *b)
{
    const struct surveyed *first = a, *second = b;

    return (first->id < second->id) - (first->id > second->id);
}

/* A regmap serves as a set of ids. */
static struct reg as_key(uint64_t id)
{
    return (struct reg){ .address = id };
}

static void survey_all_but(struct survey *survey, const struct state *state, const char *boot, uint64_t own_id,
                           const struct regmap *distant)
{
    _Alignas(struct dirent64) char entries[8192];
    uint64_t id;

    survey_free(survey);
    /* Reusing the checked descriptor takes fewer system calls, and works when no more files can be opened. */
    lseek(state->directory, 0, SEEK_SET);
    for (ssize_t size; (size = getdents64(state->directory, entries, sizeof entries)) > 0;)
        for (const char *next = entries; next < entries + size;) {
            const struct dirent64 *entry = (const struct dirent64 *)next;

            if (id_in_name(entry->d_name, &id) && id != own_id && !regmap_has(distant, as_key(id)))
                add_run(survey, state, boot, id);
            next += entry->d_reclen;
        }
    if (survey->runs)
        qsort(survey->runs, survey->count, sizeof *survey->runs, newest_first);
}

void survey_take(struct survey *survey, const struct state *state, const char *boot, uint64_t own_id)
{
    survey_all_but(survey, state, boot, own_id, &(struct regmap){ 0 });
}

void survey_neighbours(struct survey *survey, const struct state *state, const struct journal *own, uint64_t own_id,
                       struct regmap *distant)
{
    size_t kept = 0;

    survey_all_but(survey, state, own->boot, own_id, distant);
    for (size_t i = 0; i < survey->count; i++) {
        struct surveyed *run = &survey->runs[i];

        if (run->state == RUN_DOUBTFUL || zones_meet(&run->journal.zones, &own->zones)) {
            survey->runs[kept++] = *run;
        } else {
            regmap_add(distant, as_key(run->id));
            journal_free(&run->journal);
        }
    }
    survey->count = kept;
}

void survey_runs(struct survey *survey)
{
    struct error ignored = { 0 };
    struct state state;
    char boot[BOOT_ID_SIZE];

    if (!state_open(&state, false, &ignored))
        return;
    boot_id_read(boot);
    survey_take(survey, &state, boot, 0);
    state_close(&state);
}

static bool has_programmed(const struct journal *journal, struct reg canonical_reg, uint64_t bits)
{
    for (size_t i = 0; i < journal->entry_count; i++)
        if (reg_equal(journal->entries[i].canonical_reg, canonical_reg) && (journal->entries[i].ours.value & bits))
            return true;
    return false;
}

const struct surveyed *survey_holder(const struct survey *survey, const struct machine *machine, struct reg control,
                                     uint64_t bits)
{
    struct regmap cache = { 0 };
    const struct reg canonical_reg = canonical_reg_of(machine, &cache, control);

    regmap_free(&cache);
    for (size_t i = 0; i < survey->count; i++)
        if (survey->runs[i].state != RUN_OTHER_BOOT && has_programmed(&survey->runs[i].journal, canonical_reg, bits))
            return &survey->runs[i];
    return NULL;
}

bool run_stands(const struct surveyed *run)
{
    return run->state == RUN_LIVE || run->state == RUN_STARTED;
}

struct label run_label(const struct surveyed *run)
{
    struct label label = { "the set-up that 'msrstat start' made" };

    if (run->state != RUN_STARTED)
        snprintf(label.text, sizeof label.text, "the msrstat run with process ID %" PRIu64, run->journal.pid);
    return label;
}

void survey_free(struct survey *survey)
{
    for (size_t i = 0; i < survey->count; i++) {
        journal_free(&survey->runs[i].journal);
        free(survey->runs[i].doubt);
    }
    free(survey->runs);
    *survey = (struct survey){ 0 };
}
