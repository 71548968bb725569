#include "tracer/hosts/pytorch/refinements.h"

#include <math.h>

enum { TOLERANCES = STRIDESCOPE_MAY_BE_OUTPUT | STRIDESCOPE_MAY_OVERLAP };

uint64_t math_bit_keys;

/* A key set has a bit for each backend, and then one for each other key in the order of their numbers. */
void refinements_attach(void)
{
    static const char *const wanted[] = {"Conjugate", "Negative", "CPU", "Meta"};
    const char *(*name_of)(uint16_t key) = torch_symbol("_ZN3c108toStringENS_11DispatchKeyE");
    int keys[4] = {0};
    for (int key = 1; name_of && key < 128 && !keys[3]; key++)
        for (int i = 0; i < 4; i++)
            keys[i] = strcmp(name_of((uint16_t)key), wanted[i]) == 0 ? key : keys[i];
    int backends = keys[3] - keys[2] + 1;
    if (hook_outcome("c10::DispatchKey::Conjugate", HOOK_REQUIRED,
                     keys[0] && keys[1] && keys[2] && backends > 1 && backends + keys[0] < 64 &&
                         backends + keys[1] < 64))
        math_bit_keys = (UINT64_C(1) << keys[0] | UINT64_C(1) << keys[1]) << (backends - 1);
}

static bool is_input(const struct operand_record *operand)
{
    return (operand->use & (STRIDESCOPE_READ | STRIDESCOPE_WRITE)) == STRIDESCOPE_READ;
}

static uint64_t bits_of(const struct operand_record *operand)
{
    return operand->view ? math_bits_of((const char *)operand->view) : 0;
}

/* PyTorch resolves such an input into a copy. For such an output it works in a copy, and stores that at the end. */
static void tolerate_resolved_operands(struct batch *batch)
{
    bool outputs_are_copies = true;
    batch_for_each(operand, batch)
        outputs_are_copies &= !(operand->use & STRIDESCOPE_WRITE) || bits_of(operand);
    batch_for_each(operand, batch)
        if (is_input(operand) && (outputs_are_copies || bits_of(operand)))
            operand->use |= STRIDESCOPE_MAY_OVERLAP;
}

/* A copy between different bits changes each value, so it is reported as an operator that is no plain copy. */
static uint64_t id_of_copy(const struct torch_operator *op, const struct batch *batch)
{
    uint64_t difference = 0, id = id_mix(op->id, 1);
    batch_for_each(operand, batch)
        difference ^= bits_of(operand);
    if (difference && !is_defined(id))
        operator_define_as(op, id, op->traits & ~(unsigned)STRIDESCOPE_COPIES);
    return difference ? id : op->id;
}

/* The number, from 1, of the output that is the same tensor object as `input`; or 0. */
static int output_number_of(const struct batch *batch, const struct operand_record *input)
{
    int number = 0;
    batch_for_each(operand, batch) {
        number += !!(operand->use & STRIDESCOPE_WRITE);
        if (operand->use & STRIDESCOPE_WRITE && operand->view == input->view)
            return number;
    }
    return 0;
}

/* Only the `U` of one square matrix has the layout that it needs already. */
static bool is_reshaped(const struct torch_operator *op, const struct batch *batch, const struct operand_record *input)
{
    int number = output_number_of(batch, input);
    return number && !(number == 1 && op->result_count == 3 && input->rank == 2 && input->dims[0] == input->dims[1]);
}

/* `root` is the item of the list that belongs to this process. The other side's list has one item. */
static bool meets_foreign_part(const struct batch *batch, const struct operand_record *input, int64_t root)
{
    batch_for_each(operand, batch)
        if (operand->use & STRIDESCOPE_WRITE && (int64_t)operand->item + input->item - 2 != root &&
            layouts_may_meet(operand_layout(operand), operand_layout(input)))
            return true;
    return false;
}

/* Whether `nan`, `posinf` and `neginf` are each replaced by a finite number or by themselves. */
static bool replaces_for_good(const struct ivalue *replacements)
{
    for (int i = 0; i < 3; i++) {
        double value;
        memcpy(&value, &replacements[i].integer, sizeof value);
        bool is_itself = i ? isinf(value) && !signbit(value) == (i == 1) : isnan(value);
        if (replacements[i].tag != TAG_NONE && !isfinite(value) && !is_itself)
            return false;
    }
    return true;
}

static bool is_receive(const struct ivalue *kinds, uint32_t item)
{
    enum { STRING_TEXT = 16 };
    struct ivalues items = kinds->tag == torch.list_tag ? list_items(kinds) : (struct ivalues){0};
    return item && item <= items.end - items.begin &&
           strcmp(FIELD(char *, items.begin[item - 1].object, STRING_TEXT), "irecv") == 0;
}

static unsigned refined_use(const struct torch_operator *op, const struct ivalue *arguments, const struct batch *batch,
                            const struct operand_record *operand)
{
    const struct ivalue *deciding = op->deciding < op->parameter_count ? &arguments[op->deciding] : NULL;
    bool is_lost = false;
    switch (op->refinement) {
    case REFINE_RESHAPES_OUT:
        is_lost = is_input(operand) && is_reshaped(op, batch, operand);
        break;
    case REFINE_CONJUGATES_OUT:
        is_lost = is_input(operand) && deciding && !deciding->boolean && operand->kind == STRIDESCOPE_COMPLEX &&
                  operand->parameter > 0 && output_number_of(batch, operand);
        break;
    case REFINE_ROOT:
        is_lost = is_input(operand) && deciding && meets_foreign_part(batch, operand, deciding->integer);
        break;
    case REFINE_REPLACEMENTS:
        return deciding && !replaces_for_good(deciding) ? operand->use & ~STRIDESCOPE_MAY_REPEAT : operand->use;
    case REFINE_RECEIVES:
        return deciding && is_receive(deciding, operand->item) ? STRIDESCOPE_WRITE : operand->use;
    case REFINE_NONE:
        break;
    }
    return is_lost ? operand->use & ~TOLERANCES : operand->use;
}

uint64_t refine_uses(const struct torch_operator *op, const struct ivalue *arguments, struct batch *batch)
{
    batch_for_each(operand, batch)
        operand->use = (uint16_t)refined_use(op, arguments, batch, operand);
    if (!op->keeps_math_bits && !batch->spilled)
        tolerate_resolved_operands(batch);
    return op->traits & STRIDESCOPE_COPIES ? id_of_copy(op, batch) : op->id;
}
