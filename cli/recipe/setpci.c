/* setpci as pciutils takes it: selections of devices, each followed by operations. Every number is hexadecimal. */
#include "arch/access/access.h"
#include "arch/pmu/generation.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/recipe/shell.h"
#include "pci/config.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define ANY UINT64_MAX

struct selection {
    uint64_t domain, bus, slot, function, vendor, id;
};

static const struct selection everything = { ANY, ANY, ANY, ANY, ANY, ANY };

/* An empty part, or *, leaves the selection as it is. */
static bool read_part(const char *text, uint64_t most, uint64_t *part)
{
    return !text || !*text || text_equal(text, "*") || (text_to_number_in_base(text, 16, part) && *part <= most);
}

/* Cuts off what follows the last `separator`; NULL if there is none. */
static char *cut_last(char *text, char separator)
{
    char *at = strrchr(text, separator);

    if (at)
        *at++ = '\0';
    return at;
}

/* [[[DOMAIN]:]BUS]:][SLOT][.[FUNCTION]] */
static bool read_place(char *text, struct selection *selection)
{
    const char *function = cut_last(text, '.');
    const char *slot = cut_last(text, ':');
    const char *bus = cut_last(text, ':');

    return read_part(function, 7, &selection->function) && read_part(slot ? slot : text, 0x1f, &selection->slot) &&
           (!slot || read_part(bus ? bus : text, 0xff, &selection->bus)) &&
           (!bus || read_part(text, INT32_MAX, &selection->domain));
}

/* [VENDOR]:[DEVICE] */
static bool read_ids(char *text, struct selection *selection)
{
    const char *id = cut_last(text, ':');

    return id && read_part(text, 0xffff, &selection->vendor) && read_part(id, 0xffff, &selection->id);
}

static bool read_selector(struct shell *shell, char letter, const char *text, struct selection *selection)
{
    char *copy = xstrdup(text);
    const bool ok = letter == 's' ? read_place(copy, selection) : read_ids(copy, selection);

    free(copy);
    return ok || error_set(shell->err, REMEDY("write -s [DOMAIN:]BUS:SLOT.FUNCTION or -d VENDOR:DEVICE"),
                           "'-%c %.100s' selects no PCI device", letter, text);
}

static bool part_matches(uint64_t part, uint64_t actual)
{
    return part == ANY || part == actual;
}

/* A machine that is only described has no bus to search, but its units know their boxes' ids. */
static struct pci_functions described_functions(const struct machine *machine, uint64_t id)
{
    struct pci_functions found = { 0 };

    ARRAY_FOR_EACH (const struct pmu, pmu, machine->pmus, machine->pmu_count)
        for (size_t i = 0; pmu->source->pci_box && i < pmu->instance_count; i++) {
            const struct pci_box *box = pmu->source->pci_box(pmu->source, pmu->instances[i].box);

            if (box && box->id == id && !pmu->instances[i].absent)
                *ARRAY_APPEND(found.items, found.count) = pmu->instances[i].device;
        }
    return found;
}

/* Every counter unit in PCI space is Intel's, so a selection of any vendor looks only at Intel's devices. */
static struct pci_functions present_and_selected(const struct shell *shell, const struct selection *selection)
{
    struct pci_functions found = { 0 };
    size_t kept = 0;

    if (part_matches(selection->vendor, PCI_VENDOR_INTEL))
        found = shell->access ? pci_find_intel(access_pci(shell->access),
                                               selection->id == ANY ? PCI_ANY_ID : (uint32_t)selection->id)
                              : described_functions(shell->machine, selection->id);
    for (size_t i = 0; i < found.count; i++) {
        const uint64_t function = found.items[i];

        if (part_matches(selection->domain, pci_domain(function)) && part_matches(selection->bus, pci_bus(function)) &&
            part_matches(selection->slot, bits_of(function, 7, 3)) && part_matches(selection->function, function & 7))
            found.items[kept++] = function;
    }
    found.count = kept;
    return found;
}

static bool select_functions(struct shell *shell, const struct selection *selection, struct pci_functions *functions)
{
    const bool by_place = selection->bus != ANY && selection->slot != ANY && selection->function != ANY;
    const bool by_id = selection->vendor != ANY || selection->id != ANY;

    if (!by_place && selection->id == ANY && (selection->vendor != PCI_VENDOR_INTEL || !shell->access))
        return error_set(shell->err, REMEDY("name one device in full, as in -s 3a:0a.2, or an id, as in -d '*:6fb4'"),
                         "this pattern could select any PCI device");
    *functions = present_and_selected(shell, selection);
    if (functions->count)
        return true;
    if (by_id && shell->access)
        return error_set(shell->err, REMEDY("compare with lspci -n"),
                         "no Intel PCI device of this machine is selected");
    if (!by_place)
        return error_set(shell->err,
                         REMEDY("check that the recipe is meant for this CPU, or use it on the machine itself"),
                         "msrstat knows no counter unit of this machine with the PCI id %04x", (unsigned)selection->id);
    *ARRAY_APPEND(functions->items, functions->count) = PCI_FUNCTION(
        selection->domain == ANY ? 0 : selection->domain, selection->bus, selection->slot, selection->function);
    return true;
}

/* ADDRESS[+OFFSET].WIDTH */
static bool read_register(struct shell *shell, char *text, struct reg *reg)
{
    static const char widths[] = "bwl";
    const char *width = cut_last(text, '.');
    const char *offset_text = cut_last(text, '+');
    const char *letter = width && width[0] && !width[1] ? strchr(widths, tolower((unsigned char)*width)) : NULL;
    uint64_t offset = 0;

    if (!text_to_number_in_base(text, 16, &reg->address) ||
        (offset_text && !text_to_number_in_base(offset_text, 16, &offset)))
        return error_set(shell->err, REMEDY("write its offset in hexadecimal, as in d8.l"),
                         "'%.100s' is not an offset; recipes do not support registers and capabilities by name", text);
    if (!letter)
        return error_set(shell->err, REMEDY("add .b, .w or .l"), "the register %.100s has no width", text);
    reg->bytes = (uint8_t)BIT(letter - widths);
    if (reg->address >= PCI_CONFIG_BYTES || offset >= PCI_CONFIG_BYTES - reg->address ||
        (reg->address + offset) % reg->bytes)
        return error_set(shell->err, REMEDY("check its offset and width"),
                         "the register %.100s is unaligned, or beyond configuration space", text);
    reg->address += offset;
    return true;
}

/* VALUE[:MASK] */
static bool write_one(struct shell *shell, struct reg reg, struct value word)
{
    char *mask_text = word.number.kind == VALUE_KNOWN ? cut_last(word.text, ':') : NULL;
    struct shell_number mask = { .bits = reg_mask(reg) };
    struct shell_number number;

    if (reg.address >= PCI_CONFIG_BYTES)
        return error_set(shell->err, REMEDY("give fewer values"), "the values go beyond configuration space");
    if (!tool_number(shell, &word, true, "value", &number) ||
        (mask_text && !tool_number(shell, &(struct value){ .text = mask_text }, true, "mask", &mask)))
        return false;
    return tool_write(shell, reg, mask.bits, number);
}

/* REGISTER[=VALUE[,VALUE...]]. A value that was read can only be the last. */
static bool operate(struct shell *shell, uint64_t function, const struct value *word)
{
    struct reg reg = { .space = SPACE_PCI, .device = function };
    char *copy = xstrdup(word->text);
    char *values = copy;
    bool ok = read_register(shell, strsep(&values, "="), &reg);

    if (ok && !values)
        ok = tool_read(shell, reg, (struct value){ .number = { .kind = VALUE_READ, .keep = reg_mask(reg) } });
    for (; ok && values; reg.address += reg.bytes) {
        struct value one = { .text = strsep(&values, ",") };

        if (!values)
            one = (struct value){ one.text, word->number, word->notation };
        ok = write_one(shell, reg, one);
    }
    free(copy);
    return ok;
}

/* The operations run up to the next option. setpci does them all on one device before it goes on to the next. */
static bool operate_on_selected(struct shell *shell, const struct selection *selection, struct values words,
                                size_t *next)
{
    const size_t first = *next;
    struct pci_functions functions = { 0 };
    bool ok = select_functions(shell, selection, &functions);

    while (*next < words.count && words.items[*next].text[0] != '-')
        ++*next;
    for (size_t i = 0; i < functions.count; i++)
        for (size_t word = first; ok && word < *next; word++)
            ok = operate(shell, functions.items[i], &words.items[word]);
    free(functions.items);
    return ok;
}

static bool read_option(struct shell *shell, struct values words, size_t *next, struct selection *selection)
{
    const char *option = words.items[(*next)++].text;
    const char *letter = option + 1 + strspn(option + 1, "vfrG");

    if (!*letter && letter > option + 1)
        return true;
    if (!*letter || !strchr("sdAH", *letter))
        return error_set(shell->err, REMEDY("remove it; 'msrstat plan' is the dry run"),
                         "setpci's option '%.100s' is not supported in a recipe", option);
    if (!letter[1] && *next == words.count)
        return error_set(shell->err, REMEDY("see setpci --help"), "setpci's option -%c lacks its argument", *letter);
    const char *argument = letter[1] ? letter + 1 : words.items[(*next)++].text;

    return strchr("AH", *letter) || read_selector(shell, *letter, argument, selection);
}

bool follow_setpci(struct shell *shell, struct values words)
{
    struct selection selection = everything;
    bool operated = false;

    for (size_t i = 1; i < words.count; i++)
        if (words.items[i].number.kind == VALUE_UNKNOWN ||
            (words.items[i].number.kind == VALUE_READ && !strchr(words.items[i].text, '=')))
            return tool_number(shell, &(struct value){ words.items[i].text, { .kind = VALUE_UNKNOWN }, 0 }, true,
                               "argument", &(struct shell_number){ 0 });
    for (size_t next = 1; next < words.count;) {
        operated = words.items[next].text[0] != '-';
        if (!(operated ? operate_on_selected(shell, &selection, words, &next)
                       : read_option(shell, words, &next, &selection)))
            return false;
        if (operated)
            selection = everything;
    }
    return operated ||
           error_set(shell->err, REMEDY("write setpci -s DEVICE REGISTER[=VALUE]"), "setpci has no operation");
}
