/* The one file to send in. It names no host, user or serial number. */
#ifndef CLI_HEALTH_SELFTEST_REPORT_H
#define CLI_HEALTH_SELFTEST_REPORT_H

#include "cli/health/diagnosis.h"
#include "cli/health/selftest/selftest.h"

json_t *selftest_report(const struct trials *trials, const struct diagnosis *diagnosis, const struct machine *machine,
                        struct access *access);

#endif
