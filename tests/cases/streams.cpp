/* Buffered streams. What counts is what the kernel was asked for, not what the program consumed. */
/* Run with: fast ptrace */
#include "case.h"
#include <fstream>
#include <stdexcept>

static char stream_buffer[PAGE], big[5 * PAGE];

static FILE *open_stream()
{
    FILE *stream = fopen(data_path, "r");
    MUST(stream && setvbuf(stream, stream_buffer, _IOFBF, PAGE) == 0);
    return stream;
}

static void expect_whole_file()
{
    for (long offset = 0; offset < DATA_SIZE; offset += PAGE)
        expect("read", offset, DATA_SIZE - offset < PAGE ? DATA_SIZE - offset : +PAGE);
    expect("read", DATA_SIZE, 0);
}

static void fgets_to_the_end()
{
    FILE *stream = open_stream();
    while (fgets(big, 100, stream)) {
    }
    expect_whole_file();
}

static void inline_getc_to_the_end()
{
    FILE *stream = open_stream();
    while (getc_unlocked(stream) != EOF) {
    }
    expect_whole_file();
}

static void fscanf_once()
{
    MUST(fscanf(open_stream(), "%3c", big) == 1);
    expect("read", 0, PAGE);
}

static void fread_past_the_buffer()
{
    FILE *stream = open_stream();
    MUST(fseek(stream, 2 * PAGE, SEEK_SET) == 0 &&
         fread(big, 1, 4 * PAGE + 10, stream) == 4 * PAGE + 10);
    expect("read", 2 * PAGE, 4 * PAGE);
    expect("read", 6 * PAGE, PAGE);
}

static void ifstream_read()
{
    std::ifstream stream(data_path, std::ios::binary);
    stream.seekg(1000);
    MUST(stream.read(big, sizeof big));
    expect("read", 1000, sizeof big);
}

static void exceptions_still_unwind()
{
    try {
        expect("read", 5, pread(open_data(O_RDONLY), big, 10, 5));
        throw std::runtime_error("thrown");
    } catch (const std::exception &error) {
        show(strlen(error.what()));
    }
}

CASES(CASE(fgets_to_the_end), CASE(inline_getc_to_the_end), CASE(fscanf_once),
      CASE(fread_past_the_buffer), CASE(ifstream_read), CASE(exceptions_still_unwind))
