#include "arch/pmu/allowlist.h"
#include "base/memory.h"
#include "cli/commands/labels.h"
#include "cli/commands/plan/formats.h"
#include "cli/print/prose.h"

#include <inttypes.h>

void plan_print_allowlist(const struct printed_plans *printed, FILE *out)
{
    struct allowlist list = allowlist_of_plans(printed->machine, printed->events, printed->plans, printed->count);

    fprintf(out, "# msr-safe allowlist made by msrstat plan, for %s.\n", printed_machine_label(printed->machine).text);
    fputs("# As root: cat THIS_FILE >/dev/cpu/msr_allowlist, which replaces the list that is there.\n", out);
    fputs("# Up to msr-safe 1.4.0, that file is /dev/cpu/msr_whitelist.\n", out);
    if (list.is_incomplete)
        fputs("# warning: some of these events are in PCI or device memory, which msr-safe does not reach.\n", out);
    notes_print(&printed->notes, "# ", out);
    fputs("# MSR      write mask\n", out);
    ARRAY_FOR_EACH (const struct permit, permit, list.permits, list.count)
        fprintf(out, "0x%08" PRIX64 " 0x%016" PRIX64 " # %s\n", permit->address, permit->write_mask, permit->name.text);
    allowlist_free(&list);
}
