/* Journals, which are then undone. */
#include "tests/fuzz/support/fuzz.h"

#include "arch/access/access.h"
#include "cli/measure/journal/undo.h"
#include "tests/sim/script.h"

static void check_storing(const struct journal *journal)
{
    json_t *json = journal_to_json(journal);
    struct journal again = { 0 };
    struct error err = { 0 };

    insist_done(journal_from_json(&again, json, &err), &err);
    insist_same_json(json, journal_to_json(&again));
    journal_free(&again);
}

static void undo(struct journal *journal, const char *model)
{
    struct error err = { 0 };

    simulate("%s:counts=exact,clock=manual", model);
    struct access *access = access_new();

    if (accepted(undo_journal(journal, 0, access, &(struct survey){ 0 }, &err), &err))
        insist(journal->entry_count == 0);
    access_free(access);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct input input = input_with_model(data, size);
    json_t *json = input_json(&input);
    struct journal journal = { 0 };

    if (json && journal_from_json(&journal, json, &(struct error){ 0 })) {
        check_storing(&journal);
        undo(&journal, input.model);
    }
    journal_free(&journal);
    json_decref(json);
    return 0;
}
