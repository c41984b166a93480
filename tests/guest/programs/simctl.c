/* simctl inside a guest: the bridge runs the commands. Those that wait or end a process have no use there. */
#include "tests/guest/bridge/mailbox.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define TROUBLE 2
#define WORD 8

/* The driver makes each eight bytes of a write an access to the same register. */
static bool send_script(int device, char *const *arguments)
{
    static const char zeros[WORD];
    char *script;
    size_t length;
    FILE *words = open_memstream(&script, &length);

    if (!words)
        return false;
    while (*arguments)
        fprintf(words, "%s ", *arguments++);
    fwrite(zeros, 1, WORD - (size_t)ftell(words) % WORD, words);
    fclose(words);
    const bool ok = pwrite(device, script, length, MSR_SCRIPT) == (ssize_t)length;

    free(script);
    return ok;
}

int main(int argc, char **argv)
{
    const int device = open("/dev/cpu/0/msr", O_RDWR);
    char word[WORD + 1] = "";

    if (argc < 1 || device < 0 || flock(device, LOCK_EX)) {
        perror("simctl: /dev/cpu/0/msr");
        return TROUBLE;
    }
    const bool ok = send_script(device, argv + 1);

    while (pread(device, word, WORD, MSR_SCRIPT) == WORD && *word)
        fputs(word, ok ? stdout : stderr);
    return ok ? EXIT_SUCCESS : TROUBLE;
}
