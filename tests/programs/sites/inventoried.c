/* Never run. It needs no headers, so that it builds for any architecture. */
long pread(int, void *, unsigned long, long);
long read(int, void *, unsigned long);
void *mmap(void *, unsigned long, int, int, int, long);
long syscall(long, ...);
int H5Dread(long);
int close(int);

#ifdef __x86_64__
enum {
    CALL_READ = 0,
    CALL_GETPID = 39
};
#define RAW_CALL(number) __asm__ volatile("syscall" : : "a"(number) : "rcx", "r11", "memory")
#else
enum {
    CALL_READ = 63,
    CALL_GETPID = 172
};
#define RAW_CALL(number)                                                                           \
    do {                                                                                           \
        register long x8 __asm__("x8") = (number);                                                 \
        __asm__ volatile("svc 0" : : "r"(x8) : "x0", "memory");                                    \
    } while (0)
#endif

long (*const method_table[])(int, void *, unsigned long) = {read};

long reads_twice(int fd, char *to)
{
    return pread(fd, to, 8, 0) + pread(fd, to, 8, 64);
}

void *maps_in_tail_call(int fd)
{
    return mmap(0, 4096, 1, 2, fd, 0);
}

int enters_hdf5(long dataset)
{
    return H5Dread(dataset) + 1;
}

void *takes_address(void)
{
    return (void *)pread;
}

long reads_by_number(int fd, char *to)
{
    return syscall(CALL_READ, fd, to, 8) + syscall(CALL_GETPID);
}

int innocent(int fd)
{
    return close(fd) + 0x050f; /* the bytes of a syscall instruction, within another */
}

void raw_getpid(void)
{
    RAW_CALL(CALL_GETPID);
}

#ifdef RAW_READ
void raw_read(void)
{
    RAW_CALL(CALL_READ);
}
#endif
