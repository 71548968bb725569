/*
 * Compares the table of routines with a real library, in every precision and interface that the library has.
 *
 * Each routine runs on seeded arguments. It must change nothing that the table leaves out, give the same result when
 * everything that the table does not have it read is poisoned, and really use what the table names.
 *
 * usage: blas_table 32|64 LIBRARY...     prints a line for each disagreement, then how many routines were compared
 */
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "trace/format.h"
#include "tracer/hosts/blas/operands.h"

enum { TRIALS = 48, ARRAY_BYTES = 1536, MARGIN = 128, WORK_BYTES = 1 << 16, WORK_SIZE = 1000, STACK_WORDS = 32 };

struct memory {
    _Alignas(16) char arrays[MAX_PARAMETERS][ARRAY_BYTES];
    uint64_t result;
};

static struct memory memory, initial, expected;
static _Alignas(16) char work[MAX_PARAMETERS + STACK_WORDS][WORK_BYTES];
static unsigned char uses[MAX_PARAMETERS][ARRAY_BYTES];
static union {
    struct arguments arguments;
    uint64_t words[sizeof(struct arguments) / sizeof(uint64_t) + STACK_WORDS];
} call;
static struct signature signature;
static bool is_wide, was_refused, writes, is_blas;

void xerbla_(void), cblas_xerbla(void), LAPACKE_xerbla(void);

void xerbla_(void)
{
    was_refused = true;
}

void cblas_xerbla(void)
{
    was_refused = true;
}

void LAPACKE_xerbla(void)
{
    was_refused = true;
}

/* Some iterations of LAPACK never end on NaN. */
static double poison(void)
{
    return is_blas ? NAN : 3;
}

static size_t real_bytes(void)
{
    return signature.is_double ? 8 : 4;
}

static void set_real(void *at, double value)
{
    if (signature.is_double)
        memcpy(at, &value, sizeof value);
    else
        memcpy(at, &(float){(float)value}, sizeof(float));
}

static void pass(unsigned place, uint64_t word)
{
    *(place < INTEGER_REGISTERS ? &call.arguments.integers[place] : &call.arguments.stack[place - INTEGER_REGISTERS]) =
        word;
}

static int64_t choose_integer(const char *name, int trial, int64_t n)
{
    if (strncmp(name, "ld", 2) == 0)
        return 7 + rand() % 2;
    /* The reference CBLAS loops for ever on some increments and sizes of zero. */
    if (strncmp(name, "inc", 3) == 0)
        return trial % 4 || signature.has_order ? (int[]){1, 2, -1, -2}[rand() % 4] : rand() % 3 - 1;
    if (strstr(name, "work"))
        return trial == 4 ? -1 : WORK_SIZE;
    if (strcmp(name, "ilo") == 0 || strcmp(name, "il") == 0 || strcmp(name, "itype") == 0)
        return 1;
    if (strcmp(name, "ihi") == 0 || strcmp(name, "iu") == 0)
        return name[1] == 'h' ? n : n - 1;
    /* Some solvers of the reference write a right-hand side although there is none. */
    if (strcmp(name, "nrhs") == 0)
        return 1 + rand() % 3;
    /* Only a matrix of one element is sure to be definite. */
    if (trial == 1 && !is_blas &&
        (strstr(signature.name, "gv") || (strstr(signature.name, "sv") && strchr(signature.name, 'p'))))
        return 1;
    if (name[0] == 'k')
        return trial % 4 ? 1 + rand() % 2 : rand() % 3;
    return trial % 4 ? 3 + rand() % 3 : rand() % 3 + (signature.interface == INTERFACE_CBLAS && signature.is_complex);
}

static int64_t choose_letter(const struct parameter *parameter)
{
    /* Left out: a sorting callback, and an interval, whose number of eigenvalues the table cannot know. */
    uint32_t letters = parameter->letters & ~(strcmp(parameter->name, "sort") == 0 ? letter_bit('S') : 0) &
                       ~(strcmp(parameter->name, "range") == 0 ? letter_bit('V') : 0);
    if (!letters)
        return parameter->name[0] == 'n' ? 'F' : "ULA"[rand() % 3];
    int letter = 0;
    while (!(letters & letter_bit(letter)))
        letter = 'A' + rand() % 26;
    if (signature.interface != INTERFACE_CBLAS)
        return rand() % 2 ? letter : letter + 'a' - 'A';
    const char *order = parameter->name[0] == 't'   ? "NTC"
                        : parameter->name[0] == 'u' ? "UL"
                        : parameter->name[0] == 'd' ? "NU"
                                                    : "LR";
    return 111 + 10 * (strchr("tuds", parameter->name[0]) - "tuds") + (strchr(order, letter) - order);
}

static void fill_array(int index, const struct parameter *parameter)
{
    char *array = initial.arrays[index];
    size_t step = parameter->type != 'I' ? real_bytes() : is_wide ? 8 : 4;
    for (size_t at = 0; at < ARRAY_BYTES; at += step) {
        int64_t pivot = (int64_t)(at - MARGIN) / (int64_t)step + 1;
        if (parameter->type == 'I')
            memcpy(array + at, &pivot, step);
        else
            set_real(array + at, strcmp(parameter->name, "param") == 0 && at == MARGIN ? -1 : 0.1 + drand48());
    }
}

static void choose_arguments(int trial)
{
    static int64_t cells[MAX_PARAMETERS][2];
    for (unsigned place = 0; place < STACK_WORDS; place++)
        pass(place, (uintptr_t)work[MAX_PARAMETERS + place]);
    /* The reference LAPACKE overruns its own copy when it applies an LQ factor by rows. */
    if (signature.has_order)
        pass(0, strstr(signature.name, "mlq") ? 102 : 101 + (unsigned)rand() % 2);
    int64_t n = 0;
    for (int i = 0; i < signature.routine->parameter_count; i++) {
        const struct parameter *parameter = &signature.routine->parameters[i];
        unsigned place = signature.places[i];
        bool by_reference = signature.interface == INTERFACE_FORTRAN;
        if (place == PLACE_NONE)
            continue;
        if (parameter->kind == PARAMETER_ARRAY) {
            fill_array(i, parameter);
            pass(place, (uintptr_t)(parameter->is_workspace ? work[i] : memory.arrays[i] + MARGIN));
        } else if (parameter->kind == PARAMETER_SCALAR) {
            bool is_special = trial % 4 == 2 && strlen(parameter->name) > 3;
            void *cell = place & PLACE_VECTOR ? (void *)&call.arguments.vectors[place & ~PLACE_VECTOR] : cells[i];
            set_real(cell, is_special ? rand() % 2
                           : strlen(parameter->name) > 4 && parameter->type == 'R' && parameter->name[1] != 'l' ? 0
                                                                                                                : 0.7);
            set_real((char *)cell + real_bytes(), is_special ? 0 : 0.3);
            if (!(place & PLACE_VECTOR))
                pass(place, (uintptr_t)cell);
        } else {
            cells[i][0] = parameter->kind == PARAMETER_LETTER ? choose_letter(parameter)
                                                              : choose_integer(parameter->name, trial, n);
            n = strcmp(parameter->name, "n") == 0 ? cells[i][0] : n;
            pass(place, by_reference ? (uintptr_t)cells[i] : (uint64_t)cells[i][0]);
        }
    }
}

static void mark(const struct blas_operand *operand, int64_t element)
{
    const char *at = operand->first + element * operand->itemsize;
    memset(&uses[0][0] + (at - memory.arrays[0]), (int)operand->use, (size_t)operand->itemsize);
}

static void mark_operand(const struct blas_operand *operand)
{
    if (operand->use & STRIDESCOPE_PARTIAL) {
        for (int64_t line = 0; line < operand->profile.lines; line++)
            for (struct run run = profile_run(&operand->profile, line); run.count-- > 0;)
                mark(operand, run.start++);
        return;
    }
    for (int64_t i = 0; i < operand->sizes[0]; i++)
        for (int64_t j = 0; j < operand->sizes[1]; j++)
            mark(operand, i * operand->strides[0] + (j ? j * operand->strides[1] : 0));
}

/* Runs on `memory`. What a function returns counts as memory too. */
static void run(void *function)
{
    struct stack {
        uint64_t words[STACK_WORDS];
    } stack;
    struct registers {
        uint64_t integer;
        double real;
    };
    memcpy(&stack, call.arguments.stack, sizeof stack);
    const uint64_t *i = call.arguments.integers;
    struct registers result = ((struct registers(*)(uint64_t, ...))function)(
        i[0], i[1], i[2], i[3], i[4], i[5], call.arguments.vectors[0].real, call.arguments.vectors[1].real,
        call.arguments.vectors[2].real, call.arguments.vectors[3].real, stack);
    if (writes)
        return;
    if (strstr(signature.name, "amax"))
        memory.result = (uint32_t)result.integer;
    else if (signature.interface == INTERFACE_CBLAS && signature.is_complex && strstr(signature.name, "dot"))
        memcpy(&memory.result, work[MAX_PARAMETERS + 5], sizeof memory.result);
    else
        memcpy(&memory.result, &result.real,
               strstr(signature.name, "_dsdot") || strncmp(signature.name, "dsdot", 5) == 0 ? 8 : real_bytes());
}

static bool differs(const struct memory *a, const struct memory *b, int parameter, size_t at, size_t bytes)
{
    return memcmp(a->arrays[parameter] + at, b->arrays[parameter] + at, bytes) != 0;
}

static bool has_effect(void *function, const struct blas_operand *operand, size_t at)
{
    memory = initial;
    char *element = memory.arrays[operand->parameter] + at;
    set_real(element, strstr(signature.name, "amax") ? (expected.result + (signature.interface == INTERFACE_CBLAS) -
                                                        1) * (size_t)(operand->strides[0] * operand->itemsize) ==
                                                               at - MARGIN
                                                           ? 0
                                                           : 9
                                                     : poison());
    run(function);
    memcpy(element, expected.arrays[operand->parameter] + at, real_bytes());
    return memcmp(&memory, &expected, sizeof memory) != 0;
}

static bool is_all_used(void *function, const struct blas_operand *operand)
{
    for (size_t at = 0; at < ARRAY_BYTES; at += (size_t)operand->itemsize)
        if (uses[operand->parameter][at] &&
            !differs(&initial, &expected, operand->parameter, at, (size_t)operand->itemsize) &&
            !(uses[operand->parameter][at] & STRIDESCOPE_READ && has_effect(function, operand, at)))
            return false;
    return true;
}

static bool is_described(int parameter)
{
    for (int i = 0; i < signature.routine->operand_count; i++)
        if (signature.routine->operands[i].parameter == parameter)
            return !signature.routine->parameters[parameter].is_workspace && signature.places[parameter] != PLACE_NONE;
    return false;
}

#define for_each_real(parameter, at)                                                     \
    for (int parameter = 0; parameter < signature.routine->parameter_count; parameter++) \
        for (size_t at = 0; is_described(parameter) && at < ARRAY_BYTES; at += real_bytes())

struct tally {
    int seen, exact;
    bool writes_more, result_differs;
};

static void try_once(void *function, int trial, struct tally *tallies)
{
    choose_arguments(trial);
    struct blas_operand operands[MAX_OPERANDS];
    size_t count = find_operands(&signature, &call.arguments,
                                 (struct library_traits){is_wide, .transposes_for_lacpy = true}, operands);
    memset(uses, 0, sizeof uses);
    for (size_t i = 0; i < count; i++)
        if (is_described(operands[i].parameter))
            mark_operand(&operands[i]);
    memory = initial;
    was_refused = false;
    run(function);
    expected = memory;
    if (was_refused)
        return;

    memory = initial;
    for_each_real(parameter, at)
    {
        if (signature.routine->parameters[parameter].type == 'I' && !is_wide && signature.is_double &&
            uses[parameter][at])
            continue;
        if (differs(&initial, &expected, parameter, at, real_bytes()) && !(uses[parameter][at] & STRIDESCOPE_WRITE))
            tallies[parameter].writes_more = true;
        if (!(uses[parameter][at] & STRIDESCOPE_READ) && signature.routine->parameters[parameter].type != 'I')
            set_real(memory.arrays[parameter] + at, poison());
    }
    run(function);
    for_each_real(parameter, at)
    {
        if (uses[parameter][at] & STRIDESCOPE_WRITE && differs(&initial, &expected, parameter, at, real_bytes()))
            tallies[parameter].result_differs |= differs(&memory, &expected, parameter, at, real_bytes());
    }
    tallies[operands->parameter * !!count].result_differs |= memory.result != expected.result;

    for (size_t i = 0; i < count && trial % 4; i++) {
        if (!is_described(operands[i].parameter) || operands[i].kind == STRIDESCOPE_INT)
            continue;
        tallies[operands[i].parameter].seen++;
        tallies[operands[i].parameter].exact += is_all_used(function, &operands[i]);
    }
}

static void compare(const char *symbol, void *function)
{
    if (!find_signature(symbol, &signature)) {
        printf("%s has no signature\n", symbol);
        return;
    }
    writes = false;
    for (int i = 0; i < signature.routine->operand_count; i++)
        writes |= signature.routine->operands[i].use & STRIDESCOPE_WRITE;
    struct tally tallies[MAX_PARAMETERS] = {0};
    srand(1);
    srand48(1);
    for (int trial = 0; trial < TRIALS; trial++)
        try_once(function, trial, tallies);

    int seen = 0;
    for (int i = 0; i < signature.routine->parameter_count; i++) {
        const char *name = signature.routine->parameters[i].name;
        seen += tallies[i].seen;
        if (tallies[i].writes_more)
            printf("%s writes more of %s\n", symbol, name);
        if (tallies[i].result_differs)
            printf("%s reads more for %s\n", symbol, name);
        /* LAPACK stops early on a matrix that is not definite, and need not change all that it may. */
        if (is_blas ? tallies[i].exact < tallies[i].seen : tallies[i].seen && !tallies[i].exact)
            printf("%s uses less of %s\n", symbol, name);
    }
    if (!seen)
        printf("%s never ran\n", symbol);
}

static int compare_interfaces(const char *name, size_t interfaces, void *const *libraries)
{
    static const char *const formats[] = {"%s_", "cblas_%s", "cblas_%s_sub", "LAPACKE_%s", "LAPACKE_%s_work"};
    int compared = 0;
    for (size_t i = 0; i < interfaces; i++) {
        char symbol[64];
        snprintf(symbol, sizeof symbol, formats[i], name);
        void *function = NULL;
        for (void *const *library = libraries; *library && !function; library++)
            function = dlsym(*library, symbol);
        if (function)
            compare(symbol, function);
        compared += function != NULL;
    }
    return compared;
}

static int compare_table(const struct routine *table, void *const *libraries)
{
    int compared = 0;
    is_blas = table == blas_routines;
    for (; table->names; table++) {
        if (!parse_routine(table, &(struct parsed_routine){0}))
            printf("%s is malformed\n", table->names);
        char *patterns = strdup(table->names), *rest = patterns;
        for (char *pattern; (pattern = strsep(&rest, " "));) {
            char *open = strchr(pattern, '['), *close = strchr(pattern, ']'), name[16];
            for (char *precision = open + 1; precision < close; precision++) {
                snprintf(name, sizeof name, "%.*s%c%s", (int)(open - pattern), pattern, *precision, close + 1);
                compared += compare_interfaces(name, is_blas ? 3 : 5, libraries);
            }
        }
        free(patterns);
    }
    return compared;
}

int main(int argc, char **argv)
{
    void *libraries[8] = {0};
    is_wide = atoi(argv[1]) == 64;
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int i = 2; i < argc; i++)
        if (!(libraries[i - 2] = dlopen(argv[i], RTLD_NOW | RTLD_GLOBAL)))
            return printf("%s\n", dlerror());
    printf("%d\n", compare_table(blas_routines, libraries) + compare_table(lapack_routines, libraries));
    return 0;
}
