/* Computes one element of a value at one point, from its inputs. Nothing of the kernel's data is read. */
#include <string.h>

#include "tracer/hosts/triton/kernel.h"

/* Values are shared, so the work could double with each line. These also bound the stack. */
enum { MOST_STEPS = 1000, MOST_DEPTH = 96 };

struct evaluation {
    const struct kernel *kernel;
    const struct kernel_point *point;
    int steps, depth;
};

struct place {
    int round;
    int32_t lane[KERNEL_MAX_RANK];
};

static bool evaluate(struct evaluation *evaluation, int index, struct place place, int64_t *ret);

static bool combine(const struct value *value, int64_t a, int64_t b, int64_t *ret)
{
    switch (value->kind) {
    case VALUE_OFFSET:
        return !__builtin_mul_overflow(b, value->number, &b) && !__builtin_add_overflow(a, b, ret);
    case VALUE_ADD:
        return !__builtin_add_overflow(a, b, ret);
    case VALUE_SUBTRACT:
        return !__builtin_sub_overflow(a, b, ret);
    case VALUE_MULTIPLY:
        return !__builtin_mul_overflow(a, b, ret);
    case VALUE_DIVIDE:
    case VALUE_REMAINDER:
        /* Signed and unsigned division agree only here. */
        if (a < 0 || b <= 0)
            return false;
        *ret = value->kind == VALUE_DIVIDE ? a / b : a % b;
        return true;
    case VALUE_SHIFT_LEFT:
        return b >= 0 && b < 63 && !__builtin_mul_overflow(a, INT64_C(1) << b, ret);
    case VALUE_SHIFT_RIGHT:
        *ret = a >> (b & 63);
        return a >= 0 && b >= 0 && b < 64;
    case VALUE_MINIMUM:
    case VALUE_MAXIMUM:
        *ret = (a < b) == (value->kind == VALUE_MINIMUM) ? a : b;
        return true;
    case VALUE_COMPARE:
        *ret = (value->number & (a < b ? IF_LESS : a == b ? IF_EQUAL : IF_GREATER)) != 0;
        return true;
    default:
        *ret = value->kind == VALUE_AND ? a & b : value->kind == VALUE_OR ? a | b : a ^ b;
        return true;
    }
}

static bool evaluate_pair(struct evaluation *evaluation, const struct value *value, struct place place, int64_t *ret)
{
    int64_t a = 0, b = 0;
    bool knows_a = evaluate(evaluation, value->inputs[0], place, &a);
    bool knows_b = evaluate(evaluation, value->inputs[1], place, &b);
    if ((value->kind == VALUE_AND || value->kind == VALUE_MULTIPLY) && ((knows_a && !a) || (knows_b && !b))) {
        *ret = 0;
        return true;
    }
    return knows_a && knows_b && combine(value, a, b, ret);
}

static bool is_second_round(const struct value *value, struct place place)
{
    return value->number < 2 && place.round >> value->number & 1;
}

static bool evaluate_counter(struct evaluation *evaluation, const struct value *value, struct place place, int64_t *ret)
{
    int64_t start, end, step;
    if (!evaluate(evaluation, value->inputs[0], place, &start) ||
        !evaluate(evaluation, value->inputs[2], place, &step) || step <= 0)
        return false;
    if (place.round != ROUND_LAST)
        return !__builtin_add_overflow(start, is_second_round(value, place) ? step : 0, ret);
    if (!evaluate(evaluation, value->inputs[1], place, &end) || __builtin_sub_overflow(end, start, &end))
        return false;
    *ret = start + (end > 0 ? (end - 1) / step * step : 0);
    return true;
}

static bool evaluate_carried(struct evaluation *evaluation, const struct value *value, struct place place, int64_t *ret)
{
    if (place.round == ROUND_LAST)
        return false;
    bool is_second = is_second_round(value, place);
    place.round &= is_second ? ~(1 << value->number) : ~0;
    return evaluate(evaluation, value->inputs[is_second], place, ret);
}

static bool evaluate_value(struct evaluation *evaluation, const struct value *value, struct place place, int64_t *ret)
{
    const struct kernel_point *point = evaluation->point;
    const struct value *input = &evaluation->kernel->values[value->inputs[0]];
    switch (value->kind) {
    case VALUE_UNKNOWN:
        return false;
    case VALUE_CONSTANT:
        *ret = value->number;
        return true;
    case VALUE_PARAMETER:
        *ret = point->arguments[value->number];
        return point->are_known[value->number];
    case VALUE_PROGRAM_COUNT:
        *ret = point->grid[value->number];
        return true;
    case VALUE_PROGRAM_ID:
        *ret = point->program[value->number];
        return !point->is_any;
    case VALUE_RANGE:
        *ret = value->number + place.lane[0];
        return !point->is_any;
    case VALUE_COUNTER:
        return !point->is_any && evaluate_counter(evaluation, value, place, ret);
    case VALUE_CARRIED:
        return !point->is_any && evaluate_carried(evaluation, value, place, ret);
    case VALUE_SELECT:
        return evaluate(evaluation, value->inputs[0], place, ret) &&
               evaluate(evaluation, value->inputs[*ret ? 1 : 2], place, ret);
    case VALUE_BROADCAST:
        for (int dim = 0; dim < input->rank; dim++)
            place.lane[dim] *= input->sizes[dim] > 1;
        return evaluate(evaluation, value->inputs[0], place, ret);
    case VALUE_EXPAND:
        for (int64_t dim = value->number; dim + 1 < KERNEL_MAX_RANK; dim++)
            place.lane[dim] = place.lane[dim + 1];
        return evaluate(evaluation, value->inputs[0], place, ret);
    case VALUE_SAME:
        return evaluate(evaluation, value->inputs[0], place, ret);
    default:
        return evaluate_pair(evaluation, value, place, ret);
    }
}

static bool evaluate(struct evaluation *evaluation, int index, struct place place, int64_t *ret)
{
    if (evaluation->steps++ > MOST_STEPS || evaluation->depth == MOST_DEPTH)
        return false;
    evaluation->depth++;
    bool is_known = evaluate_value(evaluation, &evaluation->kernel->values[index], place, ret);
    evaluation->depth--;
    return is_known;
}

bool kernel_evaluate(const struct kernel *kernel, const struct kernel_point *point, int value, int64_t *ret)
{
    struct place place = {point->round};
    memcpy(place.lane, point->lane, sizeof place.lane);
    return evaluate(&(struct evaluation){kernel, point}, value, place, ret);
}
