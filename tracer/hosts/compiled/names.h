/* The names of compiled functions and of their parameters, as far as the functions tell. They only label findings. */
#pragma once

#include "tracer/hosts/compiled/call.h"

/* Both are for a `callee` that is a method_call: of a C function or method, and of any other callable object. */
void name_c_function(struct compiled_call *call);
void name_callable(struct compiled_call *call);

/* Names operands after their keywords, or else by their positions in `names`, a list or tuple that may be NULL. */
void name_operands(struct compiled_call *call, PyObject *names);

/* Copies an attribute that is a `str`. False if there is none. */
bool copy_text_attribute(PyObject *object, const char *attribute, char *out, size_t size);
