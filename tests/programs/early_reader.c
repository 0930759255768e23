/* A library whose constructor reads 33 bytes of ./data.bin, with a system call of its own. */
/* Build with: -shared -fPIC */
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((constructor)) static void read_early(void)
{
    char buffer[33];
    int fd = open("data.bin", O_RDONLY);
#ifdef __aarch64__
    register long x8 __asm__("x8") = SYS_read, x0 __asm__("x0") = fd;
    register long x1 __asm__("x1") = (long)buffer, x2 __asm__("x2") = sizeof buffer;
    __asm__ volatile("svc #0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
#else
    long result = SYS_read;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(fd), "S"(buffer), "d"(sizeof buffer)
                     : "rcx", "r11", "memory");
#endif
    close(fd);
}
