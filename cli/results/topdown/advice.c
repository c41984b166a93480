#include "cli/results/topdown/advice.h"

#include "base/embedded.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

char *topdown_advice(const char *node)
{
    char *advice = NULL;

    for (const char *line = embedded_find("cli/results/topdown/advice.tsv")->text; *line && !advice;
         line = strchrnul(line, '\n') + 1) {
        char *names = xstrndup(line, strcspn(line, "\t\n"));
        const char *sentence = line + strlen(names) + 1;

        if (*line != '#' && text_has_word(names, node))
            advice = xstrndup(sentence, strcspn(sentence, "\n"));
        free(names);
    }
    return advice;
}

bool topdown_overlaps_siblings(const char *node)
{
    return text_has_word("l3_hit_latency store_latency", node);
}
