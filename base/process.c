#include "base/process.h"

#include "base/host.h"
#include "base/memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The fields of /proc/ID/stat, as proc(5) numbers them. */
enum {
    FIELD_PARENT = 4,
    FIELD_USER = 14,
    FIELD_SYSTEM = 15,
    FIELD_CHILDREN_USER = 16,
    FIELD_CHILDREN_SYSTEM = 17,
    FIELD_CAUGHT_SIGNALS = 34,
};

char *process_read_file(pid_t id, const char *name)
{
    char *path = xasprintf("/proc/%d/%s", id, name);
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    char block[BUFSIZ];
    char *text;
    size_t length;

    free(path);
    if (descriptor < 0)
        return NULL;
    FILE *out = xmemstream(&text, &length);

    for (ssize_t got; (got = read(descriptor, block, sizeof block)) > 0;)
        fwrite(block, 1, (size_t)got, out);
    fputc('\0', out);
    fclose(out);
    close(descriptor);
    return text;
}

bool process_read(struct process *process, pid_t id)
{
    char *text = process_read_file(id, "stat");
    char *name_end = text ? strrchr(text, ')') : NULL;
    uint64_t fields[FIELD_CAUGHT_SIGNALS + 1];

    if (!name_end) {
        free(text);
        return false;
    }
    const uint64_t tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    char *rest = name_end + strlen(") R");

    for (int field = FIELD_PARENT; field <= FIELD_CAUGHT_SIGNALS; field++)
        fields[field] = strtoull(rest, &rest, 10);
    *process = (struct process){
        .id = id,
        .parent = (pid_t)fields[FIELD_PARENT],
        .user_ns = (fields[FIELD_USER] + fields[FIELD_CHILDREN_USER]) * tick_ns,
        .system_ns = (fields[FIELD_SYSTEM] + fields[FIELD_CHILDREN_SYSTEM]) * tick_ns,
        .caught_signals = fields[FIELD_CAUGHT_SIGNALS],
    };
    *name_end = '\0';
    snprintf(process->name, sizeof process->name, "%s", strchr(text, '(') + 1);
    free(text);
    return true;
}
