// Borrowed memory that is released, and correct look-alikes. Each faulty use follows a line marked "released".
#include <stridescope/core.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdlib>
#include <thread>
#include <vector>

using tensor = ss_tensor *;

static tensor borrow(void *data)
{
    return ss_borrow(SS_UINT8, SS_DIMS(64), data);
}

static void freed()
{
    char *block = static_cast<char *>(calloc(1, 5000));
    SS_AUTO tensor whole = borrow(block), inner = borrow(block + 4000), part = ss_slice(inner, 0, 8, 16, 1);
    free(block);                // released
    ss_get(whole, SS_DIMS(40)); // expect: stale
    ss_free(ss_sum(part, 0));   // expect: stale
}

static void deleted()
{
    char *array = new char[64]();
    SS_AUTO tensor borrowed = borrow(array);
    delete[] array;                // released
    ss_get(borrowed, SS_DIMS(40)); // expect: stale
}

static void grown()
{
    std::vector<char> samples(64);
    SS_AUTO tensor borrowed = borrow(samples.data());
    samples.resize(100000);        // released
    ss_get(borrowed, SS_DIMS(40)); // expect: stale
}

static void reallocated()
{
    void *block = calloc(1, 64);
    SS_AUTO tensor borrowed = borrow(block);
    block = realloc(block, 1 << 22); // released
    ss_get(borrowed, SS_DIMS(40));   // expect: stale
    free(block);
}

static void unmapped()
{
    char *pages = static_cast<char *>(mmap(nullptr, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    SS_AUTO tensor first = borrow(pages), second = borrow(pages + 4096);
    munmap(pages + 1, 4096); // fails
    munmap(pages + 4096, 1); // released
    mmap(pages + 4096, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    ss_get(first, SS_DIMS(0));
    ss_get(second, SS_DIMS(0)); // expect: stale
}

__attribute__((noinline, no_sanitize("address"))) static tensor local_window()
{
    char taps[64] = {};
    tensor borrowed = borrow(taps);
    ss_get(borrowed, SS_DIMS(0));
    return borrowed;
}

static void returned()
{
    SS_AUTO tensor window = local_window(); // released
    ss_get(window, SS_DIMS(40));            // expect: stale
}

static void freed_by_another_thread()
{
    void *block = calloc(1, 64);
    SS_AUTO tensor borrowed = borrow(block);
    std::thread([=] {
        free(block); // released
        __asm__ volatile("");
    }).join();
    ss_get(borrowed, SS_DIMS(40)); // expect: stale
}

static void freed_before_its_tensor()
{
    void *block = calloc(1, 64);
    SS_AUTO tensor borrowed = borrow(block);
    ss_fill(borrowed, 1);
    free(block);
    SS_AUTO tensor never_read = ss_slice(borrowed, 0, 0, 8, 1);
}

static void reuse_addresses()
{
    tensor dangling = nullptr;
    for (int round = 0; round < 2000; round++) {
        void *block = realloc(malloc(64), 64 + round % 3 * 600), *neighbour = malloc(64);
        tensor borrowed = borrow(block);
        free(neighbour);
        ss_fill(borrowed, 1);
        ss_free(dangling);
        dangling = borrowed;
        free(block);
    }
    ss_free(dangling);
}

static void shrunk_in_place()
{
    void *block = calloc(1, 1000);
    SS_AUTO tensor borrowed = borrow(block);
    uintptr_t before = reinterpret_cast<uintptr_t>(block);
    block = realloc(block, 990);
    if (reinterpret_cast<uintptr_t>(block) == before)
        ss_fill(borrowed, 1);
    free(block);
}

static void borrowed_from_a_running_caller()
{
    char taps[64] = {};
    SS_AUTO tensor borrowed = [&]() __attribute__((noinline))
    {
        return borrow(taps);
    }
    ();
    std::thread([=] { ss_fill(borrowed, 1); }).join();
    ss_fill(borrowed, 2);
}

// A pointer that begins as free() is the program's to change.
static void (*volatile release)(void *) = free;

int main()
{
    release = [](void *) {};
    freed();
    release(&errno);
    deleted();
    grown();
    reallocated();
    unmapped();
    returned();
    freed_by_another_thread();
    freed_before_its_tensor();
    shrunk_in_place();
    borrowed_from_a_running_caller();
    std::thread first(reuse_addresses), second(reuse_addresses);
    first.join(), second.join();
    puts("done");
}
