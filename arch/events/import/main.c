/* Writes arch/events/tables. 'make catalogue' runs it, from the root of the tree: see docs/catalogue.md. */
#include "arch/events/import/import.h"

#include "arch/events/catalogue/checkout.h"
#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define AMENDMENTS "arch/events/import/amendments.list"

struct libpfm_pmu {
    const char *ours, *theirs;
};

/* Where a table's events come from. Of two sources that have a name, the later in this struct stands: on Intel CPUs,
 * Linux gives only the names and scales that perf adds. */
struct origin {
    const char *generation;
    const char *perf;  /* a folder under LINUX_EVENTS */
    const char *intel; /* one of perfmon's */
    struct libpfm_pmu libpfm[2];
};

static const struct origin origins[] = {
    { "fam10h", .libpfm = { { "cpu", "amd64_fam10h_istanbul" } } },
    { "fam15h", .libpfm = { { "cpu", "amd64_fam15h_interlagos" }, { "amd_nb", "amd64_fam15h_nb" } } },
    { "zen1", .perf = "amdzen1" },
    { "zen2", .perf = "amdzen2" },
    { "zen3", .perf = "amdzen3" },
    { "zen4", .perf = "amdzen4" },
    { "zen5", .perf = "amdzen5" },
    { "zen6", .perf = "amdzen6" },
    { .generation = "amd-unknown" },
    { "nehalem", "nehalemep", "NHM-EP", .libpfm = { { "uncore", "nhm_unc" } } },
    { "nehalem-client", "nehalemep", "NHM-EP", .libpfm = { { "uncore", "nhm_unc" } } },
    { "nehalem-ex", "nehalemex", .intel = "NHM-EX" },
    { "westmere-client", "westmereep-sp", "WSM-EP-SP", .libpfm = { { "uncore", "wsm_unc" } } },
    { "westmere-ex", "westmereex", .intel = "WSM-EX" },
    { "westmere", "westmereep-dp", "WSM-EP-DP", .libpfm = { { "uncore", "wsm_unc" } } },
    { "sandybridge", "sandybridge", .intel = "SNB" },
    { "sandybridge-ep", "jaketown", .intel = "JKT" },
    { "ivybridge", "ivybridge", .intel = "IVB" },
    { "ivybridge-ep", "ivytown", .intel = "IVT" },
    { "haswell", "haswell", .intel = "HSW" },
    { "haswell-ep", "haswellx", .intel = "HSX" },
    { "broadwell", "broadwell", .intel = "BDW" },
    { "broadwell-ep", "broadwellx", .intel = "BDX" },
    { "broadwell-de", "broadwellde", .intel = "BDW-DE" },
    { "skylake", "skylake", .intel = "SKL" },
    { "skylake-sp", "skylakex", .intel = "SKX" },
    { "cascadelake", "cascadelakex", .intel = "CLX" },
    { "icelake", "icelake", .intel = "ICL" },
    { "tigerlake", "tigerlake", .intel = "TGL" },
    { "rocketlake", "rocketlake", .intel = "RKL" },
    { "icelake-sp", "icelakex", .intel = "ICX" },
    { "sapphirerapids", "sapphirerapids", .intel = "SPR" },
    { "emeraldrapids", "emeraldrapids", .intel = "EMR" },
    { "graniterapids", "graniterapids", .intel = "GNR" },
    { "sierraforest", "sierraforest", .intel = "SRF" },
    { "clearwaterforest", .intel = "CWF" },
    { .generation = "diamondrapids" },
    { "alderlake", "alderlake", .intel = "ADL" },
    { "alderlake-n", "alderlaken", .intel = "ADL" },
    { "meteorlake", "meteorlake", .intel = "MTL" },
    { "arrowlake", .intel = "ARL" },
    { "lunarlake", .intel = "LNL" },
    { "pantherlake", .intel = "PTL" },
    { "novalake", .intel = "NVL" },
    { .generation = "intel-unknown" },
};

/* The arguments. */
struct inputs {
    const char *perfmon, *linux_tree, *linux_version, *libpfm_version;
};

/* A table in the making. */
struct draft {
    struct machine machine;
    struct rows rows;
    struct notes notes;
    FILE *text;
};

static bool add_linux(struct draft *draft, const struct origin *origin, const struct inputs *inputs, struct error *err)
{
    char *folder = xasprintf(LINUX_EVENTS "/%s", origin->perf);
    struct notes ignored = { 0 }; /* what does not fit in perf's copy of Intel's events comes whole from Intel's own */
    struct notes *notes = origin->intel ? &ignored : &draft->notes;
    const bool ok = checkout_read(&draft->rows, &draft->machine, inputs->linux_tree, folder, notes, err);

    event_source_write("Linux", inputs->linux_version, folder, draft->text);
    notes_free(&ignored);
    free(folder);
    return ok;
}

static bool add_perfmon(struct draft *draft, const char *name, const struct inputs *inputs, struct error *err)
{
    char *folder = xasprintf("%s/events", name), *version = perfmon_version(inputs->perfmon, folder, err);
    const bool ok =
        version && checkout_read(&draft->rows, &draft->machine, inputs->perfmon, folder, &draft->notes, err);

    if (ok)
        event_source_write("perfmon", version, folder, draft->text);
    free(version);
    free(folder);
    return ok;
}

static bool add_libpfm(struct draft *draft, struct libpfm_pmu pmu, const struct inputs *inputs, struct error *err)
{
    event_source_write(LIBPFM_SOURCE, inputs->libpfm_version, pmu.theirs, draft->text);
    return libpfm_add_events(&draft->rows, machine_pmu(&draft->machine, pmu.ours)->unit, pmu.theirs, err);
}

/* Only perf's files have scales, so a row that replaces one of theirs takes it over. */
static void pass_on_scales(struct rows *rows)
{
    rows_sort(rows);
    for (size_t i = 1; i < rows->count; i++) {
        struct catalogue_row *earlier = &rows->items[i - 1], *row = &rows->items[i];

        if (rows_have_same_key(earlier, row) && earlier->scale && !(row->scale && *row->scale)) {
            free(row->scale);
            row->scale = xstrdup(earlier->scale);
        }
    }
}

static bool compose(struct draft *draft, const struct origin *origin, const struct inputs *inputs, struct error *err)
{
    fputs("# Generated by 'make catalogue': do not edit. Format: arch/events/catalogue/table.h.\n", draft->text);
    bool ok = previous_add_events(&draft->rows, &draft->machine, err) &&
              (!origin->perf || add_linux(draft, origin, inputs, err)) &&
              (!origin->intel || add_perfmon(draft, origin->intel, inputs, err));

    for (size_t i = 0; ok && i < ARRAY_SIZE(origin->libpfm) && origin->libpfm[i].ours; i++)
        ok = add_libpfm(draft, origin->libpfm[i], inputs, err);
    if (!ok || !amendments_apply(&draft->rows, &draft->machine, AMENDMENTS, err))
        return false;
    pass_on_scales(&draft->rows);
    rows_write(&draft->rows, false, draft->text);
    return true;
}

static bool save(const char *text, const char *generation, struct error *err)
{
    char *path = xasprintf("arch/events/tables/%s.tsv", generation);
    FILE *out = fopen(path, "we");
    const bool written = out && fputs(text, out) != EOF;
    const bool ok = (out && fclose(out) == 0 && written) || error_set(err, REMEDY("run this from the root of the tree"),
                                                                      "cannot write %s: %s", path, strerror(errno));

    free(path);
    return ok;
}

static bool import(const struct origin *origin, const struct inputs *inputs, struct error *err)
{
    char *text;
    size_t length;
    struct draft draft = { .text = xmemstream(&text, &length) };
    bool ok = machine_nominal(&draft.machine, origin->generation, err) && compose(&draft, origin, inputs, err);

    fclose(draft.text);
    ok = ok && save(text, origin->generation, err);
    for (size_t i = 0; i < draft.notes.count; i++)
        if (draft.notes.items[i].level == NOTE_WARNING)
            fprintf(stderr, "%s: %s\n", origin->generation, draft.notes.items[i].text);
    free(text);
    notes_free(&draft.notes);
    rows_free(&draft.rows);
    machine_free(&draft.machine);
    return ok;
}

static bool import_named(const char *generation, const struct inputs *inputs, struct error *err)
{
    for (size_t i = 0; i < ARRAY_SIZE(origins); i++)
        if (text_equal(generation, origins[i].generation))
            return import(&origins[i], inputs, err);
    return error_set(err, REMEDY("give the name of a file in arch/events/tables, without .tsv"), "there is no table %s",
                     generation);
}

int main(int argc, char **argv)
{
    const int first_table = 5;
    struct error err = { 0 };

    if (argc < first_table) {
        fputs("usage: import-events PERFMON LINUX LINUX-VERSION LIBPFM-VERSION [TABLE...]\n", stderr);
        return 2;
    }
    const struct inputs inputs = { argv[1], argv[2], argv[3], argv[4] };
    bool ok = libpfm_start(&err);

    for (size_t i = 0; ok && argc == first_table && i < ARRAY_SIZE(origins); i++)
        ok = import(&origins[i], &inputs, &err);
    for (int i = first_table; ok && i < argc; i++)
        ok = import_named(argv[i], &inputs, &err);
    if (!ok)
        fprintf(stderr, "import-events: %s\n%s\n", err.cause, err.remedy);
    return ok ? 0 : 1;
}
