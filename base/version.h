#ifndef BASE_VERSION_H
#define BASE_VERSION_H

#define MSRSTAT_VERSION "2.0.0"

#endif
