#include "tests/unit/trace/builder.h"

#include <signal.h>

TestSuite(reader, .init = folder_make, .fini = folder_remove);

Test(reader, a_process_is_one_across_exec_and_keeps_its_phase)
{
    struct recording *shell = START(.pid = 7, .program = "/bin/sh");
    shell->now_ns = 100;
    note_phase(shell, "load", true);
    recording_end(shell, TRACE_END_EXEC, 0);
    struct recording *app = START(.pid = 7, .start_ns = 200, .program = "./app");
    note_phase(app, "load", false);
    note_read(app, note_file(app, "/data/a", 10), 0, 10);
    app->now_ns = 500;
    recording_end(app, TRACE_END_EXIT, 3);

    g_autoptr(Trace) trace = open_folder();
    g_autoptr(TraceSelection) selection = trace_select(trace, NULL);
    g_autofree uint64_t *times = trace_phase_times(selection);
    cr_assert_eq(trace->processes->len, 1);
    cr_assert_str_eq(trace_process(trace, 0)->name, "app (pid 7)");
    cr_assert_eq(times[TRACE_MAIN_PHASE], 100);
    cr_assert_eq(times[trace_find_phase(trace, "load")], 400);
    cr_assert_eq(times[trace->phases->len], 500);
    cr_assert(trace->exit.known && trace->exit.value == 3 && selection->complete);
}

Test(reader, a_reused_pid_is_another_process)
{
    recording_end(START(.pid = 7, .program = "a"), TRACE_END_EXIT, 0);
    recording_end(START(.pid = 7, .start_ns = 50, .program = "a"), TRACE_END_EXIT, 0);
    g_autoptr(Trace) trace = open_folder();
    cr_assert_eq(trace->processes->len, 2);
    cr_assert_str_eq(trace_process(trace, 1)->name, "a (pid 7) #2");
}

Test(reader, a_forked_child_inherits_files_phase_and_modules)
{
    struct recording *parent = START(.pid = 1, .program = "app");
    uint32_t file = note_file(parent, "/data/a", 100), phase = note_phase(parent, "work", true);
    note_module(parent, "/lib/first.so", 0x1000, 0x2000);
    struct recording *child = START(.pid = 2, .start_ns = 10, .forked_from = &parent->writer,
                                    .identity = {.start_phase = phase, .parent_pid = 1});
    parent->now_ns = 20;
    note_module(parent, "/lib/later.so", 0x1000, 0x2000);
    note_file(parent, "/data/parent's", 1);
    child->now_ns = 30;
    note_read(child, note_file(child, "/data/child's", 1), 0, 1);
    note_read(child, file, 5, 6);
    note_stack(child, 0x1800);
    recording_close(child);
    recording_close(parent);

    g_autoptr(Trace) trace = open_folder();
    g_autoptr(TraceSelection) selection = trace_select(trace, NULL);
    g_autoptr(GArray) events = all_events(selection, EVENTS_BY_TIME);
    cr_assert_str_eq(trace_file(trace, event_at(events, 0)->file)->path, "/data/child's");
    cr_assert_str_eq(trace_file(trace, event_at(events, 1)->file)->path, "/data/a");
    cr_assert_str_eq(trace_phase(trace, event_at(events, 1)->phase)->name, "work");
    cr_assert_str_eq(trace_process(trace, event_at(events, 1)->process)->name, "app (pid 2)");
    cr_assert_str_eq(trace_find_module(trace, trace_stack(trace, 1), 0x1800)->path,
                     "/lib/first.so");
    cr_assert_null(trace_find_module(trace, trace_stack(trace, 1), 0x2000));
    cr_assert(selection->complete);
}

Test(reader, a_vfork_child_owns_what_it_wrote_in_its_parents_file)
{
    struct recording *parent = START(.pid = 1, .program = "app");
    uint32_t file = note_file(parent, "/data/a", 100);
    trace_stream_set_context(&parent->stream, 2, 2, 0);
    note_read(parent, file, 0, 1);
    recording_end(parent, TRACE_END_EXIT, 9);

    g_autoptr(Trace) trace = open_folder();
    g_autoptr(TraceSelection) selection = trace_select(trace, NULL);
    g_autoptr(GArray) events = all_events(selection, EVENTS_UNORDERED);
    cr_assert_eq(trace_process(trace, event_at(events, 0)->process)->pid, 2);
    cr_assert_not(trace->exit.known);
}

Test(reader, hosts_share_one_clock_and_ranks_are_named)
{
    for (int rank = 0; rank < 2; rank++) {
        struct recording *process =
            START(.pid = 5, .host = rank ? "b" : "a", .program = "app", .start_ns = 1000 * rank,
                  .uptime_ns = rank ? 7 : 9000000000000,
                  .identity = {.role = TRACE_ROLE_PRELOAD, .rank = rank});
        process->now_ns += rank ? 0 : 5000;
        note_read(process, note_file(process, "/data/a", 9), rank, 1);
        recording_close(process);
    }
    g_autoptr(Trace) trace = open_folder();
    g_autoptr(TraceSelection) selection = trace_select(trace, NULL);
    g_autoptr(GArray) events = all_events(selection, EVENTS_BY_TIME);
    cr_assert_eq(event_at(events, 0)->time_ns, 1001);
    cr_assert_eq(event_at(events, 1)->time_ns, 5001);
    cr_assert_str_eq(trace_process(trace, 1)->name, "rank 1: app (pid 5 on b)");
    cr_assert_eq(trace_host(trace, 1)->monotonic_ns, 7);
}

enum {
    PROCESSES = 200, /* more than the reader keeps open */
    READS_OF_A_THREAD = 1500,
};

/* Each read's offset is its number in its thread. Times often tie. */
static void write_two_threads(uint32_t pid, GRand *random)
{
    struct recording *process = START(.pid = pid);
    uint32_t file = note_file(process, "/data/a", 1 << 20);
    struct trace_stream threads[2] = {{.writer = &process->writer, .pid = pid, .tid = 2 * pid},
                                      {.writer = &process->writer, .pid = pid, .tid = 2 * pid + 1}};
    for (uint64_t i = 0; i < 2 * READS_OF_A_THREAD; i++) {
        process->now_ns += g_rand_int_range(random, 0, 2);
        trace_write_read(&threads[i % 2], (struct trace_read){process->now_ns, i / 2, 1, file, 0,
                                                              TRACE_CALL_PREAD, false});
    }
    trace_stream_close(&threads[0]);
    trace_stream_close(&threads[1]);
    recording_close(process);
}

Test(reader, merging_keeps_time_and_each_threads_order)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t pid = 1; pid <= PROCESSES; pid++)
        write_two_threads(pid, random);
    g_autoptr(Trace) trace = open_folder();
    g_autoptr(TraceSelection) selection = trace_select(trace, NULL);

    for (enum event_order order = EVENTS_BY_TIME; order <= EVENTS_BY_PROCESS; order++) {
        g_autoptr(GArray) events = all_events(selection, order);
        uint64_t seen[2 * PROCESSES + 2] = {0}, faults = 0;
        cr_assert_eq(events->len, 2 * PROCESSES * READS_OF_A_THREAD);
        for (unsigned i = 0; i < events->len; i++) {
            const struct trace_event *event = event_at(events, i), *last = i ? event - 1 : event;
            bool is_next_process = order == EVENTS_BY_PROCESS && event->process != last->process;
            faults +=
                is_next_process ? event->process < last->process : event->time_ns < last->time_ns;
            faults += event->offset != seen[event->tid]++;
        }
        cr_assert_eq(faults, 0);
    }
}

static void infer_open(struct trace *trace)
{
    for (unsigned stack = 1; stack < trace->stacks->len; stack++)
        trace_set_stack_phase(trace, stack, "open");
}

Test(reader, markers_win_over_phases_from_stacks)
{
    for (uint32_t pid = 1; pid <= 2; pid++) {
        struct recording *process = START(.pid = pid, .start_ns = 10 * pid);
        struct trace_read read = {.time_ns = process->now_ns,
                                  .file = note_file(process, "/data/a", 9),
                                  .stack = note_stack(process, 0x1000)};
        trace_write_read(&process->stream, read);
        if (pid == 2)
            note_phase(process, "mine", true);
        recording_close(process);
    }
    g_autoptr(Trace) trace = trace_open(folder, infer_open, NULL);
    g_autoptr(TraceSelection) selection = trace_select(trace, NULL);
    g_autoptr(GArray) events = all_events(selection, EVENTS_BY_TIME);
    cr_assert_str_eq(trace_phase(trace, event_at(events, 0)->phase)->name, "open");
    cr_assert_eq(event_at(events, 1)->phase, TRACE_MAIN_PHASE);
}

Test(reader, a_death_by_signal_is_complete_but_a_killed_recorder_is_not)
{
    struct trace_file_header as_recorder = {.role = TRACE_ROLE_RECORDER, .rank = -1};
    recording_close(START(.pid = 2, .start_ns = 5));
    recording_end(START(.pid = 1, .identity = as_recorder), TRACE_END_SIGNAL, SIGKILL);
    g_autoptr(Trace) trace = open_folder();
    g_autoptr(TraceSelection) selection = trace_select(trace, NULL);
    g_autofree char *ending = trace_exit_describe(trace->exit);
    cr_assert(selection->complete);
    cr_assert_str_eq(ending, "was killed by SIGKILL");

    recording_close(START(.pid = 3, .identity = as_recorder));
    g_autoptr(Trace) joined = open_folder();
    g_autoptr(TraceSelection) unfinished = trace_select(joined, NULL);
    cr_assert(!unfinished->complete && warns_of(unfinished, "killed or is still running"));
}

Test(reader, gaps_name_their_remedy_once)
{
    struct recording *process = START(.pid = 1);
    trace_write_gap(&process->stream, TRACE_GAP_STATIC_PROGRAM, "/bin/busybox");
    trace_write_gap(&process->stream, TRACE_GAP_STATIC_PROGRAM, "/bin/busybox");
    process->writer.header->lost_events = 1234;
    recording_close(process);
    g_autoptr(Trace) trace = open_folder();
    g_autoptr(TraceSelection) selection = trace_select(trace, NULL);
    cr_assert(!selection->complete && selection->warnings->len == 2);
    cr_assert(warns_of(selection, "(/bin/busybox); record with --engine ptrace"));
    cr_assert(warns_of(selection, "1,234"));
}

Test(reader, only_doubts_about_chosen_files_make_it_incomplete)
{
    struct recording *process = START(.pid = 1);
    struct trace_unexplained_note unexplained = {4096};
    trace_write_note(&process->stream, TRACE_TAG_UNEXPLAINED, &unexplained, sizeof unexplained, "",
                     0);
    trace_write_gap(&process->stream, TRACE_GAP_UNGUARDED_MAPPING, "/data/a");
    trace_write_read(&process->stream, (struct trace_read){.file = note_file(process, "/data/a", 9),
                                                           .estimated = true});
    recording_close(process);

    g_autoptr(Trace) trace = open_folder();
    g_autoptr(TraceSelection) whole = trace_select(trace, NULL);
    g_autoptr(TraceSelection) rest = trace_select(
        trace, &(struct trace_filter){.paths.exclude = (const char *const[]){"a", NULL}});
    cr_assert(!whole->complete && warns_of(whole, "uncertain"));
    cr_assert(rest->complete && rest->warnings->len == 1 && warns_of(rest, "4.00 KiB"));
}
