/* A command's file, as `--engine auto` inspects it: a "#!" line or ELF headers. */
#include "analyzer/symbols/program.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("program", 0);
    g_assert_true(write(fd, data, size) == (ssize_t)size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(Program) program = program_inspect(path);
    g_assert_true(program->engine != ENGINE_AUTO && program->reason);
    close(fd);
    return 0;
}
