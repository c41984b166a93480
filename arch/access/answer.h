/* PCI and memory-mapped accesses fail without a word: a read gives all ones, and a write is lost. */
#ifndef ARCH_ACCESS_ANSWER_H
#define ARCH_ACCESS_ANSWER_H

#include "arch/access/access.h"

bool fails_silently(struct reg reg);

/* Fails for all ones, which no control or counter of a box can hold. */
bool check_answer(struct reg reg, uint64_t value, struct error *err);

/* access_read, then check_answer. */
bool read_answer(struct access *access, struct reg reg, uint64_t *value, struct error *err);

#endif
