/* What the kernel says of this process's mappings. */
#include "common/raw_memory.h"
#include "preload/shim.h"

/* Enough for the range, the rights, and a name such as [stack]. */
enum {
    KEPT_OF_LINE = 128
};

static const char *parse_hex(const char *digits, uintptr_t *number)
{
    for (*number = 0; *digits && *digits != '-' && *digits != ' '; digits++)
        *number = *number * 16 + (*digits <= '9' ? *digits - '0' : *digits - 'a' + 10);
    return *digits ? digits + 1 : digits;
}

static bool line_holds(const char *line, uintptr_t address, struct kernel_mapping *mapping)
{
    const char *rights = parse_hex(parse_hex(line, &mapping->start), &mapping->end);
    if (address < mapping->start || address >= mapping->end)
        return false;
    mapping->protection = (rights[0] == 'r' ? PROT_READ : 0) | (rights[1] == 'w' ? PROT_WRITE : 0) |
                          (rights[2] == 'x' ? PROT_EXEC : 0);
    mapping->has_file = text_past(rights, " /");
    mapping->is_main_stack = text_ending(line, " [stack]");
    return true;
}

static bool search(long fd, uintptr_t address, struct kernel_mapping *mapping)
{
    static char block[SMALLEST_PAGE_SIZE];
    char line[KEPT_OF_LINE] = "";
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
            if (line_holds(line, address, mapping))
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
