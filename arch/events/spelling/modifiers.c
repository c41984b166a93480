/* The words after an event's name: perf's :uk, libpfm4's :c=1, LIKWID's :THRESHOLD=1 and VTune's :cmask=1 or :c1. */
#include "arch/events/spelling/dialects.h"
#include "arch/pmu/codec.h"
#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    LIKWID_STATE_BIT = 17 /* where its STATE starts in the filter, even where the field starts a bit higher */
};

/* A field's own name is a modifier too. */
static const struct synonym {
    const char *words;   /* each between blanks */
    const char *fields;  /* the first that the unit has is meant */
    unsigned low, width; /* where it is only a part of that field */
} synonyms[] = {
    { " c threshold thresh cmask ", .fields = "cmask thresh" },
    { " t ", .fields = "any thresh" },
    { " e edgedetect edge_det ", .fields = "edge" },
    { " i invert ", .fields = "inv" },
    { " anythread amt ", .fields = "any" },
    { " intx in_trans tx ", .fields = "in_tx" },
    { " intxcp in_trans_aborted txcp ", .fields = "in_tx_cp" },
    { " g mg ", .fields = "guest" },
    { " h mh ", .fields = "host" },
    { " config ", .fields = "event" },
    { " ocr_msr_val ", .fields = "offcore_rsp" },
    { " match0 ", "offcore_rsp", 0, 16 },
    { " match1 ", "offcore_rsp", 16, 48 },
    { " fe_thres ", "frontend", 8, 12 },
    { " state ", .fields = "filter_state" },
    { " opcode opc ", .fields = "filter_opc" },
    { " nid nf ", .fields = "filter_nid" },
    { " tid ", .fields = "filter_tid" },
    { " isoc ", .fields = "filter_isoc" },
    { " nc ", .fields = "filter_nc" },
    { " occupancy ", .fields = "occ_sel" },
    { " occ_i ", .fields = "occ_invert" },
    { " occ_edgedetect occ_e ", .fields = "occ_edge occ_edge_det" },
};

static const char user_words[] = " u usr user ", kernel_words[] = " k os sup ";
static const char sampling_words[] = " sa period freq precise pinned pdir pebs percore perf_metrics ";

/* perf's letters that change nothing in a register: hypervisor, precision, sampling, pinning, weak groups, BPF. */
static const char idle_letters[] = "hpPSDWb";

static bool is_among(const char *word, const char *list)
{
    const size_t length = strlen(word);

    for (const char *blank = list; blank[1]; blank = strchr(blank + 1, ' '))
        if (length > 0 && strcspn(blank + 1, " ") == length && strncasecmp(blank + 1, word, length) == 0)
            return true;
    return false;
}

static bool is_perf_letters(const char *word)
{
    return *word && !word[strspn(word, "ukGHhpPSDWb")];
}

bool modifier_is_plain(const char *word)
{
    return strchr(word, '=') || (islower((unsigned char)*word) && (!word[1] || is_perf_letters(word)));
}

static bool set_mode(struct spelling_parse *parse, enum field_role role, uint64_t on)
{
    const struct unit *unit = reading_unit(parse);
    const uint64_t modes = unit_mode_mask(unit);
    uint64_t *control = &parse->event.encoding.control;

    if (!modes)
        return error_set(parse->err, REMEDY("leave out :u and :k"), "%s cannot tell user mode from kernel mode",
                         unit->perf_name);
    if (on)
        *control |= unit_role_mask(unit, role);
    else
        *control = (*control & modes ? *control : *control | modes) & ~unit_role_mask(unit, role);
    return (*control & modes) ||
           error_set(parse->err, REMEDY("keep one mode"), "with user and kernel mode both off nothing counts");
}

static bool apply_letters(struct spelling_parse *parse, const char *letters)
{
    const struct unit *unit = reading_unit(parse);
    bool ok = true;

    if (!letters[strspn(letters, "h")])
        return error_set(parse->err, REMEDY("use :u, :k, or on AMD :H for the host and :G for guests"),
                         "x86 counters have no hypervisor mode");
    for (; ok && *letters; letters++)
        if (*letters == 'u' || *letters == 'k')
            ok = set_mode(parse, *letters == 'u' ? FIELD_USER : FIELD_KERNEL, 1);
        else if (!strchr(idle_letters, *letters))
            ok = codec_set(unit, *letters == 'G' ? "guest" : "host", 1, &parse->event.encoding, parse->err);
    return ok;
}

static const struct field *first_field(const struct unit *unit, const char *names)
{
    struct words words = words_split(names, " ");
    const struct field *field = NULL;

    for (size_t i = 0; !field && i < words.count; i++)
        field = unit_field(unit, words.items[i]);
    words_free(&words);
    return field;
}

static bool set_field(struct spelling_parse *parse, const char *key, uint64_t value)
{
    const struct unit *unit = reading_unit(parse);
    const struct field *field = unit_field(unit, key);
    struct encoding *encoding = &parse->event.encoding;
    const struct synonym *synonym = NULL;

    for (size_t i = 0; !field && i < ARRAY_SIZE(synonyms); i++)
        if (is_among(key, synonyms[i].words)) {
            synonym = &synonyms[i];
            field = first_field(unit, synonym->fields);
        }
    if (!field)
        return error_set(parse->err, REMEDY("use :u, :k, or a field that 'msrstat explain' shows, as in :cmask=1"),
                         "'%.80s' is no modifier of %s", key, unit->perf_name);
    if (synonym && synonym->width) {
        if (value > low_bits(synonym->width))
            return error_set(parse->err, REMEDY("check the value"), "%s=0x%" PRIx64 " is too wide for its %u bits", key,
                             value, synonym->width);
        value = (field_get(field, *encoding) & ~(low_bits(synonym->width) << synonym->low)) | value << synonym->low;
    }
    if (is_among(key, " state "))
        value >>= field->parts[0].low - LIKWID_STATE_BIT;
    return field_set(field, value, encoding, parse->err) &&
           (!is_among(key, " tid ") || codec_set(unit, "tid_en", 1, encoding, parse->err));
}

static bool read_value(struct spelling_parse *parse, const char *key, const char *text, uint64_t *value)
{
    *value = !text || is_among(text, " y yes true ");
    /* LIKWID reads every value as hexadecimal. */
    return *value || is_among(text, " n no false ") ||
           (parse->tool == TOOL_LIKWID ? text_to_number_in_base(text, 16, value) : text_to_number(text, value)) ||
           term_is_no_number(key, text, parse->err);
}

static bool apply_pair(struct spelling_parse *parse, const char *key, const char *text)
{
    uint64_t value;

    if (is_among(key, sampling_words))
        return true;
    if (!read_value(parse, key, text, &value))
        return false;
    if (is_among(key, user_words) || is_among(key, kernel_words))
        return set_mode(parse, is_among(key, user_words) ? FIELD_USER : FIELD_KERNEL, value);
    const enum outcome outcome = tool_modifier_apply(parse, key, value);

    return outcome == ABSENT ? set_field(parse, key, value) : outcome == FOUND;
}

/* Intel's metric files write c1, e1, i1 and u0x3 for cmask, edge, invert and umask. */
static bool is_letter_and_number(const char *word)
{
    return *word && strchr("ceiu", *word) && isdigit((unsigned char)word[1]);
}

bool modifier_apply(struct spelling_parse *parse, const char *word)
{
    if (!*word)
        return error_set(parse->err, REMEDY("remove the colon"), "nothing follows a colon");
    /* libpfm4's h is AMD's host bit, and not perf's hypervisor. */
    if (is_perf_letters(word) && !(parse->tool == TOOL_LIBPFM && text_equal(word, "h")))
        return apply_letters(parse, word);
    if (is_letter_and_number(word))
        return apply_pair(parse, *word == 'u' ? "umask" : (char[]){ *word, '\0' }, word + 1);
    if (text_after(word, "eq") && isdigit((unsigned char)word[2])) /* as they write the equal flag */
        return apply_pair(parse, "eq", word + 2);
    char *copy = xstrdup(word), *value = copy;
    const char *key = text_trim(strsep(&value, "="));
    const bool ok = apply_pair(parse, key, value ? text_trim(value) : NULL);

    free(copy);
    return ok;
}
