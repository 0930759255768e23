/* Memory that cannot stay guarded. Each case must run as it does untraced, with a gap. */
/* Build with: -Wl,-z,separate-code */
#include "preload/readscope.h"
#include "tests/cases/case.h"
#include "tests/cases/ring.h"

#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <ucontext.h>

enum {
    BUFFER_SIZE = 20000
};

static void *read_into_the_stack(void *unused)
{
    char buffer[BUFFER_SIZE];
    MUST(read(open_data(O_RDONLY), buffer, sizeof buffer) == sizeof buffer);
    show(load8(buffer));
    return unused;
}

static void on_the_main_stack(void)
{
    read_into_the_stack(NULL);
}

static void on_a_threads_stack(void)
{
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, read_into_the_stack, NULL) == 0);
    pthread_join(thread, NULL);
}

static void in_thread_local_storage(void)
{
    static __thread char buffer[BUFFER_SIZE];
    MUST(read(open_data(O_RDONLY), buffer, sizeof buffer) == sizeof buffer);
    show(load8(buffer + sizeof buffer - 8));
}

static void read_on_this_stack(void)
{
    read_into_the_stack(NULL);
}

static void on_a_coroutines_stack(void)
{
    static ucontext_t caller, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){malloc(100000), 0, 100000};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, read_on_this_stack, 0);
    swapcontext(&caller, &coroutine);
}

static void beside_a_signal_stack(void)
{
    char *block = aligned_alloc(PAGE, 32 * PAGE), *buffer = block + 16 * PAGE + 3000;
    MUST(sigaltstack(&(stack_t){block, 0, buffer - block}, NULL) == 0);
    MUST(sigaction(SIGSEGV, &(struct sigaction){.sa_handler = _exit, .sa_flags = SA_ONSTACK},
                   NULL) == 0);
    MUST(read(open_data(O_RDONLY), buffer, BUFFER_SIZE) == BUFFER_SIZE);
    show(load8(buffer) + load8(buffer + 2 * PAGE));
}

static void copied_by_another_process(void)
{
    static uint64_t copy[3 * PAGE / 8];
    char *map = map_data(PROT_READ | PROT_WRITE, MAP_PRIVATE);
    *(volatile uint64_t *)map = 5;
    pid_t child = fork();
    if (child == 0)
        _exit(pause());
    struct iovec local = {copy, sizeof copy}, remote[] = {{copy, 8}, {map, 2 * PAGE}, {NULL, 8}};
    usleep(50000);
    long copied = process_vm_readv(child, &local, 1, remote, 3, 0);
    kill(child, SIGKILL);
    if (copied < 0)
        _exit(EXIT_SKIP);
    show(copied + copy[1] + copy[1000]);
}

static int ends[2];

static void *receive(void *into)
{
    return (void *)recv(ends[0], into, 8, 0);
}

static void beside_a_blocked_call(void)
{
    char *page = aligned_alloc(PAGE, 8 * PAGE);
    pthread_t thread;
    void *received;
    MUST(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    MUST(pthread_create(&thread, NULL, receive, page) == 0);
    usleep(200000);
    MUST(read(open_data(O_RDONLY), page + 64, BUFFER_SIZE) == BUFFER_SIZE);
    MUST(send(ends[1], "datagram", 8, 0) == 8);
    pthread_join(thread, &received);
    show((uint64_t)received + load8(page) + load8(page + 2 * PAGE));
}

static void watching_a_folder(void)
{
    readscope_watch(calloc(1, 8), 8, ".", 0);
}

static void a_small_constant(void)
{
    static const char EMBEDDED[] = "a copy that was built into the program";
    readscope_watch(EMBEDDED, sizeof EMBEDDED, data_path, 0);
    show(load8(EMBEDDED));
}

static void outlive_the_owner(void (*die)(void))
{
    pthread_mutex_t *mutex = (pthread_mutex_t *)map_data(PROT_READ | PROT_WRITE, MAP_SHARED);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    MUST(pthread_mutex_init(mutex, &attributes) == 0);
    pid_t child = fork();
    if (child == 0) {
        pthread_mutex_lock(mutex);
        die();
    }
    MUST(waitpid(child, NULL, 0) == child);
    MUST(pthread_mutex_trylock(mutex) == EOWNERDEAD);
}

static void be_killed(void)
{
    raise(SIGKILL);
}

static void leave(void)
{
    _exit(0);
}

static void crash(void)
{
    char *volatile nowhere = NULL;
    load8(nowhere);
}

static void a_robust_mutexs_owner_is_killed(void)
{
    outlive_the_owner(be_killed);
}

static void a_robust_mutexs_owner_exits(void)
{
    outlive_the_owner(leave);
}

static void a_robust_mutexs_owner_crashes(void)
{
    outlive_the_owner(crash);
}

static void say_hello(void)
{
    show(1);
}

static void beside_a_coroutines_stack(void)
{
    static ucontext_t coroutine, back;
    const size_t size = 64 << 10;
    char *memory = aligned_alloc(PAGE, 2 * size + PAGE), *buffer = memory + size + PAGE / 2;
    MUST(read(open_data(O_RDONLY), buffer, size) == (long)size);
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = memory, .ss_size = buffer - memory};
    coroutine.uc_link = &back;
    makecontext(&coroutine, say_hello, 0);
    swapcontext(&back, &coroutine);
    show(load8(buffer + size / 2));
    free(memory);
}

static void more_mappings_than_half_the_limit(void)
{
    long limit = 0;
    char digits[24] = "";
    if (read(open("/proc/sys/vm/max_map_count", O_RDONLY), digits, sizeof digits - 1) > 0)
        limit = strtol(digits, NULL, 10);
    if (limit <= 0 || limit > 100000)
        _exit(EXIT_SKIP);
    int fd = open_data(O_RDONLY);
    char *first = map_data(PROT_READ | PROT_WRITE, MAP_PRIVATE), *last = first;
    *(volatile uint64_t *)first = 5;
    for (long i = 0; i < limit - 1000; i++)
        MUST((last = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0)) != MAP_FAILED);
    show(load8(first) + load8(last));
}

static void little_address_space(void)
{
    const size_t gigabyte = 1 << 30;
    MUST(setrlimit(RLIMIT_AS, &(struct rlimit){5 * gigabyte, 5 * gigabyte}) == 0);
    char *map = mmap(NULL, 2 * gigabyte, PROT_READ, MAP_SHARED, open_data(O_RDONLY), 0);
    MUST(map != MAP_FAILED);
    MUST(mmap(NULL, 2 * gigabyte, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    show(load8(map));
}

static void no_room_for_a_second_mapping(void)
{
    const size_t gigabyte = 1 << 30;
    MUST(setrlimit(RLIMIT_AS, &(struct rlimit){3 * gigabyte, 3 * gigabyte}) == 0);
    char *map = mmap(NULL, 2 * gigabyte, PROT_READ, MAP_SHARED, open_data(O_RDONLY), 0);
    MUST(map != MAP_FAILED);
    show(load8(map));
}

static void a_pointer_inside_an_ioctl(void)
{
    struct ifconf list = {PAGE, {map_data(PROT_READ | PROT_WRITE, MAP_PRIVATE)}};
    show(ioctl(socket(AF_UNIX, SOCK_DGRAM, 0), SIOCGIFCONF, &list));
    show(load8(list.ifc_buf));
}

static void gathered_by_io_uring(void)
{
    struct iovec part = {map_data(PROT_READ, MAP_SHARED) + 100, 5000};
    MUST(ring_submit((struct io_uring_sqe){.opcode = IORING_OP_WRITEV,
                                           .fd = open(".", O_TMPFILE | O_RDWR, 0600),
                                           .addr = (uintptr_t)&part,
                                           .len = 1}) == 5000);
}

static void filled_by_io_uring(void)
{
    static char buffer[20000];
    MUST(ring_submit((struct io_uring_sqe){.opcode = IORING_OP_READ,
                                           .fd = open_data(O_RDONLY),
                                           .addr = (uintptr_t)buffer,
                                           .len = sizeof buffer}) == sizeof buffer);
    show(load8(buffer));
}

CASES(CASE(filled_by_io_uring), CASE(beside_a_coroutines_stack), CASE(on_the_main_stack),
      CASE(on_a_threads_stack), CASE(in_thread_local_storage), CASE(beside_a_blocked_call),
      CASE(on_a_coroutines_stack), CASE(beside_a_signal_stack), CASE(copied_by_another_process),
      CASE(watching_a_folder), CASE(a_small_constant), CASE(a_robust_mutexs_owner_is_killed),
      CASE(a_robust_mutexs_owner_exits), CASE(a_robust_mutexs_owner_crashes),
      CASE(more_mappings_than_half_the_limit), CASE(little_address_space),
      CASE(no_room_for_a_second_mapping), CASE(a_pointer_inside_an_ioctl),
      CASE(gathered_by_io_uring))
