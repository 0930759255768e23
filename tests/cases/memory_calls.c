/* A mapping is moved, split, advised and outgrown, with the results that it has untraced. */
#include "case.h"
#include <setjmp.h>

static char *map;
static sigjmp_buf recovery;

static void show_result(long result)
{
    dprintf(1, "result %ld, errno %d\n", result, result < 0 ? errno : 0);
}

static void show_failure(const void *mapping)
{
    show_result(mapping == MAP_FAILED ? -1 : 0);
}

static void load_from(const char *address, long offset)
{
    show(load8(address));
    expect("load", offset, 8);
}

static char *reserve(size_t size)
{
    char *room = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(room != MAP_FAILED);
    return room;
}

static char *map_part(char *at, long offset, size_t size, int protection, int flags)
{
    int fd = open_data(O_RDWR);
    char *part = mmap(at, size, protection, flags | (at ? MAP_FIXED : 0), fd, offset);
    MUST(part != MAP_FAILED);
    close(fd);
    return part;
}

static void recover(int number, siginfo_t *info, void *context)
{
    (void)context;
    dprintf(1, "signal %d, code %d, at %td\n", number, info->si_code, (char *)info->si_addr - map);
    siglongjmp(recovery, 1);
}

static void expect_fault(const char *address)
{
    struct sigaction action = {.sa_sigaction = recover, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGBUS, &action, NULL);
    if (sigsetjmp(recovery, 1) == 0) {
        load8(address);
        MUST(!"the load did not fault");
    }
}

static void errors_are_the_kernels(void)
{
    int fd = open_data(O_RDONLY);
    map = map_data(PROT_READ, MAP_SHARED);
    show_failure(mmap(NULL, 0, PROT_READ, MAP_SHARED, fd, 0));
    show_failure(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 1));
    show_failure(mmap(map, PAGE, PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, PAGE));
    show_failure(mmap(map, PAGE, PROT_READ, MAP_SHARED | MAP_FIXED_NOREPLACE, fd, PAGE));
    show_failure(mmap(NULL, (size_t)1 << 60, PROT_READ, MAP_SHARED, fd, 0));
    show_failure(mremap(map + 1, PAGE, PAGE, 0));
    show_failure(mremap(map, PAGE, 2 * PAGE, 0));
    show_failure(mremap(map, PAGE, 0, MREMAP_MAYMOVE));
    show_result(mprotect(map, PAGE, PROT_WRITE));
    show_result(mprotect(map + 1, PAGE, PROT_READ));
    show_result(munmap(map + 1, PAGE));
    show_result(madvise(map, PAGE, 9999));
    show_result(msync(map, PAGE, MS_SYNC | MS_ASYNC));
    load_from(map + 8, 8);
    expect_loads(1);
}

static void replaced_in_place(void)
{
    map = map_part(NULL, 0, 4 * PAGE, PROT_READ, MAP_PRIVATE | MAP_POPULATE);
    load_from(map + PAGE, PAGE);
    map_part(map + PAGE, 20 * PAGE, 2 * PAGE, PROT_READ, MAP_SHARED);
    load_from(map + PAGE, 20 * PAGE);
    load_from(map + 3 * PAGE, 3 * PAGE);
    expect_loads(3);
}

static void thousands_of_mappings(void)
{
    enum {
        COUNT = 5000
    };
    static char *maps[COUNT];
    int fd = open_data(O_RDONLY);
    uint64_t sum = 0;
    for (int i = 0; i < COUNT; i++)
        MUST((maps[i] = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, i % 2 * PAGE)) != MAP_FAILED);
    for (int i = 0; i < COUNT; i++) {
        sum += load8(maps[i * 7 % COUNT]);
        MUST(munmap(maps[i * 7 % COUNT], PAGE) == 0);
    }
    show(sum);
    expect("load", 0, 8);
    expect("load", PAGE, 8);
    expect_loads(COUNT);
}

static void faults_look_the_same(void)
{
    map = map_part(NULL, 0, DATA_SIZE + 2 * PAGE, PROT_READ, MAP_SHARED);
    MUST(mprotect(map + PAGE, PAGE, PROT_NONE) == 0 && munmap(map + 3 * PAGE, PAGE) == 0);
    expect_fault(map + PAGE + 8);
    expect_fault(map + 3 * PAGE + 16);
    expect_fault(map + DATA_SIZE + PAGE);
    MUST(mprotect(map + PAGE, PAGE, PROT_READ) == 0);
    load_from(map + PAGE + 8, PAGE + 8);
    expect_loads(1);
}

static void reprotected_over_a_hole(void)
{
    map = map_part(NULL, 0, 4 * PAGE, PROT_NONE, MAP_PRIVATE);
    MUST(munmap(map + 2 * PAGE, PAGE) == 0);
    show_result(mprotect(map, 4 * PAGE, PROT_READ));
    show_result(madvise(map, 4 * PAGE, MADV_WILLNEED));
    show_result(msync(map, 4 * PAGE, MS_ASYNC));
    load_from(map + PAGE, PAGE);
    expect_fault(map + 3 * PAGE);
}

static void later_made_executable(void)
{
#ifdef __aarch64__
    static const unsigned char RETURN_42[] = {0x40, 0x05, 0x80, 0x52, 0xc0, 0x03, 0x5f, 0xd6};
#else
    static const unsigned char RETURN_42[] = {0xb8, 42, 0, 0, 0, 0xc3};
#endif
    map = map_part(NULL, 0, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE);
    for (size_t i = 0; i < sizeof RETURN_42; i++)
        ((volatile char *)map)[i] = RETURN_42[i];
    if (mprotect(map, PAGE, PROT_READ | PROT_EXEC) != 0)
        _exit(EXIT_SKIP);
    show(((int (*)(void))map)());
    show(load8(map + 8));
    dprintf(1, "missing executable\n");
    load_from(map + PAGE, PAGE);
    expect_loads(1);
}

static void shrunk_and_grown_in_place(void)
{
    map = map_part(NULL, PAGE, 8 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE);
    *(volatile uint64_t *)map = 5;
    MUST(mremap(map, 8 * PAGE, 2 * PAGE, 0) == map);
    expect_fault(map + 2 * PAGE);
    MUST(mremap(map, 2 * PAGE, 6 * PAGE, 0) == map);
    load_from(map, PAGE);
    load_from(map + 5 * PAGE, 6 * PAGE);
}

/* Stores far apart leave parts that the kernel cannot join, if the pages were opened one by one. */
static char *stored_far_apart(void)
{
    char *stored = map_part(NULL, 0, 12 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE);
    for (long page = 0; page < 8; page += 3)
        *(volatile uint64_t *)(stored + page * PAGE) = page + 1;
    MUST(munmap(stored + 8 * PAGE, 4 * PAGE) == 0);
    return stored;
}

static void load_stored(char *stored, long pages)
{
    MUST(stored != MAP_FAILED);
    for (long page = 0; page < pages; page += 3)
        load_from(stored + page * PAGE, page * PAGE);
}

static void resized_after_stores_far_apart(void)
{
    load_stored(mremap(stored_far_apart(), 8 * PAGE, 10 * PAGE, 0), 10);
    char *hemmed_in = stored_far_apart();
    map_part(hemmed_in + 9 * PAGE, 0, PAGE, PROT_READ, MAP_PRIVATE);
    MUST(mremap(hemmed_in, 8 * PAGE, 13 * PAGE, 0) == MAP_FAILED && errno == ENOMEM);
    load_stored(mremap(hemmed_in, 8 * PAGE, 13 * PAGE, MREMAP_MAYMOVE), 13);
    MUST(msync(hemmed_in, PAGE, MS_ASYNC) == -1 && errno == ENOMEM);
    char *target = map_part(NULL, 0, 7 * PAGE, PROT_READ, MAP_PRIVATE);
    char *shrunk = stored_far_apart();
    load_stored(mremap(shrunk, 8 * PAGE, 7 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, target), 7);
    MUST(msync(shrunk + 7 * PAGE, PAGE, MS_ASYNC) == -1 && errno == ENOMEM);
}

static void moved_over_another(void)
{
    char *target = map_part(NULL, 100 * PAGE, 8 * PAGE, PROT_READ, MAP_PRIVATE);
    map = map_part(NULL, 0, 4 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE);
    *(volatile uint64_t *)(map + PAGE) = 5;
    MUST(mremap(map + PAGE, PAGE, 3 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, target + PAGE) ==
         target + PAGE);
    load_from(target, 100 * PAGE);
    load_from(target + PAGE, PAGE);
    load_from(target + 3 * PAGE, 3 * PAGE);
    load_from(target + 4 * PAGE, 104 * PAGE);
    load_from(map + 2 * PAGE, 2 * PAGE);
    expect_fault(map + PAGE);
}

static void covered_by_moved_memory(void)
{
    char *plain = reserve(PAGE);
    map = map_data(PROT_READ, MAP_PRIVATE);
    MUST(mprotect(plain, PAGE, PROT_READ) == 0);
    MUST(mremap(plain, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, map) == map);
    show(load8(map));
    load_from(map + PAGE, PAGE);
    expect_loads(1);
}

static void duplicated_by_mremap(void)
{
    map = map_data(PROT_READ | PROT_WRITE, MAP_SHARED);
    char *twin = mremap(map + PAGE, 0, 2 * PAGE, MREMAP_MAYMOVE);
    MUST(twin != MAP_FAILED);
    *(volatile uint64_t *)(map + 2 * PAGE) = 5;
    load_from(twin + PAGE, 2 * PAGE);
    load_from(map + PAGE, PAGE);
}

static void moved_and_kept(void)
{
    map = map_part(NULL, 0, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE);
    *(volatile uint64_t *)map = 5;
    char *moved = mremap(map, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL);
    if (moved == MAP_FAILED)
        _exit(EXIT_SKIP);
    load_from(moved, 0);
    load_from(map, 0);
    expect_loads(2);
}

static void grown_only_when_uniform(void)
{
    map = map_part(NULL, 0, 4 * PAGE, PROT_READ, MAP_SHARED);
    MUST(mprotect(map + PAGE, PAGE, PROT_READ | PROT_WRITE) == 0);
    show_failure(mremap(map, 4 * PAGE, 50 * PAGE, MREMAP_MAYMOVE));
    MUST(mprotect(map + PAGE, PAGE, PROT_READ) == 0);
    MUST((map = mremap(map, 4 * PAGE, 50 * PAGE, MREMAP_MAYMOVE)) != MAP_FAILED);
    load_from(map + 49 * PAGE, 49 * PAGE);
}

static void private_stores_dropped(void)
{
    map = map_data(PROT_READ | PROT_WRITE, MAP_PRIVATE);
    *(volatile uint64_t *)map = 5;
    show_result(madvise(map, PAGE, MADV_DONTNEED));
    load_from(map, 0);
}

static void kept_from_a_child(void)
{
    map = map_data(PROT_READ, MAP_PRIVATE);
    MUST(madvise(map, 2 * PAGE, MADV_DONTFORK) == 0 && madvise(map, PAGE, MADV_DOFORK) == 0);
    pid_t child = fork();
    if (child == 0) {
        load_from(map, 0);
        expect_fault(map + PAGE);
        _exit(0);
    }
    wait_for(child);
    load_from(map + PAGE + 8, PAGE + 8);
    expect_loads(2);
}

static void locked_and_resident(void)
{
    unsigned char resident[3] = {0};
    map = map_part(reserve(3 * PAGE) + PAGE, 0, 2 * PAGE, PROT_READ, MAP_SHARED);
    show_result(mlock(map + 10, PAGE));
    show_result(mincore(map - PAGE, 3 * PAGE, resident));
    show(resident[0] << 2 | resident[1] << 1 | resident[2]);
    show_result(munlock(map + 10, PAGE));
    load_from(map, 0);
    expect_loads(1);
}

static void clipped_at_the_end_of_the_file(void)
{
    map = map_data(PROT_READ, MAP_PRIVATE);
    show(load8(map + DATA_SIZE - 3) + load8(map + DATA_SIZE + 100));
    expect("load", DATA_SIZE - 3, 3);
    expect_loads(1);
}

static void file_grown_after_mapping(void)
{
    map = map_part(NULL, 0, 2 * DATA_SIZE, PROT_READ, MAP_SHARED);
    show(load8(map + DATA_SIZE));
    MUST(write(open_data(O_WRONLY | O_APPEND), "twelve bytes", 12) == 12);
    show(load8(map + DATA_SIZE) + load8(map + DATA_SIZE + 8));
    expect("load", DATA_SIZE, 12);
    MUST(truncate(data_path, DATA_SIZE + 10 * PAGE) == 0);
    load_from(map + DATA_SIZE + 9 * PAGE, DATA_SIZE + 9 * PAGE);
    expect_loads(3);
}

static void unlinked_file_grown(void)
{
    int fd = open_data(O_RDWR);
    map = map_part(NULL, 0, 2 * DATA_SIZE, PROT_READ, MAP_SHARED);
    MUST(unlink(data_path) == 0 && ftruncate(fd, DATA_SIZE + PAGE) == 0);
    show(load8(map + DATA_SIZE + PAGE - 5));
    expect("load", DATA_SIZE + PAGE - 5, 5);
}

static void file_cut_after_mapping(void)
{
    map = map_data(PROT_READ, MAP_SHARED);
    load_from(map + 200, 200);
    MUST(ftruncate(open_data(O_WRONLY), 100) == 0);
    show(load8(map + 96) + load8(map + 300));
    expect("load", 96, 4);
    expect_fault(map + PAGE);
    expect_loads(2);
}

static void file_cut_by_a_child(void)
{
    map = map_data(PROT_READ, MAP_SHARED);
    load_from(map, 0);
    pid_t child = fork();
    if (child == 0)
        _exit(truncate(data_path, 100));
    wait_for(child);
    show(load8(map + 96));
    expect("load", 96, 4);
}

static void *map_load_and_unmap(void *first_page)
{
    uint64_t sum = 0;
    for (int round = 0; round < 200; round++) {
        char *own = map_part(NULL, (long)first_page * PAGE, 2 * PAGE, PROT_READ, MAP_PRIVATE);
        sum += load8(own + PAGE) + load8(map);
        MUST(munmap(own, 2 * PAGE) == 0);
    }
    return (void *)sum;
}

static void threads_map_and_unmap(void)
{
    pthread_t threads[3];
    void *sum;
    map = map_data(PROT_READ, MAP_PRIVATE);
    for (long t = 0; t < 3; t++)
        pthread_create(&threads[t], NULL, map_load_and_unmap, (void *)(10 * t));
    for (long t = 0; t < 3; t++) {
        pthread_join(threads[t], &sum);
        show((uint64_t)sum);
        expect("load", (10 * t + 1) * PAGE, 8);
    }
    expect("load", 0, 8);
    expect_loads(3 * 200 * 2);
}

CASES(CASE(errors_are_the_kernels), CASE(replaced_in_place), CASE(thousands_of_mappings),
      CASE(faults_look_the_same), CASE(reprotected_over_a_hole), CASE(later_made_executable),
      CASE(shrunk_and_grown_in_place), CASE(moved_over_another),
      CASE(resized_after_stores_far_apart), CASE(covered_by_moved_memory),
      CASE(duplicated_by_mremap), CASE(moved_and_kept), CASE(grown_only_when_uniform),
      CASE(private_stores_dropped), CASE(kept_from_a_child), CASE(locked_and_resident),
      CASE(clipped_at_the_end_of_the_file), CASE(file_grown_after_mapping),
      CASE(unlinked_file_grown), CASE(file_cut_after_mapping), CASE(file_cut_by_a_child),
      CASE(threads_map_and_unmap))
