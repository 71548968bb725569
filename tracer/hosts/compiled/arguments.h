/* Finds the arrays among the arguments of a call from Python, whether they come as objects or as bare addresses. */
#pragma once

#include "tracer/hosts/compiled/call.h"
#include "tracer/python/methods.h"

struct gathering {
    struct compiled_call *call; /* NULL until there is an operand */
    bool passes_addresses;      /* an array is converted to its address, as ctypes does */
    bool has_address;

    /* The argument at hand. */
    int position;
    PyObject *keyword;
    uint32_t item;
    bool is_added;
};

void gather_arguments(struct gathering *gathering, struct method_arguments arguments);

/* The same in steps: an argument begins, and then come the objects that it consists of. */
void gather_start(struct gathering *gathering, int position, PyObject *keyword);
void gather_object(struct gathering *gathering, PyObject *object);

/* The call, or NULL if it has no operand. */
struct compiled_call *gathered_call(const struct gathering *gathering);

/* For a word of the argument at hand. Adds the view that it is the address of, if there is one. */
bool gather_address(struct gathering *gathering, int64_t word);

/* Notes the arguments that may tell the code a size or a stride. */
void gather_numbers(struct compiled_call *call, struct method_arguments arguments);
void add_number(struct compiled_call *call, int64_t number);

/* The array that a memoryview shows, or else the object itself. */
PyObject *behind_memoryview(PyObject *object);

/* Not 0 while the thread runs generated code, such as a compiled graph: the stack of the operation that stands for it.
 */
extern __thread uint64_t generated_code_stack;

/* Makes the call, and reports it if it has operands. `gathering` holds those. */
PyObject *call_and_report(const struct method_call *method, const struct gathering *gathering);
