/* Reads for long enough to be trusted, has the offset moved, and prints where each read began. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static int fd;
static long position;

static void read_many(int from, int count)
{
    char bytes[7];
    for (int i = 0; i < count; i++) {
        printf("%ld\n", position);
        position += i % 5 ? read(from, bytes, sizeof bytes)
                          : readv(from, &(struct iovec){bytes, sizeof bytes}, 1);
    }
}

static void *read_in_thread(void *unused)
{
    read_many(fd, 50);
    return unused;
}

/* Generated code is not hooked. */
static long seek_unseen(long distance)
{
#ifdef __x86_64__
    static const unsigned char SEEK[] = {0xb8, SYS_lseek, 0, 0, 0, 0x0f, 0x05, 0xc3};
#else
    static const unsigned SEEK[] = {0xd2800008 | SYS_lseek << 5, 0xd4000001, 0xd65f03c0};
#endif
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, SEEK, sizeof SEEK);
    __builtin___clear_cache(code, code + sizeof SEEK);
    return ((long (*)(long, long, long))code)(fd, distance, SEEK_CUR);
}

static void move_in_seen_ways(void)
{
    char bytes[9];
    pthread_t thread;
    position = lseek(fd, 5000, SEEK_SET);
    read_many(fd, 70);
    position += write(fd, "abc", 3);
    read_many(dup(fd), 70);
    if (lseek(fd, -1, SEEK_SET) >= 0 || syscall(SYS_read, fd, 1, 1) >= 0)
        _exit(1);
    printf("1\n");
    pread(fd, bytes, sizeof bytes, 1);
    read_many(fd, 70);
    pthread_create(&thread, NULL, read_in_thread, NULL);
    pthread_join(thread, NULL);
    position = lseek(fd, -100, SEEK_END);
    read_many(fd, 70);
    position = lseek(fd, 0, SEEK_SET);
}

int main(int count, char **words)
{
    const char *way = words[count - 2];
    fd = open(words[count - 1], O_RDWR);
    read_many(fd, strcmp(way, "unseen-early") == 0 ? 5 : 110);
    if (strcmp(way, "seen") == 0) {
        move_in_seen_ways();
    } else if (strcmp(way, "sendfile") == 0) {
        printf("%ld\n", position);
        position += sendfile(open("/dev/null", O_WRONLY), fd, NULL, 100);
    } else if (strcmp(way, "child") == 0) {
        if (fork() == 0)
            _exit(lseek(fd, position + 100, SEEK_SET) < 0);
        wait(NULL);
        position += 100;
    } else {
        position = seek_unseen(100);
    }
    read_many(fd, 200);
    return 0;
}
