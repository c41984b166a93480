#include "arch/access/answer.h"

bool fails_silently(struct reg reg)
{
    return reg.space == SPACE_PCI || reg.space == SPACE_MMIO;
}

bool check_answer(struct reg reg, uint64_t value, struct error *err)
{
    return !fails_silently(reg) || reg.bytes < 4 || value != reg_mask(reg) ||
           error_set(err, REMEDY("'msrstat doctor' shows which units are there"),
                     "%s reads all ones: its device does not answer", reg_name(reg).text);
}

bool read_answer(struct access *access, struct reg reg, uint64_t *value, struct error *err)
{
    return access_read(access, reg, value, err) && check_answer(reg, *value, err);
}
