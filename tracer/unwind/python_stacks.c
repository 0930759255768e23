/* Gives ids to stacks with Python frames. A known one costs a walk and one search, with no lock. */
#include "common/raw_memory.h"
#include "tracer/unwind/call_tree.h"
#include "tracer/unwind/python_frames.h"

static uint32_t code_id(struct call_tree *tree, struct trace_stream *stream,
                        struct python_walk *walk, const struct python_step *step)
{
    uint32_t id = call_tree_known_id(tree, step->identity);
    if (id)
        return id;
    char *text = tree->python_notes->code;
    struct trace_python_code_note note;
    size_t size =
        python_describe_code(walk, step->code, &note, text, sizeof tree->python_notes->code);
    if (!size)
        return 0;
    note.id = trace_writer_new_id(stream->writer);
    if (!trace_write_note(stream, TRACE_TAG_PYTHON_CODE, &note, sizeof note, text, size))
        return 0;
    call_tree_keep_id(tree, step->identity, note.id);
    return note.id;
}

/* The native frames within `code`, from the innermost, by their places in the stack's note. */
static size_t find_frames(const struct call_node *outermost, struct address_range code,
                          uint16_t places[CALL_TREE_DEPTH])
{
    size_t count = 0, depth = 0;
    for (const struct call_node *node = outermost; node; node = node->callee) {
        depth += call_node_is_noted(node);
        if (range_holds(code, node->address))
            places[CALL_TREE_DEPTH - ++count] = depth;
    }
    for (size_t i = 0; i < count; i++)
        places[i] = depth - places[CALL_TREE_DEPTH - count + i];
    return count;
}

static uint32_t define(struct call_tree *tree, struct trace_stream *stream,
                       const struct call_node *node, const struct python_reader *reader)
{
    if (!tree->python_notes && !(tree->python_notes = raw_allocate(sizeof *tree->python_notes)))
        return 0;
    /* Frames go just inside the call of the evaluator that runs them, where that can be told. */
    uint16_t *places = tree->python_notes->places;
    size_t place_count = find_frames(node, tree->python.evaluator, places);
    if (!place_count && !find_frames(node, tree->python.module, places))
        places[0] = CALL_TREE_DEPTH;

    struct trace_python_frame *frames = tree->python_notes->frames, *end = frames;
    struct python_walk walk;
    python_walk_start(&walk, &tree->python, reader);
    for (struct python_step step; python_walk_next(&walk, &step); end += end->code != 0)
        *end = (struct trace_python_frame){code_id(tree, stream, &walk, &step), step.instruction,
                                           places[MIN(step.evaluation, MAX(place_count, 1) - 1)]};
    if (end == frames)
        return node->stack_id;
    struct trace_python_stack_note note = {trace_writer_new_id(stream->writer), node->stack_id};
    return trace_write_note(stream, TRACE_TAG_PYTHON_STACK, &note, sizeof note, frames,
                            (end - frames) * sizeof *frames)
               ? note.id
               : 0;
}

static void note_problem(struct call_tree *tree, struct trace_stream *stream)
{
    LOCKED(&tree->lock);
    char *problem = tree->python.problem;
    if (*problem && trace_write_note(stream, TRACE_TAG_CAUTION, "", 0, problem, strlen(problem)))
        *problem = '\0';
}

uint32_t python_stack_id(struct call_tree *tree, struct trace_stream *stream,
                         struct call_node *node, const struct python_reader *reader)
{
    uint32_t native = call_tree_stack_id(tree, stream, node);
    if (*tree->python.problem)
        note_problem(tree, stream);
    if (!native || !__atomic_load_n(&tree->python.runtime, __ATOMIC_ACQUIRE))
        return native;
    struct python_walk walk;
    uint64_t hash = native;
    python_walk_start(&walk, &tree->python, reader);
    for (struct python_step step; python_walk_next(&walk, &step);)
        hash = ((hash << 23 | hash >> 41) + step.identity + step.instruction) * 0xff51afd7ed558ccd;
    uint32_t id = hash == native ? native : call_tree_known_id(tree, hash);
    if (id || tree->is_full) /* defining it again says that the tree is full */
        return id ? id : tree->told_full ? native : call_tree_define_stack(tree, stream, node);

    LOCKED(&tree->lock);
    if (!(id = call_tree_known_id(tree, hash)) && (id = define(tree, stream, node, reader)))
        call_tree_keep_id(tree, hash, id);
    return id ? id : native;
}
