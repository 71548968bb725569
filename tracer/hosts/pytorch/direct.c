#include "tracer/hosts/pytorch/direct.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

#include "core/support/text.h"
#include "tracer/hook/imports.h"
#include "tracer/hosts/pytorch/hooks.h"
#include "tracer/hosts/pytorch/open_calls.h"
#include "tracer/hosts/pytorch/signatures.h"
#include "tracer/process/settings.h"

#define ENTRY_SYMBOL_PREFIX "_ZN2at4_ops"
#define ENTRY_SYMBOL_INFIX "4callE"

/* While a signature is unknown, this much of the caller's stack is passed on: more than any operator takes. */
enum { UNKNOWN_STACK_WORDS = 96, MAX_CALLERS = 16 };

/*
 * One slot through which one module calls one entry point. It is seldom in the cache, and nor is what it points at, so
 * it has all that a call would otherwise have to fetch one after the other.
 */
struct direct_entry {
    void *real;
    const struct signature *_Atomic signature;
    const struct torch_operator *op; /* the signature's */
    _Atomic uint64_t defined_in;     /* the definitions_epoch in which that was last defined */
};

static struct origin {
    void **slot;
    const char *symbol;
} origins[DIRECT_MAX_ENTRIES];

/* Lies on the stack for the length of a call, right below its arguments. pytorch_direct.S fills in `entry`. */
struct direct_frame {
    struct direct_entry *entry;
    struct direct_frame *outer;
    const struct signature *signature; /* set if the call is reported from here */
    /* Otherwise it goes the boxed way, which may reveal its signature. */
    const char *record;
    struct signature *candidate;
    bool has_result;
    const char *first_result;
    uint64_t first_register;
};

_Static_assert(sizeof(struct direct_entry) == DIRECT_ENTRY_BYTES, "pytorch_direct.S steps through entries");
_Static_assert(sizeof(struct direct_frame) == DIRECT_FRAME_BYTES, "pytorch_direct.S makes frames");

#define FOR_ASSEMBLY __attribute__((used))

extern const char direct_stubs[] __attribute__((visibility("hidden")));
FOR_ASSEMBLY struct direct_entry direct_entries[DIRECT_MAX_ENTRIES];
FOR_ASSEMBLY size_t direct_enter(struct direct_frame *frame);
FOR_ASSEMBLY void direct_leave(struct direct_frame *frame, const void *returned);
FOR_ASSEMBLY _Unwind_Reason_Code direct_unwind(int version, _Unwind_Action actions);

static size_t entry_count;
static __thread struct direct_frame *innermost;

static const struct origin *origin_of(const struct direct_entry *entry)
{
    return &origins[entry - direct_entries];
}

static const struct arguments *arguments_of(const struct direct_frame *frame)
{
    return (const struct arguments *)(frame + 1);
}

HOT_PATH size_t direct_enter(struct direct_frame *frame)
{
    struct direct_entry *entry = frame->entry;
    const struct signature *signature = atomic_load_explicit(&entry->signature, memory_order_acquire);
    frame->outer = innermost;
    frame->signature = NULL;
    frame->record = NULL;
    frame->candidate = NULL;
    innermost = frame;
    if (!signature)
        return UNKNOWN_STACK_WORDS;

    const struct torch_operator *op = entry->op;
    __builtin_prefetch(op);
    __builtin_prefetch(op->parameters);
    uint64_t epoch = definitions_epoch;
    if (__builtin_expect(entry->defined_in != epoch, 0)) {
        operator_ensure_defined(op);
        entry->defined_in = epoch;
    }
    struct unboxed arguments;
    if (signature_read_arguments(signature, arguments_of(frame), &arguments) &&
        open_call(frame, op, arguments.values) == CALL_OPENED)
        frame->signature = signature;
    unboxed_clear(&arguments);
    return (signature->stack_words + 1) & ~(size_t)1;
}

void direct_learn_arguments(const char *record, const struct torch_operator *op, const struct ivalue *arguments)
{
    struct direct_frame *frame = innermost;
    if (!frame || frame->record || frame->entry->signature)
        return;
    frame->record = record;
    frame->has_result = false;
    frame->first_register = arguments_of(frame)->integers[0];
    struct signature *candidate = malloc(sizeof *candidate);
    if (candidate && signature_learn(candidate, origin_of(frame->entry)->symbol, op, arguments_of(frame), arguments))
        frame->candidate = candidate;
    else
        free(candidate);
}

void direct_learn_results(const char *record, struct ivalues results)
{
    struct direct_frame *frame = innermost;
    if (frame && frame->record == record && frame->candidate && signature_guess_result(frame->candidate, results)) {
        frame->has_result = true;
        frame->first_result = first_tensor(results);
    }
}

static bool result_agrees(const struct direct_frame *frame, const void *returned)
{
    const struct signature *candidate = frame->candidate;
    /* A number may come back in a register, and then there was no hidden first argument after all. */
    if (candidate->result == FORM_IGNORED)
        return !candidate->op->result_count || (uintptr_t)returned == frame->first_register;
    if (!is_readable(returned))
        return false;
    struct unboxed results;
    bool agrees = signature_read_results(candidate, returned, &results) &&
                  first_tensor((struct ivalues){results.values, results.values + 1}) == frame->first_result;
    unboxed_clear(&results);
    return agrees;
}

static RARE void confirm_candidate(struct direct_frame *frame, const void *returned)
{
    int saved_errno = errno;
    struct direct_entry *entry = frame->entry;
    if (frame->candidate && frame->has_result && result_agrees(frame, returned)) {
        entry->op = frame->candidate->op;
        entry->signature = frame->candidate;
    } else {
        free(frame->candidate);
        if (!entry->signature && patch_pointer(origin_of(entry)->slot, entry->real, NULL))
            debug("%s stays on the boxed path", origin_of(entry)->symbol);
    }
    errno = saved_errno;
}

HOT_PATH void direct_leave(struct direct_frame *frame, const void *returned)
{
    innermost = frame->outer;
    if (!frame->signature) {
        confirm_candidate(frame, returned);
        return;
    }
    struct unboxed results;
    size_t count =
        signature_read_results(frame->signature, returned, &results) ? frame->signature->op->result_count : 0;
    close_call((struct ivalues){results.values, results.values + count});
    unboxed_clear(&results);
}

/* The unwinder calls this for the frame as an exception passes. It needs no landing pad, and so no C++ runtime. */
_Unwind_Reason_Code direct_unwind(int version, _Unwind_Action actions)
{
    (void)version;
    struct direct_frame *frame = innermost;
    if (actions & _UA_CLEANUP_PHASE && frame) {
        innermost = frame->outer;
        if (frame->signature)
            close_refused_call();
        free(frame->candidate);
    }
    return _URC_CONTINUE_UNWIND;
}

static bool is_entry_symbol(const char *symbol)
{
    return starts_with(symbol, ENTRY_SYMBOL_PREFIX);
}

static void route_slot(const struct dl_phdr_info *module, const struct import *import, const void *unused)
{
    (void)unused;
    const char *symbol = import->symbol;
    if (!is_entry_symbol(symbol) || !strstr(symbol, ENTRY_SYMBOL_INFIX) || entry_count == DIRECT_MAX_ENTRIES)
        return;
    void *real = torch_symbol(symbol);
    if (real) {
        direct_entries[entry_count] = (struct direct_entry){real};
        origins[entry_count] = (struct origin){import->slot, symbol};
        module_store(module, import->slot, (void *)(direct_stubs + entry_count++ * DIRECT_STUB_BYTES));
    }
}

struct modules {
    size_t count;
    struct dl_phdr_info found[MAX_CALLERS];
};

/* Autograd calls operators from libtorch_cpu, Python from libtorch_python, and a C++ program from its own modules. */
static int find_callers(struct dl_phdr_info *module, size_t size, void *argument)
{
    (void)size;
    struct modules *modules = argument;
    const char *name = module_file_name(module);
    if (is_torch_module(module) ? strcmp(name, "libtorch_python.so") == 0 || strcmp(name, "libtorch_cpu.so") == 0
                                : !python_is_loaded() && module_may_import(module, is_entry_symbol))
        modules->found[modules->count++] = *module;
    return modules->count == MAX_CALLERS;
}

void hook_direct_calls(void)
{
    struct modules modules = {0};
    for_each_module(find_callers, &modules);
    for (size_t i = 0; i < modules.count; i++)
        for_each_import(&modules.found[i], route_slot, NULL);
}
