#include "cli/formats/overwrite.h"

#include "base/text.h"
#include "cli/formats/load.h"
#include "cli/formats/runs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIGITS "0123456789"

static bool is_file(const char *path, struct stat *status)
{
    return path && stat(path, status) == 0 && S_ISREG(status->st_mode);
}

static bool names_file(const char *operand, const struct stat *file)
{
    char *path = runs_pick(&(struct runs){ 0 }, operand);
    struct stat named;
    const bool exists = (text_equal(path, "-") ? fstat(STDIN_FILENO, &named) : stat(path, &named)) == 0;

    free(path);
    return exists && named.st_dev == file->st_dev && named.st_ino == file->st_ino;
}

bool overwrite_spares_inputs(const char *output, const char *const *inputs, size_t count, struct error *err)
{
    struct stat written;

    if (!is_file(output, &written))
        return true;
    for (size_t i = 0; i < count; i++)
        if (names_file(inputs[i], &written))
            return error_set(err, REMEDY("give -o another name"), "the output %.200s is one of the files to be read",
                             output);
    return true;
}

static const char *ending_of(const char *path)
{
    const char *dot = strrchr(path, '.');

    return dot && !strchr(dot, '/') ? dot : "";
}

static bool differ_only_in_digits(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, DIGITS);
        b += strspn(b, DIGITS);
        if (*a != *b || !*a)
            return *a == *b;
    }
}

static bool is_same_process(const struct origin *a, const struct origin *b)
{
    return a->rank == b->rank && text_equal(a->host, b->host);
}

static bool is_same_run(const struct origin *a, const struct origin *b)
{
    return is_same_process(a, b) && (a->started && b->started ? text_equal(a->started, b->started) : !a->started);
}

/* What an earlier use of the same command left has several origins if `merged` has. If that has one, it is of the same
 * rank and host, though perhaps of an earlier run. */
static bool is_sibling(const struct origin *old, bool named_alike, const struct result *merged)
{
    if (merged->origin_count > 1)
        return true;
    return !is_same_process(old, merged->origins) || (named_alike && !is_same_run(old, merged->origins));
}

bool overwrite_spares_sibling(const char *output, const char *first_input, const struct result *merged,
                              struct error *err)
{
    struct stat status;
    struct result old;

    if (!is_file(output, &status) || !text_equal(ending_of(output), ending_of(first_input)))
        return true;
    const bool at_risk = timeline_file_load(NULL, &old, output, NULL, NULL, &(struct error){ 0 }) &&
                         old.origin_count == 1 &&
                         is_sibling(old.origins, differ_only_in_digits(output, first_input), merged);

    result_free(&old);
    return !at_risk ||
           error_set(err, REMEDY("put the output's name right after -o; to replace that file, remove it first"),
                     "the output %.200s holds another measurement, which would be lost", output);
}
