/* Feeds a fuzz target each file of a corpus folder, where libFuzzer is not linked in. */
#include <glib.h>
#include <stdint.h>
#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int main(int argc, char **argv)
{
    GDir *corpus = argc == 2 ? g_dir_open(argv[1], 0, NULL) : NULL;
    if (!corpus) {
        fprintf(stderr, "usage: %s CORPUS_FOLDER\n", argv[0]);
        return 2;
    }
    unsigned replayed = 0;
    for (const char *name; (name = g_dir_read_name(corpus)); replayed++) {
        g_autofree char *path = g_build_filename(argv[1], name, NULL);
        g_autofree char *content = NULL;
        gsize size;
        if (!g_file_get_contents(path, &content, &size, NULL)) {
            fprintf(stderr, "%s: cannot read it\n", path);
            return 2;
        }
        /* An exact copy, so that ASan sees a read past the end. */
        g_autofree uint8_t *data = g_memdup2(content, size ? size : 1);
        LLVMFuzzerTestOneInput(data, size);
    }
    g_dir_close(corpus);
    printf("%u inputs replayed\n", replayed);
    return replayed ? 0 : 1;
}
