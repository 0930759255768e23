/* Reads 1,000 bytes of a file from generated code, which no hook can be put in. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

int main(int argc, char **argv)
{
#ifdef __aarch64__
    static const unsigned READ[] = {0xd28007e8, 0xd4000001, 0xd65f03c0}; /* mov x8, #63; svc; ret */
#else
    static const char READ[] = "\x31\xc0\x0f\x05\xc3"; /* xor %eax, %eax; syscall; ret */
#endif
    static char buffer[1000];
    void *code = mmap(NULL, sizeof READ, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (argc != 2 || code == MAP_FAILED)
        return 2;
    memcpy(code, READ, sizeof READ);
    __builtin___clear_cache(code, (char *)code + sizeof READ);
    long (*generated_read)(int, void *, size_t) = (long (*)(int, void *, size_t))code;
    return generated_read(open(argv[1], O_RDONLY), buffer, sizeof buffer) != sizeof buffer;
}
