/* A C++ reader that also throws, which a stray libunwind would take over. */
#include <fcntl.h>
#include <unistd.h>

namespace archive
{
template <typename Word> struct Reader {
    int fd;
    __attribute__((noinline)) Word fetch(long offset)
    {
        Word word;
        if (pread(fd, &word, sizeof word, offset) != sizeof word)
            throw offset;
        return word;
    }
};
} // namespace archive

static __attribute__((noinline)) long peek(int fd)
{
    char byte;
    return pread(fd, &byte, 1, 0) + 1;
}

int main(int, char **arguments)
{
    archive::Reader<int> reader{open(arguments[1], O_RDONLY)};
    peek(reader.fd);
    try {
        return reader.fetch(1L << 30);
    } catch (long) {
        return 0;
    }
}
