/* The bridge's own registers, through which programs in the guest reach the model. */
#include "base/bits.h"
#include "base/memory.h"
#include "tests/guest/bridge/bridge.h"
#include "tests/sim/counting.h"
#include "tests/sim/notation.h"
#include "tests/sim/script.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SCRIPT 65536

static char script[MAX_SCRIPT];
static char *output;
static size_t script_length, output_length, output_given;

static bool run_script(void)
{
    struct error err = { 0 };

    free(output);
    FILE *out = xmemstream(&output, &output_length);
    const bool ok = script_run(script, out, &err);

    if (!ok)
        fprintf(out, "simctl: %s\nsimctl: %s\n", err.cause, err.remedy);
    fclose(out);
    script_length = output_given = 0;
    return ok;
}

/* A word that ends in a zero byte ends the script, and is refused if that fails. The output ends likewise. */
void answer_script(struct request *request)
{
    const size_t word = sizeof request->value;

    if (request->question == ASK_READ_MSR) {
        const size_t left = output_length - output_given;
        const size_t part = left < word ? left : word;

        if (part)
            memcpy(&request->value, output + output_given, part);
        output_given += part;
    } else if (script_length == MAX_SCRIPT) {
        script_length = 0;
        request->outcome = OUTCOME_REFUSED;
    } else {
        memcpy(script + script_length, &request->value, word);
        script_length += word;
        if (!script[script_length - 1] && !run_script())
            request->outcome = OUTCOME_REFUSED;
    }
}

static void report_counter(uint64_t number, struct place place, unsigned cell)
{
    const uint64_t *cells = place_cells(place);
    const unsigned fixed = cell - CELL_FIXED;

    printf("running %" PRIu64 " ", number);
    print_place(stdout, place);
    if (cell < CELL_FIXED)
        printf(" %u 0x%" PRIx64, cell, cells[CELL_SELECT + cell]);
    else if (place.bank->kind == KIND_CPU)
        printf(" fixed%u 0x%" PRIx64, fixed, cells[CELL_FIXED_CONTROL] >> 4 * fixed & 0xf);
    else
        printf(" fixed%u 0x%" PRIx64, fixed, cells[CELL_FIXED_CONTROL]);
    for (unsigned second = CELL_FILTER; second <= CELL_FRONT_END; second++)
        if (cells[second])
            printf(" 0x%" PRIx64 "=0x%" PRIx64, place.bank->base[place.box] + bank_reg(place.bank, second)->address,
                   cells[second]);
    putchar('\n');
}

/* Then clears the second registers, which Linux leaves as they are, so that the next report has only new ones. */
void report_running_counters(uint64_t number)
{
    for (struct place place = { 0 }; place_next(&place);) {
        for (unsigned cell = 0; cell < CELL_METRIC_SLOTS; cell++)
            if (counter_is_running(place, cell))
                report_counter(number, place, cell);
        for (unsigned second = CELL_FILTER; second <= CELL_FRONT_END; second++)
            place_cells(place)[second] = 0;
    }
}
