/* Who runs msrstat. */
#ifndef BASE_USER_H
#define BASE_USER_H

#include <sys/auxv.h>
#include <sys/types.h>

/* The effective user ID, which msrstat never changes. Unlike geteuid, this costs no system call. */
static inline uid_t own_user(void)
{
    return (uid_t)getauxval(AT_EUID);
}

#endif
