#include "cli/print/signature.h"

#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#define RANK_ATTRIBUTE "user.msrstat.rank"

enum {
    HEAD_BYTES = 16384,
    RANK_BYTES = 16
};

void signature_write(int descriptor, int32_t rank)
{
    char text[RANK_BYTES];

    snprintf(text, sizeof text, "%d", rank);
    fsetxattr(descriptor, RANK_ATTRIBUTE, text, strlen(text), 0);
}

static int32_t rank_at(const char *text)
{
    char *end;
    const long rank = strtol(text, &end, 10);

    return end > text && rank >= 0 && rank <= INT32_MAX ? (int32_t)rank : -1;
}

/* Every format names the rank near its start: CSV in the second column, the others after one of these. */
static int32_t rank_in_head(const char *head)
{
    static const char *const leads[] = { "\"rank\":", "rank=\"", ", rank " };

    if (text_after(head, "host,rank,")) {
        const char *comma = strchr(strchrnul(head, '\n'), ',');

        return comma ? rank_at(comma + 1) : -1;
    }
    for (size_t i = 0; i < ARRAY_SIZE(leads); i++) {
        const char *lead = strstr(head, leads[i]);

        if (lead)
            return rank_at(lead + strlen(leads[i]));
    }
    return -1;
}

static int32_t rank_in_file(const char *path)
{
    const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    if (descriptor < 0)
        return -1;
    char *head = xcalloc(HEAD_BYTES + 1, 1);
    const int32_t rank = read(descriptor, head, HEAD_BYTES) > 0 ? rank_in_head(head) : -1;

    close(descriptor);
    free(head);
    return rank;
}

/* A cluster's file system often has no extended attributes. */
int32_t signature_read(int descriptor, const char *path)
{
    char text[RANK_BYTES] = "";

    if (fgetxattr(descriptor, RANK_ATTRIBUTE, text, sizeof text - 1) < 0 && errno == ENOTSUP)
        return rank_in_file(path);
    return rank_at(text);
}
