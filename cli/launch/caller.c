#include "cli/launch/caller.h"

#include "base/memory.h"
#include "base/text.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool id_from_variable(const char *name, uint32_t *id)
{
    const char *text = getenv(name);
    uint64_t number;

    /* To setresuid, the highest id means "leave it as it is". */
    if (!text || !text_to_number_in_base(text, 10, &number) || number >= UINT32_MAX)
        return false;
    *id = (uint32_t)number;
    return true;
}

/* What "getent DATABASE KEY" prints, or NULL. The caller frees it. */
static char *ask_getent(const char *database, const char *key)
{
    char *words[] = { xstrdup("getent"), xstrdup(database), xstrdup("--"), xstrdup(key), NULL };
    char *line = NULL;
    size_t capacity = 0;
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) == 0) {
        const pid_t pid = fork();

        if (pid == 0) {
            dup2(ends[1], STDOUT_FILENO);
            execvp(words[0], words);
            _exit(EXIT_FAILURE);
        }
        close(ends[1]);
        FILE *answer = fdopen(ends[0], "r");

        if (getline(&line, &capacity, answer) <= 0) {
            free(line);
            line = NULL;
        }
        fclose(answer);
        if (pid > 0)
            waitpid(pid, NULL, 0);
    }
    for (char **word = words; *word; word++)
        free(*word);
    return line;
}

static void find_name_and_home(struct caller *caller)
{
    char *uid = xasprintf("%u", caller->uid);
    char *line = ask_getent("passwd", uid);
    FILE *text = line ? fmemopen(line, strlen(line), "r") : NULL;
    const struct passwd *entry = text ? fgetpwent(text) : NULL;

    if (entry) {
        caller->name = xstrdup(entry->pw_name);
        caller->home = xstrdup(entry->pw_dir);
    }
    if (text)
        fclose(text);
    free(line);
    free(uid);
}

/* getent prints the name, and then the number of each further group. */
static void find_groups(struct caller *caller)
{
    char *line = caller->name ? ask_getent("initgroups", caller->name) : NULL;
    const char *next = line ? text_after(line, caller->name) : NULL;

    *ARRAY_APPEND(caller->groups, caller->group_count) = caller->gid;
    for (char *end; next; next = end) {
        const gid_t group = (gid_t)strtoul(next, &end, 10);

        if (end == next)
            break;
        *ARRAY_APPEND(caller->groups, caller->group_count) = group;
    }
    free(line);
}

bool caller_find(struct caller *caller, struct error *err)
{
    *caller = (struct caller){ 0 };
    if (!id_from_variable("SUDO_UID", &caller->uid) || !id_from_variable("SUDO_GID", &caller->gid))
        return error_set(err, REMEDY("run msrstat through sudo, or leave the option out"),
                         "--as-caller needs the numbers that sudo puts in SUDO_UID and SUDO_GID");
    find_name_and_home(caller);
    find_groups(caller);
    return true;
}

static void set_or_unset(const char *variable, const char *value)
{
    if (value)
        setenv(variable, value, 1);
    else
        unsetenv(variable);
}

bool caller_become(const struct caller *caller)
{
    const char *name = caller->name ? caller->name : getenv("SUDO_USER");

    set_or_unset("USER", name);
    set_or_unset("LOGNAME", name);
    set_or_unset("HOME", caller->home);
    return setgroups(caller->group_count, caller->groups) == 0 &&
           setresgid(caller->gid, caller->gid, caller->gid) == 0 &&
           setresuid(caller->uid, caller->uid, caller->uid) == 0;
}

void caller_free(struct caller *caller)
{
    free(caller->name);
    free(caller->home);
    free(caller->groups);
}
