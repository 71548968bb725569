/* The parts of the PyTorch host, as attach.c starts them. */
#pragma once

#include "core/support/hot_paths.h"
#include "trace/format.h"
#include "tracer/hook/imports.h"
#include "tracer/python/api.h"

/* attach.c: hooks libtorch, the first time that it is called. The version may be NULL. False if that has failed. */
bool torch_attach(const char *version);
void torch_refuse(const char *reason);

bool is_torch_module(const struct dl_phdr_info *module);

/* dispatcher.c: every operator call. */
void hook_dispatcher(void);

/* direct.c: a cheaper way to see most of them. */
void hook_direct_calls(void);

/* cpp_interface.c: the aliases that C++ code makes without an operator. */
void hook_cpp_interface(void);
void report_from_blob(const char *tensor);
/* For storages over borrowed memory: at each use, and at their end. */
OUT_OF_LINE void blobs_see(const struct operand_record *operand);
void blobs_forget(const char *storage);

/* lifetimes.c: the ends of tensors and storages. */
bool hook_lifetimes(void);

/* autograd.c: tensors saved for backward. */
bool hook_autograd(void);

/* python/objects.c: from Python objects to tensors. */
void hook_objects(void);

/* python/borrowed.c: tensors over memory that Python objects own. */
void hook_conversions(void);
void hook_borrowing(void);

/* python/escapes.c: what aliases, reads, writes or moves a tensor's bytes without an operator. */
void hook_extension_calls(void);
void hook_escapes(void);
