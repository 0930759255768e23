#include "packaging/generate/facts.h"

#include "common/settings.h"

#include <stddef.h>

#define TRACE_READERS "audit check diff dump inventory report run simulate"
#define RECORDERS "record run"
#define ANALYZERS                                                                                  \
    "check diff dump map extents audit save-maps ib-trace inventory kernels report simulate spyre"

const char OVERVIEW[] =
    "readscope records a program's read calls and its loads from mapped files into a trace, which "
    "is a folder. The other commands count, explain, price and gate what a trace holds.\n"
    "A program starts a phase, in any language and with nothing linked, by calling access or stat "
    "on /dev/null/readscope/NAME. readscope.h and the Python package wrap that call.\n"
    "Results go to standard output; warnings and progress go to standard error. Every command "
    "takes --help.";

const struct fact CONVENTIONS[] = {
    {.term = "SIZE",
     .meaning = "4096, 64k, 64KiB, 5MB or '5 mib'. k, M and G alone are binary; kB, MB and GB are "
                "decimal"},
    {.term = "SECONDS, TIME", .meaning = "Seconds, or a number with a unit, such as 100ms"},
    {.term = "GLOB",
     .meaning = "With no /, it matches a file's name; otherwise its whole path, which is absolute "
                "and has its links resolved"},
    {.term = "--format json", .meaning = "Always valid JSON, with \"schema\": 1"},
    {0},
};

const struct fact EXIT_STATUSES[] = {
    {"0", "Done", ANALYZERS},
    {"1", "A gate was breached, or nothing matched", ANALYZERS},
    {"2", "Bad usage, bad input, or output that could not be written", NULL},
    {"125", "Recording failed", RECORDERS},
    {"126", "The command to record cannot run", RECORDERS},
    {"127", "The command to record was not found", RECORDERS},
    {"any other", "record and run otherwise end as their command did, with its status or signal",
     RECORDERS},
    {0},
};

const struct fact ENVIRONMENT[] = {
    {ENV_OUTPUT,
     "With LD_PRELOAD=" SHIM_LIBRARY_NAME " in place of record: the trace to make or add to",
     "record"},
    {ENV_LOADS, "With LD_PRELOAD: fast, step, page, off or auto, as for --loads", "record"},
    {ENV_BUFFERS, "With LD_PRELOAD: a number of bytes, as for --buffers", "record"},
    {ENV_WATCH, "With LD_PRELOAD: globs, one to a line, as for --watch", "record"},
    {ENV_STACKS, "With LD_PRELOAD: 1 records call stacks", "record"},
    {ENV_HTTP, "With LD_PRELOAD: 1 records HTTP requests", "record"},
    {ENV_URL, "Set for the command by --serve: where the folder is served", RECORDERS},
    {ENV_PHASE, "With LD_PRELOAD: the phase to start in", "record"},
    {ENV_UNTRACED, "Set for a readscope that a traced program starts: the shim leaves it out",
     "record"},
    {"READSCOPE_DEBUG_DIRS",
     "Folders of separate debug files, with colons between, to search before /usr/lib/debug",
     "diff dump inventory report run"},
    {"READSCOPE_HTTP_TIMEOUT", "How long the server of a URL may stay silent (default: 20s)",
     "audit extents map"},
    {"SSL_CERT_FILE, CURL_CA_BUNDLE", "The certificates to trust for a URL", "audit extents map"},
    {"HDF5_VDS_PREFIX, HDF5_EXTFILE_PREFIX",
     "Where libhdf5 finds the sources of virtual datasets, and external data", "repack verify"},
    {"READSCOPE_THREADS", "How many cores read a trace (default: all that the process may use)",
     TRACE_READERS},
    {"READSCOPE_MEMORY", "How much of a trace's sorted ranges to hold in memory (default: 256MiB)",
     "audit check diff inventory report run"},
    {"READSCOPE_STEPS", "The limit on the work of counting strided loads and crossed blocks",
     "audit check diff inventory report run"},
    {"SLURM_JOB_ID, PMIX_NAMESPACE, ...",
     "What Slurm and MPI launchers set. The ranks of one job share a trace", RECORDERS},
    {"READSCOPE_PYTHON",
     "The Python that has IBM's library, for old Spyre files (default: python3)",
     "record run spyre"},
    {"SPYRE_METRIC_PATH", "The metric files to read when none is named", "spyre"},
    {"PCIDEVICE_IBM_COM_AIU_PF", "The devices that %BUSID stands for", "spyre " RECORDERS},
    {"AIU_WORLD_SIZE, AIU_WORLD_RANK_0, ...", "The same, where that is not set",
     "spyre " RECORDERS},
    {"BABELTRACE_PLUGIN_PATH", "More folders to search for babeltrace2's plugins", "ib-trace"},
    {"TMPDIR", "Where a trace that is not kept is made, and ranges past READSCOPE_MEMORY go",
     "audit check diff inventory report run"},
    {"NO_COLOR", "Any text turns colour off", NULL},
    {"TERM", "dumb turns colour and progress off", NULL},
    {0},
};
