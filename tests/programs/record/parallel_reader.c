/* Each rank reads its own row of the dataset "grid" through parallel HDF5. Argument: FILE. */
#include <hdf5.h>
#include <mpi.h>
#include <unistd.h>

enum {
    COLUMNS = 1000
};

int main(int argc, char **argv)
{
    int rank, row[COLUMNS];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    hid_t properties = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(properties, MPI_COMM_WORLD, MPI_INFO_NULL);
    hid_t file = H5Fopen(argv[1], H5F_ACC_RDONLY, properties);
    hid_t dataset = H5Dopen2(file, "grid", H5P_DEFAULT);

    const hsize_t start[] = {rank, 0}, count[] = {1, COLUMNS};
    hid_t in_file = H5Dget_space(dataset), in_memory = H5Screate_simple(2, count, NULL);
    H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL);
    (void)access("/dev/null/readscope/rows", F_OK);
    int failed = H5Dread(dataset, H5T_NATIVE_INT, in_memory, in_file, H5P_DEFAULT, row) < 0 ||
                 row[0] != rank * COLUMNS;
    (void)access("/dev/null/readscope/close", F_OK);

    H5Dclose(dataset);
    H5Fclose(file);
    MPI_Finalize();
    return failed;
}
