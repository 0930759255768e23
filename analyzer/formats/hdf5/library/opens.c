/* libhdf5 finds this in place of libc's open(). */
#include "analyzer/formats/hdf5/library/library.h"
#include "arch/libc.h"

int (*libhdf5_opens_by)(const char *path, int flags);

int open_by_hook(const char *path, int flags, mode_t mode) __asm__("open");
int open64_by_hook(const char *path, int flags, mode_t mode) __asm__("open64")
    __attribute__((alias("open")));

int open_by_hook(const char *path, int flags, mode_t mode)
{
    return libhdf5_opens_by ? libhdf5_opens_by(path, flags) : openat(AT_FDCWD, path, flags, mode);
}
