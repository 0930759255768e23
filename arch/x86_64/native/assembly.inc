/* For the .S files. */
#include "arch/assembly.inc"

#define ALIGNMENT_CHECK 0x40000
