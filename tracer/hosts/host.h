/*
 * A host is a library whose tensors the tracer follows. Each has a folder here, defines one `struct host`, and has one
 * line in HOSTS. It needs no constructor, pthread_atfork() or atexit(): process/lifecycle.c calls it, in this order:
 *
 *     start            once, before main(), and only if the process is traced
 *     on_module        for each module: first those that the process starts with, then each one that it loads
 *     on_extension     for each extension module that Python imports
 *     after_fork       in a forked child
 *     before_exit      once, when the program is done
 *
 * A host finds its library in one of the first three, checks what it assumes of it, and installs its hooks:
 *
 *     hook/imports.h      C and C++ functions with a known signature
 *     hook/intercept.h    functions with any signature
 *     python/methods.h    Python functions and methods written in C; python/slots.h for operators
 *
 * A required hook that cannot be installed is reported, and the run gets no verdict. If the library cannot be followed
 * at all, the host gives the reason to define_host(). Hooks report through record/operation.h, with a call stack from
 * stack/stack.h. Set STRIDESCOPE_DEBUG=1 to see what was hooked.
 */
#pragma once

#include "tracer/hook/modules.h"

/* Any function may be NULL. */
struct host {
    void (*start)(void);

    /*
     * The module has been relocated, but its constructors may not have run. The loader's lock is held, so this must
     * neither load a module nor call into one.
     */
    void (*on_module)(const struct dl_phdr_info *module);

    /*
     * Python is about to call PyInit_`name`, and the GIL is held. Use python_when_defined() to wait until the import
     * has made the objects to hook. This is also called on a Python that is not supported: check python_is_supported().
     */
    void (*on_extension)(const char *name);

    /* The child has one thread, and a trace of its own in which nothing is defined yet. Reset locks here. */
    void (*after_fork)(void);

    /* In a Python program this comes before modules are torn down, with the GIL held; see python_follow_exit(). */
    void (*before_exit)(void);
};

/* In the order in which they are called. */
#define HOSTS(X) \
    X(blas)      \
    X(compiled)  \
    X(cuda)      \
    X(eigen)     \
    X(ggml)      \
    X(numpy)     \
    X(opencv)    \
    X(pytorch)   \
    X(triton)    \
    X(untraced)

#define DECLARE_HOST(name) extern const struct host host_##name;
HOSTS(DECLARE_HOST)
