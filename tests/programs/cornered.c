/* Programs that leave a guard no room, or act on its range in rare ways. All run as untraced. */
#include "tests/cases/case.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum {
    MIB = 1 << 20,
    CALL_MSEAL = 462,
    CALL_OF_THE_FUTURE = 1000,
    ADVICE_GUARD_INSTALL = 102,
};

static long supported(long result)
{
    if (result < 0 && (errno == ENOSYS || errno == EINVAL || errno == EPERM))
        _exit(EXIT_SKIP);
    return result;
}

static char *map_and_change(void)
{
    char *map = map_data(PROT_READ | PROT_WRITE, MAP_PRIVATE);
    *(volatile uint64_t *)map = load8(map + 8);
    return map;
}

static void sealed(void)
{
    char *map = map_and_change();
    show(supported(syscall(CALL_MSEAL, map, 2 * PAGE, 0)));
    show(load8(map) + load8(map + 3 * PAGE));
    show(mprotect(map, PAGE, PROT_NONE) + munmap(map, PAGE));
    show(load8(map + PAGE));
}

static void advised_through_a_pidfd(void)
{
    char *map = map_and_change();
    struct iovec ranges[] = {{map, PAGE}, {map + 4 * PAGE, 10}, {map + 1, PAGE}};
    long self = supported(syscall(SYS_pidfd_open, getpid(), 0));
    show(supported(syscall(SYS_process_madvise, self, ranges, 3, MADV_DONTNEED, 0)));
    show(load8(map));
    show(syscall(SYS_process_madvise, self, ranges, 2, MADV_POPULATE_READ, 0));
}

static void asked_where_its_pages_are(void)
{
    void *page = map_and_change();
    int node = -1;
    show(supported(syscall(SYS_move_pages, 0, 1, &page, NULL, &node, 0)));
    show(node >= 0);
}

static void fenced_by_advice(void)
{
    char *map = map_and_change();
    supported(madvise(map + PAGE, PAGE, ADVICE_GUARD_INSTALL));
    show(load8(map + PAGE));
}

static void given_to_an_unknown_call(void)
{
    char *map = map_and_change();
    show(syscall(CALL_OF_THE_FUTURE, map + 100, PAGE));
    show(load8(map));
}

static void child_gives_a_buffer_to_userfaultfd(void)
{
    int queue = supported(syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY));
    static char page[PAGE] __attribute__((aligned(PAGE))) = "filled";
    char *buffer = mmap(NULL, 8 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct uffdio_register range = {{(uintptr_t)buffer, 8 * PAGE}, UFFDIO_REGISTER_MODE_MISSING, 0};
    MUST(read(open_data(O_RDONLY), buffer, 8 * PAGE) == 8 * PAGE);
    MUST(ioctl(queue, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) == 0);
    supported(ioctl(queue, UFFDIO_REGISTER, &range));
    show(ioctl(queue, UFFDIO_COPY,
               &(struct uffdio_copy){(uintptr_t)buffer, (uintptr_t)page, PAGE, 0, 0}));
    show(load8(buffer));
}

static void a_path_past_the_end(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    char *map = mmap(NULL, 2 * MIB, PROT_READ, MAP_SHARED, open_data(O_RDONLY), 0);
    show(access(map + MIB + 2 * PAGE, F_OK) == -1 && errno == EFAULT);
    show(open(map + MIB + 2 * PAGE, O_RDONLY) == -1 && errno == EFAULT);
    show(load8(map));
}

static void limit(int resource, size_t size)
{
    MUST(setrlimit(resource, &(struct rlimit){size, size}) == 0);
}

static char *map_widely(size_t size)
{
    char *map = mmap(NULL, size, PROT_READ, MAP_SHARED, open_data(O_RDONLY), 0);
    MUST(map != MAP_FAILED);
    return map;
}

__attribute__((noinline)) static int go_deep(void)
{
    volatile char deep[7 * MIB];
    for (size_t i = sizeof deep; i > 0; i -= PAGE)
        deep[i - 1] = 1;
    return deep[PAGE - 1];
}

static void deep_stack_after_a_limit(void)
{
    char *map = map_widely(60 * MIB);
    show(load8(map));
    limit(RLIMIT_AS, 128 * MIB);
    show(go_deep());
}

static void moved_break_under_a_limit(void)
{
    limit(RLIMIT_AS, 200 * MIB);
    char *map = map_widely(60 * MIB);
    MUST(sbrk(100 * MIB) != (void *)-1);
    show(load8(map));
}

static pthread_barrier_t loaded;

static void *load_and_wait(void *map)
{
    load8(map);
    pthread_barrier_wait(&loaded);
    pause();
    return NULL;
}

static void allocate_beside_threads(int resource)
{
    pthread_t thread;
    pthread_attr_t small;
    limit(resource, 128 * MIB);
    char *map = map_widely(MIB);
    pthread_barrier_init(&loaded, NULL, 7);
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, MIB / 4);
    for (int i = 0; i < 6; i++)
        MUST(pthread_create(&thread, &small, load_and_wait, map) == 0);
    pthread_barrier_wait(&loaded);
    MUST(malloc(110 * MIB));
    show(load8(map));
}

/* Takes all that there is, of which the shim holds a little. */
static void child_exhausts_its_limit(void)
{
    limit(RLIMIT_AS, 64 * MIB);
    while (mmap(NULL, MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
        continue;
}

static void threads_under_a_limit(void)
{
    allocate_beside_threads(RLIMIT_AS);
}

static void threads_under_a_data_limit(void)
{
    allocate_beside_threads(RLIMIT_DATA);
}

#define RETURN(result) BPF_STMT(BPF_RET, result)
#define ON(number, result) BPF_JUMP(BPF_JMP | BPF_JEQ, number, 0, 1), RETURN(result)

static void confine(struct sock_filter *steps, size_t size)
{
    MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    supported(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                    &(struct sock_fprog){size / sizeof *steps, steps}));
}

static void forbid(int number, uint32_t result)
{
    struct sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), ON(number, result),
                                  RETURN(SECCOMP_RET_ALLOW)};
    confine(steps, sizeof steps);
}

static void child_maps_code(void)
{
    char *map = map_and_change();
    show(mprotect(map, PAGE, PROT_READ | PROT_EXEC));
    show(load8(map));
}

static void confined_before_mapping(void)
{
    forbid(SYS_mremap, SECCOMP_RET_KILL_PROCESS);
    child_maps_code();
}

static void confined_after_mapping(void)
{
    char *map = map_and_change();
    forbid(SYS_mremap, SECCOMP_RET_ERRNO | EPERM);
    show(mprotect(map, PAGE, PROT_READ | PROT_EXEC));
    show(load8(map));
}

static void confined_across_exec(void)
{
    forbid(SYS_mremap, SECCOMP_RET_KILL_PROCESS);
    execl(self_path, self_path, "child_maps_code", data_path, NULL);
}

/* As lists of allowed calls do, it kills for a number that names no call. */
static void confined_harmlessly(void)
{
    forbid(-1, SECCOMP_RET_KILL_PROCESS);
    char *map = map_and_change();
    show(mprotect(map, PAGE, PROT_READ));
    show(load8(map));
}

static void child_waits_confined(void)
{
    char *map = map_and_change();
    forbid(SYS_mremap, SECCOMP_RET_KILL_PROCESS);
    show(1);
    MUST(getchar() == EOF);
    show(load8(map));
}

static void child_shows_what_it_ignores(void)
{
    show((signal(SIGSEGV, SIG_DFL) == SIG_IGN) + (signal(SIGSYS, SIG_DFL) == SIG_IGN));
}

static void ignoring_faults_across_exec(void)
{
    signal(SIGSEGV, SIG_IGN);
    signal(SIGSYS, SIG_IGN);
    char *map = map_and_change();
    show(execl("/nowhere", "", NULL) + load8(map));
    execl(self_path, self_path, "child_shows_what_it_ignores", data_path, NULL);
}

CASES(CASE(ignoring_faults_across_exec), CASE(child_shows_what_it_ignores), CASE(sealed),
      CASE(advised_through_a_pidfd), CASE(asked_where_its_pages_are), CASE(fenced_by_advice),
      CASE(given_to_an_unknown_call), CASE(child_gives_a_buffer_to_userfaultfd),
      CASE(a_path_past_the_end), CASE(deep_stack_after_a_limit), CASE(moved_break_under_a_limit),
      CASE(threads_under_a_limit), CASE(threads_under_a_data_limit), CASE(confined_before_mapping),
      CASE(confined_after_mapping), CASE(confined_across_exec), CASE(confined_harmlessly),
      CASE(child_exhausts_its_limit), CASE(child_maps_code), CASE(child_waits_confined))
