/* Build with: -static */
#include "read_loop.c" // NOLINT(bugprone-suspicious-include): the same program, linked another way
