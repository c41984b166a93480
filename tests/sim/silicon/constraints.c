/* Which counters can count what. Source: the constraint tables of Linux arch/x86/events/{amd,intel}. */
#include "base/memory.h"
#include "tests/sim/silicon.h"

uint64_t fam15h_counters_for(const struct event *event)
{
    static const uint8_t by_group[16] = { 0x38, 0x38, 0x3f, 0x3f, 0x3f, 0x3f, 7, 7, 7, 7, 0, 0, 0x3f, 7, 0, 0 };
    const bool several_bits = bit_count(event->umask) > 1;

    switch (event->code) {
    case 0x000:
        return (event->umask & 0xf0) && (event->umask & 0x0f) ? 0x08 : 0x38;
    case 0x004:
        return several_bits ? 0x08 : 0x38;
    case 0x031:
        return several_bits ? 0 : 0x07;
    case 0x003:
    case 0x00b:
    case 0x00d:
    case 0x02d:
        return 0x08;
    case 0x02e:
        return 0x09;
    case 0x023:
    case 0x043:
    case 0x045:
    case 0x046:
    case 0x054:
    case 0x055:
        return 0x07;
    case 0x08f:
    case 0x187:
    case 0x188:
        return 0x01;
    case 0x1c0:
        return 0x38;
    case 0x1d6:
    case 0x1d8:
        return 0x3f;
    default:
        return event->code >= 0x0db && event->code <= 0x0df ? 0x3f : by_group[bits_of(event->code, 7, 4)];
    }
}

/* Codes from `first` to `last` whose umask, under `care`, is `umask`. The first row that fits decides. */
struct constraint {
    enum kind kind;
    uint32_t eras;
    uint16_t counters;
    uint8_t first, last, umask, care;
};

#define RANGE(kind, eras, counters, first, last)                                                                       \
    {                                                                                                                  \
        kind, eras, counters, first, last, 0, 0                                                                        \
    }
#define CORE(eras, counters, first, last) RANGE(KIND_CPU, eras, counters, first, last)
#define CHA(eras, counters, first, last) RANGE(KIND_CHA, eras, counters, first, last)
#define EXACT(eras, counters, code, umask)                                                                             \
    {                                                                                                                  \
        KIND_CPU, eras, counters, code, code, umask, 0xff                                                              \
    }

static const struct constraint constraints[] = {
    CORE(ERA(NHM), 0x3, 0x40, 0x43),
    CORE(ERA(NHM), 0x3, 0x48, 0x48),
    CORE(ERA(NHM), 0x3, 0x4e, 0x4e),
    CORE(ERAS(NHM, WSM), 0x3, 0x51, 0x51),
    CORE(ERAS(NHM, WSM), 0x3, 0x63, 0x63),
    CORE(ERA(WSM), 0x1, 0x60, 0x60),
    CORE(ERA(WSM), 0x1, 0xb3, 0xb3),

    CORE(ERA(SNB), 0x4, 0x48, 0x48),
    EXACT(ERA(SNB), 0x4, 0xa3, 0x02),
    EXACT(ERA(SNB), 0x4, 0xa3, 0x06),
    EXACT(ERAS(IVB, BDW), 0x4, 0x48, 0x01),
    EXACT(ERAS(IVB, HSW), 0x4, 0xa3, 0x08),
    EXACT(ERAS(IVB, HSW), 0x4, 0xa3, 0x0c),
    { KIND_CPU, ERA(BDW), 0x4, 0xa3, 0xa3, 0x08, 0x08 },
    EXACT(ERAS(SNB, HSW) | ERA(SKL), 0x2, 0xc0, 0x01),
    CORE(ERA(SNB) | ERA(HSW), 0x8, 0xcd, 0xcd),
    EXACT(ERAS(SNB, HSW), 0xf, 0xa3, 0x04),
    EXACT(ERAS(SNB, IVB), 0xf, 0xa3, 0x05),
    EXACT(ERA(IVB), 0xf, 0xa3, 0x02),
    EXACT(ERA(IVB), 0xf, 0xa3, 0x06),
    EXACT(ERA(IVB), 0xf, 0x79, 0x02),
    CORE(ERAS(SNB, HSW), 0xf, 0xd0, 0xd3),
    CORE(ERAS(BDW, SKL), 0xf, 0xd0, 0xd2),
    CORE(ERAS(BDW, SKL), 0xf, 0xcd, 0xcd),
    CORE(ERA(SKL), 0xf, 0xc6, 0xc6),
    /* Two that only Intel's perfmon tables have, as CounterHTOff. */
    CORE(ERAS(SNB, BDW), 0xf, 0x9c, 0x9c),
    CORE(ERAS(BDW, SKL), 0xf, 0xd3, 0xd3),

    EXACT(ERA(ICL), 0xff, 0xa3, 0x04),
    EXACT(ERA(ICL), 0xff, 0xa3, 0x10),
    EXACT(ERA(ICL), 0xff, 0xa3, 0x14),
    CORE(ERA(ICL), 0xf, 0x03, 0x0a),
    CORE(ERA(ICL), 0xf, 0x1f, 0x28),
    CORE(ERA(ICL), 0xf, 0x32, 0x32),
    CORE(ERA(ICL), 0xf, 0x48, 0x56),
    CORE(ERA(ICL), 0xf, 0x60, 0x8b),
    CORE(ERA(ICL), 0xf, 0xa3, 0xa3),
    CORE(ERA(ICL), 0xf, 0xa8, 0xb0),
    CORE(ERA(ICL), 0xf, 0xb7, 0xbd),
    CORE(ERA(ICL), 0xf, 0xd0, 0xe6),
    CORE(ERA(ICL), 0xf, 0xef, 0xf4),

    CORE(ERAS(SPR, GNR), 0xff, 0x2e, 0x2e),
    CORE(ERAS(SPR, GNR), 0xff, 0x3c, 0x3c),
    CORE(ERAS(SPR, GNR), 0xf, 0x01, 0x8f),
    CORE(ERAS(SPR, GNR), 0xf, 0xd0, 0xdf),
    EXACT(ERAS(SPR, GNR), 0xf, 0xa3, 0x01),
    EXACT(ERAS(SPR, GNR), 0xf, 0xa3, 0x02),
    EXACT(ERAS(SPR, GNR), 0xf, 0xa3, 0x08),
    /* Four that only Intel's perfmon tables have. */
    EXACT(ERAS(SPR, GNR), 0xf, 0xa3, 0x05),
    EXACT(ERAS(SPR, GNR), 0xf, 0xa3, 0x06),
    EXACT(ERAS(SPR, GNR), 0xf, 0xa3, 0x0c),
    EXACT(ERAS(SPR, GNR), 0xfe, 0xcd, 0x01),
    EXACT(ERAS(SPR, GNR), 0x1, 0xa4, 0x04),
    EXACT(ERAS(SPR, GNR), 0x1, 0xa4, 0x08),
    EXACT(ERAS(SPR, GNR), 0x1, 0xcd, 0x02),
    CORE(ERAS(SPR, GNR), 0x1, 0xce, 0xce),

    CORE(ERAS(LION_COVE, PANTHER_COVE), 0xf, 0x20, 0x20),
    EXACT(ERAS(LION_COVE, PANTHER_COVE), 0x1, 0xa4, 0x04),
    EXACT(ERAS(LION_COVE, PANTHER_COVE), 0x1, 0xa4, 0x08),
    EXACT(ERAS(LION_COVE, PANTHER_COVE), 0x8, 0xa4, 0x10),
    EXACT(ERAS(LION_COVE, PANTHER_COVE), 0x8, 0xb1, 0x01),
    EXACT(ERAS(LION_COVE, PANTHER_COVE), 0x3fc, 0xcd, 0x01),
    EXACT(ERAS(LION_COVE, PANTHER_COVE), 0x3, 0xcd, 0x02),
    { KIND_CPU, ERA(LION_COVE), 0xf, 0x2a, 0x2b, 0x01, 0xff },
    EXACT(ERA(LION_COVE), 0x4, 0x48, 0x01),
    EXACT(ERA(LION_COVE), 0x4, 0x75, 0x01),
    EXACT(ERA(LION_COVE), 0x4, 0xa3, 0x08),
    EXACT(ERA(LION_COVE), 0x4, 0xa3, 0x0c),
    EXACT(ERA(LION_COVE), 0x3ff, 0xd0, 0x87),
    CORE(ERA(LION_COVE), 0xf, 0xd0, 0xdf),
    EXACT(ERA(LION_COVE), 0xf, 0xe0, 0x00),

    /* These two designs are in Linux's patches after 6.12. */
    EXACT(ERA(PANTHER_COVE), 0xf, 0x46, 0x04),
    EXACT(ERA(PANTHER_COVE), 0xf, 0x46, 0x08),
    EXACT(ERA(PANTHER_COVE), 0xf, 0x47, 0x08),
    EXACT(ERA(PANTHER_COVE), 0xf, 0x48, 0x01),
    EXACT(ERA(PANTHER_COVE), 0xf, 0x75, 0x02),
    EXACT(ERA(PANTHER_COVE), 0xf, 0x76, 0x01),
    CORE(ERA(PANTHER_COVE), 0xf, 0x79, 0x79),
    CORE(ERA(PANTHER_COVE), 0x1, 0xce, 0xce),
    CORE(ERA(PANTHER_COVE), 0xf, 0xd0, 0xd1),
    CORE(ERA(PANTHER_COVE), 0xf, 0xd4, 0xd4),
    CORE(ERA(PANTHER_COVE), 0xf, 0xd6, 0xd6),
    CORE(ERA(PANTHER_COVE), 0xf, 0xdf, 0xdf),
    EXACT(ERA(ARCTIC_WOLF), 0x1, 0xb7, 0x01),
    EXACT(ERA(ARCTIC_WOLF), 0x2, 0xb7, 0x02),
    EXACT(ERA(ARCTIC_WOLF), 0x4, 0xb7, 0x04),
    EXACT(ERA(ARCTIC_WOLF), 0x8, 0xb7, 0x08),
    EXACT(ERA(ARCTIC_WOLF), 0x1, 0x75, 0x01),
    EXACT(ERA(ARCTIC_WOLF), 0x2, 0x75, 0x02),
    EXACT(ERA(ARCTIC_WOLF), 0x1, 0xd3, 0x21),
    EXACT(ERA(ARCTIC_WOLF), 0x1, 0xd3, 0x22),

    CHA(ERAS(SNB, GNR), 0x1, 0x11, 0x11),
    CHA(ERAS(SNB, GNR), 0x1, 0x36, 0x36),
    CHA(ERAS(SNB, HSW), 0x1, 0x01, 0x01),
    CHA(ERAS(SNB, HSW), 0x1, 0x3b, 0x3b),
    CHA(ERAS(SNB, IVB), 0x3, 0x02, 0x02),
    CHA(ERAS(SNB, IVB), 0x3, 0x04, 0x05),
    CHA(ERAS(SNB, IVB), 0x3, 0x07, 0x07),
    CHA(ERAS(SNB, IVB) | ERA(BDW), 0x3, 0x09, 0x09),
    CHA(ERAS(SNB, IVB), 0x3, 0x12, 0x13),
    CHA(ERAS(SNB, IVB), 0x3, 0x21, 0x21),
    CHA(ERAS(SNB, IVB), 0x3, 0x23, 0x23),
    CHA(ERAS(SNB, IVB), 0x3, 0x31, 0x39),
    CHA(ERAS(SNB, IVB), 0xc, 0x1b, 0x1e),
    CHA(ERAS(SNB, IVB), 0xe, 0x1f, 0x1f),
    CHA(ERA(HSW), 0x1, 0x09, 0x09),
    CHA(ERA(HSW), 0x3, 0x38, 0x38),
    CHA(ERAS(HSW, BDW), 0x1, 0x3e, 0x3e),
    RANGE(KIND_PCU, ERA(BDW), 0xe, 0x80, 0xff),

    RANGE(KIND_IIO, ERAS(ICL, GNR), 0x3, 0x02, 0x03),
    RANGE(KIND_IIO, ERAS(SKL, GNR), 0x3, 0x83, 0x83),
    RANGE(KIND_IIO, ERAS(SKL, GNR), 0xc, 0x88, 0x88),
    RANGE(KIND_IIO, ERA(SKL), 0xc, 0x95, 0x95),
    RANGE(KIND_IIO, ERAS(SKL, GNR), 0xc, 0xc0, 0xc0),
    RANGE(KIND_IIO, ERAS(SKL, GNR), 0xc, 0xc5, 0xc5),
    RANGE(KIND_IIO, ERA(SKL), 0xc, 0xd4, 0xd4),
    RANGE(KIND_IIO, ERAS(SKL, GNR), 0xc, 0xd5, 0xd5),
    RANGE(KIND_CXLCM, ERAS(SPR, GNR), 0x0f, 0x02, 0x02),
    RANGE(KIND_CXLCM, ERAS(SPR, GNR), 0x0f, 0x05, 0x05),
    RANGE(KIND_CXLCM, ERAS(SPR, GNR), 0xf0, 0x40, 0x43),
    RANGE(KIND_CXLCM, ERAS(SPR, GNR), 0xf0, 0x4b, 0x4b),
    RANGE(KIND_CXLCM, ERAS(SPR, GNR), 0xf0, 0x52, 0x52),
};

uint64_t intel_counters_for(enum kind kind, enum era era, const struct event *event)
{
    for (const struct constraint *row = constraints; row < constraints + ARRAY_SIZE(constraints); row++)
        if (row->kind == kind && (row->eras & ERA(era)) && event->code >= row->first && event->code <= row->last &&
            (event->umask & row->care) == row->umask)
            return row->counters;
    return UINT64_MAX;
}
