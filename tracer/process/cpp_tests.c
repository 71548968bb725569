#include "tracer/process/cpp_tests.h"

#include <stdio.h>

#include "tracer/hook/patch.h"
#include "tracer/hook/program_symbols.h"
#include "tracer/record/definitions.h"

/* How many words of each object are searched. */
enum { UNIT_TEST_WORDS = 16, UNIT_TEST_IMPL_WORDS = 64, CONTEXT_WORDS = 6, RUN_CONTEXT_WORDS = 8 };
enum { STRING_BYTES = 32, LONGEST_NAME = 4096 };

static struct {
    void *const *instance;        /* testing::UnitTest */
    void *const *_Atomic state;   /* its UnitTestImpl */
    void *const *_Atomic current; /* in that: the running TestSuite, then the running TestInfo */
} gtest;

static struct {
    void *const *context_pointer, *const *context; /* the first if the version allocates its context */
    const char *run_context_vtable;
    void *const *_Atomic run_context;
} catch2;

static _Atomic uint64_t last_fingerprint;

static void *peek(const void *address, size_t word)
{
    void *const *at = (void *const *)address + word;
    return address && is_readable(at) ? *at : NULL;
}

/* The text of what may be a std::string of libstdc++, or NULL. */
static const char *text_at(const void *string)
{
    const char *text = peek(string, 0);
    size_t length = (size_t)peek(string, 1);
    bool is_plausible = length && length < LONGEST_NAME && is_readable(text) &&
                        is_readable((const void *)((uintptr_t)(text + length) & -sizeof(void *)));
    return is_plausible && strnlen(text, length + 1) == length ? text : NULL;
}

static uint64_t hash_words(void *const *words, size_t count)
{
    return words ? XXH3_64bits(words, count * sizeof *words) : 0;
}

/* ---- GoogleTest ---- */

static bool find_gtest(void)
{
    gtest.instance = program_symbol("_ZZN7testing8UnitTest11GetInstanceEvE8instance", NULL);
    void *(*get_instance)(void) = gtest.instance ? NULL : find_symbol("_ZN7testing8UnitTest11GetInstanceEv");
    if (get_instance)
        gtest.instance = get_instance();
    return gtest.instance;
}

/* The state begins with a virtual table and a pointer back to the instance. */
static uint64_t gtest_fingerprint(void *const *instance)
{
    if (gtest.current)
        return (uintptr_t)gtest.current[1];
    for (size_t i = 0; !gtest.state && instance[0] && i < UNIT_TEST_WORDS; i++)
        if (peek(instance[i], 1) == instance)
            gtest.state = instance[i];
    return hash_words(gtest.state, UNIT_TEST_IMPL_WORDS);
}

/* A TestSuite has its name after a virtual table. A TestInfo begins with that name and its own. */
static bool read_gtest_name(void *const *current, char name[TEST_NAME_BYTES])
{
    const char *suite = current[0] && current[1] ? text_at(current[1]) : NULL;
    const char *same = suite ? text_at((void *const *)current[0] + 1) : NULL;
    const char *test = same && strcmp(suite, same) == 0 ? text_at((const char *)current[1] + STRING_BYTES) : NULL;
    if (test)
        snprintf(name, TEST_NAME_BYTES, "%s.%s", suite, test);
    return test;
}

static void gtest_name(char name[TEST_NAME_BYTES])
{
    if (gtest.current)
        read_gtest_name(gtest.current, name);
    for (size_t i = 0; gtest.state && !gtest.current && i + 1 < UNIT_TEST_IMPL_WORDS; i++)
        if (read_gtest_name(gtest.state + i, name))
            gtest.current = gtest.state + i;
}

/* ---- Catch2 ---- */

static bool find_catch2(void)
{
    size_t bytes = 0;
    void *const *variable = program_symbol("_ZN5Catch15IMutableContext14currentContextE", &bytes);
    if (!variable)
        variable = program_symbol("_ZN5Catch7Context14currentContextE", &bytes);
    *(bytes == sizeof(void *) ? &catch2.context_pointer : &catch2.context) = variable;
    catch2.run_context_vtable = variable ? program_symbol("_ZTVN5Catch10RunContextE", NULL) : NULL;
    return catch2.run_context_vtable;
}

static void *const *catch2_context(void)
{
    return catch2.context_pointer ? *catch2.context_pointer : catch2.context;
}

/* The RunContext lies on the main thread's stack, so it can still be read when the run is over. */
static uint64_t catch2_fingerprint(void)
{
    void *const *context = catch2_context();
    if (!context)
        return 0;
    if (catch2.run_context)
        return hash_words(catch2.run_context, RUN_CONTEXT_WORDS);
    uint64_t hash = 0;
    for (size_t i = 0; i < CONTEXT_WORDS; i++)
        hash = id_mix(hash, (uintptr_t)peek(context, i));
    return hash;
}

static bool is_run_context(const void *object)
{
    return peek(object, 0) == catch2.run_context_vtable + 2 * sizeof(void *);
}

/* The running test begins with its name, or since version 3 with a pointer to what does. */
static void catch2_name(char name[TEST_NAME_BYTES])
{
    void *const *context = catch2_context(), *const *run = NULL;
    for (size_t i = 0; !run && i < CONTEXT_WORDS; i++)
        if (is_run_context(peek(context, i)))
            run = context[i];
    catch2.run_context = run;
    for (size_t i = 0; run && !*name && i < RUN_CONTEXT_WORDS; i++) {
        const char *text = text_at(run[i]) ?: text_at(peek(run[i], 0));
        if (text)
            snprintf(name, TEST_NAME_BYTES, "%s", text);
    }
}

bool cpp_tests_find(void)
{
    return find_catch2() || find_gtest();
}

bool cpp_tests_poll(char name[TEST_NAME_BYTES])
{
    uint64_t fingerprint = gtest.instance ? gtest_fingerprint(gtest.instance) : catch2_fingerprint();
    if (fingerprint == last_fingerprint || atomic_exchange(&last_fingerprint, fingerprint) == fingerprint)
        return false;
    *name = '\0';
    (gtest.instance ? gtest_name : catch2_name)(name);
    return true;
}

void cpp_tests_after_fork(void)
{
    last_fingerprint = 0;
}
