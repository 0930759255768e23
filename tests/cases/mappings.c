/* Loads from a mapped file: the program must not notice that it is traced. */
#include "case.h"
#include <semaphore.h>
#include <setjmp.h>
#include <time.h>

static char *map;

static void load_at(long offset)
{
    show(load8(map + offset));
    expect("load", offset, 8);
}

static void mapped_at_an_offset(void)
{
    char *window = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, open_data(O_RDONLY), 5 * PAGE);
    show(load8(window + 24));
    expect("load", 5 * PAGE + 24, 8);
}

static void *sum_first_page(void *unused)
{
    uint64_t sum = 0;
    (void)unused;
    for (long i = 0; i < 20 * 512; i++)
        sum += load8(map + 8 * (i % 512));
    return (void *)sum;
}

static void threads_on_one_page(void)
{
    pthread_t threads[3];
    void *sum;
    map = map_data(PROT_READ, MAP_SHARED);
    for (int t = 0; t < 3; t++)
        pthread_create(&threads[t], NULL, sum_first_page, NULL);
    for (int t = 0; t < 3; t++) {
        pthread_join(threads[t], &sum);
        show((uint64_t)sum);
    }
    expect("load", 0, 8L * 512);
    expect_loads(3 * 20 * 512);
}

static void handed_to_write(void)
{
    map = map_data(PROT_READ, MAP_PRIVATE);
    show(write(open(".", O_TMPFILE | O_RDWR, 0600), map + 100, 9000));
    expect("load", 100, 9000);
}

static void handed_to_fwrite(void)
{
    FILE *out = tmpfile();
    map = map_data(PROT_READ, MAP_PRIVATE);
    show(fwrite(map + PAGE, 1, 10 * PAGE, out));
    show(fclose(out));
    expect("load", PAGE, 10 * PAGE);
}

static sigjmp_buf recovery;

static void recover(int signal_number)
{
    siglongjmp(recovery, signal_number);
}

static void own_segv_handler(void)
{
    struct sigaction installed;
    map = map_data(PROT_READ, MAP_PRIVATE);
    signal(SIGSEGV, recover);
    sigaction(SIGSEGV, NULL, &installed);
    show(installed.sa_handler == recover);
    load_at(8);
    if (sigsetjmp(recovery, 1) == 0) {
        *(volatile char *)map = 1;
        MUST(!"a store to a read-only mapping succeeded");
    }
    load_at(80);
}

static void all_signals_blocked(void)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    map = map_data(PROT_READ, MAP_PRIVATE);
    load_at(8);
    pthread_sigmask(SIG_BLOCK, NULL, &all);
    show(sigismember(&all, SIGSEGV));
}

static void load_on_timer(union sigval done)
{
    load_at(8);
    sem_post(done.sival_ptr);
}

/* glibc runs this callback on a thread of its own, with signals blocked. */
static void inside_a_timer_callback(void)
{
    sem_t done;
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                             .sigev_notify_function = load_on_timer,
                             .sigev_value.sival_ptr = &done};
    map = map_data(PROT_READ, MAP_PRIVATE);
    MUST(sem_init(&done, 0, 0) == 0 && timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    MUST(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000000}, NULL) == 0);
    while (sem_wait(&done) != 0) {
    }
}

static void a_crash_stays_a_crash(void)
{
    map = map_data(PROT_READ, MAP_PRIVATE);
    load_at(8);
    char *volatile nowhere = NULL;
    load8(nowhere);
}

static void private_stores_stay_private(void)
{
    char on_disk;
    map = map_data(PROT_READ | PROT_WRITE, MAP_PRIVATE);
    *(volatile uint64_t *)(map + 800) = 0;
    *(volatile uint64_t *)(map + 8) = 0;
    load_at(8);
    expect("read", 8, pread(open_data(O_RDONLY), &on_disk, 1, 8));
    show(on_disk);
}

static void shared_stores_reach_the_file(void)
{
    uint64_t on_disk;
    map = map_data(PROT_READ | PROT_WRITE, MAP_SHARED);
    __atomic_fetch_add((uint64_t *)(map + 64), 5, __ATOMIC_SEQ_CST);
    expect("load", 64, 8);
    show(msync(map, PAGE, MS_SYNC));
    expect("read", 64, pread(open_data(O_RDONLY), &on_disk, 8, 64));
    show(on_disk);
}

static void partly_unmapped_and_replaced(void)
{
    map = map_data(PROT_READ, MAP_PRIVATE);
    MUST(munmap(map + PAGE, PAGE) == 0);
    MUST(mmap(map + 3 * PAGE, PAGE, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
         MAP_FAILED);
    show(load8(map + 3 * PAGE));
    load_at(8);
    load_at(2 * PAGE);
    load_at(4 * PAGE);
}

static void grown_and_reprotected(void)
{
    map = mmap(NULL, PAGE, PROT_NONE, MAP_SHARED, open_data(O_RDONLY), 0);
    MUST(mprotect(map, PAGE, PROT_READ) == 0);
    load_at(8);
    MUST((map = mremap(map, PAGE, 100 * PAGE, MREMAP_MAYMOVE)) != MAP_FAILED);
    load_at(99 * PAGE);
}

static void inherited_by_a_child(void)
{
    map = map_data(PROT_READ, MAP_PRIVATE);
    load_at(8);
    pid_t child = fork();
    if (child == 0) {
        load_at(9000);
        _exit(0);
    }
    wait_for(child);
    expect_loads(2);
}

static void killed_after_a_loop(void)
{
    map = map_data(PROT_READ, MAP_PRIVATE);
    show((uint64_t)sum_first_page(NULL));
    expect("load", 0, 8L * 512);
    expect_loads(20 * 512);
    raise(SIGKILL);
}

CASES(CASE(mapped_at_an_offset), CASE(threads_on_one_page), CASE(handed_to_write),
      CASE(handed_to_fwrite), CASE(own_segv_handler), CASE(all_signals_blocked),
      CASE(inside_a_timer_callback), CASE(a_crash_stays_a_crash), CASE(private_stores_stay_private),
      CASE(shared_stores_reach_the_file), CASE(partly_unmapped_and_replaced),
      CASE(grown_and_reprotected), CASE(inherited_by_a_child), CASE(killed_after_a_loop))
