#include "common/files.h"

#include <criterion/criterion.h>

Test(runtime_files, unnamed_files_and_pytests_cache_are_among_them)
{
    cr_expect(path_is_runtime("/tmp/#1234-56789"));
    cr_expect(path_is_runtime("/work/.pytest_cache/v/cache/nodeids"));
    cr_expect_not(path_is_runtime("/work/#1-2.csv"));
    cr_expect_not(path_is_runtime("/work/#12"));
}

Test(runtime_files, a_data_suffix_wins_over_a_folder_but_not_over_shared_memory)
{
    cr_expect_not(path_is_runtime("/usr/lib/python3/dist-packages/samples/grid.h5"));
    cr_expect_not(path_is_runtime("/dev/shm/grid.h5"));
    cr_expect(path_is_runtime("/dev/shm/sem.OMPIO_grid.h5"));
}
