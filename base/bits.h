/* Masks and bit ranges of 64-bit register values. */
#ifndef BASE_BITS_H
#define BASE_BITS_H

#include <stdint.h>

#define BIT(n) (UINT64_C(1) << (n))
#define MASK(high, low) ((UINT64_MAX >> (63 - (high))) & (UINT64_MAX << (low)))

/* The low `width` bits; width is 0 to 64. */
static inline uint64_t low_bits(unsigned width)
{
    return width >= 64 ? UINT64_MAX : BIT(width) - 1;
}

static inline uint64_t bits_of(uint64_t value, unsigned high, unsigned low)
{
    return (value & MASK(high, low)) >> low;
}

static inline unsigned bit_count(uint64_t value)
{
    return (unsigned)__builtin_popcountll(value);
}

/* `value` must not be 0. */
static inline unsigned lowest_bit(uint64_t value)
{
    return (unsigned)__builtin_ctzll(value);
}

static inline unsigned highest_bit(uint64_t value)
{
    return 63 - (unsigned)__builtin_clzll(value);
}

#endif
