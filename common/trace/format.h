/* The bytes of a trace. docs/trace-format.md describes them; integers are little-endian. */
#pragma once

#include <stdint.h>

enum {
    TRACE_VERSION = 2
};

/*
 * The manifest makes a folder a trace. It holds "readscope trace VERSION\nid ID\n", then, unless it
 * is from before stamps, "stamp NUMBER\n". Each writer appends "file NAME\n".
 */
#define TRACE_MANIFEST_NAME "manifest"
#define TRACE_MANIFEST_PREFIX "readscope trace "
#define TRACE_MANIFEST_STAMP "\nstamp "
#define TRACE_MANIFEST_FILE "file "
#define TRACE_FILE_SUFFIX ".events"
#define TRACE_SITES_SUFFIX ".sites" /* the shim's own cache; not part of the record */
#define TRACE_FILE_MAGIC "RSCOPEV\n"
#define TRACE_SEGMENT_MAGIC 0x4b4e4843u

#define TRACE_DEFAULT_PHASE "main"
#define TRACE_PHASE_MARKER "/dev/null/readscope/"
#define TRACE_TREE_MARKER "/dev/null/readscope-tree/"
#define TRACE_WATCH_MARKER "/dev/null/readscope-watch/"

/* Who wrote a file: an engine, for one program image of one process, or `record` for itself. */
enum trace_role {
    TRACE_ROLE_PRELOAD = 1,
    TRACE_ROLE_PTRACE = 2,
    TRACE_ROLE_RECORDER = 3,
};

enum trace_load_mode {
    TRACE_LOADS_OFF = 0,
    TRACE_LOADS_STEP = 1,
    TRACE_LOADS_FAST = 2,
    TRACE_LOADS_PAGE = 3,
    TRACE_LOADS_AUTO = 4,
};

/* Why events are missing or uncertain. Each makes a report incomplete. */
enum trace_gap {
    TRACE_GAP_NO_SPACE = 0,          /* the trace file could not grow */
    TRACE_GAP_CHILD_UNTRACED = 1,    /* a child could not create its trace file */
    TRACE_GAP_STATIC_PROGRAM = 2,    /* detail: the program */
    TRACE_GAP_SETUID_PROGRAM = 3,    /* detail: the program */
    TRACE_GAP_FOREIGN_PROGRAM = 4,   /* detail: a Go or 32-bit program, which bypasses the shim */
    TRACE_GAP_UNHOOKED_SITE = 5,     /* detail: the library */
    TRACE_GAP_UNGUARDED_MAPPING = 6, /* detail: the file, whose loads are not seen */
    TRACE_GAP_UNKNOWN_LOAD = 7,      /* an instruction ran whose loads could not be told */
    TRACE_GAP_ASYNC_QUEUE = 8,       /* detail: why a queue's reads are out of sight */
    TRACE_GAP_OTHER = 9,             /* detail: a whole sentence */
};

/* Why a file was in memory and its loads were not traced, by design. */
enum trace_unwatched {
    TRACE_UNWATCHED_RUNTIME = 0,
    TRACE_UNWATCHED_LOCK = 1,       /* mapped for sharing, under a lock file's name */
    TRACE_UNWATCHED_EXECUTABLE = 2, /* mapped so by the program */
    TRACE_UNWATCHED_LIBRARY = 3,    /* the loader's */
    TRACE_UNWATCHED_LOCALE = 4,
    TRACE_UNWATCHED_UNSAFE = 5, /* the kernel's or a trace's own, which a guard would break */
};

enum trace_flag {
    TRACE_DISK_UNKNOWN = 1,     /* the kernel could not be asked what came from storage */
    TRACE_RECORDS_REQUESTS = 2, /* the run's HTTP requests were being recorded */
    TRACE_LOADED_EXACTLY = 4,   /* some of `overhead_ns` is for exact loads */
};

enum trace_undecoded {
    TRACE_UNDECODED_PLAIN = 0,
    TRACE_UNDECODED_TLS = 1,
    TRACE_UNDECODED_PTRACE = 2,
    TRACE_UNDECODED_KINDS = 3,
};

struct trace_clock_anchor {
    uint64_t realtime_ns;
    uint64_t monotonic_ns;
    uint64_t boot_ns;
};

enum {
    TRACE_MANIFEST_HEAD_SIZE = 512, /* holds every line before the names */
    TRACE_NAME_SIZE = 128,
    TRACE_HOST_SIZE = 72,
    TRACE_EXECS_KEPT = 32,
};

/* A writer locks this byte of its file, far from any data, while it has the file mapped. */
#define TRACE_LOCKED_BYTE (INT64_MAX - 1)

/* Starts every .events file. Segments follow back to back, from header_size to file_size. */
struct trace_file_header {
    char magic[8];
    uint32_t version;
    uint32_t header_size;
    uint64_t file_size;              /* grows with each segment; a shorter file was cut */
    struct trace_clock_anchor start; /* every other time in the file is on the monotonic clock */
    uint64_t lost_events;
    uint64_t gaps; /* a bit for each enum trace_gap that had no room for a record */
    uint32_t pid;
    uint32_t parent_pid;
    int32_t rank; /* MPI or Slurm rank, or -1 */
    uint8_t role;
    uint8_t load_mode;
    uint8_t has_stacks;
    uint8_t flags; /* enum trace_flag */
    uint64_t buffer_threshold;
    /* A forked child shares its parent's definitions: ids below first_id are in parent_file. */
    uint32_t first_id;
    uint32_t start_phase; /* a phase's id, or 0 for "main" */
    char parent_file[TRACE_NAME_SIZE];
    char host[TRACE_HOST_SIZE];
    uint64_t stamp;       /* the manifest's */
    uint64_t origin;      /* shared by all that one `record` command started; or 0 */
    uint64_t deadline_ns; /* when recording stops, or 0 */
    /* A process holds no lock between its exec and its next file, so the latest are named here. */
    uint64_t last_exec_ns;
    uint32_t exec_pids[TRACE_EXECS_KEPT];
    uint32_t exec_count;
    uint32_t reserved_word;
    /* Received over TCP: with no attempt to decode them, and in spite of one. */
    uint64_t network_bytes;
    uint64_t undecoded_bytes[TRACE_UNDECODED_KINDS];
    uint64_t overhead_ns; /* an estimate of what tracing has added, up to the time that follows */
    uint64_t overhead_until_ns;
};
_Static_assert(sizeof(struct trace_file_header) == 512, "the header's size is part of the format");

enum {
    TRACE_SEGMENT_HAS_NOTES = 1
};

/* One thread at a time appends to a segment. Only the first may be all zeros: never used. */
struct trace_segment_header {
    uint32_t magic;
    uint32_t size;  /* with this header */
    uint32_t used;  /* with this header; raised only once a record is whole */
    uint32_t flags; /* HAS_NOTES: holds a record from TRACE_TAG_FIRST_NOTE up to the reads */
};

/*
 * A record starts with its tag. Each segment decodes alone, from a state of zeros: thread, phase,
 * time, and the last read's end, length, file, stack and call.
 *
 * Tags from TRACE_TAG_FIRST_SIZED up to the reads are followed by a u32 count of the bytes after
 * it, so a reader skips those it does not know. Those bytes are the tag's struct and then its text,
 * which has no terminator.
 */
enum trace_tag {
    TRACE_TAG_LOAD_RUN = 0x01,

    TRACE_TAG_FIRST_SIZED = 0x10,
    TRACE_TAG_RETRACTED = 0x10, /* took the place of a record that turned out untrue */
    TRACE_TAG_CONTEXT = 0x11,
    TRACE_TAG_LOAD_RANGE = 0x12,
    TRACE_TAG_LOAD_LIST = 0x13,    /* text: the offsets, and room for more */
    TRACE_TAG_ACT = 0x14,          /* no text; the struct may end before `offset` */
    TRACE_TAG_DISK = 0x15,         /* u64 bytes that the next read brought from storage */
    TRACE_TAG_JOURNAL = 0x16,      /* text: up to 7 unused bytes, then words; see load_codec.h */
    TRACE_TAG_LOAD_SOURCE = 0x17,  /* no text */
    TRACE_TAG_PACKED_LOADS = 0x18, /* u32 elapsed ns, then tokens */

    TRACE_TAG_FIRST_NOTE = 0x20,
    TRACE_TAG_FILE = 0x20,        /* text: the path */
    TRACE_TAG_PHASE = 0x21,       /* text: the name */
    TRACE_TAG_STACK = 0x22,       /* text: u64 addresses, innermost first */
    TRACE_TAG_MODULE = 0x23,      /* text: the path */
    TRACE_TAG_COMMAND = 0x24,     /* text: the arguments, each ended by a zero byte */
    TRACE_TAG_END = 0x25,         /* no text */
    TRACE_TAG_GAP = 0x26,         /* text: the detail */
    TRACE_TAG_UNEXPLAINED = 0x27, /* no text */
    TRACE_TAG_BUFFER = 0x28,      /* no text */
    TRACE_TAG_SAMPLE = 0x29,      /* text: the source, a zero byte, the metric */
    TRACE_TAG_SPAN = 0x2a,        /* text: the track, a zero byte, the name */
    TRACE_TAG_CENSUS = 0x2b,      /* no text */
    TRACE_TAG_SURVIVOR = 0x2c,    /* no text */
    TRACE_TAG_UNWATCHED = 0x30,   /* text: the path */
    TRACE_TAG_NAME = 0x31,        /* text: the path; then any zero byte, and the name as opened */
    TRACE_TAG_UNCOUNTED = 0x32,   /* no text */
    TRACE_TAG_PYTHON_CODE =
        0x33, /* text: the file, a zero byte, the name, a zero byte, the lines */
    TRACE_TAG_PYTHON_STACK = 0x34, /* text: a struct trace_python_frame each, innermost first */
    TRACE_TAG_CAUTION = 0x35,      /* text: a warning that leaves the trace complete */
    TRACE_TAG_BY_PAGE = 0x36,      /* only text: a file whose later loads are pages */
    TRACE_TAG_LOCAL_COPY = 0x38,   /* only text: the start of URLs, a zero byte, a path */

    TRACE_TAG_READ = 0x80, /* every tag with this bit; see read_codec.h */
};
enum {
    TRACE_SIZED_PREFIX = 5
};

/* The system call behind a read. */
enum trace_call {
    TRACE_CALL_READ = 0,
    TRACE_CALL_PREAD = 1,
    TRACE_CALL_READV = 2,
    TRACE_CALL_PREADV = 3,
    TRACE_CALL_SENDFILE = 4,
    TRACE_CALL_SPLICE = 5,
    TRACE_CALL_COPY_FILE_RANGE = 6,
    TRACE_CALL_AIO = 7,
    TRACE_CALL_IO_URING = 8,
    /* Behind a prefetch. */
    TRACE_CALL_MMAP = 9,
    TRACE_CALL_MADVISE = 10,
    TRACE_CALL_FADVISE = 11,
    TRACE_CALL_READAHEAD = 12,
    TRACE_CALL_MLOCK = 13,
    /* Behind a request. */
    TRACE_CALL_GET = 14,
    TRACE_CALL_HEAD = 15,
    TRACE_CALL_POST = 16,
    TRACE_CALL_PUT = 17,
    TRACE_CALL_DELETE = 18,
    TRACE_CALL_OPTIONS = 19,
    TRACE_CALL_OTHER_METHOD = 20,
};

/* What a program does to a file beside reading and loading. */
enum trace_act_kind {
    TRACE_ACT_OPEN = 2,
    TRACE_ACT_STAT = 3,
    TRACE_ACT_LIST = 4,
    TRACE_ACT_PREFETCH = 5,
    TRACE_ACT_REQUEST = 6,
    TRACE_ACT_FAULT = 7,     /* waiting for the pages of a mapping, near `offset` */
    TRACE_ACT_LIST_MORE = 8, /* a further call of one listing */
};

/* Above a request's status. */
enum {
    TRACE_STATUS_MASK = 0x3ff,
    TRACE_STATUS_PART = 0x4000,    /* a range of a reply that has more; the last is the request */
    TRACE_STATUS_ENCODED = 0x8000, /* the body is compressed, so its bytes are not the file's */
};

struct trace_timing {
    uint64_t duration_ns, disk_bytes;
};

#define TRACE_PACKED __attribute__((packed))

/* Loads of `width` bytes at offset, offset + stride, ... The writer raises `count` in place. */
struct TRACE_PACKED trace_load_run {
    uint8_t tag;
    uint8_t reserved;
    uint16_t width;
    uint32_t file;
    uint32_t stack;
    uint32_t elapsed_ns; /* from the segment's current time, which it advances, to the first load */
    uint64_t offset;
    int32_t stride;
    uint32_t count; /* may be 0 */
};

/* Its time, like a read's, is that of its end. */
struct TRACE_PACKED trace_act {
    uint8_t kind;
    uint8_t call;
    uint16_t status; /* a lookup's error number, or a request's HTTP status */
    uint32_t elapsed_ns;
    uint32_t file;
    uint32_t stack;
    uint64_t duration_ns;
    uint64_t offset;
    uint64_t length;
    uint64_t disk_bytes;
};

/* Sets the thread, phase and time of the records after it. */
struct TRACE_PACKED trace_context {
    uint64_t time_ns;
    uint32_t pid; /* differs from the header's in a vfork child */
    uint32_t tid;
    uint32_t phase;
};

/* One load of any length: a `rep` instruction, or a buffer that the kernel read. */
struct TRACE_PACKED trace_load_range {
    uint32_t elapsed_ns;
    uint32_t file;
    uint32_t stack;
    uint64_t offset;
    uint64_t length;
};

/* Loads that keep no stride. The writer adds offsets, and then raises `count`, in place. */
struct TRACE_PACKED trace_load_list {
    uint32_t elapsed_ns;
    uint32_t file;
    uint32_t stack;
    uint32_t count; /* may be 0 */
    uint16_t width;
    uint8_t offset_size; /* from 1 to 8 bytes */
};

/* Holds loads until they are packed. The sources and packed loads after it, up to the next, are
 * its. */
struct TRACE_PACKED trace_journal {
    struct trace_context context; /* of its words */
    uint32_t packed_count;        /* its words count only if just so many packed records follow */
    uint64_t loop_mark, loop_origin;
    int64_t loop_step;
};

/* What the loads of one instruction have in common. A journal numbers its sources from 1. */
struct TRACE_PACKED trace_load_source {
    uint32_t file;
    uint32_t stack;
    uint16_t width;
};

/* Defines one opening of a file. Files, phases and stacks draw their ids from one count, from 1. */
struct TRACE_PACKED trace_file_note {
    uint32_t id;
    uint32_t mode; /* st_mode */
    uint64_t size;
    uint64_t modified_ns;
    uint64_t device;
    uint64_t inode;
};

/* Defines a file that was looked up. Its id serves as an opening's does. */
struct TRACE_PACKED trace_name_note {
    uint32_t id;
    uint8_t by_loader;
};

/* The kernel does not count what files of this device bring from storage. */
struct TRACE_PACKED trace_uncounted_note {
    uint64_t device;
};

enum trace_marker {
    TRACE_MARKER_NONE = 0, /* the phase was kept across exec */
    TRACE_MARKER_PROCESS = 1,
    TRACE_MARKER_TREE = 2, /* for the process's descendants too */
};

/* Defines a phase and starts it. */
struct TRACE_PACKED trace_phase_note {
    uint32_t id;
    uint64_t time_ns;
    uint8_t marker; /* enum trace_marker */
};

/* The first address is the load or system-call instruction; the others are return addresses. */
struct TRACE_PACKED trace_stack_note {
    uint32_t id;
    uint64_t time_ns; /* tells apart libraries that held one address in turn */
};

/* A CPython code object. Its table of lines is in the form that its version keeps. */
struct TRACE_PACKED trace_python_code_note {
    uint32_t id;
    uint32_t first_line;
    uint8_t minor_version;
};

/* Defines a stack: a native one, with the Python frames that its interpreter was running. */
struct TRACE_PACKED trace_python_stack_note {
    uint32_t id;
    uint32_t native_stack;
};

struct TRACE_PACKED trace_python_frame {
    uint32_t code;
    uint32_t instruction; /* in bytes from the code's start */
    uint16_t position;    /* how many native frames lie further in */
};

enum {
    TRACE_BUILD_ID_SIZE = 32
};

/* Code from this file was at [start, end) from time_ns until a later module took its place. */
struct TRACE_PACKED trace_module_note {
    uint64_t time_ns;
    uint64_t start;
    uint64_t end;
    uint64_t bias; /* an address in the process, less the same address in the ELF file */
    uint64_t size;
    uint64_t modified_ns;
    uint8_t build_id_size;
    uint8_t build_id[TRACE_BUILD_ID_SIZE];
};

struct TRACE_PACKED trace_command_note {
    uint64_t time_ns;
};

enum trace_ending {
    TRACE_END_EXIT = 0,    /* value: the status */
    TRACE_END_SIGNAL = 1,  /* value: the signal */
    TRACE_END_EXEC = 2,    /* the process goes on in another file */
    TRACE_END_STOPPED = 3, /* recording stopped as asked, and the program ran on */
};

/*
 * In a recorder's file, how its command ended; without one, `record` was killed or still runs.
 * Where the command outlived --duration, one of kind STOPPED comes before that.
 */
struct TRACE_PACKED trace_end_note {
    uint64_t time_ns;
    uint8_t ending;
    int32_t value;
};

struct TRACE_PACKED trace_gap_note {
    uint8_t gap;
};

/* Bytes that the kernel counted as read by this process and that no hooked call accounts for. */
struct TRACE_PACKED trace_unexplained_note {
    uint64_t bytes;
};

/* From time_ns, loads from a copy of this range in memory count as loads of the file. */
struct TRACE_PACKED trace_buffer_note {
    uint64_t time_ns;
    uint32_t file;
    uint64_t offset;
    uint64_t length;
};

struct TRACE_PACKED trace_sample_note {
    uint64_t time_ns;
    uint64_t value_bits; /* an IEEE 754 double */
};

struct TRACE_PACKED trace_span_note {
    uint64_t start_ns;
    uint64_t end_ns;
};

/* How many .events files the folder held as `record` ended. With fewer, some were lost since. */
struct TRACE_PACKED trace_census_note {
    uint32_t files;
};

/* A process that was still running as `record` ended. */
struct TRACE_PACKED trace_survivor_note {
    uint32_t pid;
    uint64_t folder_inode; /* tells the trace, where the process may yet write, from a copy */
};

struct TRACE_PACKED trace_unwatched_note {
    uint8_t reason;
};
