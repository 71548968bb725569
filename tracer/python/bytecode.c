#include "tracer/python/bytecode.h"

#include "tracer/python/layout.h"
#include "tracer/python/opcodes.h"

/* Each question reads a whole function, so asking about every line of a very long one would take quadratic time. */
enum { UNIT = 2, LONGEST_FUNCTION = 1 << 16, LONGEST_EXPRESSION = 1 << 12 };

enum opcode_kind {
    OTHER = '.',
    CACHE = '_',
    EXTENDED_ARG = 'E',
    VALUE = 'v', /* it replaces some values on the stack by others, and keeps none elsewhere */
    PRECALL = 'p',
    CALL = 'C',
    LOAD_LOCAL = 'L',
    STORE_LOCAL = 'S',
    LOAD_NAME = 'l',
    STORE_NAME = 's',
    LOAD_LOAD = '2',
    STORE_LOAD = '3',
    STORE_STORE = '4',
    STORE_INTO = 'I', /* an item, slice or attribute. Of what it pops, the deepest is the value, and next the target. */
    POP = 'P',
    SWAP = 'W',
    SWAP_TWO = 'w',
    ROTATE_THREE = 'R',
    GET_ITER = 'T',
    FOR_ITER = 'F',
    JUMP_FORWARD = 'J',
    JUMP_BACKWARD = 'B',
    JUMP_ABSOLUTE = 'A',
};

/* One step of a function. An opcode that does two things gives two steps, and a PRECALL is part of its CALL. */
struct step {
    enum opcode_kind kind;
    int opcode, argument, precall_effect;
    int begin, end; /* a frame that is at this step has its position in between */
    enum opcode_kind second_kind;
    int second_argument;
};

static enum opcode_kind kind_at(const struct bytecode *code, int offset)
{
    return offset < code->length ? opcode_kinds[code->minor_version - OLDEST_PYTHON_MINOR][code->units[offset]] : OTHER;
}

static void read_instruction(const struct bytecode *code, struct step *step)
{
    unsigned argument = 0;
    do {
        step->kind = kind_at(code, step->end);
        step->opcode = code->units[step->end];
        argument = argument << 8 | code->units[step->end + 1];
        step->end += UNIT;
    } while (step->kind == EXTENDED_ARG && step->end < code->length);
    step->argument = (int)argument;
    while (kind_at(code, step->end) == CACHE)
        step->end += UNIT;
}

/* False at the end of the function. */
static bool advance(const struct bytecode *code, struct step *step)
{
    if (step->second_kind) {
        *step = (struct step){step->second_kind, .argument = step->second_argument, .begin = step->begin, step->end};
        return true;
    }
    if (step->end >= code->length)
        return false;
    *step = (struct step){.begin = step->end, step->end};
    read_instruction(code, step);
    if (step->kind == PRECALL) {
        step->precall_effect = code->stack_effect(step->opcode, step->argument);
        read_instruction(code, step);
    } else if (step->kind == LOAD_LOAD || step->kind == STORE_LOAD || step->kind == STORE_STORE) {
        step->second_kind = step->kind == STORE_STORE ? STORE_LOCAL : LOAD_LOCAL;
        step->second_argument = step->argument & 15;
        step->kind = step->kind == LOAD_LOAD ? LOAD_LOCAL : STORE_LOCAL;
        step->argument >>= 4;
    }
    return true;
}

static struct step step_at(const struct bytecode *code, int offset)
{
    struct step step = {OTHER, .end = offset};
    if (offset < 0 || offset >= code->length)
        return (struct step){OTHER, .end = code->length};
    while (step.end && kind_at(code, step.end) == CACHE)
        step.end -= UNIT;
    advance(code, &step);
    return step;
}

static int effect_of(const struct bytecode *code, const struct step *step)
{
    return step->kind == LOAD_LOCAL ? 1 : step->precall_effect + code->stack_effect(step->opcode, step->argument);
}

/* Where a value ends up, together with whatever is computed from it. */
struct fate {
    enum { KEPT, STORED_INTO, ASSIGNED, DROPPED, NAMED } kind; /* ASSIGNED: to an item or attribute of something else */
    bool meets_call;
    struct step last; /* for DROPPED, the step whose result was dropped */
};

/* Returns the depth of our value after the step, from 1 at the top. */
static int depth_after(const struct bytecode *code, const struct step *step, int depth)
{
    int swapped = step->kind == SWAP ? step->argument : 2;
    if (step->kind == SWAP || step->kind == SWAP_TWO)
        return depth == 1 ? swapped : depth == swapped ? 1 : depth;
    if (step->kind == ROTATE_THREE)
        return depth == 1 ? 3 : depth - (depth <= 3);
    depth += effect_of(code, step);
    return depth > 1 ? depth : 1;
}

/* Follows the value that is on top of the stack after `step`. */
static struct fate follow(const struct bytecode *code, struct step step)
{
    struct fate fate = {KEPT, .last = step};
    for (int depth = 1, limit = step.end + LONGEST_EXPRESSION; advance(code, &step) && step.end < limit;) {
        if (step.kind == POP)
            return (struct fate){depth == 1 ? DROPPED : KEPT, fate.meets_call, fate.last};
        fate.last = step;
        switch (step.kind) {
        case STORE_LOCAL:
        case STORE_NAME:
            fate.kind = depth == 1 ? NAMED : KEPT;
            return fate;
        case STORE_INTO:
            depth += effect_of(code, &step);
            fate.kind = depth == 0 ? ASSIGNED : depth == -1 ? STORED_INTO : KEPT;
            return fate;
        case GET_ITER: /* each turn of a loop gives a part of it */
            if (depth != 1 || !advance(code, &step) || step.kind != FOR_ITER)
                return fate;
            break;
        case CALL:
        case VALUE:
        case LOAD_LOCAL:
        case LOAD_NAME:
        case SWAP:
        case SWAP_TWO:
        case ROTATE_THREE:
            depth = depth_after(code, &step, depth);
            fate.meets_call |= step.kind == CALL && depth == 1;
            break;
        default:
            return fate;
        }
    }
    return fate;
}

static void add_use(struct result_use_record *record, const struct fate *fate)
{
    record->use_count++;
    record->last_use = (struct code_range){fate->kind == DROPPED ? fate->last.begin : fate->last.end, fate->last.end};
}

static void add_uses_of_variable(const struct bytecode *code, const struct step *store,
                                 struct result_use_record *record)
{
    enum opcode_kind load = store->kind == STORE_LOCAL ? LOAD_LOCAL : LOAD_NAME;
    for (struct step step = {OTHER}; advance(code, &step);) {
        if (step.kind != load || step.argument != store->argument)
            continue;
        struct fate fate = follow(code, step);
        /* As in `rows *= 2`. */
        bool is_put_back = fate.kind == NAMED && fate.last.kind == store->kind && fate.last.argument == store->argument;
        if (fate.meets_call || (fate.kind != STORED_INTO && !is_put_back))
            add_use(record, &fate);
    }
}

struct result_use bytecode_result_use(const struct bytecode *code, int offset)
{
    struct result_use use = {.record.fate = RESULT_KEPT, .module_variable = -1};
    struct step step = step_at(code, offset);
    if (step.kind != VALUE && step.kind != CALL)
        return use;
    struct fate fate = follow(code, step);
    use.record.statement = (struct code_range){step.end, fate.last.end};
    if (fate.kind == STORED_INTO || fate.kind == DROPPED) {
        use.record.fate = RESULT_DISCARDED;
        use.record.last_use = (struct code_range){fate.kind == DROPPED ? fate.last.begin : step.end, fate.last.end};
    } else if (fate.kind == NAMED && code->length <= LONGEST_FUNCTION) {
        use.record.fate = fate.meets_call ? RESULT_NAMED_AFTER_CALL : RESULT_NAMED;
        use.module_variable = fate.last.kind == STORE_NAME ? fate.last.argument : -1;
        add_uses_of_variable(code, &fate.last, &use.record);
    }
    return use;
}

/* -1 if the step is no jump. */
static int target_of(const struct step *step)
{
    switch (step->kind) {
    case JUMP_FORWARD:
    case FOR_ITER:
        return step->end + UNIT * step->argument;
    case JUMP_BACKWARD:
        return step->end - UNIT * step->argument;
    case JUMP_ABSOLUTE:
        return UNIT * step->argument;
    default:
        return -1;
    }
}

/* The first place after `offset` that can be left, or reached, by a jump. */
static int end_of_block(const struct bytecode *code, int offset)
{
    int end = code->length;
    for (struct step step = {OTHER}; advance(code, &step);) {
        int target = target_of(&step);
        if (target > offset && target < end)
            end = target;
        if (target >= 0 && step.begin > offset && step.begin < end)
            end = step.begin;
    }
    return end;
}

struct after_copy_record bytecode_after_copy(const struct bytecode *code, int offset)
{
    struct after_copy_record record = {0};
    struct step copy = step_at(code, offset), step = copy;
    /* A statement of its own pushes the value that it stores. In `a[:], b[:] = b, a` that is on the stack already. */
    struct fate fate = follow(code, copy);
    if (copy.kind == STORE_INTO && fate.kind == ASSIGNED)
        record.paired_store = (struct code_range){fate.last.begin, fate.last.end};
    if (code->length > LONGEST_FUNCTION)
        return record;
    record.block_end = end_of_block(code, offset);
    while (advance(code, &step) && step.kind != CALL)
        continue;
    record.next_call_end = step.end;
    return record;
}
