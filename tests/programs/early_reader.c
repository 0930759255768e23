/* A library whose constructor reads 33 bytes of ./data.bin, with a system call of its own. */
/* Build with: -shared -fPIC */
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((constructor)) static void read_early(void)
{
    char buffer[33];
    int fd = open("data.bin", O_RDONLY);
    long result = SYS_read;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(fd), "S"(buffer), "d"(sizeof buffer)
                     : "rcx", "r11", "memory");
    close(fd);
}
