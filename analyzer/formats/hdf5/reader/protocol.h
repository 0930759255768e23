/* How `hdf5 audit` runs the program that reads through libhdf5. */
#pragma once

#define READER_PROGRAM_NAME "readscope-hdf5-reader"

enum reader_status {
    READER_FAILED = 2,
    READER_FAILED_TO_READ = 3, /* the file was opened and listed */
};

/* Its arguments, in order. Numbers are decimal, and 0 asks for the default. */
enum reader_argument {
    READER_FILE = 1,
    READER_DATASET, /* empty to read none */
    READER_ROWS,
    READER_CHUNK_CACHE, /* empty for the default, and 0 for none */
    READER_PAGE_BUFFER,
    READER_SECONDS, /* after which it dies of SIGALRM */
    READER_LIBRARY, /* empty for the default */
    READER_ERROR_FILE,
    READER_ARGUMENT_COUNT,
};
