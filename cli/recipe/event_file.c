/* Sources: addEvents and addEventFromDB in PCM's src/pcm-raw.cpp; parse_counter_configs and parse_msr_configs in
 * nanoBench's common/nanoBench.c. */
#include "cli/recipe/event_file.h"

#include "base/lines.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/recipe/pasted.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define EVENT_FILE_LIMITS ((struct line_limits){ .line_bytes = 4096, .file_bytes = 4 << 20 })
#define HEX_DIGITS "0123456789abcdefABCDEF"
#define BLANKS " \t"

enum {
    MAX_EVENTS = 4096
};

/* EVENT.UMASK in hexadecimal, as in D1.20 */
static bool is_nanobench_event(const char *line)
{
    const size_t event = strspn(line, HEX_DIGITS);
    const size_t umask = line[event] == '.' ? strspn(line + event + 1, HEX_DIGITS) : 0;

    return event && umask && strchr("." BLANKS, line[event + 1 + umask]);
}

/* msr_611 or MSR_611H */
static bool is_nanobench_register(const char *line)
{
    const size_t digits = strncasecmp(line, "msr_", 4) == 0 ? strspn(line + 4, HEX_DIGITS) : 0;
    const char *end = digits ? line + 4 + digits : NULL;

    return end && isdigit((unsigned char)line[4]) && strchr("=" BLANKS, end[tolower((unsigned char)*end) == 'h']);
}

static bool print_option(FILE *out, char *option, struct error *err)
{
    /* msrstat knows itself which counters an event works on, and which events need a register to themselves. */
    static const struct {
        const char *name, *term;
        bool has_value;
    } options[] = {
        { "AnyT", "any", false },
        { "EDG", "edge", false },
        { "INV", "inv", false },
        { "TakenAlone", NULL, false },
        { "CTR", NULL, true },
        { "CMSK", "cmask", true },
        { "MSR_3F6H", "ldlat", true },
        { "MSR_PF", "frontend", true },
        { "MSR_RSP0", "offcore_rsp", true },
        { "MSR_RSP1", "offcore_rsp", true },
    };
    const char *name = strsep(&option, "=");
    uint64_t value = 1;

    for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
        if (!text_equal(name, options[i].name) || options[i].has_value != (option != NULL))
            continue;
        if (option && !text_to_number_in_base(option, 0, &value))
            return error_set(err, REMEDY("write it as in C: 16 or 0x10"), "the value '%.80s' of %s is not a number",
                             option, name);
        if (options[i].term)
            fprintf(out, ",%s=0x%" PRIx64, options[i].term, value);
        return true;
    }
    return error_set(err,
                     REMEDY("nanoBench has AnyT, EDG, INV, TakenAlone, CTR=, CMSK=, MSR_3F6H=, MSR_PF=, MSR_RSP0= and "
                            "MSR_RSP1="),
                     "'%.80s' is not an option of nanoBench's events", name);
}

/* Characters that would end the term become underscores. */
static void print_name(FILE *out, const char *name, const char *quote)
{
    fprintf(out, ",name=%s", quote);
    for (; *name; name++)
        fputc(strchr("'\"/,{}", *name) ? '_' : *name, out);
    fprintf(out, "%s/", quote);
}

/* EVENT.UMASK[.OPTION...] [NAME] */
static bool print_nanobench_event(FILE *out, char *line, struct error *err)
{
    char *code = strsep(&line, BLANKS);
    char *name = xstrdup(line ? text_trim(line) : code);
    const char *event = strsep(&code, ".");
    bool ok = true;

    fprintf(out, "cpu/event=0x%s,umask=0x%s", event, strsep(&code, "."));
    while (ok && code)
        ok = print_option(out, strsep(&code, "."), err);
    print_name(out, name, "'");
    free(name);
    return ok;
}

/* msr_ADDRESS [NAME] is what pcm-raw calls a free-running register. */
static bool print_nanobench_register(FILE *out, char *line, struct error *err)
{
    const char *address = strsep(&line, BLANKS);

    if (strchr(address, '='))
        return error_set(err, REMEDY("write it as wrmsr and rdmsr lines, for --recipe"),
                         "this line of nanoBench's writes registers, which a list of events cannot do");
    fprintf(out, "package_msr/config=0x%.*s,config1=1", (int)strspn(address + 4, HEX_DIGITS), address + 4);
    print_name(out, line ? text_trim(line) : address, "");
    return true;
}

/* pcm-raw's MSR_EVENT:msr=ADDRESS:type=FREERUN:scope=THREAD, in its other spelling. */
static bool print_pcm_register(FILE *out, const char *line, struct error *err)
{
    const char *address = strstr(line, ":msr=");

    if (!address)
        return error_set(err, REMEDY("add :msr=ADDRESS"), "this MSR_EVENT names no register");
    address += strlen(":msr=");
    fprintf(out, "%s_msr/config=%.*s,config1=%d", strcasestr(line, ":scope=package") ? "package" : "thread",
            (int)strcspn(address, ":"), address, strcasestr(line, ":type=freerun") != NULL);
    print_name(out, line, "");
    return true;
}

/* Without its comment, and without the comma or semicolon with which pcm-raw ends an event or a set. */
static char *bare_line(char *line)
{
    clean_pasted_line(line);
    for (char *hash = strchr(line, '#'); hash; hash = strchr(hash + 1, '#'))
        if (hash == line || strchr(BLANKS ",;", hash[-1])) {
            *hash = '\0';
            break;
        }
    size_t length = strlen(line);

    while (length && strchr(BLANKS ",;", line[length - 1]))
        line[--length] = '\0';
    return text_trim(line);
}

static bool add_line(struct event_spellings *spellings, char *line, struct error *err)
{
    size_t length;
    bool ok = true;

    if (!*line)
        return true;
    if (spellings->count >= MAX_EVENTS)
        return error_set(err, REMEDY("split the list"), "it has more than the limit of %d events", MAX_EVENTS);
    FILE *out = xmemstream(ARRAY_APPEND(spellings->items, spellings->count), &length);

    if (is_nanobench_event(line))
        ok = print_nanobench_event(out, line, err);
    else if (is_nanobench_register(line))
        ok = print_nanobench_register(out, line, err);
    else if (text_after(line, "MSR_EVENT:"))
        ok = print_pcm_register(out, line, err);
    else
        fputs(line, out);
    fclose(out);
    return ok;
}

bool event_file_read(struct event_spellings *spellings, const char *path, struct error *err)
{
    const size_t before = spellings->count;
    struct lines lines;
    bool ok = true;

    if (!lines_open(&lines, path, EVENT_FILE_LIMITS, err))
        return false;
    while (ok && lines_next(&lines, err))
        ok = add_line(spellings, bare_line(lines.text), err) || lines_blame(&lines, err);
    ok = !error_is_set(err) &&
         (spellings->count > before ||
          error_set(err, REMEDY("write one event a line; after a # it is a comment"), "%s lists no event", lines.name));
    lines_close(&lines);
    return ok;
}

void event_spellings_free(struct event_spellings *spellings)
{
    for (size_t i = 0; i < spellings->count; i++)
        free(spellings->items[i]);
    free(spellings->items);
    *spellings = (struct event_spellings){ 0 };
}
