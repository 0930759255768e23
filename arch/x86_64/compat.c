/* System calls of 32-bit programs, and of `int 0x80`, in terms of their 64-bit counterparts. */
#include "arch/stop.h"

#include "arch/kernel.h"

static const int I386_SENDFILE = 187;

static const struct {
    uint16_t number, meaning;
} MEANINGS[] = {
    {1, SYS_exit},         {2, SYS_fork},          {3, SYS_read},
    {6, SYS_close},        {11, SYS_execve},       {19, SYS_lseek},
    {33, SYS_access},      {41, SYS_dup},          {54, SYS_ioctl},
    {55, SYS_fcntl},       {63, SYS_dup2},         {106, SYS_stat},
    {107, SYS_lstat},      {120, SYS_clone},       {140, SYS_lseek},
    {145, SYS_readv},      {180, SYS_pread64},     {I386_SENDFILE, SYS_sendfile},
    {190, SYS_vfork},      {192, SYS_mmap},        {195, SYS_stat},
    {196, SYS_lstat},      {221, SYS_fcntl},       {239, SYS_sendfile},
    {248, SYS_io_submit},  {300, SYS_newfstatat},  {307, SYS_faccessat},
    {310, SYS_unshare},    {313, SYS_splice},      {330, SYS_dup3},
    {333, SYS_preadv},     {358, SYS_execveat},    {377, SYS_copy_file_range},
    {378, SYS_preadv2},    {383, SYS_statx},       {425, SYS_io_uring_setup},
    {435, SYS_clone3},     {436, SYS_close_range}, {439, SYS_faccessat2},
    {5, SYS_open},         {8, SYS_creat},         {141, SYS_getdents},
    {220, SYS_getdents64}, {295, SYS_openat},      {437, SYS_openat2},
};

long compat_meaning(unsigned long number)
{
    for (size_t i = 0; i < COUNT_OF(MEANINGS); i++)
        if (MEANINGS[i].number == number)
            return MEANINGS[i].meaning;
    return -1;
}

void compat_get_arguments(const struct stop_registers *registers, long arguments[6])
{
    const uint32_t all[6] = {registers->rbx, registers->rcx, registers->rdx,
                             registers->rsi, registers->rdi, registers->rbp};
    for (size_t i = 0; i < 6; i++)
        arguments[i] = all[i];
}

size_t compat_offset_size(unsigned long number)
{
    return number == I386_SENDFILE ? sizeof(uint32_t) : sizeof(uint64_t);
}
