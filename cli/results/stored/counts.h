/* Counts as JSON: each as an object of its own, or a frame of them as arrays beside a list of their series. */
#ifndef CLI_RESULTS_STORED_COUNTS_H
#define CLI_RESULTS_STORED_COUNTS_H

#include "cli/results/frame.h"

#define FRAMES_FORMAT "msrstat-frames"

enum {
    FRAMES_VERSION = 1
};

json_t *count_to_json(const struct frame *frame, size_t index);

/* It also gives the frame its interval and time. `result` keeps its note's code. */
bool count_from_json(struct count *count, struct frame *frame, struct result *result, const json_t *json,
                     struct error *err);

/* Whether series_to_json gives the same for both. */
bool frames_have_same_series(const struct frame *a, const struct frame *b);
json_t *series_to_json(const struct frame *frame);

/* Replaces the frame's counts by blank ones of those series. */
bool series_from_json(struct frame *frame, const json_t *json, struct error *err);

/* All but the series. */
json_t *frame_to_json(const struct frame *frame);
bool frame_from_json(struct frame *frame, struct result *result, const json_t *json, struct error *err);

#endif
