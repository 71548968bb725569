#include "tracer/python/callbacks.h"

#include <string.h>

#include "tracer/hook/patch.h"
#include "tracer/process/lifecycle.h"
#include "tracer/python/frames.h"
#include "tracer/python/methods.h"
#include "tracer/python/source.h"

enum { MAX_WAITERS = 32 };

static struct waiter {
    const char *module, *name;
    void (*callback)(void); /* NULL once it has been called */
} waiters[MAX_WAITERS];
static int waiter_count;

static int on_audit_event(const char *event, PyObject *arguments, void *unused)
{
    (void)unused;
    bool is_exec = event[0] == 'e' && strcmp(event, "exec") == 0;
    if (is_exec && python_tuple_items(arguments).count > 0)
        source_executing(python_tuple_items(arguments).items[0]);
    if (!is_exec && (event[0] != 'i' || strcmp(event, "import") != 0))
        return 0;
    for (struct waiter *waiter = waiters; waiter < waiters + waiter_count; waiter++) {
        void (*callback)(void) = waiter->callback;
        if (callback && python_global(waiter->module, waiter->name)) {
            waiter->callback = NULL;
            callback();
        }
    }
    return 0;
}

void python_when_defined(const char *module, const char *name, void (*callback)(void))
{
    if (waiter_count == 0) {
        source_start();
        py.PySys_AddAuditHook(on_audit_event, NULL);
    }
    if (waiter_count < MAX_WAITERS)
        waiters[waiter_count++] = (struct waiter){module, name, callback};
    else
        hook_outcome(module, HOOK_REQUIRED, false);
}

static PyObject *on_exit_function(PyObject *self, PyObject *unused)
{
    (void)self, (void)unused;
    lifecycle_exit();
    python_frames_notice_exit();
    return py.Py_BuildValue("");
}

void python_follow_exit(void)
{
    static PyMethodDef definition = {"stridescope_before_exit", on_exit_function, METH_NOARGS};
    static bool is_following;
    if (is_following)
        return;
    is_following = true;
    PYTHON_OWNED PyObject *atexit = python_import("atexit");
    PYTHON_OWNED PyObject *function = py.PyCFunction_NewEx(&definition, NULL, NULL);
    PYTHON_OWNED PyObject *result =
        atexit && function ? py.PyObject_CallMethod(atexit, "register", "O", function) : NULL;
    if (!result)
        py.PyErr_Clear();
}
