/* Stands in for LIKWID's header, as far as marking regions goes. MIT licence. */
#include <likwid-marker.h>
