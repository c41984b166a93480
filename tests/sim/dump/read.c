/* The lines of a dump. */
#include "tests/sim/dump.h"

#include "base/json.h"
#include "base/lines.h"
#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_WORDS 8
#define MAX_NUMA_NODES 1024
#define MAX_RATE UINT64_C(1000000000000)
#define CONFIG_BYTES 4096
#define SEE_FORMAT REMEDY("tests/machines/README.md describes the format")

static const struct line_limits limits = { .line_bytes = 65536, .file_bytes = 16 << 20 };

struct reader {
    struct dump *dump;
    struct lines lines;
    char *words[MAX_WORDS + 1]; /* the first is the keyword; NULL after the last */
    uint32_t highest_named;     /* the highest CPU in any list */
    size_t highest_line;
    struct error *err;
};

static bool read_number(const struct reader *reader, const char *word, int base, uint64_t most, uint64_t *number)
{
    if (text_to_number_in_base(word, base, number) && *number <= most)
        return true;
    if (base == 16)
        return error_set(reader->err, SEE_FORMAT, "'%.40s' is not a hexadecimal number up to %" PRIx64, word, most);
    return error_set(reader->err, SEE_FORMAT, "'%.40s' is not a decimal number up to %" PRIu64, word, most);
}

static bool read_field(const struct reader *reader, const char *word, int base, uint32_t most, uint32_t *field)
{
    uint64_t number = 0;
    const bool ok = read_number(reader, word, base, most, &number);

    *field = (uint32_t)number;
    return ok;
}

static bool read_optional(const struct reader *reader, const char *word, uint32_t most, uint32_t *field)
{
    *field = NOT_STATED;
    return text_equal(word, "-") || read_field(reader, word, 10, most, field);
}

static bool read_cpu_list(struct reader *reader, const char *word, struct cpuset *cpus)
{
    *cpus = (struct cpuset){ 0 };
    if (!cpuset_parse(cpus, word, reader->err))
        return false;
    CPUSET_FOR_EACH (cpu, cpus) {
        if (cpu > reader->highest_named) {
            reader->highest_named = cpu;
            reader->highest_line = reader->lines.number;
        }
    }
    return true;
}

static bool add_fact(const struct reader *reader, struct fact fact, uint32_t first, uint32_t last)
{
    struct dump *dump = reader->dump;

    if (dump->fact_count == MAX_DUMP_FACTS)
        return error_set(reader->err, REMEDY("fold CPUs that are alike into one line"),
                         "a dump holds at most %d values, one for each run of CPUs in a line", MAX_DUMP_FACTS);
    fact.first = first;
    fact.last = last;
    dump->facts[dump->fact_count++] = fact;
    return true;
}

static bool add_for_cpus(struct reader *reader, struct fact fact)
{
    struct cpuset cpus;

    if (text_equal_any_case(reader->words[1], "all"))
        return add_fact(reader, fact, 0, MAX_CPUS - 1);
    if (!read_cpu_list(reader, reader->words[1], &cpus))
        return false;
    for (uint32_t first = cpuset_next(&cpus, 0), last; first < MAX_CPUS; first = cpuset_next(&cpus, last + 1)) {
        for (last = first; last + 1 < MAX_CPUS && cpuset_has(&cpus, last + 1);)
            last++;
        if (!add_fact(reader, fact, first, last))
            return false;
    }
    return true;
}

static bool read_cpu(struct reader *reader)
{
    char *const *words = reader->words;
    struct dump *dump = reader->dump;
    struct dump_cpu cpu = { .line = (uint32_t)reader->lines.number };
    uint32_t id;

    if (!read_field(reader, words[1], 10, MAX_CPUS - 1, &id) ||
        !read_field(reader, words[2], 10, UINT32_MAX, &cpu.apic) ||
        !read_field(reader, words[3], 10, MAX_CPUS - 1, &cpu.socket) ||
        !read_field(reader, words[4], 10, MAX_CPUS - 1, &cpu.core) ||
        !read_optional(reader, words[5], MAX_CPUS - 1, &cpu.l3) ||
        !read_optional(reader, words[6], MAX_NUMA_NODES - 1, &cpu.numa))
        return false;
    while (dump->cpu_count <= id)
        dump->cpus[dump->cpu_count++].line = 0;
    if (dump->cpus[id].line)
        return error_set(reader->err, REMEDY("keep one of the two lines"), "CPU %u was listed on line %u already", id,
                         dump->cpus[id].line);
    dump->cpus[id] = cpu;
    return true;
}

static bool read_offline(struct reader *reader)
{
    struct cpuset cpus;

    if (!read_cpu_list(reader, reader->words[1], &cpus))
        return false;
    cpuset_unite(&reader->dump->offline, &cpus);
    return true;
}

static bool read_cpuid(struct reader *reader)
{
    struct fact fact = { .kind = FACT_CPUID };
    uint64_t subleaf;

    if (!read_number(reader, reader->words[2], 16, UINT32_MAX, &fact.address) ||
        !read_number(reader, reader->words[3], 16, UINT32_MAX, &subleaf))
        return false;
    fact.address |= subleaf << 32;
    for (size_t i = 0; i < ARRAY_SIZE(fact.values); i++)
        if (!read_number(reader, reader->words[4 + i], 16, UINT32_MAX, &fact.values[i]))
            return false;
    return add_for_cpus(reader, fact);
}

static bool read_msr(struct reader *reader)
{
    char *const *words = reader->words;
    struct fact fact = { .kind = FACT_MSR, .has_rate = words[4], .faults = text_equal_any_case(words[3], "fault") };

    if (fact.faults && fact.has_rate)
        return error_set(reader->err, SEE_FORMAT, "an MSR that faults has no rate");
    return read_number(reader, words[2], 16, UINT32_MAX, &fact.address) &&
           (fact.faults || read_number(reader, words[3], 16, UINT64_MAX, &fact.values[0])) &&
           (!fact.has_rate || read_number(reader, words[4], 10, MAX_RATE, &fact.rate)) && add_for_cpus(reader, fact);
}

/* Hexadecimal parts, each ended by its character of `ends` and the last by the word's end. */
static bool read_parts(const char *word, const char *ends, const uint32_t *mosts, uint32_t *parts)
{
    for (size_t i = 0; i <= strlen(ends); i++) {
        const size_t length = strspn(word, "0123456789abcdefABCDEF");
        char digits[9];
        uint64_t number;

        snprintf(digits, sizeof digits, "%.*s", (int)length, word);
        if (length >= sizeof digits || word[length] != ends[i] || !text_to_number_in_base(digits, 16, &number) ||
            number > mosts[i])
            return false;
        parts[i] = (uint32_t)number;
        word += length + 1;
    }
    return true;
}

/* `index` is the count of functions if this one is not listed yet. */
static bool find_function(const struct reader *reader, uint32_t *address, uint32_t *index)
{
    static const uint32_t mosts[] = { 0xffff, 0xff, 0x1f, 7 };
    const struct dump *dump = reader->dump;
    uint32_t parts[4];

    if (!read_parts(reader->words[1], "::.", mosts, parts))
        return error_set(reader->err, REMEDY("write it as in 0000:7f:10.5"), "'%.40s' is not a PCI address",
                         reader->words[1]);
    *address = parts[0] << 16 | parts[1] << 8 | parts[2] << 3 | parts[3];
    for (*index = 0; *index < dump->function_count && dump->functions[*index].address != *address;)
        ++*index;
    return true;
}

static bool read_pci(struct reader *reader)
{
    static const uint32_t mosts[] = { 0xffff, 0xffff };
    struct dump *dump = reader->dump;
    struct dump_function function;
    uint32_t index, ids[2];

    if (!find_function(reader, &function.address, &index))
        return false;
    if (!read_parts(reader->words[2], ":", mosts, ids))
        return error_set(reader->err, REMEDY("write them as in 8086:6fb0"), "'%.40s' is not a vendor and a device",
                         reader->words[2]);
    if (!read_field(reader, reader->words[3], 16, 0xffff, &function.class) ||
        !read_optional(reader, reader->words[4], MAX_NUMA_NODES - 1, &function.numa))
        return false;
    if (index == MAX_DUMP_FUNCTIONS)
        return error_set(reader->err, REMEDY("keep only those that counting needs"),
                         "a dump holds at most %d PCI functions", MAX_DUMP_FUNCTIONS);
    function.vendor = ids[0];
    function.device = ids[1];
    dump->functions[index] = function;
    dump->function_count += index == dump->function_count;
    return true;
}

static bool read_config(struct reader *reader)
{
    struct fact fact = { .kind = FACT_CONFIG };
    uint32_t address, index;

    if (!find_function(reader, &address, &index) ||
        !read_number(reader, reader->words[2], 16, CONFIG_BYTES - 4, &fact.address) ||
        !read_number(reader, reader->words[3], 16, UINT32_MAX, &fact.values[0]))
        return false;
    if (index == reader->dump->function_count)
        return error_set(reader->err, REMEDY("put its pci line first"), "there is no PCI function %s",
                         reader->words[1]);
    if (fact.address % 4)
        return error_set(reader->err, SEE_FORMAT, "offset %" PRIx64 " is not a multiple of 4", fact.address);
    return add_fact(reader, fact, address, address);
}

static const struct keyword {
    const char *name, *form;
    size_t least, most; /* words after it */
    bool (*read)(struct reader *reader);
} keywords[] = {
    { "cpu", "N APIC SOCKET CORE L3 NUMA", 6, 6, read_cpu },
    { "offline", "CPUS", 1, 1, read_offline },
    { "cpuid", "CPUS LEAF SUBLEAF EAX EBX ECX EDX", 7, 7, read_cpuid },
    { "msr", "CPUS ADDRESS VALUE [RATE]", 3, 4, read_msr },
    { "pci", "ADDRESS VENDOR:DEVICE CLASS NUMA", 4, 4, read_pci },
    { "config", "ADDRESS OFFSET VALUE", 3, 3, read_config },
};

static bool read_line(struct reader *reader)
{
    char *rest = reader->lines.text;
    size_t count = 0;

    rest[strcspn(rest, "#")] = '\0';
    memset(reader->words, 0, sizeof reader->words);
    for (char *word; count <= MAX_WORDS && (word = strsep(&rest, " \t"));)
        if (*word)
            reader->words[count++] = word;
    if (count == 0)
        return true;
    for (const struct keyword *keyword = keywords; keyword < keywords + ARRAY_SIZE(keywords); keyword++) {
        if (!text_equal_any_case(reader->words[0], keyword->name))
            continue;
        if (count - 1 < keyword->least || count - 1 > keyword->most)
            return error_set(reader->err, SEE_FORMAT, "expected '%s %s'", keyword->name, keyword->form);
        return keyword->read(reader);
    }
    return error_set(reader->err, REMEDY("a line starts with cpu, offline, cpuid, msr, pci, config or #"),
                     "a dump has no '%.40s' lines", reader->words[0]);
}

/* The dump in a report of selftest's; NULL on failure. */
static char *text_of_report(const char *path, struct error *err)
{
    json_t *report = json_read_file(path, limits.file_bytes, err);
    const json_t *lines = json_object_get(report, "dump");
    char *text = NULL;
    size_t length;

    if (report && json_array_size(lines) == 0)
        error_record(err, REMEDY("give a report of 'msrstat selftest', version 2.0.0 or later"), "%s holds no dump",
                     path);
    if (json_array_size(lines)) {
        FILE *out = xmemstream(&text, &length);

        for (size_t i = 0; i < json_array_size(lines); i++) {
            const char *line = json_string_value(json_array_get(lines, i));

            fprintf(out, "%s\n", line ? line : "non-text");
        }
        fclose(out);
    }
    json_decref(report);
    return text;
}

bool dump_read(struct dump *dump, const char *path, struct error *err)
{
    const bool is_report = text_ends_with(path, ".json");
    char *text = is_report ? text_of_report(path, err) : NULL;
    struct reader reader = { .dump = dump, .err = err };

    dump->cpu_count = dump->fact_count = dump->function_count = 0;
    dump->offline = (struct cpuset){ 0 };
    if (text)
        lines_open_memory(&reader.lines, path, text, strlen(text), limits);
    else if (is_report || !lines_open(&reader.lines, path, limits, err))
        return false;
    while (lines_next(&reader.lines, err) && (read_line(&reader) || lines_blame(&reader.lines, err)))
        continue;
    if (!error_is_set(err) && reader.highest_line && reader.highest_named >= dump->cpu_count) {
        error_record(err, REMEDY("give every CPU a cpu line"), "there is no CPU %u", reader.highest_named);
        error_context(err, "%s:%zu", path, reader.highest_line);
    }
    lines_close(&reader.lines);
    free(text);
    return !error_is_set(err) && dump_arrange(dump, path, err);
}
