#include "analyzer/formats/hdf5/reader/reader.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    WINDOW_SIZE = 64 << 20
};

/* Maps one window again and again, side by side. */
void *sink_of(size_t size)
{
    static char *start;
    static size_t windows;
    static int window = -1;
    if (size / WINDOW_SIZE < windows)
        return start;
    if (window < 0)
        window = memfd_create("sink", MFD_CLOEXEC);
    if (windows > 0)
        munmap(start, windows * WINDOW_SIZE);
    windows = size / WINDOW_SIZE + 1;
    start = mmap(NULL, windows * WINDOW_SIZE, PROT_NONE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    bool mapped = start != MAP_FAILED && ftruncate(window, WINDOW_SIZE) == 0;
    for (size_t i = 0; mapped && i < windows; i++)
        mapped = mmap(start + i * WINDOW_SIZE, WINDOW_SIZE, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_FIXED, window, 0) != MAP_FAILED;
    windows = mapped ? windows : 0;
    return mapped ? start : NULL;
}

void *sink_allocate(size_t size, void *context)
{
    (void)context;
    static void *memory;
    static size_t capacity;
    if (size >= capacity) {
        free(memory);
        memory = malloc(size + 1);
        capacity = memory ? size + 1 : 0;
    }
    return memory;
}
