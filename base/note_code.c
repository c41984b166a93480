#include "base/note_code.h"

#include "base/text.h"

#define CODE(name, level, concern, meaning) { (name), NOTE_##level, CONCERNS_##concern, (meaning) },

const struct note_code note_codes[] = {
#include "base/note_codes.def"
    { 0 },
};

const struct note_code *note_code_find(const char *name)
{
    for (const struct note_code *code = note_codes; code->name; code++)
        if (text_equal(code->name, name))
            return code;
    return NULL;
}

enum note_concern note_code_concern(const char *name)
{
    const struct note_code *code = note_code_find(name);

    return code ? code->concern : CONCERNS_RUN;
}

const char *note_concern_name(enum note_concern concern)
{
    static const char *const names[] = {
        [CONCERNS_RUN] = "run",         [CONCERNS_GROUP] = "group",
        [CONCERNS_EVENT] = "event",     [CONCERNS_COUNT] = "count",
        [CONCERNS_REGION] = "region",   [CONCERNS_VALUE] = "value",
        [CONCERNS_JOB] = "job",         [CONCERNS_FILE] = "file",
        [CONCERNS_RECIPE] = "recipe",   [CONCERNS_COMPARISON] = "comparison",
        [CONCERNS_COMMAND] = "command",
    };

    return names[concern];
}
