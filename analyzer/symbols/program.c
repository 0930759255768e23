#include "analyzer/symbols/program.h"

/* Returns 0, or why the file cannot be executed. */
static int execution_error(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : EACCES;
    return faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) == 0 ? 0 : errno;
}

static char *search_path(const char *name, int *cause)
{
    const char *path = g_getenv("PATH");
    g_auto(GStrv) folders = g_strsplit(!path ? "/bin:/usr/bin" : *path ? path : ".", ":", 0);
    *cause = ENOENT;
    for (char **folder = folders; *folder && *name; folder++) {
        g_autofree char *candidate = g_strconcat(**folder ? *folder : ".", "/", name, NULL);
        if (execution_error(candidate) == 0)
            return g_steal_pointer(&candidate);
        if (g_file_test(candidate, G_FILE_TEST_IS_REGULAR))
            *cause = EACCES;
    }
    return NULL;
}

char *program_find(const char *name, int *exit_code, GError **error)
{
    bool is_path = strchr(name, '/');
    int cause = is_path ? execution_error(name) : 0;
    char *path = !is_path ? search_path(name, &cause) : cause ? NULL : g_strdup(name);
    if (path)
        return path;
    *exit_code = cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    if (cause == ENOENT)
        error_set(error, ERROR_INPUT, "%s: command not found", name);
    else
        error_set(error, ERROR_INPUT, "%s: cannot run it: %s", name, g_strerror(cause));
    return NULL;
}

static void require_interpreter(struct program *program, const char *path)
{
    if (*path && !*program->missing_interpreter && execution_error(path) != 0)
        g_strlcpy(program->missing_interpreter, path, PATH_MAX);
}

/* Looks through "env NAME". */
static void meet_interpreter(void *program, char path[PATH_MAX], char *arguments)
{
    arguments[strcspn(arguments, "\n")] = '\0';
    char *rest;
    const char *name = strtok_r(arguments, " \t", &rest);
    if (g_strcmp0(name, "-S") == 0)
        name = strtok_r(NULL, " \t", &rest);
    int ignored;
    g_autofree char *found =
        name && g_str_has_suffix(path, "/env") ? program_find(name, &ignored, NULL) : NULL;
    if (found)
        g_strlcpy(path, found, PATH_MAX);
    require_interpreter(program, path);
}

struct program *program_inspect(const char *path)
{
    struct program *program = g_new0(struct program, 1);
    const struct executable_host host = {program, meet_interpreter, .thorough = true};
    g_strlcpy(program->executable, path, PATH_MAX);
    executable_inspect(&host, AT_FDCWD, program->executable, &program->file);
    require_interpreter(program, program->file.loader);

    program->reason = executable_reason(program->file.kind);
    program->gap = executable_gap(program->file.kind);
    /* Under any other tracer than root's the kernel withholds privileges. */
    bool would_change = program->file.kind == EXECUTABLE_PRIVILEGED && geteuid() != 0;
    program->engine = program->gap && !would_change ? ENGINE_PTRACE : ENGINE_PRELOAD;
    return program;
}
