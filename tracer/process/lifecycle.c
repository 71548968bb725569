#include "tracer/process/lifecycle.h"

#include <errno.h>
#include <pthread.h>

#include "tracer/borrow/loans.h"
#include "tracer/hook/imports.h"
#include "tracer/hosts/host.h"
#include "tracer/process/channels.h"
#include "tracer/process/children.h"
#include "tracer/process/module_list.h"
#include "tracer/process/settings.h"
#include "tracer/process/test_name.h"
#include "tracer/process/threads.h"
#include "tracer/python/api.h"
#include "tracer/python/holders/holders.h"
#include "tracer/record/address_table.h"
#include "tracer/record/definitions.h"
#include "tracer/record/frozen.h"
#include "tracer/record/refcounts.h"
#include "tracer/record/trace.h"

#define ADDRESS_OF_HOST(name) &host_##name,
static const struct host *const hosts[] = {HOSTS(ADDRESS_OF_HOST) NULL};

#define TELL_HOSTS(event, ...)                                    \
    for (const struct host *const *host = hosts; *host; host++) { \
        if ((*host)->event)                                       \
            (*host)->event(__VA_ARGS__);                          \
    }

void lifecycle_module_loaded(const struct dl_phdr_info *module)
{
    module_list_add(module);
    python_notice_module(module);
    imports_hook_module(module);
    TELL_HOSTS(on_module, module)
}

void lifecycle_extension_loaded(const char *name)
{
    TELL_HOSTS(on_extension, name)
}

void lifecycle_exit(void)
{
    static atomic_bool has_exited;
    if (atomic_exchange(&has_exited, true))
        return;
    TELL_HOSTS(before_exit)
    holders_before_exit();
    threads_admit_hidden_locks();
    refcounts_poll();
    if (trace_is_open())
        trace_append(RECORD_EXITING, 0, "", 0);
}

static void before_fork(void)
{
    frozen_before_fork();
    address_table_lock_all();
}

static void after_fork_in_parent(void)
{
    address_table_unlock();
    frozen_after_fork(false);
}

/* Locks come first, then the trace, then what writes to it. */
static void after_fork(void)
{
    address_table_unlock();
    frozen_after_fork(true);
    modules_after_fork();
    refcounts_after_fork();
    loans_after_fork();
    trace_after_fork();
    forget_definitions();
    threads_after_fork();
    channels_after_fork();
    test_name_after_fork();
    holders_after_fork();
    TELL_HOSTS(after_fork)
}

__attribute__((constructor)) static void start(void)
{
    int saved_errno = errno;
    children_start();
    if (settings()->enabled) {
        pthread_atfork(before_fork, after_fork_in_parent, after_fork);
        threads_start();
        TELL_HOSTS(start)
        modules_start();
    }
    errno = saved_errno;
}

/* By now a Python has been torn down, and its objects must not be read. */
__attribute__((destructor)) static void finish(void)
{
    if (trace_is_open() && !python_is_loaded())
        lifecycle_exit();
}
