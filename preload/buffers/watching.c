#include "preload/buffers/buffers.h"

static __thread struct guard first_fill, last_fill;

static void watch_filled(struct thread *thread, int fd, struct guard buffer)
{
    const char *problem = guards_buffer_filled(buffer);
    struct stat status;
    if (!problem) {
        first_fill = first_fill.file ? first_fill : buffer;
        last_fill = buffer;
    } else if (file_describe(fd, &status, thread->path)) {
        gap_unwatched(thread->path, problem);
    }
}

void watching_after_read(const struct call *call, int fd, const struct trace_read *read)
{
    uintptr_t target = call->frame->arguments[1];
    struct iovec part = {(void *)target, read->length};
    if (session.load_mode == TRACE_LOADS_OFF)
        return;
    supervisor_before_guarding(thread_current());
    imports_hook();
    for (uint64_t done = 0, i = 0; done < read->length; i++) {
        if (!call->info->size_arg && !host_copy_in(&part, target + i * sizeof part, sizeof part))
            return;
        size_t filled = part.iov_len < read->length - done ? part.iov_len : read->length - done;
        watch_filled(call->thread, fd,
                     (struct guard){.start = (uintptr_t)part.iov_base,
                                    .end = (uintptr_t)part.iov_base + filled,
                                    .offset = read->offset + done,
                                    .file = read->file});
        done += filled;
    }
}

void watching_forget_fills(void)
{
    first_fill.file = 0;
}

void watching_widen_fills(uintptr_t start, uintptr_t end)
{
    struct guard head = first_fill, tail = last_fill;
    if (!head.file || head.start < start || tail.end > end || head.offset < head.start - start)
        return;
    head.offset -= head.start - start;
    head.end = head.start;
    head.start = start;
    tail.offset += tail.end - tail.start;
    tail.start = tail.end;
    tail.end = end;
    const char *at_head = guards_buffer_filled(head), *at_tail = guards_buffer_filled(tail);
    if (at_head || at_tail)
        gap_unwatched(NULL, at_head ? at_head : at_tail);
}

struct watch {
    struct thread *thread;
    uint64_t address, length, offset;
    uint32_t file;
};

/* Leaves the path in the thread's scratch space. */
static bool parse_request(uintptr_t request, struct watch *watch)
{
    char numbers[3 * sizeof LARGEST_NUMBER + 1];
    uint64_t *const fields[] = {&watch->address, &watch->length, &watch->offset};
    const char *rest = numbers;
    if (!host_copy_string_in(numbers, request, sizeof numbers))
        return false;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!(rest = text_parse_number(rest, fields[i])) || *rest++ != '/')
            return false;
    return watch->address < INT64_MAX && watch->length < INT64_MAX - watch->address &&
           watch->offset < INT64_MAX - watch->length &&
           host_copy_string_in(watch->thread->path, request + (rest - numbers), PATH_MAX);
}

/* The file need not exist here: the program may have fetched the bytes from elsewhere. */
static bool find_file(const struct watch *watch, struct stat *status, char path[PATH_MAX])
{
    if (file_describe_named(AT_FDCWD, watch->thread->path, status, path))
        return file_is_traced(status);
    *status = (struct stat){.st_mode = S_IFREG, .st_size = watch->offset + watch->length};
    return path_make_absolute(watch->thread->path, path);
}

/* On the work stack, for its room. Leaves the resolved path in the thread's scratch space. */
static void define_file(void *argument)
{
    struct watch *watch = argument;
    struct trace_stream *stream = thread_stream(watch->thread);
    struct stat status = {0};
    char path[PATH_MAX];
    if (!stream || !find_file(watch, &status, path))
        return;
    uint64_t size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : UINT64_MAX;
    uint64_t held = size > watch->offset ? size - watch->offset : 0;
    watch->length = MIN(watch->length, held);
    watch->file = file_define(stream, &status, path);
    memcpy(watch->thread->path, path, strlen(path) + 1);
}

static const char *start_watch(struct watch *watch)
{
    host_on_work_stack(define_file, watch);
    if (!watch->file)
        return "readscope_watch needs a regular file";
    supervisor_before_guarding(thread_current());
    imports_hook();
    return guards_buffer_filled((struct guard){.start = watch->address,
                                               .end = watch->address + watch->length,
                                               .offset = watch->offset,
                                               .file = watch->file});
}

void watching_requested(struct thread *thread, uintptr_t request)
{
    struct watch watch = {.thread = thread};
    if (session.load_mode == TRACE_LOADS_OFF)
        return;
    if (!parse_request(request, &watch)) {
        gap_unwatched(NULL, "a request to watch it could not be understood");
        return;
    }
    guards_stored(watch.address, watch.length);
    const char *problem = thread->path[0] ? start_watch(&watch) : NULL;
    if (problem)
        gap_unwatched(thread->path, problem);
    guards_release_idle_pages();
}
