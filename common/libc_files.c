#include "common/libc_files.h"

#include "common/text.h"

bool path_is_libc(const char *path)
{
    /* Before 2.34, glibc's files carried its version, and threads and AIO were apart. A sanitizer
     * stands in front of it. */
    static const char *const prefixes[] = {
        "libc.so",    "libc-2.",    "libpthread.so", "libpthread-2.", "librt.so",
        "librt-2.",   "ld-linux",   "ld-2.",         "ld-musl",       "libc.musl",
        "libasan.so", "libtsan.so", "libclang_rt."};
    const char *name = path;
    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (text_after(name, prefixes[i]))
            return true;
    return false;
}
