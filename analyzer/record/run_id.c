/* The id by which the `record` commands of one parallel job know each other's trace. */
#include "analyzer/record/record.h"

static const int LONGEST_JOB_ID = 256;

/* Slurm numbers its batch, extern and interactive steps from here. Each is a single shell. */
static const uint64_t FIRST_SPECIAL_STEP = 0xfffffff0;

static uint64_t number_in(char *const *environment, const char *name)
{
    const char *value = environment_get(environment, name);
    uint64_t number;
    return value && text_parse_number(value, &number) ? number : 0;
}

static bool is_in_slurm_step(char *const *environment)
{
    return (environment_get(environment, "SLURM_STEP_ID") ||
            environment_get(environment, "SLURM_STEPID")) &&
           number_in(environment, "SLURM_STEP_ID") < FIRST_SPECIAL_STEP;
}

/* Cray's launchers and bare PMIx give a rank, but no size. */
static bool has_rank_without_size(char *const *environment)
{
    const char *pmix_job = environment_get(environment, "PMIX_NAMESPACE");
    return (environment_get(environment, "PALS_RANKID") &&
            environment_get(environment, "PALS_APID")) ||
           (environment_get(environment, "ALPS_APP_PE") &&
            environment_get(environment, "ALPS_APP_ID")) ||
           (environment_get(environment, "PMIX_RANK") && pmix_job &&
            !text_after(pmix_job, "slurm."));
}

static uint64_t count_ranks(char *const *environment)
{
    static const char *const MPI_SIZES[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                            "MV2_COMM_WORLD_SIZE", "FLUX_JOB_SIZE"};
    for (size_t i = 0; i < G_N_ELEMENTS(MPI_SIZES); i++)
        if (number_in(environment, MPI_SIZES[i]))
            return number_in(environment, MPI_SIZES[i]);
    if (has_rank_without_size(environment))
        return UINT64_MAX;
    if (!is_in_slurm_step(environment))
        return 1;
    uint64_t tasks = number_in(environment, "SLURM_STEP_NUM_TASKS");
    return tasks ? tasks : number_in(environment, "SLURM_NTASKS");
}

static void add_values(GString *key, char *const *environment, const char *const *names)
{
    for (; *names; names++) {
        const char *value = environment_get(environment, *names);
        if (value)
            g_string_append_printf(key, "%s=%s\n", *names, value);
    }
}

/* MPICH's launcher names no job, but the ranks on one host share the far end of PMI_FD. */
static void add_local_launcher(GString *key, char *const *environment, uint64_t ranks)
{
    struct ucred launcher;
    socklen_t size = sizeof launcher;
    if (number_in(environment, "MPI_LOCALNRANKS") == ranks &&
        getsockopt(number_in(environment, "PMI_FD"), SOL_SOCKET, SO_PEERCRED, &launcher, &size) ==
            0)
        g_string_append_printf(key, "%s %d\n", g_get_host_name(), launcher.pid);
}

static char *parallel_job_id(char *const *environment, uint64_t ranks, GError **error)
{
    /* Open MPI 4 has only 16 bits of job id, so its random key for the job counts too. */
    static const char *const MPI_JOB[] = {"PMIX_NAMESPACE",
                                          "OMPI_MCA_ess_base_jobid",
                                          "OMPI_MCA_orte_precondition_transports",
                                          "PMI_JOBID",
                                          "PMI_KVSNAME",
                                          "I_MPI_HYDRA_UUID",
                                          "PALS_APID",
                                          "ALPS_APP_ID",
                                          "FLUX_JOB_ID",
                                          NULL};
    static const char *const SLURM_STEP[] = {"SLURM_JOB_ID", "SLURM_JOBID",         "SLURM_STEP_ID",
                                             "SLURM_STEPID", "SLURM_RESTART_COUNT", NULL};
    g_autoptr(GString) key = g_string_new(NULL);
    add_values(key, environment, MPI_JOB);
    /* mpirun's own host may be outside the step that it starts for the others. */
    if (!key->len && is_in_slurm_step(environment))
        add_values(key, environment, SLURM_STEP);
    if (!key->len)
        add_local_launcher(key, environment, ranks);
    if (key->len)
        return g_compute_checksum_for_string(G_CHECKSUM_SHA1, key->str, key->len);
    error_set(error, ERROR_USAGE,
              "this is one of %" G_GUINT64_FORMAT " ranks, but the launcher gives their job no "
              "id, so they would replace each other's trace; give them all the same --job ID",
              ranks);
    return NULL;
}

bool run_id_check(const char *job, GError **error)
{
    return (*job && strlen(job) <= LONGEST_JOB_ID && !strpbrk(job, "\r\n")) ||
           fail_usage(error, "--job: an id is one line of 1 to %d bytes", LONGEST_JOB_ID);
}

char *run_id_choose(const char *job, char *const *environment, GError **error)
{
    if (job)
        return g_strdup(job);
    uint64_t ranks = count_ranks(environment);
    return ranks > 1 ? parallel_job_id(environment, ranks, error) : g_uuid_string_random();
}
