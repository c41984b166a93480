/* /proc/iomem, and the names of PCI devices in it. */
#include "tests/fuzz/support/fuzz.h"

#include "arch/access/access.h"
#include "base/memory.h"
#include "base/text.h"
#include "pci/iomem.h"
#include "tests/sim/script.h"

#include <stdlib.h>

static void check_map(const struct iomem *map, struct pci_config *config)
{
    for (const struct iomem_range *range = map->taken; range < map->taken + map->count; range++) {
        const char *obstacle = iomem_obstacle(map, config, range->first, 8);

        insist(obstacle || range->last < range->first || !text_equal(range->owner, "System RAM"));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool booted;
    char *text = xstrdup(input_of(data, size).text);
    struct iomem map;
    struct error err = { 0 };

    if (!booted)
        simulate("graniterapids:counts=exact,clock=manual");
    booted = true;
    if (accepted(iomem_parse(&map, text, &err), &err)) {
        struct access *access = access_new();

        check_map(&map, access_pci(access));
        access_free(access);
        iomem_free(&map);
    }
    free(text);
    return 0;
}
