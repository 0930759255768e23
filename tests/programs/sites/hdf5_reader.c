/* Uses libhdf5 with no markers, unless a second argument names one. */
#include <hdf5.h>
#include <unistd.h>

static char values[1 << 20];

static void read_dataset(hid_t group, const char *name)
{
    hid_t dataset = H5Dopen2(group, name, H5P_DEFAULT);
    H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    H5Dclose(dataset);
}

static herr_t pass_by(hid_t group, const char *name, const H5L_info_t *link, void *unused)
{
    (void)link, (void)unused;
    return H5Oclose(H5Oopen(group, name, H5P_DEFAULT));
}

/* Ends in a tail call, which leaves no frame between H5Literate and H5Dread. */
static herr_t read_in_callback(hid_t group, const char *name, const H5L_info_t *link, void *dataset)
{
    (void)group, (void)name, (void)link;
    return H5Dread(*(hid_t *)dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
}

int main(int count, char **arguments)
{
    if (count > 2 && access(arguments[2], F_OK) == 0)
        return 1;
    hid_t file = H5Fopen(arguments[1], H5F_ACC_RDONLY, H5P_DEFAULT);
    H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, pass_by, NULL);
    read_dataset(file, "direct");
    hid_t dataset = H5Dopen2(file, "group/in_callback", H5P_DEFAULT);
    H5Literate_by_name(file, "group", H5_INDEX_NAME, H5_ITER_INC, NULL, read_in_callback, &dataset,
                       H5P_DEFAULT);
    return H5Fclose(file) < 0;
}
