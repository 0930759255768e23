#include "preload/entry/libc.h"

#include "common/files.h"
#include "common/text.h"

#include <dlfcn.h>
#include <link.h>

#pragma weak _r_debug

bool libc_find_library(const char *start, struct elf_image *image)
{
    const struct link_map *module = &_r_debug ? _r_debug.r_map : NULL;
    while (module && !text_after(path_base_name(module->l_name), start))
        module = module->l_next;
    return module && elf_image_at((const void *)module->l_addr, image);
}

uintptr_t libc_find_function(const char *library, const char *name)
{
    struct elf_image image;
    return libc_find_library(library, &image) ? elf_exported_function(&image, name) : 0;
}

uintptr_t libc_loader_address(void)
{
    return _r_debug.r_brk;
}

uint64_t libc_release(void)
{
    const char *(*version)(void) =
        (const char *(*)(void))libc_find_function("libc.so.", "gnu_get_libc_version");
    uint64_t release = 0;
    if (version)
        text_parse_number(text_after(version(), "2.") ?: "999", &release);
    return release;
}

/* These moved from libdl to libc in glibc 2.34. They are hidden, so the program keeps its own. */
#define LOADERS(name)                                                                              \
    ((__typeof__(name) *)(libc_find_function("libc.so.", #name)                                    \
                              ?: libc_find_function("libdl.so.", #name)))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved
void *dlmopen(Lmid_t space, const char *file, int mode)
{
    __typeof__(dlmopen) *real = LOADERS(dlmopen);
    return real ? real(space, file, mode) : NULL;
}

void *dlsym(void *library, const char *name)
{
    __typeof__(dlsym) *real = LOADERS(dlsym);
    return real ? real(library, name) : NULL;
}

char *dlerror(void)
{
    __typeof__(dlerror) *real = LOADERS(dlerror);
    return real ? real() : NULL;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
