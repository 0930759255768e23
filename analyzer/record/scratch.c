#include "analyzer/record/scratch.h"

#include <ftw.h>
#include <spawn.h>

static const int OPEN_FOLDERS = 4;

struct scratch_folder *scratch_folder_new(GError **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "readscope-XXXXXX", NULL);
    if (!g_mkdtemp(path))
        return fail_null(error, "%s: cannot hold a temporary trace: %s; set TMPDIR",
                         g_get_tmp_dir(), g_strerror(errno));
    return on_heap((struct scratch_folder){g_strdup(path), g_build_filename(path, "trace", NULL)});
}

static char guarded_path[PATH_MAX];

/* nftw allocates, which a signal handler must not, so another process does the work. */
static void remove_and_end(int number)
{
    char *const command[] = {"rm", "-rf", "--", guarded_path, NULL};
    pid_t pid;
    if (*guarded_path && posix_spawn(&pid, "/bin/rm", NULL, NULL, command, environ) == 0)
        waitpid(pid, NULL, 0);
    raise(number);
}

void scratch_folder_guard(const struct scratch_folder *folder)
{
    static const int SIGNALS[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
    if (!folder || strlen(folder->path) >= sizeof guarded_path)
        return;
    g_strlcpy(guarded_path, folder->path, sizeof guarded_path);
    struct sigaction before, action = {.sa_handler = remove_and_end, .sa_flags = SA_RESETHAND};
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNALS); i++)
        if (sigaction(SIGNALS[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(SIGNALS[i], &action, NULL);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void scratch_folder_keep(struct scratch_folder *folder)
{
    *guarded_path = '\0';
    free_all(folder->trace, folder->path, folder);
}

void scratch_folder_free(struct scratch_folder *folder)
{
    if (!folder)
        return;
    nftw(folder->path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    scratch_folder_keep(folder);
}
