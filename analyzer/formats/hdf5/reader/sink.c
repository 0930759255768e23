#include "analyzer/formats/hdf5/reader/reader.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    WINDOW_SIZE = 64 << 20
};

/* Maps one window again and again, side by side. */
void *sink_new(size_t size)
{
    size_t windows = size / WINDOW_SIZE + 1;
    int window = memfd_create("sink", MFD_CLOEXEC);
    if (window < 0)
        return NULL;
    char *start = mmap(NULL, windows * WINDOW_SIZE, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    bool mapped = start != MAP_FAILED && ftruncate(window, WINDOW_SIZE) == 0;
    for (size_t i = 0; mapped && i < windows; i++)
        mapped = mmap(start + i * WINDOW_SIZE, WINDOW_SIZE, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_FIXED, window, 0) != MAP_FAILED;
    close(window);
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
