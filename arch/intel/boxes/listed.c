/* Boxes from the discovery table. Firmware may be wrong, so each entry is validated. One bad entry fails the whole
 * unit, since a total without that box would be wrong. */
#include "arch/intel/boxes.h"

#include "arch/access/access.h"
#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

enum {
    PCI_HEADER_BYTES = 0x40,
    MOST_REPORTED = 64,
    FIRST_GLOBAL_MSR = 0x2c00,
    LAST_GLOBAL_MSR = 0x3fff,
    NOMINAL_GLOBAL_MSR = 0x2ff0,
    NARROWEST_WIDTH = 48, /* the unit's polling period relies on it */
};

/* The bytes, or MSRs, that a row or a register takes up, counted from the box control. */
struct span {
    uint64_t first, end;
};

static struct instance describe(const struct unit *unit, const struct discovered_box *box)
{
    static const struct {
        enum space space;
        uint32_t control_stride, counter_stride;
    } layouts[] = {
        [DISCOVERY_MSR] = { SPACE_MSR, 1, 1 },
        [DISCOVERY_MMIO] = { SPACE_MMIO, 4, 8 },
        [DISCOVERY_PCI] = { SPACE_PCI, 8, 8 },
    };

    /* The table does not give the spacing, and the CXL units' controls are further apart than others'. */
    const bool wide = box->access == DISCOVERY_MMIO && unit->space == SPACE_MMIO && unit->control.stride == 8;

    return (struct instance){
        .space = layouts[box->access].space,
        .device = box->function,
        .base = box->address,
        .control = { box->control_offset, wide ? 8 : layouts[box->access].control_stride },
        .counter = { box->counter_offset, layouts[box->access].counter_stride },
        .width = box->width,
    };
}

static struct span row_span(struct register_row row, unsigned count)
{
    return (struct span){ row.base, row.base + (uint64_t)row.stride * count };
}

static bool overlap(struct span a, struct span b)
{
    return a.first < b.end && b.first < a.end;
}

/* How far the registers that msrstat may touch reach beyond the box control. */
static uint64_t extent(const struct unit *unit, const struct instance *box, unsigned counters)
{
    uint64_t end = MAX(row_span(box->control, counters).end, row_span(box->counter, counters).end);

    for (size_t i = 0; i < unit->fixed_count; i++)
        end = MAX(end, MAX(unit->fixed[i].control + box->control.stride, unit->fixed[i].counter + box->counter.stride));
    return end;
}

static const char *layout_fault(const struct socket_probe *probe, const struct instance *box, unsigned counters)
{
    const struct listed_boxes *listed = probe->pmu->source->data;
    const struct unit *unit = probe->pmu->unit;
    const uint32_t alignment = box->space == SPACE_MSR ? 1 : 4;

    if (box->space != unit->space && (unit->space != SPACE_MSR || listed->msr_step))
        return "the wrong address space";
    if (counters == 0 || box->width < NARROWEST_WIDTH || box->width > 64)
        return "an impossible number or width of counters";
    if (box->base % alignment || box->control.base % alignment ||
        (box->base + box->counter.base) % (box->space == SPACE_MMIO ? 8 : alignment))
        return "unaligned registers";
    if (overlap(row_span(box->control, counters), row_span(box->counter, counters)))
        return "counters on top of their controls";
    /* The table does not list a filter or a clock, so a unit that has one must have the known layout. */
    if ((unit->filters[0] || unit->fixed_count) &&
        (box->control.base != unit->control.base || box->counter.base != unit->counter.base))
        return "a layout that this unit does not have";
    return NULL;
}

/* NULL if the box's address is plausible; otherwise what else lies at that address. */
static const char *obstacle(const struct socket_probe *probe, const struct instance *box, uint64_t size)
{
    const struct listed_boxes *listed = probe->pmu->source->data;
    const struct firmware_tables *tables = probe->context;
    struct pci_config *config = access_pci(probe->access);

    if (box->space == SPACE_MSR)
        return box->base < listed->first_msr || box->base > listed->last_msr ||
                       size - 1 > listed->last_msr - box->base ||
                       (listed->msr_step && (box->base - listed->first_msr) % listed->msr_step)
                   ? "another unit's MSRs"
                   : NULL;
    if (box->space == SPACE_PCI)
        return box->base < PCI_HEADER_BYTES || box->base + size > PCI_CONFIG_BYTES ||
                       !pci_is_uncore(config, box->device)
                   ? "PCI config space that is not the uncore's"
                   : NULL;
    for (size_t i = 0; i < tables->discovery.count; i++) {
        const struct discovery_table *table = &tables->discovery.tables[i];

        if (overlap((struct span){ box->base, box->base + size },
                    (struct span){ table->address, table->address + table->size }))
            return "the table itself";
    }
    return iomem_obstacle(&tables->map, config, box->base, size);
}

/* The known box whose registers overlap this one's, or NULL. MSR addresses are compared within a socket, and PCI and
 * memory addresses across the machine. */
static const struct instance *occupant(const struct socket_probe *probe, const struct instance *box, uint64_t size)
{
    for (size_t i = 0; i < probe->pmu->instance_count; i++) {
        const struct instance *other = &probe->pmu->instances[i];

        if (other->space == box->space && other->device == box->device &&
            (box->space != SPACE_MSR || other->domain == probe->socket) &&
            overlap((struct span){ box->base, box->base + size }, (struct span){ other->base, other->base + size }))
            return other;
    }
    return NULL;
}

static uint32_t next_number(const struct socket_probe *probe)
{
    uint32_t next = 0;

    for (size_t i = 0; i < probe->pmu->instance_count; i++)
        if (probe->pmu->instances[i].domain == probe->socket)
            next = MAX(next, probe->pmu->instances[i].box + 1);
    return next;
}

/* The tables of a socket's several dies may each number their boxes from 0. */
static uint32_t unused_number(const struct socket_probe *probe, uint32_t wanted)
{
    for (size_t i = 0; i < probe->pmu->instance_count; i++)
        if (probe->pmu->instances[i].domain == probe->socket && probe->pmu->instances[i].box == wanted)
            return next_number(probe);
    return wanted;
}

static bool bad_entry(const struct socket_probe *probe, const struct discovered_box *entry, const char *verb,
                      const char *what, struct error *why)
{
    return error_set(why, BAD_FIRMWARE_REMEDY, "by the discovery table, %s %u of socket %u, at 0x%" PRIx64 ", %s %s",
                     probe->pmu->unit->name, entry->id, probe->socket, entry->address, verb, what);
}

bool intel_add_listed_box(const struct socket_probe *probe, const struct discovered_box *entry, struct error *why)
{
    const struct unit *unit = probe->pmu->unit;
    const unsigned counters = MIN(entry->counters, unit->max_counters);
    struct instance box = describe(unit, entry);
    const uint64_t size = extent(unit, &box, counters);
    const char *fault = layout_fault(probe, &box, counters);

    if (fault)
        return bad_entry(probe, entry, "has", fault, why);
    fault = obstacle(probe, &box, size);
    if (fault)
        return bad_entry(probe, entry, "lies in", fault, why);
    const struct instance *other = occupant(probe, &box, size);

    if (other) /* a box that is listed twice is counted once */
        return (other->domain == probe->socket && other->base == box.base) ||
               bad_entry(probe, entry, "lies in", "another box", why);
    box.domain = probe->socket;
    box.box = unused_number(probe, unit->numbered ? entry->id : 0);
    struct instance *instance = pmu_add_instance(probe->pmu, box.domain, box.box);

    box.counters = instance->counters & (low_bits(counters) | ~GENERAL_COUNTERS);
    *instance = box;
    return box.space == SPACE_MSR || intel_check_presence(probe, instance, why);
}

/* 0 unless the table's heading names one that is plausible. */
static uint64_t global_control_of(const struct socket_probe *probe, const struct discovery_table *table)
{
    const struct listed_boxes *listed = probe->pmu->source->data;
    const struct firmware_tables *tables = probe->context;
    const uint64_t mapped = table->mapped_global_control;

    if (listed->table_msr)
        return mapped % 4 || iomem_obstacle(&tables->map, access_pci(probe->access), mapped, 4) ? 0 : mapped;
    return table->global_control >= FIRST_GLOBAL_MSR && table->global_control <= LAST_GLOBAL_MSR ? table->global_control
                                                                                                 : 0;
}

static bool add_from_table(const struct socket_probe *probe, struct discovery_table *table, struct error *why)
{
    const struct listed_boxes *listed = probe->pmu->source->data;
    const struct firmware_tables *tables = probe->context;
    uint32_t socket = probe->socket;

    if (!listed->table_msr && !socket_map_find(probe->map, table->function, &socket, why))
        return false;
    if (socket != probe->socket)
        return true;
    if (!discovery_read(table, access_pci(probe->access), &tables->map, why))
        return false;
    const size_t first = probe->pmu->instance_count;

    for (size_t i = 0; i < table->box_count; i++) {
        if (table->boxes[i].type == listed->type && !intel_add_listed_box(probe, &table->boxes[i], why))
            return false;
        if (listed->hbm_type && table->boxes[i].type == listed->hbm_type)
            notes_add(&probe->pmu->notes, NOTE_INFO, "has-hbm",
                      "uncore_imc counts the DDR channels only; this CPU also has HBM, which uncore_hbm counts; "
                      "the mem_ metrics of the group mem are the sum of both");
    }
    for (size_t i = first; probe->pmu->source->variants && i < probe->pmu->instance_count; i++)
        probe->pmu->instances[i].global_control = global_control_of(probe, table);
    return true;
}

static bool find_tables(const struct socket_probe *probe, struct discovery *discovery, struct error *why)
{
    const struct listed_boxes *listed = probe->pmu->source->data;
    uint64_t address;

    if (!listed->table_msr)
        return discovery_find(discovery, access_pci(probe->access), why);
    if (!access_read(probe->access, reg_msr(probe->cpu, listed->table_msr), &address, why))
        return false;
    if (!address)
        return error_set(why, REMEDY("measure on bare metal; a VM has no uncore"),
                         "MSR 0x%x points at no discovery table", listed->table_msr);
    *ARRAY_APPEND(discovery->tables, discovery->count) = (struct discovery_table){ .address = address };
    return true;
}

static bool add_from_tables(const struct socket_probe *probe, struct error *why)
{
    const struct listed_boxes *listed = probe->pmu->source->data;
    struct firmware_tables *tables = probe->context;

    if (!tables->discovery.count && !(find_tables(probe, &tables->discovery, why) && iomem_load(&tables->map, why)))
        return false;
    for (size_t i = 0; i < tables->discovery.count; i++)
        if (!add_from_table(probe, &tables->discovery.tables[i], why))
            return false;
    if (listed->report_missing && next_number(probe) <= MOST_REPORTED)
        intel_add_missing(probe, low_bits(next_number(probe)));
    if (!error_is_set(&tables->empty_socket))
        intel_require_boxes(probe, &tables->empty_socket);
    return true;
}

static uint32_t most_in_msrs(const struct listed_boxes *listed)
{
    return (listed->last_msr - listed->first_msr + 1) / listed->msr_step;
}

static bool add_found_boxes(const struct socket_probe *probe, struct error *why)
{
    const struct listed_boxes *listed = probe->pmu->source->data;
    uint64_t count = 0;

    if (listed->count_msr && !access_read(probe->access, reg_msr(probe->cpu, listed->count_msr), &count, why))
        return false;
    if (count == 0)
        return add_from_tables(probe, why);
    if (count > most_in_msrs(listed))
        return error_set(why, BAD_FIRMWARE_REMEDY, "MSR 0x%x claims %" PRIu64 " %s boxes, where there is room for %u",
                         listed->count_msr, count, probe->pmu->unit->name, most_in_msrs(listed));
    for (uint32_t box = 0; box < count; box++)
        pmu_add_instance(probe->pmu, probe->socket, box)->base = listed->first_msr + listed->msr_step * box;
    return true;
}

static bool add_nominal_boxes(const struct socket_probe *probe, struct error *why)
{
    const struct listed_boxes *listed = probe->pmu->source->data;
    const uint32_t count =
        listed->usual_count ? listed->usual_count : intel_nominal_slices(probe, most_in_msrs(listed));
    struct firmware_tables *tables = probe->context;

    (void)why;
    if (listed->usual_brand && !strstr(probe->machine->signature.brand, listed->usual_brand)) {
        intel_require_boxes(probe, &tables->empty_socket);
        return true;
    }
    for (uint32_t box = 0; box < count; box++) {
        struct instance *instance = pmu_add_instance(probe->pmu, probe->socket, box);

        if (probe->pmu->source->variants)
            instance->global_control = listed->table_msr ? intel_nominal_address(probe, 0) : NOMINAL_GLOBAL_MSR;
        if (instance->space == SPACE_MMIO) {
            instance->base = intel_nominal_address(probe, box) + listed->usual_address;
        } else if (instance->space == SPACE_PCI) {
            instance->device = intel_nominal_function(probe, (uint8_t)(listed->usual_place + PLACE(box, 0)));
            instance->base = listed->usual_address;
        } else if (listed->msr_step) {
            instance->base = listed->first_msr + listed->msr_step * box;
        } else {
            intel_note_nominal(probe);
            instance->base = listed->usual_address;
        }
    }
    return true;
}

/* Sierra Forest's UBox counts only after 0 is written to the global control, even if that reads 0. Source: the Linux
 * mailing lists. */
static void use_global_control(struct pmu *pmu)
{
    for (size_t i = 0; i < pmu->instance_count; i++)
        if (!pmu->instances[i].global_control && !pmu->instances[i].absent) {
            notes_add(&pmu->notes, NOTE_WARNING, "no-global-control",
                      "the discovery table names no usable global control, so a frozen %s would read 0 unnoticed",
                      pmu->unit->perf_name);
            return;
        }
    pmu->unit = pmu->source->variants[0];
}

/* A total without one of its sockets would mislead, unless that socket has nothing to count. */
static bool accept_empty_socket(struct pmu *pmu, const struct error *empty_socket, struct error *why)
{
    const struct listed_boxes *listed = pmu->source->data;

    for (size_t i = 0; listed->some_sockets && i < pmu->instance_count; i++)
        if (!pmu->instances[i].absent)
            return true;
    pmu->not_fitted = pmu->instance_count == 0;
    if (pmu->not_fitted && listed->optional)
        return error_set(why, REMEDY("'msrstat list units' shows what this machine has"),
                         "the measured sockets have no %s: firmware lists no %s box", listed->optional,
                         pmu->unit->perf_name);
    *why = *empty_socket;
    return false;
}

bool intel_probe_listed_boxes(struct machine *machine, struct access *access, struct pmu *pmu, struct error *why)
{
    const struct listed_boxes *listed = pmu->source->data;
    struct firmware_tables tables = { 0 };
    const bool ok = intel_each_socket(machine, access, pmu, listed->ubox, access ? add_found_boxes : add_nominal_boxes,
                                      &tables, why) &&
                    (!error_is_set(&tables.empty_socket) || accept_empty_socket(pmu, &tables.empty_socket, why));

    if (ok && listed->doubt)
        notes_add(&pmu->notes, NOTE_INFO, "few-sources", "%s", listed->doubt);
    if (ok && pmu->source->variants)
        use_global_control(pmu);
    discovery_free(&tables.discovery);
    iomem_free(&tables.map);
    return ok;
}
