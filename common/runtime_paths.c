/* Tells the files that a program needs in order to run from the data that it works on. */
#include "common/files.h"
#include "common/text.h"

#define LOADER_CACHE "/etc/ld.so.cache"

char watched_globs[PATH_MAX];

static const char *const KERNEL_PREFIXES[] = {"/proc/", "/sys/"};

static const char *const PREFIXES[] = {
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
    "/dev/shm/PostgreSQL.",
    "/dev/shm/lttng-ust-wait-",
    "/dev/shm/__KMP_REGISTERED_",
};

/* What libc maps for itself in most programs. */
static const char *const LOCALE_PARTS[] = {"/share/locale/", "/lib/locale/", "/lib/gconv/"};

static const char *const PARTS[] = {
    "/__pycache__/",   "/share/zoneinfo/", "/share/terminfo/",       "/lib/jvm/",
    ".dist-info/",     ".egg-info/",       "/hsperfdata_",           "/pmix_dstor_",
    "/pmix-gds-shmem", "/tmp/ompi.",       "/tmp/openmpi-sessions-", "/.pytest_cache/",
    "/.hypothesis/",   "/.ipython/",
};

/* Mapped for sharing, such a file holds mutexes, and those cannot be guarded. */
static const char *const LOCK_SUFFIXES[] = {"-lock", ".lock", "-lck", ".lck", "/lock.mdb"};

static const char *const SUFFIXES[] = {".pyc",
                                       "/pyvenv.cfg",
                                       "/lib/modules",
                                       ".jsa",
                                       "/lock.mdb",
                                       ".mdb-lock",
                                       "-shm" /* SQLite's index of its log */,
                                       "/openssl.cnf"};

/* Code and its settings count as runtime only where an installer put them: a model saved as .pth
 * or a source tree being searched is data, and so is a package's sample data. */
static const char *const INSTALLED_PARTS[] = {"/lib/python", "/site-packages/", "/dist-packages/",
                                              "/node_modules/"};
static const char *const INSTALLED_SUFFIXES[] = {
    ".py",  ".pth", ".zip", ".js",   ".cjs",  ".mjs", ".node",     "/package.json", ".yaml",
    ".yml", ".cfg", ".ini", ".toml", ".conf", ".pyi", ".mplstyle", "/matplotlibrc", "/cacert.pem"};

/* Data formats are never runtime files, wherever a package keeps its samples. */
static const char *const DATA_SUFFIXES[] = {".h5", ".hdf5", ".he5", ".nc", ".nc4", ".nwb", ".npy"};

static bool matches_any(const char *path, const char *(*matches)(const char *, const char *),
                        const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (matches(path, patterns[i]))
            return true;
    return false;
}
#define MATCHES_ANY(path, matches, patterns)                                                       \
    matches_any(path, matches, patterns, COUNT_OF(patterns))

static bool is_library(const char *path)
{
    const char *end = path + strlen(path);
    while (end > path && (end[-1] == '.' || (end[-1] >= '0' && end[-1] <= '9')))
        end--;
    return end - path >= 3 && text_after(end - 3, ".so") && (!*end || *end == '.');
}

/* NAME-TIME.events, or NUMBER.sites. Both numbers are long. */
bool path_is_trace_part(const char *path)
{
    const int FEWEST_DIGITS = 12;
    const char *name = path_base_name(path), *cache = text_ending(name, TRACE_SITES_SUFFIX);
    const char *end = cache ? cache : text_ending(name, TRACE_FILE_SUFFIX), *first = end;
    while (end && first > name && first[-1] >= '0' && first[-1] <= '9')
        first--;
    if (!end || end - first < FEWEST_DIGITS)
        return false;
    /* The pid comes before the time. */
    return cache ? first == name
                 : first - name > 2 && first[-1] == '-' && first[-2] >= '0' && first[-2] <= '9';
}

/* #INODE-NUMBER: a file that never had a name, such as one that captures output. */
static bool is_unnamed(const char *path)
{
    uint64_t number;
    const char *rest = text_after(path_base_name(path), "#");
    rest = rest ? text_parse_number(rest, &number) : NULL;
    rest = rest && *rest == '-' ? text_parse_number(rest + 1, &number) : NULL;
    return rest && !*rest;
}

static bool is_unsafe_to_guard(const char *path)
{
    return MATCHES_ANY(path, text_after, KERNEL_PREFIXES) || path_is_trace_part(path);
}

bool path_is_installed(const char *path)
{
    return (MATCHES_ANY(path, text_after, PREFIXES) ||
            MATCHES_ANY(path, text_after, KERNEL_PREFIXES) ||
            MATCHES_ANY(path, text_past, INSTALLED_PARTS)) &&
           !MATCHES_ANY(path, text_ending, DATA_SUFFIXES);
}

bool path_is_runtime(const char *path)
{
    if (MATCHES_ANY(path, text_after, SHARED_MEMORY_PREFIXES) || is_unnamed(path))
        return true;
    if (MATCHES_ANY(path, text_ending, DATA_SUFFIXES))
        return false;
    return MATCHES_ANY(path, text_after, PREFIXES) || is_unsafe_to_guard(path) ||
           MATCHES_ANY(path, text_ending, SUFFIXES) || is_library(path) ||
           MATCHES_ANY(path, text_past, PARTS) || MATCHES_ANY(path, text_past, LOCALE_PARTS) ||
           (MATCHES_ANY(path, text_ending, INSTALLED_SUFFIXES) &&
            MATCHES_ANY(path, text_past, INSTALLED_PARTS));
}

/* libc's fnmatch may allocate and reads the locale. This one errs towards a match: a list in
 * brackets stands for any text, and a question mark too, as a character may be several bytes. */
static bool line_matches(const char *glob, const char *text, bool from_start)
{
    const char *after_star = from_start ? NULL : glob, *retry = text;
    for (;;) {
        if (*glob == '*' || *glob == '?' || *glob == '[') {
            if (*glob == '[')
                while (glob[1] && glob[1] != '\n' && *glob != ']')
                    glob++;
            after_star = ++glob;
            retry = text;
            continue;
        }
        glob += glob[0] == '\\' && glob[1] && glob[1] != '\n';
        bool at_end = !*glob || *glob == '\n';
        if (!*text)
            return at_end;
        if (!at_end && *glob == *text) {
            glob++;
            text++;
        } else if (after_star) {
            glob = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
}

static bool is_asked_for(const char *path)
{
    for (const char *glob = watched_globs, *end; *glob; glob = end + (*end != '\0')) {
        bool has_slash = false;
        for (end = glob; *end && *end != '\n'; end++)
            has_slash |= *end == '/';
        if (text_after(glob, "./"))
            glob++;
        if (line_matches(glob, has_slash ? path : path_base_name(path), !has_slash))
            return !is_unsafe_to_guard(path);
    }
    return false;
}

bool path_is_left_alone(const char *path)
{
    return path_is_runtime(path) && !is_asked_for(path);
}

enum trace_unwatched path_why_left_alone(const char *path)
{
    if (is_unsafe_to_guard(path))
        return TRACE_UNWATCHED_UNSAFE;
    if (is_library(path) || strcmp(path, LOADER_CACHE) == 0)
        return TRACE_UNWATCHED_LIBRARY;
    return MATCHES_ANY(path, text_past, LOCALE_PARTS) || text_ending(path, "/gconv-modules.cache")
               ? TRACE_UNWATCHED_LOCALE
               : TRACE_UNWATCHED_RUNTIME;
}

bool mapping_is_left_alone(const char *path, int protection, int flags, enum trace_unwatched *why)
{
    /* The loader alone still asks for MAP_DENYWRITE, whatever a library's name. */
    if (flags & MAP_DENYWRITE || strcmp(path, LOADER_CACHE) == 0)
        *why = TRACE_UNWATCHED_LIBRARY;
    else if (protection & PROT_EXEC)
        *why = is_library(path) ? TRACE_UNWATCHED_LIBRARY : TRACE_UNWATCHED_EXECUTABLE;
    else if (flags & MAP_SHARED && protection & PROT_WRITE && !is_asked_for(path) &&
             MATCHES_ANY(path, text_ending, LOCK_SUFFIXES))
        *why = TRACE_UNWATCHED_LOCK;
    /* A package's sources are read, so what it maps is a model or a table. Nobody maps captured
     * output. */
    else if (path_is_left_alone(path) && !is_unnamed(path) &&
             (is_library(path) || !MATCHES_ANY(path, text_past, INSTALLED_PARTS)))
        *why = path_why_left_alone(path);
    else
        return false;
    return true;
}

bool path_is_libc(const char *path)
{
    /* Before 2.34, glibc's files carried its version, and threads and AIO were apart. A sanitizer
     * stands in front of it. */
    static const char *const NAMES[] = {
        "libc.so",    "libc-2.",    "libpthread.so", "libpthread-2.", "librt.so",
        "librt-2.",   "ld-linux",   "ld-2.",         "ld-musl",       "libc.musl",
        "libasan.so", "libtsan.so", "libclang_rt."};
    return MATCHES_ANY(path_base_name(path), text_after, NAMES);
}
