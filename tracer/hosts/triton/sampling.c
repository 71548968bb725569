#include "tracer/hosts/triton/sampling.h"

#include "tracer/hosts/compiled/attribution.h"
#include "tracer/hosts/triton/trails.h"

/* An unrolled kernel can have thousands. */
enum { MOST_SAMPLED_ACCESSES = 64 };

enum activity { INACTIVE, ACTIVE, UNDECIDED };

struct sampler {
    struct launch *launch;
    const struct kernel_access *access;
    const struct compiled_operand *operand;
    struct trail *trail;
    bool is_first_access; /* through this operand */
    bool is_undecided;    /* some address or mask depends on data */
};

static enum activity activity_of(const struct launch *launch, const struct kernel_access *access)
{
    int64_t is_reached, is_unmasked;
    bool knows_reached = kernel_evaluate(launch->kernel, &launch->point, access->condition, &is_reached);
    bool knows_unmasked = kernel_evaluate(launch->kernel, &launch->point, access->mask, &is_unmasked);
    if ((knows_reached && !is_reached) || (knows_unmasked && !is_unmasked))
        return INACTIVE;
    return knows_reached && knows_unmasked ? ACTIVE : UNDECIDED;
}

/* Returns the address at the launch's point, or 0 if none is surely touched there. */
static int64_t visit(struct sampler *sampler)
{
    const struct launch *launch = sampler->launch;
    enum activity activity = activity_of(launch, sampler->access);
    int64_t address;
    if (activity != ACTIVE || !kernel_evaluate(launch->kernel, &launch->point, sampler->access->address, &address)) {
        sampler->is_undecided |= activity != INACTIVE && launch->point.round != ROUND_LAST;
        return 0;
    }
    trail_add(sampler->trail, sampler->operand, address, sampler->access->stores, sampler->is_first_access);
    return address;
}

/* Masks cut off the end of a block, as a rule. */
static int32_t last_active_lane(struct sampler *sampler, int dim, int32_t size)
{
    int32_t *lane = &sampler->launch->point.lane[dim], low = 0;
    for (int32_t high = size - 1; low < high;) {
        *lane = high == size - 1 && !low ? high : (low + high + 1) / 2;
        if (activity_of(sampler->launch, sampler->access) == ACTIVE)
            low = *lane;
        else
            high = *lane - 1;
    }
    *lane = 0;
    return low;
}

static void sample_block(struct sampler *sampler)
{
    const struct value *block = &sampler->launch->kernel->values[sampler->access->address];
    struct ss_layout layout = layout_of(sampler->operand);
    int32_t *lane = sampler->launch->point.lane, last[KERNEL_MAX_RANK] = {0};
    memset(lane, 0, sizeof last);
    int64_t first = visit(sampler);
    if (!first)
        return;
    for (int dim = 0; dim < block->rank; dim++) {
        last[dim] = last_active_lane(sampler, dim, block->sizes[dim]);
        /* The first gap comes after one row. */
        const int64_t lanes[] = {1, last[dim] / 2, last[dim], layout.rank ? layout.sizes[layout.rank - 1] : 1};
        for (size_t i = 0; i < sizeof lanes / sizeof *lanes; i++) {
            lane[dim] = (int32_t)(lanes[i] < last[dim] ? lanes[i] : last[dim]);
            visit(sampler);
        }
        lane[dim] = 0;
    }
    memcpy(lane, last, sizeof last);
    trail_add_block(sampler->trail, first, visit(sampler));
}

static void sample_program(struct sampler *sampler)
{
    static const int rounds[] = {ROUND_FIRST, ROUND_SECOND_OF_OUTER, ROUND_SECOND_OF_INNER, ROUND_LAST};
    for (size_t i = 0; i < (sampler->launch->kernel->has_loops ? sizeof rounds / sizeof *rounds : 1); i++) {
        sampler->launch->point.round = rounds[i];
        sample_block(sampler);
    }
}

static void sample_grid(struct sampler *sampler)
{
    struct kernel_point *point = &sampler->launch->point;
    memset(point->program, 0, sizeof point->program);
    sample_program(sampler);
    for (int axis = 0; axis < 3; axis++) {
        const int64_t programs[] = {1, 2, point->grid[axis] / 2, point->grid[axis] - 1};
        for (size_t i = 0; i < sizeof programs / sizeof *programs; i++) {
            if (programs[i] > point->program[axis] && programs[i] < point->grid[axis]) {
                point->program[axis] = programs[i];
                sample_program(sampler);
            }
        }
        point->program[axis] = 0;
    }
    for (int axis = 0; axis < 3; axis++)
        point->program[axis] = point->grid[axis] - 1;
    sample_program(sampler);
}

static bool may_reach_all(const struct launch *launch, const struct kernel_access *access,
                          const struct compiled_operand *operand)
{
    const struct value *block = &launch->kernel->values[access->address];
    int64_t count =
        saturated_product(saturated_product(launch->point.grid[0], launch->point.grid[1]), launch->point.grid[2]);
    for (int dim = 0; dim < block->rank; dim++)
        count = saturated_product(count, block->sizes[dim]);
    return count >= layout_size(layout_of(operand));
}

static bool kernel_has_constant(const struct kernel *kernel, struct ss_layout layout)
{
    for (const struct value *value = kernel->values + TRUE_VALUE + 1; value < kernel->values + kernel->value_count;
         value++)
        for (int dim = 0; value->kind == VALUE_CONSTANT && value->number > 1 && dim < layout.rank; dim++)
            if (layout.sizes[dim] > 1 && layout.strides[dim] / layout.itemsize == value->number)
                return true;
    return false;
}

/* An access is whole if it goes from the first element to the last, with enough programs for those between. */
static void sample_operand(struct launch *launch, int index, struct trail *trail)
{
    const struct kernel *kernel = launch->kernel;
    struct compiled_operand *operand = &launch->call->operands[index];
    struct sampler sampler = {launch, NULL, operand, trail, true};
    bool is_written = operand->buffer.operand.use & STRIDESCOPE_WRITE;
    for (int i = 0, sampled = 0; i < kernel->access_count && sampled < MOST_SAMPLED_ACCESSES; i++) {
        sampler.access = &kernel->accesses[i];
        if (kernel->values[sampler.access->address].pointers != launch->pointers[index])
            continue;
        trail->has_first = trail->has_last = false;
        sample_grid(&sampler);
        if (trail->has_first && trail->has_last && sampler.access->stores == is_written &&
            may_reach_all(launch, sampler.access, operand))
            operand->buffer.operand.use &= (uint16_t)~STRIDESCOPE_PARTIAL;
        sampler.is_first_access = false;
        sampled++;
    }
    struct ss_layout layout = layout_of(operand);
    if (sampler.is_undecided && !trail->first_block.begin && operand->facts.is_bare_address &&
        packing_of(layout) == PACKING_STRIDED && strides_are_untold(launch->call, operand) &&
        !kernel_has_constant(kernel, layout))
        operand->facts.evidence = STRIDES_UNTOLD;
}

/* The operands whose data go into one store with that of the operand at `index`. */
static uint64_t related_operands(const struct launch *launch, int index)
{
    uint64_t pointers = 0, operands = 0;
    for (const struct kernel_access *access = launch->kernel->accesses;
         access < launch->kernel->accesses + launch->kernel->access_count; access++) {
        uint64_t involved = access->sources | launch->kernel->values[access->address].pointers;
        pointers |= access->stores && involved & launch->pointers[index] ? involved : 0;
    }
    for (int other = 0; other < launch->call->facts.count; other++)
        operands |= (uint64_t)((pointers & launch->pointers[other]) != 0) << other;
    return operands;
}

static void take_sample(struct launch *launch)
{
    struct trail *trails = calloc((size_t)launch->call->facts.count, sizeof *trails);
    uint64_t related[KERNEL_MAX_POINTERS];
    launch->point.is_any = false;
    for (int i = 0; trails && i < launch->call->facts.count; i++) {
        sample_operand(launch, i, &trails[i]);
        related[i] = related_operands(launch, i);
    }
    if (trails)
        trails_judge(launch->call, trails, related, launch->kernel->has_reductions);
    free(trails);
}

static bool is_written_in_other_mapping(const struct compiled_call *call, const struct compiled_operand *operand)
{
    FOR_EACH_OPERAND(other, call)
        if (other->facts.is_writer && operands_may_meet(operand, other) &&
            !have_same_mapping(layout_of(operand), layout_of(other)))
            return true;
    return false;
}

void launch_find_uses(struct launch *launch, bool takes_sample)
{
    const struct kernel *kernel = launch->kernel;
    struct compiled_call *call = launch->call;
    uint64_t loaded = 0, stored = 0, updated_atomically = 0;
    launch->point.is_any = true;
    /* A flag among the arguments can switch a store off, and its pointer is then often a stand-in. */
    for (const struct kernel_access *access = kernel->accesses; access < kernel->accesses + kernel->access_count;
         access++) {
        uint64_t pointers = kernel->values[access->address].pointers;
        bool adds_nothing =
            (access->loads ? pointers & ~loaded : 0) == 0 && (access->stores ? pointers & ~stored : 0) == 0;
        if (adds_nothing || activity_of(launch, access) == INACTIVE)
            continue;
        loaded |= access->loads ? pointers : 0;
        stored |= access->stores ? pointers : 0;
        updated_atomically |= access->loads && access->stores ? pointers : 0;
    }
    for (int i = 0; i < call->facts.count; i++)
        call->operands[i].facts.is_writer = stored & launch->pointers[i];
    for (int i = 0; i < call->facts.count; i++) {
        struct compiled_operand *operand = &call->operands[i];
        unsigned use =
            (loaded & launch->pointers[i] ? STRIDESCOPE_READ : 0) | (operand->facts.is_writer ? STRIDESCOPE_WRITE : 0);
        unsigned tolerances = STRIDESCOPE_MAY_BE_OUTPUT |
                              (updated_atomically & launch->pointers[i] ? STRIDESCOPE_MAY_REPEAT : 0) |
                              (is_written_in_other_mapping(call, operand) ? 0 : STRIDESCOPE_MAY_OVERLAP);
        operand->buffer.operand.use = (uint16_t)(use ? use | tolerances | STRIDESCOPE_PARTIAL : 0);
    }
    if (takes_sample)
        take_sample(launch);
}
