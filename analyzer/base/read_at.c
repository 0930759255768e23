#include "analyzer/base/read_at.h"

#include <errno.h>
#include <unistd.h>

size_t read_at(int fd, void *buffer, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        errno = ENODATA;
        ssize_t count = pread(fd, (char *)buffer + done, size - done, (off_t)(offset + done));
        if (count > 0)
            done += count;
        else if (errno != EINTR)
            break;
    }
    return done;
}
