/* System calls that lie too far apart for any stub to be in a branch's reach of them all. */
/* Run with: fast */
#include "reading.h"

/* The gap is kept out of the file by its place in memory. */
/* Build with: -Wl,--section-start=.far=0x11000000 */
long near_pread(int fd, void *to, size_t length, long offset);
long far_pread(int fd, void *to, size_t length, long offset);
__asm__(".text\n.balign 4\n"
        "near_pread: .cfi_startproc\n mov x8, #67\n svc #0\n ret\n .cfi_endproc\n"
        ".section .far, \"ax\"\n.balign 4\n"
        "far_pread: .cfi_startproc\n mov x8, #67\n svc #0\n ret\n .cfi_endproc\n.text");

static void near_and_far(void)
{
    long (*volatile far)(int, void *, size_t, long) = far_pread;
    char buffer[16];
    int fd = open_data(O_RDONLY);
    for (long i = 0; i < 3; i++) {
        expect("read", i, near_pread(fd, buffer, 7, i));
        expect("read", 100 + i, far(fd, buffer, 9, 100 + i));
    }
}

CASES(CASE(near_and_far))
