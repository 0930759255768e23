/* Creates an .events file and hands out its segments. */
#include "common/writer/writer.h"
#include "common/clock.h"
#include "common/raw_memory.h"

#include <sys/utsname.h>

static const uint64_t SIZE_SET_AHEAD = 16ULL << 30;

uint64_t trace_file_size_limit(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    raw_syscall(SYS_prlimit64, 0, RLIMIT_FSIZE, 0, &limit);
    return limit.rlim_cur;
}

/* A pid comes again after exec, on reuse and in another namespace; the time tells those apart. */
void trace_file_name(char name[TRACE_NAME_SIZE], const struct trace_file_header *header)
{
    text_format(name, TRACE_NAME_SIZE, "%s-%u-%lu" TRACE_FILE_SUFFIX, header->host, header->pid,
                header->start.realtime_ns);
    for (; *name; name++)
        if (*name == '/')
            *name = '_';
}

static void fill_header(struct trace_file_header *header, const struct trace_writer *parent)
{
    memcpy(header->magic, TRACE_FILE_MAGIC, sizeof header->magic);
    header->version = TRACE_VERSION;
    header->header_size = sizeof *header;
    header->file_size = page_size();
    header->start = clock_anchor_now();
    header->first_id = 1;
    if (parent) {
        text_format(header->parent_file, sizeof header->parent_file, "%s",
                    path_base_name(parent->path));
        header->stamp = parent->header->stamp;
        header->first_id = __atomic_load_n(&parent->next_id, __ATOMIC_RELAXED);
    }

    struct utsname system = {0};
    raw_syscall(SYS_uname, &system);
    text_format(header->host, sizeof header->host, "%s", system.nodename);
}

/* One write makes the first page, so that no kill leaves a header in part. */
static long create_file(const char *path, const struct trace_file_header *header)
{
    static char first_page[LARGEST_PAGE_SIZE]; /* too much for a small stack */
    memcpy(first_page, header, sizeof *header);
    long fd = raw_open(path, O_RDWR | O_CREAT | O_EXCL);
    if (fd < 0)
        return fd;
    raw_syscall(SYS_fchmod, fd, 0600); /* whatever the program's umask */
    /* The lock belongs to the open file, which the mapping keeps. Some file systems have none. */
    raw_syscall(SYS_fcntl, fd, F_OFD_SETLK,
                &((struct flock){.l_type = F_WRLCK, .l_start = TRACE_LOCKED_BYTE, .l_len = 1}));
    long result = raw_syscall(SYS_write, fd, first_page, page_size());
    if (result == (long)page_size())
        result = raw_map(page_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd);
    else if (result >= 0)
        result = -ENOSPC;
    raw_syscall(SYS_close, fd);
    if (raw_failed(result))
        raw_syscall(SYS_unlinkat, AT_FDCWD, path, 0);
    return result;
}

static uint64_t read_stamp(const char *manifest)
{
    char head[TRACE_MANIFEST_HEAD_SIZE] = {0};
    raw_read_file(manifest, head, sizeof head - 1);
    return trace_manifest_stamp(head);
}

/* So that a reader misses the file. Others append too, so this keeps far from the size limit. */
static void enlist(const char *manifest, const char *name, uint64_t size_limit)
{
    long fd = raw_open(manifest, O_WRONLY | O_APPEND);
    if (fd < 0)
        return;
    char line[TRACE_MANIFEST_HEAD_SIZE];
    size_t length = text_format(line, sizeof line, TRACE_MANIFEST_FILE "%s\n", name);
    if (size_limit == RLIM_INFINITY ||
        (uint64_t)raw_syscall(SYS_lseek, fd, 0, SEEK_END) < size_limit / 2)
        raw_syscall(SYS_write, fd, line, length);
    raw_syscall(SYS_close, fd);
}

static const char *path_in(char *buffer, const char *folder, const char *name)
{
    text_format(buffer, PATH_MAX, "%s/%s", folder, name);
    return buffer;
}

int trace_writer_open(struct trace_writer *writer, const char *folder,
                      const struct trace_file_header *identity, const struct trace_writer *parent)
{
    struct trace_file_header header = *identity;
    char path[PATH_MAX], name[TRACE_NAME_SIZE];
    fill_header(&header, parent);
    trace_file_name(name, &header);
    uint64_t size_limit = trace_file_size_limit();
    if (size_limit < page_size())
        return -EFBIG;
    if (strlen(folder) + 1 + strlen(name) >= PATH_MAX)
        return -ENAMETOOLONG;
    if (!parent)
        header.stamp = read_stamp(path_in(path, folder, TRACE_MANIFEST_NAME));
    long mapping = create_file(path_in(path, folder, name), &header);
    if (raw_failed(mapping))
        return mapping;

    trace_writer_close(writer);
    path_in(writer->path, folder, name);
    if (header.stamp)
        enlist(path_in(path, folder, TRACE_MANIFEST_NAME), name, size_limit);
    writer->header = (struct trace_file_header *)mapping;
    writer->frontier = (uint8_t *)mapping;
    writer->next_id = header.first_id;
    writer->growth_lock = (struct lock){0};
    writer->first_segment_taken = false;
    writer->reserved_size = page_size();
    return 0;
}

static void release_frontier(struct trace_writer *writer)
{
    if (writer->frontier != (uint8_t *)writer->header)
        raw_free(writer->frontier, page_size());
}

void trace_writer_close(struct trace_writer *writer)
{
    if (!writer->header)
        return;
    release_frontier(writer);
    raw_free(writer->header, page_size());
    writer->header = NULL;
}

uint32_t trace_writer_new_id(struct trace_writer *writer)
{
    return __atomic_fetch_add(&writer->next_id, 1, __ATOMIC_RELAXED);
}

static bool extend_file(struct trace_writer *writer, uint64_t size)
{
    if (size <= writer->reserved_size)
        return true;
    if (size > trace_file_size_limit() || raw_syscall(SYS_truncate, writer->path, size) != 0)
        return false;
    writer->reserved_size = size;
    return true;
}

void trace_writer_extend_ahead(struct trace_writer *writer)
{
    LOCKED(&writer->growth_lock);
    if (writer->reserved_size == writer->header->file_size)
        extend_file(writer, writer->reserved_size + SIZE_SET_AHEAD);
}

/* Without this, a store to the mapping raises SIGBUS on a full disk. */
static bool reserve_disk(uint8_t *segment, size_t size)
{
    long result = raw_syscall(SYS_madvise, segment, size, RAW_POPULATE_WRITE);
    if (result != -EINVAL)
        return result == 0;
    /* Before Linux 5.14: the kernel adds 0 to a word of each page, and fails where we would die. */
    for (uint8_t *page = segment; page < segment + size; page += page_size())
        if (raw_syscall(SYS_futex, page, FUTEX_WAKE_OP_PRIVATE, 0, 0, page,
                        FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) < 0)
            return false;
    return true;
}

/*
 * Maps the file again from `page` on, which lies at `offset`. mremap from a size of 0 needs no
 * descriptor and no right to the file, but emulators refuse it.
 */
static uint8_t *map_again(struct trace_writer *writer, const uint8_t *page, uint64_t offset,
                          size_t size)
{
    void *place = raw_allocate(size);
    if (!place)
        return NULL;
    long mapping = writer->maps_by_path ? -EINVAL
                                        : raw_syscall(SYS_mremap, page, 0, size,
                                                      MREMAP_MAYMOVE | MREMAP_FIXED, place);
    long fd = mapping == -EINVAL || mapping == -ENOMEM ? raw_open(writer->path, O_RDWR) : -1;
    if (fd >= 0) {
        mapping = raw_syscall(SYS_mmap, place, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                              fd, offset);
        raw_syscall(SYS_close, fd);
        writer->maps_by_path |= !raw_failed(mapping) && offset == 0;
    }
    if (raw_failed(mapping))
        raw_free(place, size);
    return raw_failed(mapping) ? NULL : (uint8_t *)mapping;
}

static struct trace_segment_header *take_first_segment(struct trace_writer *writer)
{
    uint8_t *page = map_again(writer, (uint8_t *)writer->header, 0, page_size());
    return page ? (struct trace_segment_header *)(page + sizeof *writer->header) : NULL;
}

static struct trace_segment_header *append_segment(struct trace_writer *writer, size_t size)
{
    uint64_t offset = writer->header->file_size;
    if (!extend_file(writer, offset + size))
        return NULL;
    uint8_t *window = map_again(writer, writer->frontier, offset - page_size(), page_size() + size);
    if (!window)
        return NULL;
    uint8_t *segment = window + page_size(), *frontier = NULL;
    raw_free(window, page_size());
    if (!reserve_disk(segment, size) ||
        !(frontier = map_again(writer, segment + size - page_size(), offset + size - page_size(),
                               page_size()))) {
        raw_free(segment, size);
        return NULL;
    }
    release_frontier(writer);
    writer->frontier = frontier;
    return (struct trace_segment_header *)segment;
}

static void start_segment(struct trace_segment_header *segment, size_t size)
{
    segment->size = size;
    segment->used = sizeof *segment;
    __atomic_store_n(&segment->magic, TRACE_SEGMENT_MAGIC, __ATOMIC_RELEASE);
}

struct trace_segment_header *trace_segment_acquire(struct trace_writer *writer, size_t size)
{
    struct trace_segment_header *segment = NULL;
    const size_t first_size = page_size() - sizeof *writer->header;
    LOCKED(&writer->growth_lock);
    if (!writer->first_segment_taken && (segment = take_first_segment(writer))) {
        writer->first_segment_taken = true;
        start_segment(segment, first_size);
        if (size > first_size) {
            trace_segment_release(segment);
            segment = NULL;
        }
    }
    if (!segment && writer->first_segment_taken &&
        (segment = append_segment(writer, page_up(size)))) {
        start_segment(segment, page_up(size));
        __atomic_fetch_add(&writer->header->file_size, segment->size, __ATOMIC_RELEASE);
    }
    return segment;
}

void trace_segment_release(struct trace_segment_header *segment)
{
    raw_free((void *)page_down((uintptr_t)segment), page_up(segment->size));
}
