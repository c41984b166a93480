#include "tests/unit/support/check.h"

#include <stdlib.h>
#include <string.h>

void check_done(bool ok, const struct error *err, const char *file, int line)
{
    if (ok && !error_is_set(err))
        return;
    print_error("failed: %s (%s)\n", err->cause, err->remedy);
    _fail(file, line);
}

void check_refused(bool ok, struct error *err, const char *words, const char *file, int line)
{
    if (ok || !err->cause[0] || !err->remedy[0] || !(strstr(err->cause, words) || strstr(err->remedy, words))) {
        print_error("expected a refusal with '%s', but got %s: '%s' (%s)\n", words, ok ? "success" : "this", err->cause,
                    err->remedy);
        _fail(file, line);
    }
    *err = (struct error){ 0 };
}

void check_contains(const char *text, const char *words, const char *file, int line)
{
    if (text && strstr(text, words))
        return;
    print_error("'%s' is not in '%s'\n", words, text ? text : "(null)");
    _fail(file, line);
}

/* Also records that the code has fired, as tests/e2e/fired_notes.py does. */
void check_noted(const struct notes *notes, const char *code, const char *file, int line)
{
    const char *path = getenv("FIRED_NOTES");

    _assert_true(notes_have(notes, code), code, file, line);
    FILE *record = path ? fopen(path, "ae") : NULL;

    if (record) {
        fprintf(record, "%s\n", code);
        fclose(record);
    }
}

void check_cpus(const struct cpuset *set, const char *list, const char *file, int line)
{
    char *text = cpuset_format(set);

    _assert_string_equal(text, list, file, line);
    free(text);
}

struct machine nominal_machine(const char *name)
{
    struct machine machine;
    struct error err = { 0 };

    assert_done(machine_nominal(&machine, name, &err), &err);
    return machine;
}

struct cpuset cpus_of(const char *list)
{
    struct cpuset cpus = { 0 };
    struct error err = { 0 };

    assert_done(cpuset_parse(&cpus, list, &err), &err);
    return cpus;
}

/* SplitMix64 (Steele, Lea and Flood, 2014). */
uint64_t next_random(uint64_t *seed)
{
    uint64_t value = *seed += UINT64_C(0x9e3779b97f4a7c15);

    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}
