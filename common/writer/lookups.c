#include "common/writer/lookups.h"

#include "common/secrets.h"

enum {
    MOST_LINKS = 40,                     /* as in the kernel */
    FOLDER_TRUSTED_NS = 2 * 1000 * 1000, /* a link in it may be changed */
    POPULATE_READ = 22,                  /* MADV_POPULATE_READ, since Linux 5.14 */
};

static size_t without_last_part(const char *path, size_t length)
{
    while (length && path[--length] != '/')
        ;
    return length;
}

/*
 * Walks `rest` from the resolved `path`, which is empty for the root. It asks about links while
 * `links` lasts, and never within /proc, where the tracer would find itself. Unlike realpath it
 * goes on past what is missing, and holds no descriptor.
 */
static void walk(char path[PATH_MAX], const char *rest, unsigned links, char spare[2][PATH_MAX])
{
    size_t length = strlen(path);
    for (size_t size; *rest; rest += size + (rest[size] == '/'), path[length] = '\0') {
        for (size = 0; rest[size] && rest[size] != '/';)
            size++;
        if (size == 2 && text_after(rest, ".."))
            length = without_last_part(path, length);
        if (!size || (size <= 2 && rest[0] == '.' && rest[size - 1] == '.') ||
            length + size + 2 > PATH_MAX)
            continue;
        path[length] = '/';
        memcpy(path + length + 1, rest, size);
        path[length += size + 1] = '\0';
        if (!links || text_after(path, "/proc/"))
            continue;
        char *target = spare[links % 2];
        long got = raw_syscall(SYS_readlinkat, AT_FDCWD, path, target, PATH_MAX - 1);
        links = got > 0 ? links - 1 : got == -EINVAL ? links : 0;
        if (got <= 0)
            continue;
        length = *target == '/' ? 0 : without_last_part(path, length);
        text_format(target + got, PATH_MAX - got, "%s", rest + size);
        rest = target + (*target == '/');
        size = 0;
    }
}

static bool name_descriptor(int pid, int fd, char path[PATH_MAX])
{
    char link[64];
    size_t start = pid ? text_format(link, sizeof link, "/proc/%u/", pid)
                       : text_format(link, sizeof link, "/proc/thread-self/");
    text_format(link + start, sizeof link - start, fd == AT_FDCWD ? "cwd" : "fd/%u", fd);
    long length = raw_syscall(SYS_readlinkat, AT_FDCWD, link, path, PATH_MAX - 1);
    path[length > 1 ? length : 0] = '\0';
    return length > 0;
}

/* Most lookups are in the folder of the one before. */
static void resolve(struct lookup_names *names, const struct lookup *lookup, const char *base,
                    bool follows_last)
{
    char *given = names->given, *last = (char *)path_base_name(given), first = *last;
    *last = '\0';
    uint64_t hash = text_hash(text_hash(1, base), given);
    if (hash != names->folder_hash || lookup->time_ns - names->folder_ns > FOLDER_TRUSTED_NS) {
        text_format(names->folder, PATH_MAX, "%s", base);
        walk(names->folder, given, MOST_LINKS, names->spare);
        names->folder_hash = hash;
        names->folder_ns = lookup->time_ns;
    }
    *last = first;
    text_format(names->texts, PATH_MAX, "%s", names->folder);
    walk(names->texts, last, follows_last ? MOST_LINKS : 0, names->spare);
}

static void hide_secrets(const struct trace_stream *stream, char *path)
{
    hide_secrets_of_url(path);
    if (stream->writer->header && stream->writer->header->flags & TRACE_RECORDS_REQUESTS)
        hide_query_of_name(path);
}

static uint32_t name_id(struct lookup_names *names, struct trace_stream *stream,
                        const char *opened_as, bool by_loader)
{
    char *path = names->texts;
    if (!*path)
        text_format(path, PATH_MAX, "/");
    hide_secrets(stream, path);
    size_t size = strlen(path);
    uint64_t hash = text_hash(1, path);
    if (opened_as && *opened_as && strcmp(opened_as, path) != 0) {
        memmove(path + size + 1, opened_as, strlen(opened_as) + 1);
        hide_secrets(stream, path + size + 1);
        hash = text_hash(hash, path + size + 1);
        size += 1 + strlen(path + size + 1);
    }
    __auto_type recent = &names->recent[(hash ^ hash >> 32) % RECENT_NAMES];
    if (recent->hash != hash || !recent->id) {
        struct trace_name_note note = {trace_writer_new_id(stream->writer), by_loader};
        recent->hash = hash;
        recent->id =
            trace_write_note(stream, TRACE_TAG_NAME, &note, sizeof note, path, size) ? note.id : 0;
    }
    return recent->id;
}

static uint64_t flags_of(const struct lookup *lookup)
{
    uint64_t flags = lookup->info->flags_arg ? lookup->arguments[lookup->info->flags_arg] : 0;
    if (lookup->info == &syscall_table[SYS_openat2] &&
        !lookup->copy_in(&flags, flags, sizeof flags))
        return 0;
    return lookup->info == &syscall_table[SYS_lstat] ? AT_SYMLINK_NOFOLLOW : flags;
}

static bool name_path(struct lookup_names *names, const struct lookup *lookup, char *as_given,
                      bool *is_installed)
{
    const struct syscall_info *info = lookup->info;
    uint64_t flags = flags_of(lookup);
    bool opens = info->act == TRACE_ACT_OPEN;
    if ((opens && lookup->result >= 0 && (flags & O_TMPFILE) == O_DIRECTORY) ||
        !lookup->copy_string_in(names->given, lookup->arguments[info->path_arg], PATH_MAX) ||
        !*names->given || text_after(names->given, "/dev/null/"))
        return false;
    *as_given = '\0';
    if (*names->given != '/' &&
        !name_descriptor(lookup->pid, info->path_arg ? lookup->arguments[0] : AT_FDCWD, as_given))
        text_format(as_given, PATH_MAX, "/(no path)");

    /* An interpreter looks up thousands of its own files, and nobody asks for those by name. */
    *is_installed = path_is_installed(*as_given ? as_given : names->given);
    if (!*is_installed)
        resolve(names, lookup, as_given,
                lookup->result != -ENOENT && !(flags & (opens ? O_NOFOLLOW : AT_SYMLINK_NOFOLLOW)));
    walk(as_given, names->given, 0, names->spare);
    if (*is_installed)
        text_format(names->texts, PATH_MAX, "%s", as_given);
    return true;
}

bool lookup_describe(struct lookup_names *names, struct trace_stream *stream,
                     const struct lookup *lookup, struct trace_act *act, bool *is_installed)
{
    char *as_given = names->texts + PATH_MAX;
    long error = lookup->result < 0 ? -lookup->result : 0;
    /* From 512 the kernel is about to make the call again. */
    if (error == EFAULT || error == EBADF || error == EINTR || error == ENOSYS || error >= 512)
        return false;
    if (lookup->info->act == TRACE_ACT_LIST) {
        if (error || !name_descriptor(lookup->pid, lookup->arguments[0], names->texts))
            return false;
        *is_installed = path_is_installed(names->texts);
    } else if (!name_path(names, lookup, as_given, is_installed)) {
        return false;
    }
    act->kind = lookup->info->act;
    act->status = error;
    act->file = name_id(names, stream, act->kind == TRACE_ACT_OPEN && !error ? as_given : NULL,
                        lookup->by_loader);
    return act->file;
}

bool prefetch_of_file(long number, const long arguments[6], int *fd, struct trace_act *act)
{
    bool maps = number == SYS_mmap;
    if (maps ? arguments[3] & MAP_ANONYMOUS || !(arguments[3] & (MAP_POPULATE | MAP_LOCKED))
             : number != SYS_readahead &&
                   (number != SYS_fadvise64 || (int)arguments[3] != POSIX_FADV_WILLNEED))
        return false;
    *fd = arguments[maps ? 4 : 0];
    uint64_t length = arguments[maps ? 1 : 2];
    *act = (struct trace_act){.kind = TRACE_ACT_PREFETCH,
                              .call = maps                      ? TRACE_CALL_MMAP
                                      : number == SYS_readahead ? TRACE_CALL_READAHEAD
                                                                : TRACE_CALL_FADVISE,
                              .offset = arguments[maps ? 5 : 1],
                              .length = length ? length : UINT64_MAX};
    return true;
}

bool prefetch_of_memory(long number, const long arguments[6])
{
    int advice = arguments[2];
    return number == SYS_mlock ||
           (number == SYS_madvise &&
            (advice == MADV_WILLNEED || advice == POPULATE_READ || advice == POPULATE_READ + 1));
}

void prefetch_clip(struct trace_act *act, const struct stat *status)
{
    uint64_t size = S_ISREG(status->st_mode) ? status->st_size : INT64_MAX;
    act->length = act->offset < size ? MIN(act->length, size - act->offset) : 0;
}
