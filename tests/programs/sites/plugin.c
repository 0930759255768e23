/* Built twice, with different values of READER. */
#include <unistd.h>

static __attribute__((noinline)) long READER(int fd, size_t length)
{
    char bytes[64];
    return pread(fd, bytes, length, 0) + 1;
}

long plugin_read(int fd, size_t length)
{
    return READER(fd, length) + 1;
}
