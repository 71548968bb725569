/* What C++ programs and extensions do to tensors outside the dispatcher. PyTorch's own calls are left alone. */
#include "tracer/borrow/loans.h"
#include "tracer/hosts/pytorch/contents.h"
#include "tracer/hosts/pytorch/hooks.h"
#include "tracer/hosts/pytorch/open_calls.h"
#include "tracer/hosts/pytorch/pseudo_operators.h"
#include "tracer/hosts/pytorch/tensors.h"
#include "tracer/record/address_table.h"

/* Each returns an at::Tensor, through a hidden first argument. */
static char **(*real_make_tensor)(char **result, void *maker);
static char **(*real_data)(char **result, char **self), **(*real_variable_data)(char **result, char **self);

/* The storages that from_blob() has made. Nothing keeps their memory alive. */
static struct address_table blobs;

void report_from_blob(const char *tensor)
{
    static const struct pseudo_operator from_blob = {"at::from_blob", STRIDESCOPE_RESULT};
    if (is_inside_kernel() || !tensor_is_plain(tensor))
        return;
    address_table_add(&blobs, &(struct address_entry){FIELD(char *, tensor, TENSOR_STORAGE)},
                      sizeof(struct address_entry));
    report_pseudo_operation(&from_blob, tensor, NULL);
}

__attribute__((noinline)) void blobs_see(const struct operand_record *operand)
{
    if (address_table_contains(&blobs, (const void *)operand->storage))
        loan_see(operand, THIS_CALLER);
}

void blobs_forget(const char *storage)
{
    if (address_table_contains(&blobs, storage)) {
        address_table_remove(&blobs, storage);
        loan_end(storage, FIELD(void *, storage, STORAGE_DATA));
    }
}

/* at::from_blob() is inline, and ends here. */
static char **on_make_tensor(char **result, void *maker)
{
    report_from_blob(*real_make_tensor(result, maker));
    return result;
}

static char **report_data(char **result, char **self)
{
    static const struct pseudo_operator data = {"Tensor::data"};
    if (!is_inside_kernel()) {
        contents_follow_data(*self);
        report_pseudo_operation(&data, *self, *result);
    }
    return result;
}

static char **on_data(char **result, char **self)
{
    return report_data(real_data(result, self), self);
}

static char **on_variable_data(char **result, char **self)
{
    return report_data(real_variable_data(result, self), self);
}

static bool is_other_module(const struct dl_phdr_info *module)
{
    return !is_torch_module(module);
}

void hook_cpp_interface(void)
{
    /* A program need not call any of them. */
    static const struct import_hook hooks[] = {
        {MAKE_TENSOR_SYMBOL, on_make_tensor, &real_make_tensor, HOOK_OPTIONAL},
        {"_ZNK2at10TensorBase4dataEv", on_data, &real_data, HOOK_OPTIONAL},
        {"_ZNK2at10TensorBase13variable_dataEv", on_variable_data, &real_variable_data, HOOK_OPTIONAL},
        {0},
    };
    static struct import_table table = {hooks, torch_symbol, is_other_module};
    hook_imports(&table);
}
