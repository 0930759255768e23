#include "analyzer/record/program.h"

#include "analyzer/record/elf_traits.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    SHEBANG_SIZE = 256, /* as much as the kernel reads */
    SCRIPT_DEPTH = 5,
};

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

/* The program that a "#!" line names, looking through "env NAME"; NULL if there is no such line. */
static char *script_interpreter(int fd)
{
    char line[SHEBANG_SIZE + 1] = {0};
    if (pread(fd, line, SHEBANG_SIZE, 0) < 3 || !g_str_has_prefix(line, "#!"))
        return NULL;
    line[strcspn(line, "\n")] = '\0';
    char *rest;
    const char *interpreter = strtok_r(line + 2, " \t", &rest);
    if (interpreter && g_str_has_suffix(interpreter, "/env")) {
        const char *name = strtok_r(NULL, " \t", &rest);
        if (g_strcmp0(name, "-S") == 0)
            name = strtok_r(NULL, " \t", &rest);
        int ignored;
        char *found = name ? program_find(name, &ignored, NULL) : NULL;
        if (found)
            return found;
    }
    return g_strdup(interpreter);
}

/* The loader then ignores LD_PRELOAD. */
static bool gains_privilege(const char *path)
{
    struct stat status;
    struct statvfs mount;
    if (stat(path, &status) != 0 || (statvfs(path, &mount) == 0 && mount.f_flag & ST_NOSUID))
        return false;
    return (status.st_mode & S_ISUID && status.st_uid != getuid()) ||
           (status.st_mode & S_ISGID && status.st_mode & S_IXGRP && status.st_gid != getgid()) ||
           (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
}

static void needs_ptrace(struct program *program, enum trace_gap gap, const char *reason)
{
    program->engine = ENGINE_PTRACE;
    program->reason = reason;
    program->escapes_shim = true;
    program->gap = gap;
}

static void judge(struct program *program, const struct elf_traits *traits)
{
    if (gains_privilege(program->executable)) {
        needs_ptrace(program, TRACE_GAP_SETUID_PROGRAM, "gains privileges as it starts");
        /* Under any other tracer the kernel withholds them, which would change the program. */
        if (geteuid() != 0)
            program->engine = ENGINE_PRELOAD;
    } else if (traits->is_32_bit) {
        needs_ptrace(program, TRACE_GAP_FOREIGN_PROGRAM, "is a 32-bit program");
    } else if (traits->is_go) {
        needs_ptrace(program, TRACE_GAP_FOREIGN_PROGRAM, "is written in Go");
    } else if (traits->is_static) {
        needs_ptrace(program, TRACE_GAP_STATIC_PROGRAM, "is linked statically");
    } else if (traits->loader && strstr(traits->loader, "ld-musl")) {
        needs_ptrace(program, TRACE_GAP_FOREIGN_PROGRAM, "uses musl as its C library");
    }
}

static void require_interpreter(struct program *program, const char *path)
{
    if (path && !program->missing_interpreter && execution_error(path) != 0)
        program->missing_interpreter = g_strdup(path);
}

struct program *program_inspect(const char *path)
{
    struct program *program = g_new0(struct program, 1);
    program->executable = g_strdup(path);
    program->engine = ENGINE_PRELOAD;
    program->reason = "is linked dynamically";

    struct elf_traits traits = {0};
    for (int depth = 0; depth < SCRIPT_DEPTH; depth++) {
        int fd = open(program->executable, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (fd < 0)
            break;
        char *interpreter = script_interpreter(fd);
        if (!interpreter)
            traits = elf_traits_read(fd);
        close(fd);
        if (!interpreter)
            break;
        require_interpreter(program, interpreter);
        g_free(program->executable);
        program->executable = interpreter;
    }
    judge(program, &traits);
    require_interpreter(program, traits.loader);
    program->sanitizer_runtime = traits.sanitizer_runtime;
    g_free(traits.loader);
    return program;
}

void program_free(struct program *program)
{
    g_free(program->executable);
    g_free(program->sanitizer_runtime);
    g_free(program->missing_interpreter);
    g_free(program);
}
