/* A set-up, and the snapshot that is a part of it, which are then counted from. */
#include "tests/fuzz/support/fuzz.h"

#include "arch/access/access.h"
#include "base/memory.h"
#include "cli/measure/steps/steps.h"
#include "cli/views/report.h"
#include "tests/sim/script.h"

#include <stdlib.h>

static void print(const struct result *result, unsigned choice)
{
    char *text;
    size_t length;
    struct error err = { 0 };
    FILE *stream = xmemstream(&text, &length);
    struct report *report = report_new(&(struct report_options){ .scope = (enum report_scope)(choice / 5 % 4) });

    report_add_output(report, output_open(NULL, stream, &err), (enum report_format)(choice % 5));
    insist_done(report_finish(report, result, &err), &err);
    report_close(report);
    fclose(stream);
    free(text);
}

static void count_since_beginning(struct setup *setup)
{
    struct access *access = access_new();
    struct checkpoint now = { 0 }, again = { 0 }, since = { 0 };
    struct error err = { 0 };

    steps_snapshot(setup, access, &now);
    json_t *json = checkpoint_to_json(&now, setup);

    insist_done(checkpoint_from_json(&again, setup, json, &err), &err);
    insist_same_json(json, checkpoint_to_json(&again, setup));
    checkpoint_begin(&since, setup);
    steps_count(setup, access, &since);
    checkpoint_free(&since);
    checkpoint_free(&again);
    checkpoint_free(&now);
    access_free(access);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct input input = input_with_model(data, size);
    json_t *json = input_json(&input);
    struct setup setup = { 0 };

    if (!json)
        return 0;
    simulate("%s:counts=exact,clock=manual", input.model);
    simctl("jump 1s");
    if (setup_from_json(&setup, json, &(struct error){ 0 })) {
        count_since_beginning(&setup);
        print(&setup.result, input.choice);
    }
    setup_free(&setup);
    json_decref(json);
    return 0;
}
