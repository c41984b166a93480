/* The journals in the state directory, and what has become of their runs. */
#ifndef CLI_MEASURE_JOURNAL_SURVEY_H
#define CLI_MEASURE_JOURNAL_SURVEY_H

#include "arch/access/regmap.h"
#include "arch/pmu/identify.h"
#include "base/label.h"
#include "cli/measure/journal/journal.h"
#include "cli/measure/journal/state.h"

enum run_state {
    RUN_LIVE,
    RUN_STARTED, /* by `msrstat start` */
    RUN_DEAD,
    RUN_OTHER_BOOT,
    RUN_DOUBTFUL, /* its journal is torn or untrusted, and is taken as empty */
};

struct surveyed {
    uint64_t id;
    enum run_state state;
    struct journal journal;
    char *doubt; /* why it is doubtful */
};

/* Start with { 0 }. The newest run comes first. */
struct survey {
    struct surveyed *runs;
    size_t count;
};

struct label journal_name(uint64_t id);

/* Every journal but that of run `own_id`. It replaces what `survey` held. */
void survey_take(struct survey *survey, const struct state *state, const char *boot, uint64_t own_id);

/* Only those of the runs that share a zone with `own`. `distant` remembers the others, whose journals are then never
 * read again, since a run's zones never grow. It starts as { 0 }, and is the caller's to free. */
void survey_neighbours(struct survey *survey, const struct state *state, const struct journal *own, uint64_t own_id,
                       struct regmap *distant);

/* Like survey_take, but read-only. It finds no runs if the directory cannot be read. */
void survey_runs(struct survey *survey);

/* The run that has programmed some of these bits of a control, or NULL. */
const struct surveyed *survey_holder(const struct survey *survey, const struct machine *machine, struct reg control,
                                     uint64_t bits);

/* Whether the run is alive, or was left counting by `msrstat start`. */
bool run_stands(const struct surveyed *run);

/* "the msrstat run with process ID 412" */
struct label run_label(const struct surveyed *run);

void survey_free(struct survey *survey);

#endif
