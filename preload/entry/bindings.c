#include "arch/binaries.h"
#include "common/raw_memory.h"
#include "preload/entry/entry.h"
#include "preload/entry/libc.h"

#include <link.h>

#define ASAN_OPTIONS_FUNCTION "__asan_default_options"
#define ASAN_MAY_COME_LATER "verify_asan_link_order=0"

static struct elf_image libc;
static const char *(*program_asan_options)(void);

/* AddressSanitizer refuses to start unless it is the first library, which it cannot be here. */
__attribute__((visibility("default"))) const char *__asan_default_options(void)
{
    return ASAN_MAY_COME_LATER;
}

/* For a program whose own definition hides that one. */
static const char *joined_asan_options(void)
{
    static char buffer[4 << 10];
    const char *own = program_asan_options();
    text_format(buffer, sizeof buffer, ASAN_MAY_COME_LATER ":%s", own ? own : "");
    return buffer;
}

static void rebind(const struct elf_image *image, uintptr_t slot, uintptr_t function)
{
    if (!function ||
        raw_syscall(SYS_mprotect, page_down(slot), page_size(), PROT_READ | PROT_WRITE) != 0)
        return;
    *(uintptr_t *)slot = function;
    if (elf_ends_up_read_only(image, slot))
        raw_syscall(SYS_mprotect, page_down(slot), page_size(), PROT_READ);
}

static uintptr_t genuine(const char *name)
{
    if (strcmp(name, "memcpy") == 0)
        return (uintptr_t)memcpy;
    if (strcmp(name, "memset") == 0)
        return (uintptr_t)memset;
    return strcmp(name, "strlen") == 0 ? (uintptr_t)strlen : elf_exported_function(&libc, name);
}

static void bypass_replacement(void *image, const char *name, uintptr_t slot, UNUSED bool lazy)
{
    if (!range_holds(elf_image_span(&libc), *(uintptr_t *)slot))
        rebind(image, slot, genuine(name));
}

static void join_asan_options(void *image, const char *name, uintptr_t slot, UNUSED bool lazy)
{
    if (strcmp(name, ASAN_OPTIONS_FUNCTION) == 0)
        rebind(image, slot, (uintptr_t)joined_asan_options);
}

static bool is_named(const char *path, const char *start)
{
    return text_after(path_base_name(path), start);
}

/* The program comes first. */
static int visit_module(struct dl_phdr_info *info, UNUSED size_t size, UNUSED void *unused)
{
    struct elf_image image = {info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum};
    const char *name = info->dlpi_name;
    if (!name[0])
        program_asan_options =
            (const char *(*)(void))elf_exported_function(&image, ASAN_OPTIONS_FUNCTION);
    else if (is_named(name, DECODER_LIBRARY) ||
             (!is_named(name, "ld-") && range_holds(elf_image_span(&image), (uintptr_t)&libc)))
        elf_for_each_import(&image, bypass_replacement, &image);
    else if (program_asan_options && (is_named(name, "libasan.") || is_named(name, "libclang_rt.")))
        elf_for_each_import(&image, join_asan_options, &image);
    return 0;
}

void bindings_start(void)
{
    if (!libc_find_library("libc.so.", &libc))
        return;
    __typeof__(dl_iterate_phdr) *for_each_module =
        (__typeof__(dl_iterate_phdr) *)elf_exported_function(&libc, "dl_iterate_phdr");
    if (for_each_module)
        for_each_module(visit_module, NULL);
}
