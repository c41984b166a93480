/* Dumps of real machines: the simulator's reader, and then msrstat on whatever machine they describe. */
#include "tests/fuzz/support/fuzz.h"

#include "base/host.h"
#include "base/memory.h"
#include "tests/sim/topology.h"

#include <stdlib.h>

enum {
    QUICK_CPUS = 64 /* a larger machine is only made */
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct input input = input_of(data, size);
    char *description = xasprintf("%s:clock=manual", input.path);
    struct error err = { 0 };

    setenv("MSRSTAT_SIM", description, 1);
    if (accepted(host_start(&err), &err) && cpu_count() <= QUICK_CPUS) {
        attempt(&doctor_command, table_format_for(input.choice));
        attempt(&plan_command, plan_format_for(input.choice), "-a", "--passes", "-g",
                input.choice & 8 ? "mem" : "clock");
    }
    free(description);
    return 0;
}
