#include "tracer/hosts/pytorch/signatures.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ENTRY_PREFIX "at::_ops::"

enum { OPTIONAL_ENGAGED = 8, LIST_REFERENCE_TAG = 16, TAG_UNBOXED = 0, MOST_WORDS_OF_ONE = 4 };

/* How a parameter is passed. The first match counts; a pattern may begin or end with `*`. */
static const struct passing {
    const char *pattern;
    enum value_form form;
    int integers, floats;
} passings[] = {
    {"at::Tensor const&", FORM_TENSOR, 1},
    {"at::Tensor&", FORM_TENSOR, 1},
    {"std::optional<at::Tensor> const&", FORM_OPTIONAL_TENSOR, 1},
    {"c10::List<std::optional<at::Tensor> > const&", FORM_LIST, 1},
    {"c10::ArrayRef<at::Tensor>", FORM_TENSOR_ARRAY, 2},
    {"c10::IListRef<at::Tensor> const&", FORM_LIST_REFERENCE, 1},
    {"long", FORM_INTEGER, 1},
    {"bool", FORM_BOOL, 1},
    {"double", FORM_IGNORED, 0, 1},
    {"*Scalar const&", FORM_IGNORED, 1},
    {"*Scalar> const&", FORM_IGNORED, 1},
    {"c10::ArrayRef<*", FORM_IGNORED, 2},
    {"std::basic_string_view<*", FORM_IGNORED, 2},
    {"std::optional<long>", FORM_IGNORED, 2},
    {"std::optional<bool>", FORM_IGNORED, 1},
    {"std::optional<c10::ScalarType>", FORM_IGNORED, 1},
    {"std::array<bool*", FORM_IGNORED, 1},
    /* These have destructors, so they go by address. */
    {"c10::SymInt", FORM_IGNORED, 1},
    {"std::optional<c10::SymInt>", FORM_IGNORED, 1},
};

/* Has the items of a list where the real thing has them. */
struct synthetic_list {
    struct synthetic_list *next;
    char padding[LIST_ITEMS - sizeof(void *)];
    struct ivalues items;
    struct ivalue values[];
};

static const struct passing *passing_of(const char *type, size_t length)
{
    for (const struct passing *passing = passings; passing < passings + sizeof passings / sizeof *passings; passing++) {
        size_t size = strlen(passing->pattern);
        bool any_start = passing->pattern[0] == '*', any_end = passing->pattern[size - 1] == '*';
        size -= any_start + any_end;
        if ((any_start || any_end ? length >= size : length == size) &&
            memcmp(type + (any_start ? length - size : 0), passing->pattern + any_start, size) == 0)
            return passing;
    }
    return NULL;
}

/* Up to the next comma or parenthesis that is not inside a template's arguments. */
static size_t type_length(const char *type)
{
    size_t length = 0;
    for (int depth = 0; type[length] && (depth || (type[length] != ',' && type[length] != ')')); length++)
        depth += (type[length] == '<') - (type[length] == '>');
    return length;
}

/* `hidden` is 1 if the first register is taken by the address of the result. */
static bool place_parameters(struct signature *signature, const char *types, int hidden)
{
    const struct torch_operator *op = signature->op;
    int registers = hidden, floats = 0, stack = 0;
    for (size_t i = 0; i < op->parameter_count; i++) {
        size_t length = type_length(types);
        const struct passing *passing = passing_of(types, length);
        if (!passing) {
            /* Nothing after it can be found, but nothing may be needed. */
            signature->stack_words = (size_t)stack + MOST_WORDS_OF_ONE * (op->parameter_count - i);
            return !strstr(types, "Tensor");
        }
        bool fits = registers + passing->integers <= INTEGER_REGISTERS && floats + passing->floats <= VECTOR_REGISTERS;
        signature->parameters[i].form = passing->form;
        signature->parameters[i].word = (uint8_t)(fits ? registers : INTEGER_REGISTERS + stack);
        registers += fits ? passing->integers : 0;
        floats += fits ? passing->floats : 0;
        stack += fits ? 0 : passing->integers + passing->floats;
        types += length;
        types += strspn(types, ", ");
    }
    signature->stack_words = (size_t)stack;
    return *types == ')';
}

/* What the operator's description reads beside its tensors must be among what is decoded. */
static bool has_all_that_is_needed(const struct signature *signature, const struct ivalue *arguments)
{
    const struct torch_operator *op = signature->op;
    for (size_t i = 0; i < op->parameter_count; i++) {
        if (op->parameters[i].conditional_use &&
            signature->parameters[op->parameters[i].condition].form == FORM_IGNORED)
            return false;
        if (op->pattern && signature->parameters[i].form == FORM_IGNORED &&
            (i == op->dim || arguments[i].tag == torch.list_tag))
            return false;
    }
    return true;
}

static bool points_to(const char *address, const char *object)
{
    return is_readable(address) && FIELD(char *, address, 0) == object;
}

static bool holds_array(const uint64_t *list_reference)
{
    return FIELD(int, list_reference, LIST_REFERENCE_TAG) == TAG_UNBOXED;
}

/* The words may be anything, since this is what tries a guess out. */
static bool agrees(enum value_form form, const uint64_t *word, const struct ivalue *boxed)
{
    const char *address = (const char *)*word;
    switch (form) {
    case FORM_TENSOR:
    case FORM_LIST:
        return points_to(address, boxed->object);
    case FORM_OPTIONAL_TENSOR:
        return is_readable(address + OPTIONAL_ENGAGED) &&
               (boxed->tag == TAG_NONE ? !address[OPTIONAL_ENGAGED]
                                       : address[OPTIONAL_ENGAGED] && points_to(address, boxed->object));
    case FORM_TENSOR_ARRAY: {
        struct ivalues items = list_items(boxed);
        return word[1] == (uint64_t)(items.end - items.begin) && word[1] && points_to(address, items.begin->object);
    }
    case FORM_LIST_REFERENCE:
        return is_readable(address) && is_readable(address + LIST_REFERENCE_TAG) &&
               holds_array((const void *)address) && agrees(FORM_TENSOR_ARRAY, (const void *)address, boxed);
    case FORM_INTEGER:
        return (int64_t)*word == boxed->integer;
    case FORM_BOOL:
        return (uint8_t)*word == boxed->boolean;
    default:
        return true;
    }
}

static bool all_agree(struct signature *signature, const struct arguments *words, const struct ivalue *arguments)
{
    for (size_t i = 0; i < signature->op->parameter_count; i++) {
        signature->parameters[i].tag = (uint8_t)arguments[i].tag;
        if (!agrees(signature->parameters[i].form, integer_word(words, signature->parameters[i].word), &arguments[i]))
            return false;
    }
    return true;
}

/* The parameter list of "at::_ops::add_Tensor::call(...)", if that is the entry point of `op`. */
static const char *parameters_of(const char *declaration, const struct torch_operator *op)
{
    const char *name = strrchr(FIELD(char *, op->schema, SCHEMA_NAME), ':'),
               *overload = FIELD(char *, op->schema, SCHEMA_OVERLOAD);
    char expected[256];
    int length =
        snprintf(expected, sizeof expected, ENTRY_PREFIX "%s%s%s::call(", name + 1, *overload ? "_" : "", overload);
    return length < (int)sizeof expected && strncmp(declaration, expected, (size_t)length) == 0 ? declaration + length
                                                                                                : NULL;
}

/* A name does not show the return type, but the schema does: only an argument that was written comes by reference. */
static int hidden_arguments(const struct torch_operator *op)
{
    const char *results = FIELD(char *, op->schema, torch.schema_arguments + SCHEMA_RESULTS);
    return op->result_count > 1 || (op->result_count == 1 && !argument_is_written(results));
}

bool signature_learn(struct signature *signature, const char *symbol, const struct torch_operator *op,
                     const struct arguments *words, const struct ivalue *arguments)
{
    char *(*demangle)(const char *, char *, size_t *, int *) = torch_symbol("__cxa_demangle");
    if (!demangle || !op->is_aten || op->refinement || op->parameter_count > SIGNATURE_MAX_PARAMETERS)
        return false;
    *signature = (struct signature){op, .parameter_count = op->parameter_count};
    char *declaration = demangle(symbol, NULL, NULL, NULL);
    const char *types = declaration ? parameters_of(declaration, op) : NULL;
    bool is_placed = types && place_parameters(signature, types, hidden_arguments(op));
    free(declaration);
    return is_placed && has_all_that_is_needed(signature, arguments) && all_agree(signature, words, arguments);
}

bool signature_guess_result(struct signature *signature, struct ivalues results)
{
    const struct torch_operator *op = signature->op;
    size_t tensors = 0;
    for (const struct ivalue *result = results.begin; result < results.end; result++)
        tensors += result->tag == TAG_TENSOR;
    const char *declared = FIELD(char *, op->schema, torch.schema_arguments + SCHEMA_RESULTS);
    if (op->result_count == 1 && results.begin->tag == torch.list_tag)
        signature->result = FORM_TENSOR_VECTOR;
    else if (op->result_count == 1 && tensors)
        signature->result = FORM_TENSOR;
    else if (tensors)
        signature->result = FORM_TENSOR_TUPLE;
    /* A tuple of references is returned in different ways by different compilers. */
    if (signature->result == FORM_TENSOR_TUPLE)
        return tensors == op->result_count && tensors <= SIGNATURE_MAX_RESULTS && !argument_is_written(declared);
    return signature->result == FORM_IGNORED ? op->result_count <= 1 : first_tensor(results) != NULL;
}

static struct ivalue tensor_value(char *tensor)
{
    return (struct ivalue){{tensor}, TAG_TENSOR};
}

static OUT_OF_LINE bool read_tensors(char *const *tensors, size_t count, struct unboxed *unboxed, struct ivalue *ret)
{
    struct synthetic_list *list = malloc(sizeof *list + count * sizeof *list->values);
    if (!list)
        return false;
    *list = (struct synthetic_list){unboxed->lists, .items = {list->values, list->values + count}};
    for (size_t i = 0; i < count; i++)
        list->values[i] = tensor_value(tensors[i]);
    unboxed->lists = list;
    *ret = (struct ivalue){{(char *)list}, torch.list_tag};
    return true;
}

static bool read_array(const uint64_t *array, struct unboxed *unboxed, struct ivalue *ret)
{
    return read_tensors((char *const *)array[0], array[1], unboxed, ret);
}

bool signature_read_arguments(const struct signature *signature, const struct arguments *words, struct unboxed *ret)
{
    ret->lists = NULL;
    for (size_t i = 0; i < signature->parameter_count; i++) {
        enum value_form form = signature->parameters[i].form;
        struct ivalue *value = &ret->values[i];
        value->tag = TAG_NONE;
        if (form == FORM_IGNORED)
            continue;
        const uint64_t *word = integer_word(words, signature->parameters[i].word);
        if (form == FORM_TENSOR || (form == FORM_OPTIONAL_TENSOR && FIELD(bool, *word, OPTIONAL_ENGAGED)))
            *value = tensor_value(FIELD(char *, *word, 0));
        else if (form == FORM_LIST)
            *value = (struct ivalue){{FIELD(char *, *word, 0)}, torch.list_tag};
        else if (form == FORM_INTEGER || form == FORM_BOOL)
            *value = (struct ivalue){.integer = form == FORM_BOOL ? (uint8_t)*word : (int64_t)*word,
                                     signature->parameters[i].tag};
        else if ((form == FORM_TENSOR_ARRAY && !read_array(word, ret, value)) ||
                 (form == FORM_LIST_REFERENCE &&
                  !(holds_array((const void *)*word) && read_array((const void *)*word, ret, value))))
            return false;
    }
    return true;
}

bool signature_read_results(const struct signature *signature, const void *returned, struct unboxed *ret)
{
    size_t count = signature->op->result_count;
    ret->lists = NULL;
    ret->values[0].tag = TAG_NONE;
    if (signature->result == FORM_TENSOR_VECTOR) {
        char *const *const *ends = returned;
        return read_tensors(ends[0], (size_t)(ends[1] - ends[0]), ret, ret->values);
    }
    /* libstdc++ lays a tuple out from its last element to its first. */
    for (size_t i = 0; signature->result != FORM_IGNORED && i < count; i++)
        ret->values[i] = tensor_value(((char *const *)returned)[count - 1 - i]);
    return true;
}

void unboxed_clear(struct unboxed *unboxed)
{
    while (unboxed->lists) {
        struct synthetic_list *list = unboxed->lists;
        unboxed->lists = list->next;
        free(list);
    }
}

const char *first_tensor(struct ivalues values)
{
    if (values.begin < values.end && values.begin->tag == torch.list_tag)
        values = list_items(values.begin);
    return values.begin < values.end && values.begin->tag == TAG_TENSOR ? values.begin->object : NULL;
}
