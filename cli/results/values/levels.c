#include "cli/results/values/levels.h"

#include "cli/results/domain.h"

unsigned report_level(enum report_scope scope)
{
    static const unsigned levels[] = { [REPORT_TOTAL] = LEVEL_TOTAL,
                                       [REPORT_EACH] = SCOPE_CPU,
                                       [REPORT_PER_CORE] = SCOPE_CORE,
                                       [REPORT_PER_SOCKET] = SCOPE_SOCKET,
                                       [REPORT_PER_NUMA] = LEVEL_NUMA };

    return levels[scope];
}

bool rows_have_places(const struct rows *rows, enum report_scope scope)
{
    for (size_t i = 0; scope == REPORT_TOTAL && i < rows->count; i++)
        if (rows->items[i].domain.level != LEVEL_TOTAL)
            return true;
    return scope != REPORT_TOTAL;
}

static unsigned level_of(const struct count *count)
{
    return place_id(&count->place, count->place.scope) == UNKNOWN_ID ? LEVEL_TOTAL : count->place.scope;
}

static bool is_nearer(size_t level, size_t other, unsigned wanted)
{
    return other < wanted ? level > other : level >= wanted && level < other;
}

static size_t *level_chosen(struct map *levels, const struct count *count)
{
    return map_enter(levels, (uint32_t[]){ count->origin, count->event }, sizeof(uint32_t[2]), level_of(count));
}

struct frame frame_at_level(const struct frame *frame, unsigned level)
{
    struct frame kept = { xcalloc(frame->count, sizeof *frame->counts), 0, frame->interval, frame->time_ns };
    struct map levels = { 0 };

    ARRAY_FOR_EACH (const struct count, count, frame->counts, frame->count) {
        size_t *chosen = level_chosen(&levels, count);

        if (is_nearer(level_of(count), *chosen, level))
            *chosen = level_of(count);
    }
    ARRAY_FOR_EACH (const struct count, count, frame->counts, frame->count)
        if (*level_chosen(&levels, count) == level_of(count))
            kept.counts[kept.count++] = *count;
    map_free(&levels);
    return kept;
}
