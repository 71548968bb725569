#include "tracer/python/locks.h"

#include <stdatomic.h>

#include "tracer/process/threads.h"
#include "tracer/python/methods.h"
#include "tracer/record/trace.h"

static atomic_bool followed;

/* Each thread takes these as it starts and ends, which would order any that happen to be short. */
static const char *const registry_names[] = {"_active_limbo_lock", "_shutdown_locks_lock"};
static const PyObject *registry_locks[2];

static bool is_registry(const PyObject *lock)
{
    return lock == registry_locks[0] || lock == registry_locks[1];
}

/* The module makes them anew after a fork. */
static void find_registry(void)
{
    for (size_t i = 0; i < sizeof registry_locks / sizeof *registry_locks; i++)
        registry_locks[i] = python_global("threading", registry_names[i]);
}

static PyObject *on_start_new_thread(const struct method_call *call)
{
    find_registry();
    return method_forward(call);
}

static PyObject *on_acquire(const struct method_call *call)
{
    PyObject *result = method_forward(call);
    if (result && result != py._Py_FalseStruct && !is_registry(call->self))
        threads_acquire(call->self);
    return result;
}

/* As on_acquire(), but False is an item like any other. */
static PyObject *on_get(const struct method_call *call)
{
    PyObject *item = method_forward(call);
    if (item)
        threads_acquire(call->self);
    return item;
}

static PyObject *on_release(const struct method_call *call)
{
    threads_release(call->self);
    return method_forward(call);
}

/* Which descriptors are the two ends of one pipe or connection is not known, so all count as one channel. */
static const char channel;

static PyObject *on_send(const struct method_call *call)
{
    threads_release(&channel);
    return method_forward(call);
}

static PyObject *on_receive(const struct method_call *call)
{
    PyObject *result = method_forward(call);
    if (result)
        threads_acquire(&channel);
    return result;
}

/* Up to 3.12, a new thread makes a lock that the interpreter releases when the thread ends. */
static PyObject *on_set_sentinel(const struct method_call *call)
{
    PyObject *lock = method_forward(call);
    if (lock)
        threads_bind(lock, trace_thread());
    return lock;
}

static PyObject *on_start_joinable_thread(const struct method_call *call)
{
    PyObject *handle = on_start_new_thread(call);
    if (handle)
        threads_bind(handle, threads_last_spawned());
    return handle;
}

static const struct {
    const char *module, *type; /* no type for the functions of a module */
    method_handler *handler;
    const char *methods[6];
} primitives[] = {
    {"_thread", "LockType", on_acquire, {"acquire", "acquire_lock", "__enter__"}},
    {"_thread", "LockType", on_release, {"release", "release_lock", "__exit__"}},
    {"_thread", "RLock", on_acquire, {"acquire", "_acquire_restore", "__enter__"}},
    {"_thread", "RLock", on_release, {"release", "_release_save", "__exit__"}},
    {"_thread", "_ThreadHandle", on_acquire, {"join", "is_done"}},
    {"_queue", "SimpleQueue", on_get, {"get", "get_nowait"}},
    {"_queue", "SimpleQueue", on_release, {"put", "put_nowait"}},
    {"_collections", "deque", on_get, {"pop", "popleft"}},
    {"_collections", "deque", on_release, {"append", "appendleft", "extend"}},
    {"posix", NULL, on_receive, {"read"}},
    {"posix", NULL, on_send, {"write"}},
    {"_socket", "socket", on_receive, {"recv", "recv_into", "recvfrom", "recvmsg"}},
    {"_socket", "socket", on_send, {"send", "sendall", "sendto", "sendmsg"}},
    {"_multiprocessing", "SemLock", on_acquire, {"acquire", "__enter__"}},
    {"_multiprocessing", "SemLock", on_release, {"release", "__exit__"}},
};

void python_locks_follow(void)
{
    static bool tried;
    if (tried)
        return;
    tried = true;
    for (size_t i = 0; i < sizeof primitives / sizeof *primitives; i++) {
        PYTHON_OWNED PyObject *module = python_import(primitives[i].module);
        PYTHON_OWNED PyObject *type = primitives[i].type ? python_attribute(module, primitives[i].type) : NULL;
        for (const char *const *method = primitives[i].methods; *method; method++)
            hook_optional_method(primitives[i].type ? type : module, *method, primitives[i].handler, NULL);
    }
    PYTHON_OWNED PyObject *module = python_import("_thread");
    hook_optional_method(module, "start_new_thread", on_start_new_thread, NULL);
    followed = hook_optional_method(module, "_set_sentinel", on_set_sentinel, NULL) ||
               hook_optional_method(module, "start_joinable_thread", on_start_joinable_thread, NULL);
}

void python_locks_follow_class(PyObject *type, const char *sender, const char *receiver)
{
    PYTHON_OWNED PyObject *send = python_attribute(type, sender);
    PYTHON_OWNED PyObject *receive = python_attribute(type, receiver);
    hook_optional_method(send, "__func__", on_send, NULL);
    hook_optional_method(receive, "__func__", on_receive, NULL);
}

bool python_locks_are_followed(void)
{
    return followed;
}
