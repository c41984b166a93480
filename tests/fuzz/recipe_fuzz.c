/* Recipes, for a nominal machine and for a probed one. */
#include "tests/fuzz/support/fuzz.h"

#include "tests/sim/script.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct input input = input_with_model(data, size);
    const char *leave = input.choice & 8 ? "--allow-any-register" : input.choice & 32 ? "--fit" : "--force";

    if (attempt(&plan_command, plan_format_for(input.choice), "--model", input.model, "--recipe", input.path, leave) ||
        input.choice & 16) {
        simulate("%s:counts=exact,clock=manual,watchdog=on", input.model);
        attempt(&plan_command, plan_format_for(input.choice + 1), "--recipe", input.path, leave);
    }
    return 0;
}
