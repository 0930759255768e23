/* Loads from memory that a read of 16 KiB or more filled, or that the program asked to watch. */
/* Run with: buffers buffers-step */
#include "case.h"
#include "preload/readscope.h"
#include <malloc.h>
#include <semaphore.h>
#include <sys/shm.h>

// NOLINTBEGIN(clang-analyzer-unix.Malloc): each case is a process, and most need no free

enum {
    IN_THE_HEAP = 20000, /* malloc takes this much from brk, and maps a whole file's worth */
    SMALL = 1000
};

static char *fill(char *buffer, long offset, long length)
{
    static int fd;
    fd = fd ? fd : open_data(O_RDONLY);
    MUST(buffer && pread(fd, buffer, length, offset) == length);
    expect("read", offset, length);
    return buffer;
}

static void load_from(const char *address, long offset)
{
    show(load8(address));
    expect("load", offset, 8);
}

static void store8(char *address)
{
    *(volatile uint64_t *)address = 5;
}

static void a_whole_file(void)
{
    char *buffer = fill(malloc(DATA_SIZE), 0, DATA_SIZE);
    uint64_t sum = 0;
    for (long i = 0; i < 1000; i++)
        sum += load8(buffer + 5000 + 8 * i);
    show(sum);
    expect("load", 5000, 8000);
    load_from(buffer, 0);
    load_from(buffer + DATA_SIZE - 8, DATA_SIZE - 8);
    expect_loads(1002);
    free(buffer);
}

static void a_small_read_is_not_watched(void)
{
    show(load8(fill(malloc(SMALL), 0, SMALL)));
    expect_loads(0);
}

static void neighbours_on_the_same_pages(void)
{
    char *before = malloc(100), *buffer = malloc(IN_THE_HEAP), *after = malloc(2 * PAGE);
    memcpy(before, "before\n", sizeof "before\n");
    fill(buffer, 300, IN_THE_HEAP);
    memset(after, 'x', 2 * PAGE);
    __atomic_fetch_add(before, 1, __ATOMIC_SEQ_CST);
    show(write(1, before, strlen(before)) + write(1, after, 2 * PAGE));
    show(getcwd(after + 1, PAGE) != NULL);
    uint64_t sum = 0;
    for (int i = 2; i < 2 * PAGE - 8; i++)
        sum += load8(after + i) != 0;
    show(sum > 0);
    free(before);
    free(after);
    load_from(buffer, 300);
    load_from(buffer + IN_THE_HEAP - 8, 300 + IN_THE_HEAP - 8);
    expect_loads(2);
}

static void clipped_to_what_was_read(void)
{
    char *block = calloc(1, 2 * IN_THE_HEAP), *buffer = fill(block + 100, 0, IN_THE_HEAP);
    show(load8(buffer - 5) + load8(buffer + IN_THE_HEAP - 2));
    expect("load", 0, 3);
    expect("load", IN_THE_HEAP - 2, 2);
}

static void overwritten_bytes(void)
{
    char *buffer = fill(malloc(DATA_SIZE), 0, DATA_SIZE);
    store8(buffer);
    store8(buffer + 104);
    memset(buffer + 10 * PAGE, 0, 20 * PAGE);
    ((volatile char *)buffer)[203] = 0;
    show(load8(buffer) + load8(buffer + 100) + load8(buffer + 200) + load8(buffer + 15 * PAGE));
    expect("load", 100, 4);
    expect("load", 200, 3);
    expect("load", 204, 4);
    load_from(buffer + 30 * PAGE, 30 * PAGE);
}

static void changed_in_place_once(void)
{
    uint64_t *word = (uint64_t *)(fill(malloc(IN_THE_HEAP), 0, IN_THE_HEAP) + 64);
    for (int i = 0; i < 3; i++)
        show(__atomic_fetch_add(word, 1, __ATOMIC_SEQ_CST));
    expect("load", 64, 8);
    expect_loads(1);
}

static void overwritten_by_the_kernel(void)
{
    char *buffer = fill(malloc(IN_THE_HEAP), 0, IN_THE_HEAP);
    fill(buffer + 100, 50000, 4);
    MUST(read(open("/dev/zero", O_RDONLY), buffer + 200, 6) == 6);
    show(load8(buffer + 100) + load8(buffer + 200));
    expect("load", 104, 4);
    expect("load", 206, 2);
}

static void refilled(void)
{
    char *buffer = malloc(IN_THE_HEAP);
    for (long offset = 0; offset < 10 * IN_THE_HEAP; offset += IN_THE_HEAP) {
        fill(buffer, offset, IN_THE_HEAP);
        load_from(buffer + 16, offset + 16);
        store8(buffer + 16);
    }
    expect_loads(10);
}

static void filled_piece_by_piece(void)
{
    char *buffer = malloc(5 * IN_THE_HEAP);
    for (long offset = 0; offset < 5 * IN_THE_HEAP; offset += IN_THE_HEAP)
        fill(buffer + offset, offset, IN_THE_HEAP);
    load_from(buffer + IN_THE_HEAP - 4, IN_THE_HEAP - 4);
    load_from(buffer + 4 * IN_THE_HEAP, 4 * IN_THE_HEAP);
    expect_loads(2);
}

static void filled_by_readv(void)
{
    struct iovec parts[] = {{malloc(SMALL), SMALL}, {malloc(IN_THE_HEAP), IN_THE_HEAP}};
    expect("read", 7, preadv(open_data(O_RDONLY), parts, 2, 7));
    load_from(parts[0].iov_base, 7);
    load_from(parts[1].iov_base, 7 + SMALL);
}

/* stdio copies both ends from its own buffer. */
static void filled_by_fread(void)
{
    const long BLOCK = 4096; /* too small to be watched itself */
    char *buffer = malloc(DATA_SIZE);
    FILE *file = fopen(data_path, "r");
    MUST(setvbuf(file, malloc(BLOCK), _IOFBF, BLOCK) == 0 && fgetc(file) != EOF);
    MUST(fread(buffer, 1, DATA_SIZE - 1, file) == DATA_SIZE - 1);
    expect("read", 0, BLOCK);
    expect("read", BLOCK, 256 * PAGE - BLOCK);
    expect("read", 256 * PAGE, DATA_SIZE - 256 * PAGE);
    load_from(buffer, 1);
    load_from(buffer + 40000, 40001);
    load_from(buffer + DATA_SIZE - 9, DATA_SIZE - 8);
    expect_loads(3);
}

static void freed(void)
{
    char *buffer = fill(malloc(IN_THE_HEAP), 0, IN_THE_HEAP), *volatile fence = malloc(SMALL);
    uintptr_t address = (uintptr_t)buffer;
    load_from(buffer + 9000, 9000);
    free(buffer);
    char *volatile again = malloc(IN_THE_HEAP);
    MUST((uintptr_t)again == address && fence);
    show(load8(again + 9000));
    expect_loads(1);
}

static void the_heap_shrinks_and_grows(void)
{
    mallopt(M_MMAP_MAX, 0);
    for (int round = 0; round < 3; round++) {
        char *buffer = fill(malloc(DATA_SIZE), 0, DATA_SIZE);
        load_from(buffer + 900000, 900000);
        free(buffer);
    }
    expect_loads(3);
}

static void follow_realloc(long size)
{
    char *buffer = fill(malloc(size), 0, size), *volatile fence = malloc(size);
    store8(buffer + 104);
    MUST(fence && (buffer = realloc(buffer, 4 * size)));
    load_from(buffer + size - 8, size - 8);
    show(load8(buffer + 100));
    expect("load", 100, 4);
    MUST((buffer = realloc(buffer, 9000)));
    load_from(buffer + 8992, 8992);
    expect_loads(3);
}

static void copied_by_realloc(void)
{
    follow_realloc(IN_THE_HEAP);
}

static void remapped_by_realloc(void)
{
    follow_realloc(DATA_SIZE);
}

static void mapped_by_the_program(void)
{
    char *buffer = mmap(NULL, 8 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    fill(buffer, PAGE, 8 * PAGE);
    MUST((buffer = mremap(buffer, 8 * PAGE, 900 * PAGE, MREMAP_MAYMOVE)) != MAP_FAILED);
    MUST(madvise(buffer, PAGE, MADV_DONTNEED) == 0 && mprotect(buffer, 8 * PAGE, PROT_READ) == 0);
    show(load8(buffer));
    load_from(buffer + PAGE, 2 * PAGE);
    MUST(munmap(buffer, 900 * PAGE) == 0);
    expect_loads(1);
}

static void in_shared_memory_that_is_detached(void)
{
    int segment = shmget(IPC_PRIVATE, 8 * PAGE, 0600);
    char *buffer = shmat(segment, NULL, 0);
    if (shmctl(segment, IPC_RMID, NULL) != 0)
        _exit(EXIT_SKIP);
    load_from(fill(buffer, 0, 8 * PAGE), 0);
    MUST(shmdt(buffer) == 0);
    MUST(mmap(buffer, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == buffer);
    show(write(1, buffer + 8, 8));
    expect_loads(1);
}

static void a_static_buffer(void)
{
    static char buffer[IN_THE_HEAP];
    fill(buffer, 0, sizeof buffer);
    show(system("true") + (getenv("PATH") != NULL));
    load_from(buffer, 0);
    load_from(buffer + sizeof buffer - 8, sizeof buffer - 8);
    expect_loads(2);
}

static void written_out_again(void)
{
    char *buffer = fill(malloc(IN_THE_HEAP + 2 * PAGE), 500, IN_THE_HEAP);
    memset(buffer + IN_THE_HEAP, 0, 2 * PAGE);
    show(write(open(".", O_TMPFILE | O_RDWR, 0600), buffer + 100, IN_THE_HEAP + PAGE));
    expect("load", 600, IN_THE_HEAP - 100);
    expect_loads(1);
}

static void inherited(void)
{
    char *buffer = fill(malloc(IN_THE_HEAP), 0, IN_THE_HEAP);
    pid_t child = fork();
    if (child == 0) {
        load_from(buffer + 8, 8);
        store8(buffer + 800);
        _exit(0);
    }
    wait_for(child);
    load_from(buffer + 800, 800);
    expect_loads(2);
}

struct mailbox {
    sem_t request, reply;
    char buffer[IN_THE_HEAP];
};

static void *answer(void *argument)
{
    struct mailbox *mailbox = argument;
    for (int i = 0; i < 3; i++) {
        sem_wait(&mailbox->request);
        sem_post(&mailbox->reply);
    }
    return NULL;
}

static void ask(struct mailbox *mailbox)
{
    sem_post(&mailbox->request);
    sem_wait(&mailbox->reply);
    usleep(10000);
}

static void a_thread_waits_next_door(void)
{
    struct mailbox *mailbox = aligned_alloc(PAGE, 8 * PAGE);
    pthread_t thread;
    MUST(sem_init(&mailbox->request, 0, 0) == 0 && sem_init(&mailbox->reply, 0, 0) == 0);
    pthread_create(&thread, NULL, answer, mailbox);
    ask(mailbox);
    load_from(fill(mailbox->buffer, 0, IN_THE_HEAP), 0);
    ask(mailbox);
    readscope_watch(mailbox->buffer, IN_THE_HEAP, NULL, 0);
    ask(mailbox);
    pthread_join(thread, NULL);
    show(load8(mailbox->buffer));
    expect_loads(1);
}

static void *count_up(void *counter)
{
    for (int i = 0; i < 20000; i++)
        __atomic_fetch_add((uint64_t *)counter, 1, __ATOMIC_RELAXED);
    return NULL;
}

static void a_thread_works_next_door(void)
{
    char *page = aligned_alloc(PAGE, 8 * PAGE);
    pthread_t thread;
    store8(page);
    pthread_create(&thread, NULL, count_up, page);
    for (int round = 0; round < 100; round++) {
        load_from(fill(page + 64, 0, IN_THE_HEAP), 0);
        readscope_watch(page + 64, IN_THE_HEAP, NULL, 0);
    }
    pthread_join(thread, NULL);
    show(load8(page));
    expect_loads(100);
}

static volatile int filling = 1;

static void *take_the_lowest_descriptor(void *unused)
{
    int lowest = dup(1);
    while (filling)
        MUST(close(lowest) == 0 && dup(1) == lowest);
    return unused;
}

static void descriptor_numbers_stay_free_for_other_threads(void)
{
    pthread_t thread;
    free(fill(malloc(IN_THE_HEAP), 0, IN_THE_HEAP));
    MUST(pthread_create(&thread, NULL, take_the_lowest_descriptor, NULL) == 0);
    for (int i = 0; i < 100; i++)
        free(fill(malloc(DATA_SIZE), 0, DATA_SIZE));
    filling = 0;
    pthread_join(thread, NULL);
}

// NOLINTEND(clang-analyzer-unix.Malloc)

CASES(CASE(descriptor_numbers_stay_free_for_other_threads), CASE(a_whole_file),
      CASE(a_small_read_is_not_watched), CASE(neighbours_on_the_same_pages),
      CASE(clipped_to_what_was_read), CASE(overwritten_bytes), CASE(changed_in_place_once),
      CASE(overwritten_by_the_kernel), CASE(refilled), CASE(filled_piece_by_piece),
      CASE(filled_by_readv), CASE(filled_by_fread), CASE(freed), CASE(the_heap_shrinks_and_grows),
      CASE(copied_by_realloc), CASE(remapped_by_realloc), CASE(mapped_by_the_program),
      CASE(in_shared_memory_that_is_detached), CASE(a_static_buffer), CASE(written_out_again),
      CASE(inherited), CASE(a_thread_waits_next_door), CASE(a_thread_works_next_door))
