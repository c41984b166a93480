/* Lists of events: one a line, pcm-raw's and nanoBench's. */
#include "tests/fuzz/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct input input = input_with_model(data, size);

    attempt(&plan_command, "--format=brief", "--model", input.model, "-C0", "--passes", "--event-list", input.path);
    return 0;
}
