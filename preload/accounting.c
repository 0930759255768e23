#include "preload/shim.h"

#define PROCESS_COUNTS "/proc/self/io"
#define THREAD_COUNTS "/proc/thread-self/io"

/* By how much the kernel's count was ahead at the start. */
static int64_t process_lead;
static long faults_of_children;

void accounting_own_read(size_t bytes)
{
    struct thread *thread = thread_current();
    if (thread)
        thread->bytes_counted += bytes;
}

/* Includes this very read, as our own count then does. */
static int64_t kernel_count(const char *path)
{
    char content[32] = {0};
    long size = raw_read_file(path, content, sizeof content - 1);
    const char *number = text_after(content, "rchar: ");
    uint64_t count = 0;
    if (!number || !text_parse_number(number, &count))
        __atomic_fetch_or(&barred_uses, USE_ACCOUNTING, __ATOMIC_RELAXED);
    return count + size;
}

static int64_t current_process_lead(void)
{
    int64_t count = kernel_count(PROCESS_COUNTS);
    return count - threads_bytes_counted();
}

static int64_t current_thread_lead(const struct thread *thread)
{
    int64_t count = kernel_count(THREAD_COUNTS);
    return count - thread->bytes_counted;
}

/* Grows with each child that is reaped, also one that was inherited over exec or adopted. */
static long current_faults_of_children(void)
{
    struct rusage usage = {0};
    raw_syscall(SYS_getrusage, RUSAGE_CHILDREN, &usage);
    return usage.ru_minflt;
}

void accounting_start(struct thread *thread)
{
    if (session_is_emulated()) /* the kernel counts the emulator's reads too */
        barred_uses |= USE_ACCOUNTING;
    if (barred_uses & USE_ACCOUNTING)
        return;
    faults_of_children = current_faults_of_children();
    process_lead = current_process_lead();
    bool alone = !faults_of_children && !threads_are_several();
    thread->kernel_lead = alone ? process_lead : current_thread_lead(thread);
}

void accounting_in_child(void)
{
    process_lead = faults_of_children = 0;
}

void accounting_check(struct thread *thread)
{
    struct trace_stream *stream = thread_stream(thread);
    if (!stream || barred_uses & USE_ACCOUNTING || thread->is_guest)
        return;
    int64_t escaped = current_process_lead() - process_lead;
    /* A child's count joins its parent's once it is reaped, and then only a thread's is of use. */
    if (escaped > 0 && current_faults_of_children() != faults_of_children)
        escaped = current_thread_lead(thread) - thread->kernel_lead;
    struct trace_unexplained_note note = {escaped};
    if (escaped > 0 && !(barred_uses & USE_ACCOUNTING))
        trace_write_note(stream, TRACE_TAG_UNEXPLAINED, &note, sizeof note, NULL, 0);
}
