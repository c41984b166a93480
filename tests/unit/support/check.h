/* cmocka, with the headers that it needs first, and the assertions and fixtures that many tests share. */
#ifndef TESTS_UNIT_SUPPORT_CHECK_H
#define TESTS_UNIT_SUPPORT_CHECK_H

#include "arch/pmu/machine.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Each shows the error's own words when it fails. assert_refused looks for `words` in cause and remedy, and clears
 * the error. */
#define assert_done(ok, err) check_done((ok), (err), __FILE__, __LINE__)
#define assert_refused(ok, err, words) check_refused((ok), (err), (words), __FILE__, __LINE__)
#define assert_contains(text, words) check_contains((text), (words), __FILE__, __LINE__)
#define assert_noted(notes, code) check_noted((notes), (code), __FILE__, __LINE__)
#define assert_cpus(set, list) check_cpus((set), (list), __FILE__, __LINE__)

void check_done(bool ok, const struct error *err, const char *file, int line);
void check_refused(bool ok, struct error *err, const char *words, const char *file, int line);
void check_contains(const char *text, const char *words, const char *file, int line);
void check_noted(const struct notes *notes, const char *code, const char *file, int line);
void check_cpus(const struct cpuset *set, const char *list, const char *file, int line);

/* Each fails the test on bad input. The machine is the caller's, for machine_free. */
struct machine nominal_machine(const char *name);
struct cpuset cpus_of(const char *list);

/* A seeded sequence that is the same everywhere; any seed will do. */
uint64_t next_random(uint64_t *seed);

#endif
