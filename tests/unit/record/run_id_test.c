#include "analyzer/record/record.h"

#include <criterion/criterion.h>
#include <sys/socket.h>

#define ID(...) run_id_choose(NULL, (char *[]){__VA_ARGS__, NULL}, NULL)

static bool same(char *one, char *other)
{
    cr_assert(one && other);
    bool equal = strcmp(one, other) == 0;
    g_free(one);
    g_free(other);
    return equal;
}

Test(run_id, a_job_that_is_named_wins)
{
    char *environment[] = {"OMPI_COMM_WORLD_SIZE=4", "PMIX_NAMESPACE=9", NULL};
    cr_assert(same(run_id_choose("mine", environment, NULL), g_strdup("mine")));
}

Test(run_id, ranks_of_one_mpi_job_agree)
{
    cr_assert(same(ID("OMPI_COMM_WORLD_SIZE=4", "PMIX_NAMESPACE=9", "PMIX_RANK=0"),
                   ID("OMPI_COMM_WORLD_SIZE=4", "PMIX_NAMESPACE=9", "PMIX_RANK=3", "SLURM_JOB_ID=5",
                      "SLURM_STEP_ID=0")));
    cr_assert_not(same(ID("OMPI_COMM_WORLD_SIZE=4", "PMIX_NAMESPACE=9"),
                       ID("OMPI_COMM_WORLD_SIZE=4", "PMIX_NAMESPACE=10")));
}

Test(run_id, ranks_that_are_told_no_size_agree)
{
    cr_assert(same(ID("PALS_RANKID=0", "PALS_APID=a"), ID("PALS_RANKID=3", "PALS_APID=a")));
    cr_assert_not(same(ID("PALS_RANKID=0", "PALS_APID=a"), ID("PALS_RANKID=0", "PALS_APID=b")));
    cr_assert(same(ID("ALPS_APP_PE=0", "ALPS_APP_ID=7"), ID("ALPS_APP_PE=1", "ALPS_APP_ID=7")));
    cr_assert(same(ID("PMIX_RANK=0", "PMIX_NAMESPACE=n"), ID("PMIX_RANK=1", "PMIX_NAMESPACE=n")));
}

Test(run_id, each_slurm_step_is_a_run)
{
    cr_assert(same(ID("SLURM_NTASKS=2", "SLURM_JOB_ID=5", "SLURM_STEP_ID=0", "SLURM_PROCID=0"),
                   ID("SLURM_NTASKS=2", "SLURM_JOB_ID=5", "SLURM_STEP_ID=0", "SLURM_PROCID=1")));
    cr_assert_not(same(ID("SLURM_NTASKS=2", "SLURM_JOB_ID=5", "SLURM_STEP_ID=0"),
                       ID("SLURM_NTASKS=2", "SLURM_JOB_ID=5", "SLURM_STEP_ID=1")));
}

Test(run_id, a_lone_rank_or_a_shell_in_an_allocation_is_a_new_run_each_time)
{
    char *lone[][5] = {
        {"SLURM_STEP_NUM_TASKS=1", "SLURM_STEP_ID=0", "PMIX_RANK=0",
         "PMIX_NAMESPACE=slurm.pmix.5.0"},
        {"OMPI_COMM_WORLD_SIZE=1", "PMIX_NAMESPACE=9"},
        {"SLURM_NTASKS=8", "SLURM_JOB_ID=5"},
        {"SLURM_NTASKS=8", "SLURM_JOB_ID=5", "SLURM_STEP_ID=4294967290"},
        {"SLURM_STEP_NUM_TASKS=1", "SLURM_JOB_ID=5", "SLURM_STEP_ID=0"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lone); i++)
        cr_assert_not(same(run_id_choose(NULL, lone[i], NULL), run_id_choose(NULL, lone[i], NULL)));
}

Test(run_id, ranks_with_no_job_id_need_a_common_launcher)
{
    int ends[2];
    cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    g_autofree char *socket = g_strdup_printf("PMI_FD=%d", ends[0]);
    cr_assert(same(ID("PMI_SIZE=2", "MPI_LOCALNRANKS=2", socket),
                   ID("PMI_SIZE=2", "MPI_LOCALNRANKS=2", socket)));

    g_autoptr(GError) error = NULL;
    cr_assert_null(
        run_id_choose(NULL, (char *[]){"PMI_SIZE=4", "MPI_LOCALNRANKS=2", socket, NULL}, &error));
    cr_assert(strstr(error->message, "--job"));
}
