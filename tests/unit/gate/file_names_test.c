#include "analyzer/gate/snapshot.h"

#include <criterion/criterion.h>

/* Both lists are separated by spaces. */
static void expect_names(const char *paths, const char *fold, const char *expected)
{
    g_auto(GStrv) words = g_strsplit(paths, " ", -1);
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    g_autoptr(GString) result = g_string_new(NULL);

    for (char **word = words; *word; word++)
        g_ptr_array_add(list, *word);

    g_autoptr(GHashTable) names = portable_names(list, (const char *[]){fold, NULL});
    for (char **word = words; *word; word++)
        g_string_append_printf(result, "%s%s", result->len ? " " : "",
                               (const char *)g_hash_table_lookup(names, *word));
    cr_expect_str_eq(result->str, expected, "%s gave %s", paths, result->str);
}

Test(file_names, leave_out_folders)
{
    expect_names("/home/a/x.h5 /mnt/y.h5 /z /home/a/x.h5", NULL, "x.h5 y.h5 z x.h5");
}

Test(file_names, keep_the_folders_that_tell_namesakes_apart)
{
    expect_names("/w/a/0.0 /w/b/0.0 /w/ab/0.0", NULL, "a/0.0 b/0.0 ab/0.0");
    expect_names("/w/1/t/0 /w/2/t/0 /w/2/u/0", NULL, "1/t/0 2/t/0 u/0");
}

Test(file_names, never_keep_the_folder_that_holds_all_namesakes)
{
    expect_names("/run7/x /run7/sub/x", NULL, "x sub/x");
    expect_names("/a/x /a/a/x", NULL, "x a/x");
}

Test(file_names, fold_folders_by_a_glob_that_ends_in_a_slash)
{
    expect_names("/t/job1/a /t/job2/a /u/a /t/job3", "job*/", "job*/a job*/a u/a job3");
}

Test(file_names, fold_by_glob)
{
    expect_names("/t/tmp12.bin /t/tmp98.bin /t/x", "tmp*.bin", "tmp*.bin tmp*.bin x");
    expect_names("/t/job1/a /t/job2/b /u/a", "/t/job*/*", "* * a");
}
