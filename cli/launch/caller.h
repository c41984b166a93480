/* The user who ran sudo. A static binary has no NSS, so getent is asked: it knows LDAP's and SSSD's users too. */
#ifndef CLI_LAUNCH_CALLER_H
#define CLI_LAUNCH_CALLER_H

#include "base/error.h"

#include <sys/types.h>

struct caller {
    uid_t uid;
    gid_t gid;
    char *name, *home; /* both NULL if getent does not know the user */
    gid_t *groups;
    size_t group_count;
};

/* Call caller_free whatever it returns. */
bool caller_find(struct caller *caller, struct error *err);

/* In a child: takes on the caller's ids, groups, name and home, for good. Sets errno on failure. */
bool caller_become(const struct caller *caller);

void caller_free(struct caller *caller);

#endif
