/*
 * Inductor, the default backend of torch.compile, turns a graph into kernels that reuse their own buffers freely. So
 * the whole graph is one operation, which reads its inputs and writes those that Inductor lists as mutated.
 */
#include <stdio.h>

#include "tracer/hosts/compiled/arguments.h"
#include "tracer/hosts/pytorch/compiled_regions.h"
#include "tracer/hosts/pytorch/tensors.h"
#include "tracer/python/callbacks.h"
#include "tracer/python/frames.h"
#include "tracer/record/definitions.h"

#define NAME "a torch.compile region"

/* Comparing shows which elements were written. More inputs than this are an optimizer's, and too much to copy. */
enum { MOST_COMPARED_INPUTS = 16 };

enum {
    READS = STRIDESCOPE_READ | STRIDESCOPE_PARTIAL | STRIDESCOPE_MAY_OVERLAP,
    WRITES = STRIDESCOPE_READ | STRIDESCOPE_WRITE | STRIDESCOPE_PARTIAL | STRIDESCOPE_MAY_REPEAT,
};

static uint64_t operator_id(void)
{
    uint64_t id = id_of_kind(RECORD_OPERATOR, (uintptr_t)operator_id);
    if (!is_defined(id))
        define_operator(id, &torch_host, 0, (const char *[]){NAME, "inputs"}, 1);
    return id;
}

static void add_tensors(struct batch *batch, struct python_items tensors, unsigned use)
{
    for (ssize_t i = 0; i < tensors.count; i++) {
        const char *tensor = tensor_of_object(tensors.items[i]);
        if (tensor && describe_tensor(tensor, batch_next(batch)) == TENSOR_STRIDED) {
            batch_next(batch)->use = (uint16_t)use;
            batch_next(batch)->item = (uint32_t)i + 1;
            batch_add(batch);
        }
    }
}

/* A new list. The graph empties `inputs`, to free each as early as it can. */
static PyObject *find_mutated_inputs(PyObject *graph, struct python_items inputs)
{
    PYTHON_OWNED PyObject *set = python_attribute(graph, "mutated_input_idxs");
    PyObject *list = set ? py.PySequence_List(set) : NULL;
    if (!list) {
        py.PyErr_Clear();
        hook_outcome("CompiledFxGraph.mutated_input_idxs", HOOK_REQUIRED, false);
        return NULL;
    }
    struct python_items items = python_items(list);
    for (ssize_t i = 0; i < items.count; i++) {
        PYTHON_OWNED PyObject *number = items.items[i];
        ssize_t index = number->type == py.PyLong_Type ? py.PyLong_AsLongAndOverflow(number, &(int){0}) : -1;
        py.Py_IncRef(((PyObject **)items.items)[i] =
                         index >= 0 && index < inputs.count ? inputs.items[index] : py._Py_NoneStruct);
    }
    return list;
}

static void name_call(struct compiled_call *call)
{
    snprintf(call->name, sizeof call->name, NAME);
    FOR_EACH_OPERAND(operand, call)
        snprintf(operand->name, sizeof operand->name, "mutated inputs");
}

static struct compiled_call *watch_inputs(struct python_items mutated, uint64_t stack)
{
    struct gathering gathering = {0};
    for (ssize_t i = 0; mutated.count <= MOST_COMPARED_INPUTS && i < mutated.count; i++) {
        gather_start(&gathering, 0, NULL);
        gathering.item = mutated.count > 1 ? (uint32_t)i + 1 : 0;
        gather_object(&gathering, mutated.items[i]);
    }
    struct compiled_call *call = gathered_call(&gathering);
    if (!call)
        return NULL;
    call->facts.identity = stack;
    call->facts.find_names = name_call;
    call->facts.stack = stack;
    call->facts.is_generated = call->facts.tolerates_overlap = true;
    compiled_call_begin(call);
    return call;
}

static PyObject *on_graph_call(PyObject *original, PyObject *arguments, PyObject *keywords)
{
    struct python_items given = python_tuple_items(arguments);
    if (given.count != 2 || generated_code_stack)
        return py.PyObject_Call(original, arguments, keywords);
    struct python_items inputs = python_items(given.items[1]);
    PYTHON_OWNED PyObject *mutated_list = find_mutated_inputs(given.items[0], inputs);
    struct python_items mutated = mutated_list ? python_items(mutated_list) : (struct python_items){0};
    uint64_t stack = compiled_regions_stack(python_running_frame());

    struct batch batch;
    batch_init(&batch);
    uint64_t id = operator_id();
    add_tensors(&batch, inputs, READS);
    operation_begin(&batch, id, stack);
    struct compiled_call *call = watch_inputs(mutated, stack);
    generated_code_stack = stack;
    PyObject *outputs = py.PyObject_Call(original, arguments, keywords);
    generated_code_stack = 0;

    batch_init(&batch);
    if (outputs)
        add_tensors(&batch, python_items(outputs), STRIDESCOPE_RESULT);
    operation_end(&batch);
    if (call) {
        compiled_call_end(call, outputs != NULL);
    } else if (outputs && mutated.count) {
        batch_init(&batch);
        add_tensors(&batch, mutated, WRITES);
        operation_report(&batch, operator_id(), stack);
    }
    return outputs;
}

static void on_module_defined(void)
{
    static PyMethodDef call = {"__call__", on_graph_call, METH_VARARGS | METH_KEYWORDS,
                               "__call__(self, inputs)\n--\n\n"};
    static bool is_hooked;
    PyObject *type = python_global("torch._inductor.output_code", "CompiledFxGraph")
                         ?: python_global("torch._inductor.codecache", "CompiledFxGraph");
    if (!is_hooked)
        is_hooked = wrap_python_method(type, &call);
}

/* The class moved in 2.6. */
void hook_inductor(void)
{
    python_when_defined("torch._inductor.output_code", "CompiledFxGraph", on_module_defined);
    python_when_defined("torch._inductor.codecache", "CompiledFxGraph", on_module_defined);
}
