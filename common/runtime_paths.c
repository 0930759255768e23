/* Tells the files that a program needs in order to run from the data that it works on. */
#include "common/files.h"
#include "common/text.h"

#include <string.h>

static const char *const PREFIXES[] = {
    "/proc/",
    "/sys/",
    "/etc/",
    "/lib/",
    "/lib32/",
    "/lib64/",
    "/usr/lib/",
    "/usr/lib32/",
    "/usr/lib64/",
    "/usr/libexec/",
    "/usr/local/lib/",
    "/usr/local/lib64/",
    "/usr/share/perl",
    "/usr/share/nodejs/",
    "/usr/share/openmpi/",
    "/usr/share/pmix/",
    "/usr/share/ca-certificates/",
    "/var/cache/nscd/",
    "/var/lib/sss/",
    "/run/nscd/",
    "/var/cache/fontconfig/",
};

/* Memory that processes share through a file, which holds no one's data. It may be named after a
 * data file, as Open MPI's semaphores are. */
static const char *const SHARED_MEMORY_PREFIXES[] = {
    "/memfd:",
    "/SYSV",
    "/dev/shm/sem.",
    "/dev/shm/vader_segment.",
    "/dev/shm/sm_segment.",
    "/dev/shm/mpich_shar_",
    "/dev/shm/ucx_shm_",
    "/dev/shm/psm_",
    "/dev/shm/pym-",
    "/dev/shm/torch_",
    "/dev/shm/nccl-",
    "/dev/shm/lttng-ust-wait-",
    "/dev/shm/__KMP_REGISTERED_",
};

static const char *const PARTS[] = {
    "/__pycache__/", "/share/locale/",         "/share/zoneinfo/", "/share/terminfo/",
    "/lib/gconv/",   "/lib/locale/",           "/lib/jvm/",        ".dist-info/",
    ".egg-info/",    "/hsperfdata_",           "/pmix_dstor_",     "/pmix-gds-shmem",
    "/tmp/ompi.",    "/tmp/openmpi-sessions-",
};

static const char *const SUFFIXES[] = {
    ".so", ".pyc", "/pyvenv.cfg", "/lib/modules", ".jsa",
    /* LMDB's table of readers, whose robust mutexes cannot be guarded. */
    "/lock.mdb", ".mdb-lock"};

/* Code and its settings count as runtime only where an installer put them: a model saved as .pth
 * or a source tree being searched is data, and so is a package's sample data. */
static const char *const INSTALLED_PARTS[] = {"/lib/python", "/site-packages/", "/dist-packages/",
                                              "/node_modules/"};
static const char *const INSTALLED_SUFFIXES[] = {".py",  ".pth", ".zip",  ".js",
                                                 ".cjs", ".mjs", ".node", "/package.json"};

/* Data formats are never runtime files, wherever a package keeps its samples. */
static const char *const DATA_SUFFIXES[] = {".h5", ".hdf5", ".he5", ".nc", ".nc4", ".nwb", ".npy"};

static bool starts_with(const char *path, const char *prefix)
{
    return text_after(path, prefix) != NULL;
}

static bool matches_any(const char *path, bool (*matches)(const char *, const char *),
                        const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (matches(path, patterns[i]))
            return true;
    return false;
}
#define MATCHES_ANY(path, matches, patterns)                                                       \
    matches_any(path, matches, patterns, sizeof(patterns) / sizeof *(patterns))

static bool is_versioned_library(const char *path)
{
    const char *end = path + strlen(path);
    while (end > path && (end[-1] == '.' || (end[-1] >= '0' && end[-1] <= '9')))
        end--;
    return end - path >= 3 && starts_with(end - 3, ".so.");
}

bool path_is_runtime(const char *path)
{
    if (MATCHES_ANY(path, starts_with, SHARED_MEMORY_PREFIXES))
        return true;
    if (MATCHES_ANY(path, text_ends_with, DATA_SUFFIXES))
        return false;
    return MATCHES_ANY(path, starts_with, PREFIXES) ||
           MATCHES_ANY(path, text_ends_with, SUFFIXES) || is_versioned_library(path) ||
           MATCHES_ANY(path, text_contains, PARTS) ||
           (MATCHES_ANY(path, text_ends_with, INSTALLED_SUFFIXES) &&
            MATCHES_ANY(path, text_contains, INSTALLED_PARTS));
}

bool path_is_libc(const char *path)
{
    /* Before 2.34, glibc's files carried its version, and threads and AIO were apart. A sanitizer
     * stands in front of it. */
    static const char *const NAMES[] = {
        "libc.so",    "libc-2.",    "libpthread.so", "libpthread-2.", "librt.so",
        "librt-2.",   "ld-linux",   "ld-2.",         "ld-musl",       "libc.musl",
        "libasan.so", "libtsan.so", "libclang_rt."};
    return MATCHES_ANY(path_base_name(path), starts_with, NAMES);
}
