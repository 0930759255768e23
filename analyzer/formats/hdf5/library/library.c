#define LIBHDF5_KEEP_NAMES
#include "analyzer/formats/hdf5/library/library.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdlib.h>

#define refuse(error, ...)                                                                         \
    (g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, __VA_ARGS__), false)

/* How each libhdf5 words what a later one wrote. */
#define NEWER_FORMAT "(bad|wrong|unknown|invalid).* version|unknown datatype class"

enum {
    MOST_NAMES = 3
};

struct libhdf5_symbols libhdf5;
static char version[40];

static const struct {
    void **address;
    const char *names[MOST_NAMES]; /* the first that the library has counts */
    bool is_optional;
} SYMBOLS[] = {
#define SYMBOL(name) {(void **)&libhdf5.name, {#name}, false},
#define OPTIONAL(name, ...) {(void **)&libhdf5.name, {#name, __VA_ARGS__}, true},
#define RENAMED(name, ...) {(void **)&libhdf5.name, {__VA_ARGS__}, false},
#include "analyzer/formats/hdf5/library/symbols.inc"
};

/* The names are those of a plain build, of Debian's, and of the copy in h5py's wheel. */
static char *find_in_folder(const char *folder)
{
    g_autoptr(GString) pattern = g_string_new(NULL);
    for (const char *c = folder; *c; c++)
        g_string_append_printf(pattern, *c == '/' ? "%c" : "\\%c", *c);
    g_string_append(pattern, "{,/lib,/lib64}/libhdf5{,_serial,-*}.so*");
    glob_t found;
    char *path = glob(pattern->str, GLOB_BRACE, NULL, &found) ? NULL : g_strdup(found.gl_pathv[0]);
    globfree(&found);
    return path;
}

/* Global, so that filter plugins which are not linked with a libhdf5 find this one. */
static void *open_library(const char *place, GError **error)
{
    const int mode = RTLD_NOW | RTLD_GLOBAL;
    if (!*place) {
        g_autofree char *carried = /* by a wheel */
            g_strconcat("$ORIGIN/../../lib/readscope", strrchr("/" LIBHDF5_OF_BUILD, '/'), NULL);
        const char *const USUAL[] = {carried, LIBHDF5_OF_BUILD, "libhdf5.so", "libhdf5_serial.so"};
        void *library = NULL;
        for (size_t i = 0; i < G_N_ELEMENTS(USUAL) && !library; i++)
            library = dlopen(USUAL[i], mode);
        if (!library)
            (void)refuse(error, "cannot load %s; name a libhdf5 with --libhdf5", LIBHDF5_OF_BUILD);
        return library;
    }
    g_autofree char *path = g_file_test(place, G_FILE_TEST_IS_DIR)
                                ? find_in_folder(place)
                                : g_canonicalize_filename(place, NULL);
    bool exists = path && g_file_test(path, G_FILE_TEST_IS_REGULAR);
    void *library = exists ? dlopen(path, mode) : NULL;
    if (!library)
        (void)refuse(error, "--libhdf5 %s: %s", place,
                     exists ? dlerror() : "not a library, nor a folder with libhdf5 in it");
    return library;
}

bool libhdf5_load(const char *place, GError **error)
{
    /* The helpers write only files of their own, and must read where locks are not to be had. */
    setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
    void *library = open_library(place, error);
    if (!library)
        return false;
    const char *missing = NULL, *name = *place ? place : "the default of --libhdf5";
    for (size_t i = 0; i < G_N_ELEMENTS(SYMBOLS); i++) {
        void **address = SYMBOLS[i].address;
        for (int n = 0; n < MOST_NAMES && SYMBOLS[i].names[n] && !*address; n++)
            *address = dlsym(library, SYMBOLS[i].names[n]);
        if (!*address && !SYMBOLS[i].is_optional && !missing)
            missing = SYMBOLS[i].names[0];
    }
    unsigned major, minor, release;
    if (!libhdf5.H5get_libversion || libhdf5.H5get_libversion(&major, &minor, &release) < 0)
        return refuse(error, "%s: this library is not libhdf5", name);
    g_snprintf(version, sizeof version, "%u.%u.%u", major, minor, release);
    if (major != 2 && (major != 1 || minor < 10))
        return refuse(error, "%s: libhdf5 is %s, and must be from 1.10 to 2.x", name, version);
    if (missing)
        return refuse(error, "%s: this build of libhdf5 %s lacks %s", name, version, missing);
    libhdf5.H5open();
    libhdf5.H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return true;
}

const char *libhdf5_version(void)
{
    return version;
}

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *error, void *text)
{
    if (depth == 0)
        *(char **)text = g_strdup(error->desc);
    return 0;
}

char *libhdf5_failure(void)
{
    char *text = NULL;
    libhdf5.H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &text);
    if (!text || !g_regex_match_simple(NEWER_FORMAT, text, 0, 0))
        return text;
    g_autofree char *words = text;
    return g_strdup_printf("%s. The file seems to have a newer format, such as HDF5 2.0's, than "
                           "libhdf5 %s knows; name a newer library with --libhdf5",
                           words, version);
}
