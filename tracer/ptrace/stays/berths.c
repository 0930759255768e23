/* The runtime's memory in a process, and the records that threads write there. */
#include "tracer/ptrace/stays/stays.h"

enum {
    ARENA_MAPPING_SIZE = RUNTIME_ARENA_SIZE + RUNTIME_STACK_SIZE, /* so that it can be aligned */
    ROOM_LEFT_UNDER_LIMITS = 256 << 20,
};

GQueue berths_in_use = G_QUEUE_INIT;

bool stays_are_possible(const struct engine_settings *settings)
{
    return settings->load_mode != TRACE_LOADS_STEP;
}

size_t stays_code_size(const struct engine_settings *settings)
{
    return stays_are_possible(settings) && tracer_may_leave(settings) ? image_size() : 0;
}

struct stays *stays_of(struct space *space)
{
    return space->stays = space->stays ?: g_new0(struct stays, 1);
}

static size_t exchange_size(void)
{
    return page_up(sizeof(struct runtime_exchange));
}

/* A child starts with no runtime, and so shares no exchange with its parent. */
static bool keep_from_children(struct task *task, uintptr_t start, size_t size)
{
    return inject_call(task, SYS_madvise, start, size, MADV_DONTFORK) == 0;
}

static bool has_our_clock(pid_t tid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/ns/time", tid);
    g_autofree char *theirs = g_file_read_link(path, NULL);
    g_autofree char *ours = g_file_read_link("/proc/self/ns/time", NULL);
    return g_strcmp0(theirs, ours) == 0;
}

/* The kernel would stop ignoring it at the runtime's first trap. */
static bool ignores_faults(pid_t tid)
{
    return proc_status_mask(tid, "SigIgn") & SIGNAL_BIT(SIGSEGV);
}

/* With a lifeline, the code has a place from which it may make system calls. */
static bool install_runtime(struct task *task)
{
    struct space *space = task->space;
    size_t size = image_size();
    if (!size || !has_our_clock(task->tid) || ignores_faults(task->tid) ||
        mapping_runs_valgrind(task))
        return false;
    uintptr_t place;
    if (tracer_may_leave(space->settings)) {
        place = workspace_open(task) ? space->workspace->start : 0;
        if (place) /* in a forked child, it holds the parent's */
            inject_call(task, SYS_mprotect, place, size, PROT_READ | PROT_WRITE);
    } else if ((place = workspace_map(task, size))) {
        keep_from_children(task, place, size);
    }
    if (!place || !image_install(task, place, &space->stays->exports))
        return false;
    space->stays->image = place;
    lifeline_note_runtime(task, space->stays->exports.rescue);
    return true;
}

/* Only with guards does the tracer see a call fail for want of room, and give the room back. */
static bool has_room(struct task *task)
{
    struct rlimit all = {0}, data = {0};
    prlimit(task->tid, RLIMIT_AS, NULL, &all);
    prlimit(task->tid, RLIMIT_DATA, NULL, &data);
    if (!all.rlim_cur) /* only its own user may ask */
        all.rlim_cur = data.rlim_cur = RLIM_INFINITY;
    uint64_t limit = MIN(all.rlim_cur, data.rlim_cur);
    if (!guards->table.count)
        return limit == RLIM_INFINITY && !proc_status_number(task->tid, "VmLck");
    return limit == RLIM_INFINITY ||
           proc_status_number(task->tid, "VmSize") * 1024ULL + ROOM_LEFT_UNDER_LIMITS < limit;
}

/* Sealed, since the program could otherwise shorten it under the tracer. */
static void *map_here(const struct task *task, int their_fd)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", task->tid, their_fd);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    bool is_ready = fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0 &&
                    exchange_size() <= trace_file_size_limit() &&
                    ftruncate(fd, exchange_size()) == 0;
    void *mapping = is_ready
                        ? mmap(NULL, exchange_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                        : MAP_FAILED;
    close(fd);
    return mapping == MAP_FAILED ? NULL : mapping;
}

/* It follows the arena, in the same reservation. */
static struct runtime_exchange *share_exchange(struct task *task, uintptr_t place)
{
    static const char NAME[] = "readscope";
    tracee_write(task, place, NAME, sizeof NAME);
    long fd = inject_call(task, SYS_memfd_create, place, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return NULL;
    void *exchange = map_here(task, fd);
    if (exchange && raw_failed(inject_call(task, SYS_mmap, place, exchange_size(),
                                           PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd))) {
        munmap(exchange, exchange_size());
        exchange = NULL;
    }
    inject_call(task, SYS_close, fd);
    return exchange;
}

static void berth_free(struct berth *berth)
{
    if (berth->segment)
        trace_segment_release(berth->segment);
    if (berth->exchange)
        munmap(berth->exchange, exchange_size());
    g_free(berth);
}

static void berth_remove(struct berth *berth)
{
    guard_host->call(SYS_munmap, (long[6]){berth->arena, ARENA_MAPPING_SIZE + exchange_size()});
    berth_free(berth);
}

static struct berth *berth_new(struct task *task)
{
    size_t size = ARENA_MAPPING_SIZE + exchange_size();
    if (!task->space->stays->image && !install_runtime(task))
        return NULL;
    uintptr_t arena = workspace_map(task, size);
    if (!arena)
        return NULL;
    struct berth *berth =
        on_heap((struct berth){.arena = arena, .exchange_address = arena + ARENA_MAPPING_SIZE});
    berth->link.data = berth;
    berth->exchange = share_exchange(task, berth->exchange_address);
    if (berth->exchange && keep_from_children(task, arena, size))
        return berth;
    berth_remove(berth);
    return NULL;
}

bool berth_provide(struct task *task)
{
    struct space *space = task->space;
    struct stays *stays = stays_of(space);
    if (stays->is_barred || task->process->refusal || task->process->bars_runtime ||
        task->is_vfork_child || !runtime_suits(&task->registers) || space->gathering ||
        task->must_trap || task->keeps_mask || guards->stopped || guards->costly_file ||
        !space->writer.header)
        return false;
    if (!task->berth && g_queue_is_empty(&stays->spare_berths) && !has_room(task)) {
        stays->heat = 0;
        stays->is_barred = guards->table.count;
        return false;
    }
    if (!task->berth) {
        task->berth = g_queue_pop_tail(&stays->spare_berths) ?: berth_new(task);
        if (!task->berth) {
            stays->is_barred = !task->lost;
            return false;
        }
        task->berth->task = task;
        g_queue_push_tail_link(&berths_in_use, &task->berth->link);
    }
    return !task->process->bars_runtime &&
           (!tracer_may_leave(space->settings) || lifeline_is_tied(task));
}

void stay_forget_task(struct task *task)
{
    struct berth *berth = task->berth;
    if (!berth)
        return;
    berth_copy_segment(berth);
    memset(berth->exchange->files, 0, sizeof berth->exchange->files);
    berth->exchange->moving_fd_plus_one = 0;
    berth->is_due = berth->is_inside = false;
    berth->put_off = berth->resent = 0;
    leases_end(task, 0, UINT_MAX);
    g_queue_unlink(&berths_in_use, &berth->link);
    g_queue_push_tail(&task->space->stays->spare_berths, berth);
    berth->task = NULL;
    task->berth = NULL;
}

void berths_remove(struct task *driver)
{
    FOR_EACH_TASK(task, driver->space)
        if (task->berth && !task->berth->is_inside)
            stay_forget_task(task);
    g_queue_clear_full(&driver->space->stays->spare_berths, (GDestroyNotify)berth_remove);
}

void stays_free(struct space *space)
{
    if (!space->stays)
        return;
    g_queue_clear_full(&space->stays->spare_berths, (GDestroyNotify)berth_free);
    guard_table_free(&space->stays->code);
    g_free(space->stays);
}

uintptr_t stay_state_address(const struct task *task)
{
    return task->berth ? berth_state(task->berth) : 0;
}
