/* Any file given to `inventory`, or named by a trace as one of its modules. */
#include "analyzer/formats/calls.h"
#include "analyzer/inventory/decoder.h"
#include "analyzer/inventory/uses.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("input", 0);
    g_assert_true(write(fd, data, size) == (ssize_t)size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(ProgramUses) found = program_uses_find(path, NULL);
    close(fd);
    if (!found)
        return 0;
    g_array_unref(call_table_of_file(found->binary->file));
    for (guint i = 0; i < MIN(found->uses->len, 8); i++) {
        uint64_t address = g_array_index(found->uses, struct use, i).address;
        g_array_unref(binary_frames(found->binary, address));
        g_free(disassemble(found->binary->file, address));
    }
    return 0;
}
