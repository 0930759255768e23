/* Sets up the environment that makes a command load libreadscope.so. */
#include "analyzer/record/session.h"

#include "common/settings.h"

/* The loader splits LD_PRELOAD at spaces and colons, and expands what follows a dollar sign. */
#define NOT_FOR_PRELOAD " :$"

/* Others may read it, as a child that changes user must, but only its owner may write. */
static bool make_own_folder(const char *path)
{
    struct stat status;
    if (mkdir(path, 0755) == 0)
        chmod(path, 0755);
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

/* A wheel's shim looks for them beside the name that it was loaded by. */
static bool link_carried_libraries(const char *shim, const char *folder)
{
    g_autofree char *beside = g_path_get_dirname(shim);
    g_autofree char *libraries = g_build_filename(beside, "readscope", NULL);
    g_autofree char *link = g_build_filename(folder, "readscope", NULL);
    return !g_file_test(libraries, G_FILE_TEST_IS_DIR) || symlink(libraries, link) == 0 ||
           errno == EEXIST;
}

/* The link stays, because the command's descendants may need it after `record` has gone. */
static char *link_from_plain_path(const char *shim, GError **error)
{
    const char *temporary = g_get_tmp_dir();
    if (strpbrk(temporary, NOT_FOR_PRELOAD) || !g_path_is_absolute(temporary))
        temporary = "/tmp";
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, shim, -1);
    g_autofree char *folder =
        g_strdup_printf("%s/readscope-%u-%.12s", temporary, geteuid(), digest);
    g_autofree char *link = g_build_filename(folder, SHIM_LIBRARY_NAME, NULL);
    if (make_own_folder(folder) && (symlink(shim, link) == 0 || errno == EEXIST)) {
        g_autofree char *target = g_file_read_link(link, NULL);
        if (g_strcmp0(target, shim) == 0 && link_carried_libraries(shim, folder))
            return g_steal_pointer(&link);
    }
    return fail_null(error,
                     "%s: LD_PRELOAD cannot hold this path, and no link to it can be made in %s; "
                     "set TMPDIR, or use --engine ptrace",
                     shim, folder);
}

static char *loadable_shim(GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *shim = installed_file_find(SHIM_LIBRARY_NAME, &cause);
    if (!shim)
        return fail_null(error, "%s; install it, or use --engine ptrace", cause->message);
    return strpbrk(shim, NOT_FOR_PRELOAD) ? link_from_plain_path(shim, error)
                                          : g_steal_pointer(&shim);
}

/* A value of 0 leaves the variable out. */
static char **set_number(char **environment, const char *name, uint64_t value)
{
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, value);
    return value ? g_environ_setenv(environment, name, text, TRUE)
                 : g_environ_unsetenv(environment, name);
}

static char **add_preload(char **environment, const char *library)
{
    const char *before = g_environ_getenv(environment, "LD_PRELOAD");
    g_autofree char *list = before ? g_strconcat(before, ":", library, NULL) : g_strdup(library);
    return g_environ_setenv(environment, "LD_PRELOAD", list, TRUE);
}

char **shim_environment(const struct engine_settings *settings, const struct program *program,
                        GError **error)
{
    g_autofree char *shim = loadable_shim(error);
    if (!shim)
        return NULL;
    char **environment = g_get_environ();
    if (*program->file.sanitizer_runtime)
        environment = add_preload(environment, program->file.sanitizer_runtime);
    environment = add_preload(environment, shim);
    environment =
        set_number(environment, ENV_PRELOAD_ADDED, *program->file.sanitizer_runtime ? 2 : 0);
    environment = g_environ_setenv(environment, ENV_OUTPUT, settings->folder, TRUE);
    environment =
        g_environ_setenv(environment, ENV_LOADS, load_mode_name(settings->load_mode), TRUE);
    environment = set_number(environment, ENV_BUFFERS, settings->buffer_threshold);
    environment = g_environ_setenv(environment, ENV_WATCH, watched_globs, TRUE);
    environment = g_environ_unsetenv(environment, ENV_SERVER);
    environment = set_number(environment, ENV_HTTP, settings->http);
    environment = set_number(environment, ENV_STACKS, settings->stacks);
    environment = set_number(environment, ENV_ORIGIN, settings->origin);
    return set_number(environment, ENV_DEADLINE, settings->deadline_ns);
}
