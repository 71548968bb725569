#include "tracer/hosts/blas/values.h"

#include <sys/param.h>

enum { OTHER_SCALAR = 2 };

const void *pointer_of(const struct call *call, int parameter)
{
    uint8_t place = call->signature->places[parameter];
    return place == PLACE_NONE ? NULL : (const void *)integer_argument(call->arguments, place);
}

/* By the enumerations of cblas.h. Conjugation alone, an extension, leaves the shape as it is. */
static char cblas_letter(int32_t value)
{
    static const char letters[][5] = {"NTCN", "UL", "NU", "LR"};
    uint32_t group = (uint32_t)(value - 111) / 10, member = (uint32_t)(value - 111) % 10;
    if (group >= 4 || member >= 4)
        return 0;
    return letters[group][member];
}

/* By its bits, since comparing a NaN could raise a floating-point exception in the program. */
static int64_t classify(const void *parts, int part, bool is_double)
{
    uint64_t bits = is_double ? ((const uint64_t *)parts)[part] : (uint64_t)((const uint32_t *)parts)[part] << 32;
    uint64_t one = is_double ? 0x3ff0000000000000 : 0x3f80000000000000, unsigned_bits = bits << 1;
    return !unsigned_bits ? 0 : bits == one ? 1 : OTHER_SCALAR;
}

static int64_t scalar_of(const struct call *call, int parameter)
{
    const struct signature *signature = call->signature;
    uint8_t place = signature->places[parameter];
    bool is_complex = signature->is_complex && signature->routine->parameters[parameter].type == 'T';
    const void *parts =
        place & PLACE_VECTOR ? &call->arguments->vectors[place & ~PLACE_VECTOR] : pointer_of(call, parameter);
    if (!parts || (is_complex && classify(parts, 1, signature->is_double)))
        return OTHER_SCALAR;
    return classify(parts, 0, signature->is_double);
}

int64_t value_of(const struct call *call, int parameter)
{
    enum parameter_kind kind = call->signature->routine->parameters[parameter].kind;
    if (kind == PARAMETER_SCALAR)
        return scalar_of(call, parameter);
    int64_t word = (int64_t)pointer_of(call, parameter);
    if (call->signature->interface == INTERFACE_FORTRAN && word) {
        const void *address = (const void *)word;
        word = kind == PARAMETER_LETTER    ? *(const unsigned char *)address
               : call->has_64_bit_integers ? *(const int64_t *)address
                                           : *(const int32_t *)address;
    }
    if (kind == PARAMETER_LETTER)
        return call->signature->interface == INTERFACE_CBLAS ? cblas_letter((int32_t)word) : word & 0xff & ~('a' - 'A');
    return call->has_64_bit_integers ? word : (int32_t)word;
}

int64_t evaluate(const struct call *call, uint8_t number)
{
    const struct term *term = &call->signature->routine->terms[number];
    if (term->operation == TERM_PARAMETER)
        return value_of(call, term->value);
    if (!term->of[0])
        return term->value;
    int64_t a = evaluate(call, term->of[0]);
    if (term->operation == '?')
        return evaluate(call, term->of[a ? 1 : 2]);
    int64_t b = term->of[1] ? evaluate(call, term->of[1]) : 0;
    /* clang-format off */
    switch (term->operation) {
    case '|':        return a || b;
    case '&':        return a && b;
    case '!':        return !a;
    case '<':        return a < b;
    case '=':        return a == b;
    case '+':        return a + b;
    case '-':        return a - b;
    case '*':        return a * b;
    case TERM_MIN:   return MIN(a, b);
    case TERM_MAX:   return MAX(a, b);
    default:         return !!(letter_bit(a) & (uint32_t)term->value);
    }
    /* clang-format on */
}
