#include "tracer/hosts/blas/operands.h"

#include <sys/param.h>

#include "tracer/record/definitions.h"

enum { ROW_MAJOR = 101, COLUMN_MAJOR = 102 };

enum { REAL_SCALAR = 2, COMPLEX_SCALAR }; /* other than 0 and 1 */

struct call {
    const struct signature *signature;
    const struct arguments *arguments;
    struct library_traits library;
    bool is_row_major;
};

/* ---- The values that a call gives to parameters and expressions ---- */

/* NULL if this form of the routine lacks the parameter. */
static const void *pointer_of(const struct call *call, int parameter)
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
    return !unsigned_bits ? 0 : bits == one ? 1 : REAL_SCALAR;
}

static int64_t scalar_of(const struct call *call, int parameter)
{
    const struct signature *signature = call->signature;
    uint8_t place = signature->places[parameter];
    bool is_complex = signature->is_complex && signature->routine->parameters[parameter].type == 'T';
    const void *parts =
        place & PLACE_VECTOR ? &call->arguments->vectors[place & ~PLACE_VECTOR] : pointer_of(call, parameter);
    if (!parts || (is_complex && classify(parts, 1, signature->is_double)))
        return COMPLEX_SCALAR;
    return classify(parts, 0, signature->is_double);
}

/* An integer, a capital letter, or the class of a scalar. */
static int64_t value_of(const struct call *call, int parameter)
{
    enum parameter_kind kind = call->signature->routine->parameters[parameter].kind;
    if (kind == PARAMETER_SCALAR)
        return scalar_of(call, parameter);
    int64_t word = (int64_t)pointer_of(call, parameter);
    if (call->signature->interface == INTERFACE_FORTRAN && word) {
        const void *address = (const void *)word;
        word = kind == PARAMETER_LETTER            ? *(const unsigned char *)address
               : call->library.has_64_bit_integers ? *(const int64_t *)address
                                                   : *(const int32_t *)address;
    }
    if (kind == PARAMETER_LETTER)
        return call->signature->interface == INTERFACE_CBLAS ? cblas_letter((int32_t)word) : word & 0xff & ~('a' - 'A');
    return call->library.has_64_bit_integers ? word : (int32_t)word;
}

static int64_t evaluate(const struct call *call, uint8_t number)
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

static bool holds(const struct call *call, uint8_t condition)
{
    return !condition || evaluate(call, condition);
}

static bool does_work(const struct call *call)
{
    const struct parsed_routine *routine = call->signature->routine;
    for (int i = 0; i < routine->parameter_count; i++) {
        const struct parameter *parameter = &routine->parameters[i];
        if (parameter->letters && !(parameter->letters & letter_bit(value_of(call, i))))
            return false;
        if (parameter->is_workspace && parameter->kind == PARAMETER_INTEGER && value_of(call, i) < 0)
            return false;
    }
    return holds(call, routine->condition);
}

/* ---- The elements that an operand has ---- */

struct run profile_run(const struct profile *profile, int64_t line)
{
    int64_t from = MAX(profile->first, profile->from + profile->slope * line);
    int64_t to = MIN(profile->length, profile->to + profile->slope * line);
    /* Packed lines grow from the start of each, or shrink towards the end. */
    int64_t origin = profile->leading     ? line * profile->leading
                     : profile->from >= 0 ? line * profile->length - line * (line + 1) / 2
                                          : line * (line + 1) / 2;
    return (struct run){origin + from, line < profile->first_line ? 0 : to - from};
}

static struct profile rectangle(int64_t m, int64_t n, bool by_rows)
{
    return (struct profile){.lines = by_rows ? m : n, .length = by_rows ? n : m, .to = by_rows ? n : m};
}

static struct profile triangle(int64_t uplo, int64_t m, int64_t n, bool is_unit, bool by_rows)
{
    struct profile profile = rectangle(m, n, by_rows);
    if (uplo != 'U' && uplo != 'L')
        return profile;
    bool lines_grow = (uplo == 'U') != by_rows;
    profile.slope = 1;
    profile.from = lines_grow ? -profile.lines : is_unit;
    profile.to = lines_grow ? !is_unit : profile.length;
    return profile;
}

/*
 * `terms` are m, n, kl, ku and diag.
 * Each diagonal is a row of the stored array, whichever way that lies. Only CBLAS stores the transpose instead.
 */
static struct profile band(const int64_t *terms, bool by_rows, bool is_cblas)
{
    bool transposes = by_rows && is_cblas;
    int64_t m = terms[transposes], n = terms[!transposes], kl = terms[2 + transposes], ku = terms[3 - transposes];
    bool lacks_diagonal = terms[4] == 'U';
    struct profile profile = rectangle(kl < 0 || ku < 0 ? -1 : kl + ku + 1, n, by_rows && !is_cblas);
    profile.slope = -1;
    profile.from = ku;
    profile.to = m + ku;
    /* The main diagonal of a triangular band is its first row or its last. */
    if (lacks_diagonal && by_rows && !is_cblas) {
        profile.first_line = !ku;
        profile.lines -= !!ku;
    } else if (lacks_diagonal) {
        profile.first = !ku;
        profile.length -= !!ku;
    }
    return profile;
}

static void set_array(struct blas_operand *operand, int64_t size, int64_t increment)
{
    operand->rank = 1;
    operand->sizes[0] = size;
    operand->strides[0] = increment;
    if (increment < 0)
        operand->first -= (size - 1) * increment * operand->itemsize;
}

/* False if the leading dimension is too small. */
static bool set_matrix(struct blas_operand *operand, struct profile profile, int64_t leading, bool by_rows)
{
    operand->rank = 2;
    operand->sizes[by_rows] = profile.length;
    operand->strides[by_rows] = 1;
    operand->sizes[!by_rows] = profile.lines;
    operand->strides[!by_rows] = profile.leading = leading;
    operand->profile = profile;
    operand->use |= profile.slope ? STRIDESCOPE_PARTIAL : 0;
    return leading >= profile.length || !profile.lines;
}

/* LAPACKE transposes a row-major matrix into a copy, and back if it is written. Newer ones skip that for `lacpy`. */
static bool is_transposed_into_copy(const struct call *call, const struct operand_rule *rule)
{
    return call->is_row_major && call->signature->interface >= INTERFACE_LAPACKE && rule->shape >= SHAPE_GENERAL &&
           (!call->signature->routine->copies || call->library.transposes_for_lacpy);
}

/* False if the routine refuses these sizes. */
static bool set_shape(const struct call *call, const struct operand_rule *rule, struct blas_operand *operand)
{
    int64_t t[MAX_SHAPE_TERMS] = {0};
    for (int i = 0; i < MAX_SHAPE_TERMS && rule->terms[i]; i++)
        t[i] = evaluate(call, rule->terms[i]);
    bool by_rows = call->is_row_major, flips = t[2] == 'T' || t[2] == 'C';
    int64_t step = rule->shape == SHAPE_ARRAY || rule->shape == SHAPE_PACKED ? 1 : value_of(call, rule->parameter + 1);
    switch (rule->shape) {
    case SHAPE_GENERAL:
        return set_matrix(operand, rectangle(t[flips], t[!flips], by_rows), step, by_rows);
    case SHAPE_TRIANGLE:
        /* Through a copy, `lacpy` of one triangle overwrites the other with whatever the copy held. */
        if (call->signature->routine->copies && rule->use & STRIDESCOPE_WRITE && is_transposed_into_copy(call, rule))
            t[0] = 0;
        return set_matrix(operand, triangle(t[0], t[1], t[2], t[3] == 'U', by_rows), step, by_rows);
    case SHAPE_BAND:
        return set_matrix(operand, band(t, by_rows, call->signature->interface == INTERFACE_CBLAS), step, by_rows);
    case SHAPE_PACKED:
        set_array(operand, t[1] < 0 ? -1 : t[1] * (t[1] + 1) / 2, 1);
        operand->profile = triangle(t[0], t[1], t[1], true, by_rows);
        operand->use |= t[2] == 'U' ? STRIDESCOPE_PARTIAL : 0;
        return true;
    default:
        set_array(operand, t[0], step);
        return true;
    }
}

static void set_type(const struct call *call, char type, struct blas_operand *operand)
{
    bool is_complex = type == 'T' && call->signature->is_complex;
    operand->kind = type == 'I' ? STRIDESCOPE_INT : is_complex ? STRIDESCOPE_COMPLEX : STRIDESCOPE_FLOAT;
    operand->itemsize = (type == 'I' ? call->library.has_64_bit_integers : call->signature->is_double) ? 8 : 4;
    operand->itemsize *= 1 + is_complex;
}

static unsigned use_of(const struct call *call, const struct operand_rule *rule)
{
    const struct parsed_routine *routine = call->signature->routine;
    unsigned use = rule->use | (rule->read_condition && evaluate(call, rule->read_condition) ? STRIDESCOPE_READ : 0);
    if (use & STRIDESCOPE_WRITE)
        return use;
    /* A kernel may store the real part of a product, and then read the factor again for the imaginary part. */
    for (int i = 0; use & STRIDESCOPE_MAY_BE_OUTPUT && call->signature->is_complex && i < routine->parameter_count; i++)
        if (routine->parameters[i].kind == PARAMETER_SCALAR && value_of(call, i) == COMPLEX_SCALAR)
            use &= ~(unsigned)STRIDESCOPE_MAY_BE_OUTPUT;
    if (call->library.is_mkl)
        use &= ~(unsigned)STRIDESCOPE_IN_ORDER;
    return use | (is_transposed_into_copy(call, rule) ? STRIDESCOPE_MAY_OVERLAP : 0);
}

size_t find_operands(const struct signature *signature, const struct arguments *arguments,
                     struct library_traits library, struct blas_operand ret[MAX_OPERANDS])
{
    const struct parsed_routine *routine = signature->routine;
    int32_t order = signature->has_order ? (int32_t)arguments->integers[0] : COLUMN_MAJOR;
    const struct call call = {signature, arguments, library, order == ROW_MAJOR};
    if ((order != ROW_MAJOR && order != COLUMN_MAJOR) || !does_work(&call))
        return 0;

    struct blas_operand *operand = ret;
    for (const struct operand_rule *rule = routine->operands; rule < routine->operands + routine->operand_count;
         rule++) {
        operand->first = pointer_of(&call, rule->parameter);
        if (!operand->first || !holds(&call, rule->condition))
            continue;
        operand->parameter = rule->parameter;
        operand->use = use_of(&call, rule);
        operand->sizes[1] = 1;
        set_type(&call, routine->parameters[rule->parameter].type, operand);
        if (!set_shape(&call, rule, operand) || operand->sizes[0] < 0 || operand->sizes[1] < 0)
            return 0;
        operand += operand->sizes[0] && operand->sizes[1];
    }
    return (size_t)(operand - ret);
}

uint64_t hash_arguments(const struct signature *signature, const struct arguments *arguments,
                        struct library_traits library, uint64_t seed)
{
    const struct call call = {signature, arguments, library};
    uint64_t hash = seed, number_mask = library.has_64_bit_integers ? UINT64_MAX : UINT32_MAX;
    /* Two chains of multiplications run side by side. */
    uint64_t numbers = id_mix(seed, signature->has_order ? (uint32_t)arguments->integers[0] : 0);
    for (uint32_t left = signature->array_places; left; left &= left - 1)
        hash = id_mix(hash, integer_argument(arguments, __builtin_ctz(left)));
    for (uint32_t left = signature->number_places; left; left &= left - 1)
        numbers = id_mix(numbers, integer_argument(arguments, __builtin_ctz(left)) & number_mask);
    for (uint32_t left = signature->other_parameters; left; left &= left - 1)
        hash = id_mix(hash, (uint64_t)value_of(&call, __builtin_ctz(left)));
    return id_mix(hash, __builtin_bswap64(numbers));
}
