/*
 * Where an operator's C++ entry point, at::_ops::NAME::call, has its arguments and results: worked out from its
 * mangled name by the rules of the x86-64 calling convention.
 */
#pragma once

#include "tracer/arch/arch.h"
#include "tracer/hosts/pytorch/abi.h"
#include "tracer/hosts/pytorch/operators.h"

enum { SIGNATURE_MAX_PARAMETERS = 24, SIGNATURE_MAX_RESULTS = 12 };

enum value_form {
    FORM_IGNORED,
    FORM_TENSOR,          /* a pointer to an at::Tensor */
    FORM_OPTIONAL_TENSOR, /* a pointer to a std::optional of one */
    FORM_LIST,            /* a pointer to a c10::List, which is what a boxed list holds */
    FORM_TENSOR_ARRAY,    /* a pointer to tensors, and their count */
    FORM_LIST_REFERENCE,  /* a pointer to a c10::IListRef, which mostly holds those two words */
    FORM_INTEGER,
    FORM_BOOL,
    /* For results, to which the returned word points */
    FORM_TENSOR_TUPLE,
    FORM_TENSOR_VECTOR,
};

struct signature {
    const struct torch_operator *op;
    size_t stack_words;     /* at least as many as the arguments take */
    size_t parameter_count; /* the operator's, which would take another wait for memory */
    enum value_form result;
    struct {
        uint8_t form;
        uint8_t word; /* registers first, then the stack */
        uint8_t tag;  /* that it has when it is boxed */
    } parameters[SIGNATURE_MAX_PARAMETERS];
};

/* Boxed values, made without touching a reference count. */
struct unboxed {
    struct ivalue values[SIGNATURE_MAX_PARAMETERS];
    struct synthetic_list *lists;
};

/*
 * Fills all of `signature` but its result, if `symbol` is the entry point of `op` and yields the very `arguments` that
 * PyTorch boxed from `words`.
 */
bool signature_learn(struct signature *signature, const char *symbol, const struct torch_operator *op,
                     const struct arguments *words, const struct ivalue *arguments);

/* How results that were boxed like these must have been returned. False if that is not known. */
bool signature_guess_result(struct signature *signature, struct ivalues results);

/* Both return false if there is no memory, or a list is in another form. Either way, unboxed_clear() must follow. */
bool signature_read_arguments(const struct signature *signature, const struct arguments *words, struct unboxed *ret);
bool signature_read_results(const struct signature *signature, const void *returned, struct unboxed *ret);

void unboxed_clear(struct unboxed *unboxed);

/* The first tensor in some results, or NULL. */
const char *first_tensor(struct ivalues values);
