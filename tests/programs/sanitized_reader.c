/* Build with: -fsanitize=address */
#include "tests/programs/allocating_reader.c" // NOLINT(bugprone-suspicious-include): one source, built twice
