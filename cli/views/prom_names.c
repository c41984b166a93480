#include "cli/views/prom_names.h"

#include "base/text.h"

#include <string.h>

#define OWN_FAMILIES "events metric value_status note uncounted_seconds"

/* Prometheus reads a meaning into these words of a name, or its conventions forbid them. */
#define RESERVED_WORDS                                                                                                 \
    "total sum bucket counter gauge histogram summary info created s ms us ns sec b kb mb gb tb pb m h d bits "        \
    "minutes "                                                                                                         \
    "hours days weeks kelvin kelvins fahrenheit rankine inches yards miles calories pounds ounces"

static const struct {
    const char *spellings, *plural, *singular;
    long double factor;
} base_units[] = {
    { "B Byte Bytes byte bytes", "bytes", "byte", 1 },
    { "s sec second seconds", "seconds", "second", 1 },
    { "J Joules", "joules", "joule", 1 },
    { "W", "watts", "watt", 1 },
    { "Hz", "hertz", "hertz", 1 },
    { "FLOP Flop", "flops", "flop", 1 },
    { "C \u00b0C", "celsius", "celsius", 1 },
    { "V", "volts", "volt", 1 },
    { "%", "ratio", "ratio", 0.01L },
};

static const struct {
    const char *symbol;
    long double factor;
} prefixes[] = { { "", 1 },      { "k", 1e3L },  { "M", 1e6L },     { "G", 1e9L },     { "T", 1e12L },   { "m", 1e-3L },
                 { "u", 1e-6L }, { "n", 1e-9L }, { "Ki", 0x1p10L }, { "Mi", 0x1p20L }, { "Gi", 0x1p30L } };

/* A unit such as "GB". A bare "1", "M" or "G" is a number of things, and has no word. */
static bool find_unit(const char *unit, size_t length, bool singular, const char **word, long double *factor)
{
    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
        const size_t skipped = strlen(prefixes[i].symbol);

        if (skipped > length || !text_after(unit, prefixes[i].symbol))
            continue;
        *word = "";
        *factor = prefixes[i].factor;
        if ((skipped == length && *factor >= 1) || (length == 1 && *unit == '1'))
            return true;
        for (size_t j = 0; j < ARRAY_SIZE(base_units); j++)
            if (text_has_word_of_length(base_units[j].spellings, unit + skipped, length - skipped)) {
                *word = singular ? base_units[j].singular : base_units[j].plural;
                *factor *= base_units[j].factor;
                return true;
            }
    }
    return false;
}

static bool is_fit_name(const char *name)
{
    const size_t length = strlen(name);

    if (length > 80 || !strchr("abcdefghijklmnopqrstuvwxyz", *name) ||
        strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_") < length || text_has_word(OWN_FAMILIES, name) ||
        text_after(name, "events_") || text_after(name, "metric_"))
        return false;
    for (const char *word = name; *word; word += strspn(word, "_")) {
        const size_t letters = strcspn(word, "_");

        if (text_has_word_of_length(RESERVED_WORDS, word, letters))
            return false;
        word += letters;
    }
    return length > 0;
}

struct prom_family prom_family_of(const struct report_row *row)
{
    const char *slash = strchr(row->unit, '/'), *above = "", *below = "";
    long double above_factor = 1, below_factor = 1;
    const bool known =
        find_unit(row->unit, slash ? (size_t)(slash - row->unit) : strlen(row->unit), false, &above, &above_factor) &&
        (!slash || (find_unit(slash + 1, strlen(slash + 1), true, &below, &below_factor) && *below));
    const bool fit = !row->is_count && is_fit_name(row->name) &&
                     (row->accumulates || (known && *row->unit) || !text_ends_with(row->name, "_count"));
    const char *stem = fit ? row->name : row->is_count ? "events" : "metric";
    struct prom_family family = { .factor = known ? above_factor / below_factor : 1,
                                  .lacks_row_name = !fit,
                                  .lacks_row_unit = !known };

    above = known && !text_ends_with(stem, above) ? above : "";
    below = known ? below : "";
    snprintf(family.name, sizeof family.name, "msrstat_%s%s%s%s%s%s", stem, *above ? "_" : "", above,
             *below ? "_per_" : "", below, row->accumulates ? "_total" : "");
    return family;
}
