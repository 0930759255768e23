/* Reads a file into the heap and maps it, under whichever allocator the program has. */
#include "tests/cases/case.h"

static void read_and_map(void)
{
    enum {
        SIZE = 100000
    };
    char *buffer = malloc(SIZE);
    MUST(read(open_data(O_RDONLY), buffer, SIZE) == SIZE);
    MUST((buffer = realloc(buffer, 3 * SIZE)));
    show(load8(buffer + 800) + load8(map_data(PROT_READ, MAP_PRIVATE) + 500000));
    free(buffer);

    /* If this is the same memory, it is no longer the file's. */
    char *volatile again = malloc(3 * SIZE);
    load8(again + 1600);
    free(again);
}

CASES(CASE(read_and_map))
