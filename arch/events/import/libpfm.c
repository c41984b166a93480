#include "arch/events/import/import.h"

#include "arch/pmu/codec.h"
#include "base/memory.h"

#include <perfmon/pfmlib.h>
#include <stdlib.h>
#include <string.h>

bool libpfm_start(struct error *err)
{
    setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
    return pfm_initialize() == PFM_SUCCESS || error_set(err, REMEDY("install libpfm4"), "libpfm4 does not start");
}

static int first_event(const char *pmu)
{
    for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
        pfm_pmu_info_t info = { .size = sizeof info };

        if (pfm_get_pmu_info(id, &info) == PFM_SUCCESS && strcmp(info.name, pmu) == 0)
            return info.first_event;
    }
    return -1;
}

/* libpfm4's values are made for perf to clean up, so only the format fields are kept. */
static bool encode(const struct unit *unit, const char *pmu, const char *name, struct encoding *encoding)
{
    char *spelling = xasprintf("%s::%s", pmu, name);
    uint64_t codes[8] = { 0 };
    pfm_pmu_encode_arg_t argument = { .codes = codes, .count = ARRAY_SIZE(codes), .size = sizeof argument };
    const bool ok = pfm_get_os_event_encoding(spelling, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &argument) == PFM_SUCCESS;

    encoding->control = codes[0] & unit_role_mask(unit, FIELD_FORMAT);
    free(spelling);
    return ok;
}

static bool add_umask(struct rows *rows, const struct unit *unit, const char *pmu, const pfm_event_info_t *event,
                      const pfm_event_attr_info_t *umask, struct error *err)
{
    char *name = xasprintf("%s.%s", event->name, umask->name);
    struct catalogue_row *row = rows_add(rows, name, unit);

    free(name);
    row->is_default = umask->is_dfl;
    row->deprecated = event->equiv;
    /* A umask that is of no use without another has no encoding of its own. */
    if (!encode(unit, pmu, row->name, &row->encoding))
        return codec_set(unit, "event", event->code, &row->encoding, err) &&
               codec_set(unit, "umask", umask->code, &row->encoding, err);
    row->implied_umask = unit_field_value(unit, "umask", row->encoding) & ~umask->code;
    return true;
}

static bool add_event(struct rows *rows, const struct unit *unit, const char *pmu, int index, struct error *err)
{
    pfm_event_info_t event = { .size = sizeof event };
    const size_t before = rows->count;

    pfm_get_event_info(index, PFM_OS_NONE, &event);
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t attribute = { .size = sizeof attribute };

        pfm_get_event_attr_info(index, i, PFM_OS_NONE, &attribute);
        if (attribute.type == PFM_ATTR_UMASK && !add_umask(rows, unit, pmu, &event, &attribute, err))
            return false;
    }
    if (rows->count > before)
        return true;
    struct catalogue_row *row = rows_add(rows, event.name, unit);

    row->deprecated = event.equiv;
    return encode(unit, pmu, event.name, &row->encoding) || codec_set(unit, "event", event.code, &row->encoding, err);
}

bool libpfm_add_events(struct rows *rows, const struct unit *unit, const char *pmu, struct error *err)
{
    const int first = first_event(pmu);

    for (int index = first; index >= 0; index = pfm_get_event_next(index))
        if (!add_event(rows, unit, pmu, index, err))
            return false;
    return first >= 0 || error_set(err, REMEDY("install libpfm4 4.13 or later"), "libpfm4 has no PMU %s", pmu);
}
