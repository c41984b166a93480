/* The conditions of compare --fail-if. */
#include "tests/fuzz/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct input input = input_of(data, size);

    attempt(&compare_command, table_format_for(input.choice), "--fail-if", input.text, STORED_RESULT, STORED_RESULT);
    return 0;
}
