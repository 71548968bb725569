#include "tracer/hosts/blas/names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_STEM = 8 };

struct text {
    const char *begin;
    size_t length;
};

static bool drop_prefix(struct text *text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (text->length < length || memcmp(text->begin, prefix, length) != 0)
        return false;
    *text = (struct text){text->begin + length, text->length - length};
    return true;
}

static bool drop_suffix(struct text *text, const char *suffix)
{
    size_t length = strlen(suffix);
    if (text->length < length || memcmp(text->begin + text->length - length, suffix, length) != 0)
        return false;
    text->length -= length;
    return true;
}

/* Leaves the routine's own name in `stem`. */
static bool split(const char *symbol, struct text *stem, struct signature *signature)
{
    if (!*symbol || !strchr("sdcziLSDCZI", *symbol))
        return false;
    *stem = (struct text){symbol, strlen(symbol)};
    drop_prefix(stem, "scipy_");
    signature->says_64_bits = drop_suffix(stem, "64_") || drop_suffix(stem, "_64");
    if (drop_prefix(stem, "cblas_")) {
        signature->interface = INTERFACE_CBLAS;
        drop_suffix(stem, "_sub");
    } else if (drop_prefix(stem, "LAPACKE_")) {
        signature->interface = drop_suffix(stem, "_work") ? INTERFACE_LAPACKE_WORK : INTERFACE_LAPACKE;
    } else {
        signature->is_bare = !drop_suffix(stem, "_");
    }
    return true;
}

/* The precision of `stem` if one of the patterns matches it, or 0. */
static char match(const char *patterns, struct text stem)
{
    for (const char *pattern = patterns; pattern; pattern = strchr(pattern, ' ')) {
        pattern += *pattern == ' ';
        char precision = 0;
        size_t at = 0;
        for (; at < stem.length; at++, pattern++) {
            char letter =
                (char)(stem.begin[at] >= 'A' && stem.begin[at] <= 'Z' ? stem.begin[at] - 'A' + 'a' : stem.begin[at]);
            if (*pattern == '[') {
                for (; *pattern != ']'; pattern++)
                    if (*pattern == letter)
                        precision = letter;
                if (!precision)
                    break;
            } else if (*pattern != letter) {
                break;
            }
        }
        if (precision && at == stem.length && (*pattern == ' ' || !*pattern))
            return precision;
    }
    return 0;
}

static const struct routine *match_row(const struct routine *table, struct text stem)
{
    while (table->names && !match(table->names, stem))
        table++;
    return table->names ? table : NULL;
}

/* Nearly every C function could be a bare name, so those are looked up at once. */
bool may_name_routine(const char *symbol)
{
    struct text stem;
    struct signature signature = {0};
    if (!split(symbol, &stem, &signature))
        return false;
    return !signature.is_bare ||
           (stem.length <= LONGEST_STEM && (match_row(blas_routines, stem) || match_row(lapack_routines, stem)));
}

bool may_name_writer(const char *symbol)
{
    static const char *const functions[] = {"lam",   "lan",   "lapy",  "isnan", "laisnan", "cabs", "dot",   "sum",
                                            "zsum",  "csum",  "amax",  "amin",  "max",     "min",  "secnd", "econd",
                                            "gecon", "pocon", "trcon", "gbcon", "sycon",   "hecon"};
    struct text stem;
    struct signature signature = {0};
    if (!split(symbol, &stem, &signature) || signature.is_bare || stem.length < 4 || !strchr("sdcz", *stem.begin))
        return false;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        if (drop_prefix(&(struct text){stem.begin + 1, stem.length - 1}, functions[i]))
            return false;
    return true;
}

static bool find_row(const struct routine *table, struct parsed_routine *parsed, struct text stem,
                     struct signature *signature)
{
    const struct routine *row = match_row(table, stem);
    if (!row)
        return false;
    char precision = match(row->names, stem);
    signature->routine = parsed += row - table;
    signature->is_complex = precision == 'c' || precision == 'z';
    signature->is_double = precision == 'd' || precision == 'z';
    return parsed->operand_count || parse_routine(row, parsed);
}

static bool has_parameter(const struct signature *signature, const struct parameter *parameter)
{
    bool is_plain_lapacke = signature->interface == INTERFACE_LAPACKE;
    if (parameter->is_workspace && is_plain_lapacke)
        return false;
    if (parameter->only == 'e')
        return is_plain_lapacke;
    return !parameter->only || (parameter->only == 'c') == signature->is_complex;
}

/* Fortran passes everything by reference, and CBLAS its complex scalars. */
static unsigned vectors_taken(const struct signature *signature, const struct parameter *parameter)
{
    if (parameter->kind != PARAMETER_SCALAR || signature->interface == INTERFACE_FORTRAN)
        return 0;
    if (parameter->type == 'R' || !signature->is_complex)
        return 1;
    return signature->interface == INTERFACE_CBLAS ? 0 : 1 + signature->is_double;
}

static void sort_parameter(struct signature *signature, int parameter)
{
    enum parameter_kind kind = signature->routine->parameters[parameter].kind;
    if (kind == PARAMETER_ARRAY)
        signature->array_places |= 1U << signature->places[parameter];
    else if (kind != PARAMETER_SCALAR && signature->interface != INTERFACE_FORTRAN)
        signature->number_places |= 1U << signature->places[parameter];
    else
        signature->other_parameters |= 1U << parameter;
}

static void place_parameters(struct signature *signature)
{
    const struct parsed_routine *routine = signature->routine;
    signature->has_order = routine->has_matrix && signature->interface != INTERFACE_FORTRAN;
    uint8_t integers = signature->has_order, vectors = 0;
    for (int i = 0; i < routine->parameter_count; i++) {
        unsigned taken = vectors_taken(signature, &routine->parameters[i]);
        if (!has_parameter(signature, &routine->parameters[i])) {
            signature->places[i] = PLACE_NONE;
        } else {
            signature->places[i] = taken ? PLACE_VECTOR | vectors : integers++;
            vectors += taken;
            sort_parameter(signature, i);
        }
    }
}

bool find_signature(const char *symbol, struct signature *ret)
{
    static struct parsed_routine blas[MAX_ROUTINES], lapack[MAX_ROUTINES];
    static const char *const prefixes[] = {"", "cblas_", "LAPACKE_", "LAPACKE_"};
    struct text stem;
    *ret = (struct signature){0};
    if (!split(symbol, &stem, ret) || stem.length > LONGEST_STEM)
        return false;
    bool may_be_blas = ret->interface <= INTERFACE_CBLAS, may_be_lapack = ret->interface != INTERFACE_CBLAS;
    if (!(may_be_blas && find_row(blas_routines, blas, stem, ret)) &&
        !(may_be_lapack && find_row(lapack_routines, lapack, stem, ret)))
        return false;
    snprintf(ret->name, sizeof ret->name, "%s%.*s%s", prefixes[ret->interface], (int)stem.length, stem.begin,
             ret->interface == INTERFACE_LAPACKE_WORK ? "_work" : "");
    place_parameters(ret);
    return true;
}
