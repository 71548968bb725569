#include "tracer/process/test_name.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tracer/hook/imports.h"
#include "tracer/process/cpp_tests.h"
#include "tracer/python/api.h"
#include "tracer/record/trace.h"

#define PYTEST_VARIABLE "PYTEST_CURRENT_TEST"

static atomic_bool following;

_Atomic unsigned test_changes;
atomic_bool test_name_needs_polling;

static void report_test(const char *name)
{
    test_changes++;
    trace_append_texts(RECORD_TEST, NULL, 0, &name, 1);
}

/* The value is the test's id and its stage: "test_a.py::test_b (call)". */
static void report_pytest(const char *value)
{
    const char *stage = strrchr(value, ' ');
    char name[TEST_NAME_BYTES];
    snprintf(name, sizeof name, "%.*s", (int)(stage ? (size_t)(stage - value) : strlen(value)), value);
    report_test(name);
}

static int on_setenv(const char *name, const char *value, int overwrite)
{
    if (following && strcmp(name, PYTEST_VARIABLE) == 0)
        report_pytest(value);
    return setenv(name, value, overwrite);
}

static int on_unsetenv(const char *name)
{
    if (following && strcmp(name, PYTEST_VARIABLE) == 0)
        report_test("");
    return unsetenv(name);
}

/* Criterion runs each test in a process of its own, so the name never changes. */
static bool report_criterion(void)
{
    const struct {
        const char *name, *suite;
    } *const *test = find_symbol("criterion_current_test");
    if (!test || !*test)
        return false;
    char name[TEST_NAME_BYTES];
    snprintf(name, sizeof name, "%s::%s", (*test)->suite, (*test)->name);
    report_test(name);
    return true;
}

__attribute__((noinline)) void test_name_poll(void)
{
    static _Atomic uint64_t last_hash;
    char name[TEST_NAME_BYTES];
    if (!cpp_tests_poll(name))
        return;
    uint64_t hash = XXH3_64bits_withSeed(name, strlen(name), (uint64_t)getpid());
    if (atomic_exchange(&last_hash, hash) != hash)
        report_test(name);
}

void test_name_follow(void)
{
    static const struct import_hook hooks[] = {{"setenv", on_setenv}, {"unsetenv", on_unsetenv}, {0}};
    static struct import_table table = {hooks, .accepts = python_is_interpreter};
    if (atomic_exchange(&following, true))
        return;
    const char *value = getenv(PYTEST_VARIABLE);
    if (!report_criterion() && value)
        report_pytest(value);
    if (python_is_loaded())
        hook_imports(&table);
    else if (!test_name_needs_polling)
        test_name_needs_polling = cpp_tests_find();
}

void test_name_after_fork(void)
{
    following = false;
    cpp_tests_after_fork();
}
