/* What the kernel says of this process's mappings. */
#include "common/raw_memory.h"
#include "preload/shim.h"

/* Enough for the range, the rights, and a name such as [stack]. */
enum {
    KEPT_OF_LINE = 128
};

static bool search(long fd, uintptr_t address, struct kernel_mapping *mapping)
{
    static char block[SMALLEST_PAGE_SIZE], line[KEPT_OF_LINE];
    size_t length = 0;
    for (long got; (got = raw_read(fd, block, sizeof block)) > 0;) {
        for (long i = 0; i < got; i++) {
            if (block[i] != '\n') {
                if (length < sizeof line - 1)
                    line[length++] = block[i];
                continue;
            }
            line[length] = '\0';
            length = 0;
            *mapping = mapping_parse(line);
            if (address >= mapping->start && address < mapping->end)
                return true;
        }
    }
    return false;
}

struct question {
    uintptr_t address;
    struct kernel_mapping *mapping;
    bool found;
};

static void answer(void *argument)
{
    struct question *question = argument;
    long fd = raw_open("/proc/thread-self/maps", O_RDONLY);
    if (fd < 0)
        return;
    question->found = search(fd, question->address, question->mapping);
    raw_syscall(SYS_close, fd);
}

bool own_maps_find(uintptr_t address, struct kernel_mapping *mapping)
{
    struct question question = {address, mapping, false};
    host_with_unseen_descriptors(answer, &question);
    return question.found;
}
