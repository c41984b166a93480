/* What `msrstat start` leaves behind for `read` and `stop`, and the snapshots taken of it. */
#ifndef CLI_MEASURE_STEPS_SETUP_H
#define CLI_MEASURE_STEPS_SETUP_H

#include "cli/measure/journal/stored.h"
#include "cli/measure/sampling/sampler.h"

#define SNAPSHOT_FILE_LIMIT (UINT64_C(64) << 20)

/* Start with { 0 }. */
struct setup {
    uint64_t id; /* of its journal */
    char boot[BOOT_ID_SIZE];
    struct plan plan;     /* counters, guards, and of each count source its counter and share; nothing to write */
    struct result result; /* with a blank count for each count source */
    struct snapshot beginning;
};

json_t *setup_to_json(const struct setup *setup);

/* Call setup_free whatever it returns. */
bool setup_from_json(struct setup *setup, const json_t *json, struct error *err);
void setup_free(struct setup *setup);

json_t *snapshot_to_json(const struct setup *setup, const struct snapshot *snapshot);

/* Refuses one of another boot or set-up. Call snapshot_free whatever it returns. */
bool snapshot_from_json(struct snapshot *snapshot, const struct setup *setup, const json_t *json, struct error *err);

#endif
