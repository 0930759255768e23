/* A buffer that C++ gives back is no longer the file's. */
/* Run with: buffers buffers-step */
#include "case.h"
#include <fstream>
#include <vector>

static void read_by_a_stream_into_a_vector()
{
    const size_t size = 50000;
    uintptr_t address;
    std::ifstream file(data_path, std::ios::binary);
    {
        std::vector<char> bytes(size);
        MUST(file.read(bytes.data(), size));
        expect("read", 0, size);
        show(load8(bytes.data() + 9000));
        expect("load", 9000, 8);
        address = reinterpret_cast<uintptr_t>(bytes.data());
    }
    char *volatile again = new char[size];
    MUST(reinterpret_cast<uintptr_t>(again) == address);
    show(load8(again + 20000));
    expect_loads(1);
    delete[] again;
}

CASES(CASE(read_by_a_stream_into_a_vector))
