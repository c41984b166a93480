/* wrmsr and rdmsr as msr-tools 1.3 takes them, and devmem as BusyBox does. */
#include "arch/access/access.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/recipe/shell.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_STEPS = 1 << 18,
    MAX_OCTAL_NOTES = 8
};

static bool refuse_number(struct shell *shell, const struct value *word, bool hexadecimal, const char *what)
{
    uint64_t unused;

    if (word->number.kind == VALUE_UNKNOWN)
        return error_set(
            shell->err,
            REMEDY("set its variables in the recipe; a value that was read can only be changed with & and |"),
            "the %s %s is not known before the run", what, word->text);
    if (word->number.kind == VALUE_READ)
        return error_set(shell->err,
                         hexadecimal
                             ? REMEDY("setpci takes hexadecimal; to change some bits, write REGISTER=VALUE:MASK")
                             : REMEDY("read it with rdmsr -c, or put 0x before it"),
                         "the %s was read in one number base, and would be taken in another", what);
    if (!hexadecimal && text_to_number_in_base(word->text, 16, &unused))
        return error_set(shell->err, REMEDY("put 0x before a hexadecimal number; the real tool would misread it too"),
                         "the %s '%.100s' is not a number", what, word->text);
    return error_set(shell->err,
                     hexadecimal ? REMEDY("write it in hexadecimal") : REMEDY("write it as in C: 390 or 0x186"),
                     "the %s '%.100s' is not a 64-bit number", what, word->text);
}

bool tool_number(struct shell *shell, const struct value *word, bool hexadecimal, const char *what,
                 struct shell_number *number)
{
    *number = value_number(word, hexadecimal);
    if (number->kind == VALUE_UNKNOWN)
        return refuse_number(shell, word, hexadecimal, what);
    if (!hexadecimal && number->kind == VALUE_KNOWN && number->bits > 7 && word->text[0] == '0' &&
        isdigit((unsigned char)word->text[1]) && shell->script->notes.count < MAX_OCTAL_NOTES)
        notes_add(&shell->script->notes, NOTE_WARNING, "octal-number",
                  "%s:%" PRIu32 ": %s starts with 0, so it is octal and means 0x%" PRIx64, shell->name, shell->line,
                  word->text, number->bits);
    return true;
}

static bool known_number(struct shell *shell, const struct value *word, const char *what, uint64_t most,
                         uint64_t *result)
{
    struct shell_number number;

    if (!tool_number(shell, word, false, what, &number))
        return false;
    *result = number.bits;
    if (number.kind != VALUE_KNOWN)
        return error_set(shell->err, REMEDY("write the number itself"), "the %s is not known before the run", what);
    return number.bits <= most || error_set(shell->err, REMEDY("check the order of the arguments"),
                                            "the %s %.100s is above 0x%" PRIx64, what, word->text, most);
}

bool add_step(struct shell *shell, struct step step)
{
    if (!shell_check_certain(shell))
        return false;
    if (shell->script->step_count >= MAX_STEPS)
        return error_set(shell->err, REMEDY("split the recipe"),
                         "the recipe has more than the limit of %d register accesses", MAX_STEPS);
    step.line = shell->line;
    step.comment = shell->comment;
    *ARRAY_APPEND(shell->script->steps, shell->script->step_count) = step;
    return true;
}

bool tool_read(struct shell *shell, struct reg reg, struct value printed)
{
    if (shell->output) {
        printed.text = xstrdup("");
        printed.number.step = shell->script->step_count;
        *ARRAY_APPEND(shell->output->items, shell->output->count) = printed;
    }
    return add_step(shell,
                    (struct step){ .kind = shell->output && !shell->printing ? STEP_SAVE : STEP_READ, .reg = reg });
}

/* A write to a byte or word of PCI space is recorded under the dword that holds it. */
static struct reg booked_register(struct reg reg, uint64_t *bits)
{
    if (reg.space == SPACE_PCI) {
        *bits <<= reg.address % 4 * 8;
        reg.address -= reg.address % 4;
    }
    return reg;
}

/* Whether the recipe may have changed these bits since it read them. */
static bool is_stale(const struct shell *shell, struct reg reg, uint64_t bits, size_t read)
{
    uint64_t last = 0;

    reg = booked_register(reg, &bits);
    regmap_get(&shell->last_write, reg, &last);
    return last > read && regmap_bits(&shell->written_bits, reg) & bits;
}

static void book_write(struct shell *shell, struct reg reg, uint64_t bits)
{
    reg = booked_register(reg, &bits);
    regmap_add_bits(&shell->written_bits, reg, bits);
    regmap_put(&shell->last_write, reg, shell->script->step_count);
}

/* Bits that are written back unchanged are left out of the mask, since msrstat restores every register itself. */
bool tool_write(struct shell *shell, struct reg reg, uint64_t mask, struct shell_number number)
{
    if (number.bits & ~reg_mask(reg))
        return error_set(shell->err, REMEDY("check the value, and the width of the access"),
                         "0x%" PRIx64 " does not fit into the %u bits of %s", number.bits, 8U * reg.bytes,
                         reg_name(reg).text);
    if (number.kind == VALUE_READ) {
        const struct reg source = shell->script->steps[number.step].reg;

        if (!reg_equal(source, reg) || source.bytes != reg.bytes)
            return error_set(shell->err, REMEDY("write the number itself"),
                             "the value for %s comes from %s, and is not known before the run", reg_name(reg).text,
                             reg_name(source).text);
        if (!shell->may_have_run && is_stale(shell, reg, mask & number.keep, number.step))
            return error_set(shell->err,
                             REMEDY("remove the line, since msrstat restores every register; or add the sleep "
                                    "that belongs before it"),
                             "an old value of %s is put back before the workload has run", reg_name(reg).text);
        mask &= ~number.keep;
    }
    mask &= reg_mask(reg);
    if (!mask)
        return true;
    book_write(shell, reg, mask);
    return add_step(shell, (struct step){ .kind = STEP_WRITE, .reg = reg, .mask = mask, .value = number.bits & mask });
}

/* ---- msr-tools */

struct msr_command {
    struct cpuset cpus;
    struct values operands; /* the words stay the caller's */
    char radix;
    bool c_notation;
    uint64_t high, low;
    uint32_t address;
};

static bool read_bitfield(struct shell *shell, struct msr_command *command, const char *text)
{
    char *copy = xstrdup(text);
    char *low = copy;
    const char *high = strsep(&low, ":");
    const bool ok = low && text_to_number_in_base(high, 10, &command->high) &&
                    text_to_number_in_base(low, 10, &command->low) && command->high <= 63 &&
                    command->low <= command->high;

    free(copy);
    return ok || error_set(shell->err, REMEDY("write HIGH:LOW, as in 47:0"), "'%.100s' is not a range of bits", text);
}

/* `word` is the last one that getopt took. */
static bool read_option(struct shell *shell, struct msr_command *command, int option, struct value word)
{
    uint64_t cpu;

    switch (option) {
    case 1:
        *ARRAY_APPEND(command->operands.items, command->operands.count) = word;
        return true;
    case 'a':
        command->cpus = shell->machine->online;
        return true;
    case 'p':
        word.text = optarg;
        if (!known_number(shell, &word, "CPU", MAX_CPUS - 1, &cpu))
            return false;
        command->cpus = (struct cpuset){ 0 };
        cpuset_add(&command->cpus, (uint32_t)cpu);
        return true;
    case 'f':
        return read_bitfield(shell, command, optarg);
    case 'c':
        command->c_notation = true;
        return true;
    case '0':
        return true;
    default:
        command->radix = (char)option;
        return true;
    }
}

static bool read_options(struct shell *shell, struct msr_command *command, struct values words, char **argv, bool reads)
{
    static const struct option of_rdmsr[] = {
        { "hexadecimal", no_argument, NULL, 'x' },
        { "capital-hexadecimal", no_argument, NULL, 'X' },
        { "decimal", no_argument, NULL, 'd' },
        { "signed-decimal", no_argument, NULL, 'd' },
        { "unsigned-decimal", no_argument, NULL, 'u' },
        { "octal", no_argument, NULL, 'o' },
        { "c-language", no_argument, NULL, 'c' },
        { "zero-fill", no_argument, NULL, '0' },
        { "zero-pad", no_argument, NULL, '0' },
        { "raw", no_argument, NULL, 'r' },
        { "bitfield", required_argument, NULL, 'f' },
        /* wrmsr has these three only */
        { "all", no_argument, NULL, 'a' },
        { "processor", required_argument, NULL, 'p' },
        { "cpu", required_argument, NULL, 'p' },
        { 0 },
    };
    const struct option *options = reads ? of_rdmsr : of_rdmsr + ARRAY_SIZE(of_rdmsr) - 4;

    optind = 0;
    opterr = 0;
    for (int at = 1, option;
         (option = getopt_long((int)words.count, argv, reads ? "-xXdoruc0ap:f:" : "-ap:", options, NULL)) != -1;
         at = optind) {
        if (option == '?')
            return error_set(shell->err, REMEDY("see that tool's --help"),
                             "%.40s has no option '%.100s', or it lacks its argument", argv[0], argv[at]);
        if (!read_option(shell, command, option, words.items[optind - 1]))
            return false;
    }
    for (size_t i = (size_t)optind; i < words.count; i++)
        *ARRAY_APPEND(command->operands.items, command->operands.count) = words.items[i];
    return true;
}

static bool read_msr_command(struct shell *shell, struct msr_command *command, struct values words, bool reads)
{
    char **argv = xcalloc(words.count + 1, sizeof *argv);
    uint64_t address;

    *command = (struct msr_command){ .cpus.words = { BIT(0) }, .radix = 'x', .high = 63 };
    for (size_t i = 0; i < words.count; i++)
        argv[i] = words.items[i].text;
    const bool ok = read_options(shell, command, words, argv, reads);

    free(argv);
    if (!ok)
        return false;
    if (reads ? command->operands.count != 1 : command->operands.count < 2)
        return error_set(
            shell->err, reads ? REMEDY("write rdmsr [-p CPU] REGISTER") : REMEDY("write wrmsr [-p CPU] REGISTER VALUE"),
            "%.40s is given %zu arguments besides its options", words.items[0].text, command->operands.count);
    if (!known_number(shell, command->operands.items, "register", UINT32_MAX, &address))
        return false;
    command->address = (uint32_t)address;
    return true;
}

bool follow_wrmsr(struct shell *shell, struct values words)
{
    struct msr_command command;
    bool ok = read_msr_command(shell, &command, words, false);

    CPUSET_FOR_EACH (cpu, &command.cpus) {
        for (size_t i = 1; ok && i < command.operands.count; i++) {
            struct shell_number number;

            ok = tool_number(shell, &command.operands.items[i], false, "value", &number) &&
                 tool_write(shell, reg_msr(cpu, command.address), UINT64_MAX, number);
        }
    }
    free(command.operands.items);
    return ok;
}

static struct value printed_by_rdmsr(const struct msr_command *command)
{
    const bool hexadecimal = command->radix == 'x' || command->radix == 'X';
    const bool usable = command->low == 0 && (hexadecimal || (!command->c_notation && strchr("ud", command->radix)));
    const enum notation in_hexadecimal = command->c_notation ? NOTATION_C_HEX : NOTATION_BARE_HEX;

    return (struct value){ .number = { .kind = usable ? VALUE_READ : VALUE_UNKNOWN,
                                       .keep = low_bits((unsigned)command->high + 1) },
                           .notation = hexadecimal ? in_hexadecimal : NOTATION_DECIMAL };
}

bool follow_rdmsr(struct shell *shell, struct values words)
{
    struct msr_command command;
    bool ok = read_msr_command(shell, &command, words, true);

    CPUSET_FOR_EACH (cpu, &command.cpus) {
        ok = ok && tool_read(shell, reg_msr(cpu, command.address), printed_by_rdmsr(&command));
    }
    free(command.operands.items);
    return ok;
}

/* ---- BusyBox */

bool follow_devmem(struct shell *shell, struct values words)
{
    struct reg reg = { .space = SPACE_MMIO };
    uint64_t width = 32;
    struct shell_number number;

    if (words.count < 2 || words.count > 4)
        return error_set(shell->err, REMEDY("write devmem ADDRESS [WIDTH [VALUE]]"), "devmem is given %zu arguments",
                         words.count - 1);
    if (!known_number(shell, &words.items[1], "address", INT64_MAX, &reg.address))
        return false;
    if (words.count > 2 && (text_equal(words.items[2].text, "w") || text_equal(words.items[2].text, "l")))
        width = words.items[2].text[0] == 'l' ? 64 : 32;
    else if (words.count > 2 && !known_number(shell, &words.items[2], "width", 64, &width))
        return false;
    if ((width != 32 && width != 64) || reg.address % (width / 8))
        return error_set(shell->err, REMEDY("use the register's own width and address"),
                         "device memory takes only aligned accesses of 32 or 64 bits");
    reg.bytes = (uint8_t)(width / 8);
    if (words.count == 4)
        return tool_number(shell, &words.items[3], false, "value", &number) &&
               tool_write(shell, reg, UINT64_MAX, number);
    return tool_read(
        shell, reg,
        (struct value){ .number = { .kind = VALUE_READ, .keep = reg_mask(reg) }, .notation = NOTATION_C_HEX });
}
