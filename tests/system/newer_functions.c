/* What the tests' programs call and glibc 2.28 lacks. scripts/with-glibc-2.28 links it into them.
 */
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved
__attribute__((weak)) int close_range(unsigned first, unsigned last, int flags)
{
    long result = syscall(SYS_close_range, first, last, flags);
    if (result == 0 || flags)
        return (int)result;
    for (unsigned fd = first; fd <= last && fd < 1024; fd++)
        close((int)fd);
    return 0;
}

__attribute__((weak)) pid_t gettid(void)
{
    return (pid_t)syscall(SYS_gettid);
}
