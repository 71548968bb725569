#include "tracer/hook/patch.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracer/process/settings.h"
#include "tracer/record/operation.h"
#include "tracer/record/runs.h"

bool is_readable(const void *address)
{
    /* The kernel copies the signal set in before it finds that the request makes no sense. */
    int saved_errno = errno;
    bool readable = address && syscall(SYS_rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) && errno != EFAULT;
    errno = saved_errno;
    return readable;
}

static uintptr_t page_of(uintptr_t address)
{
    return address & -(uintptr_t)getpagesize();
}

bool layout_is_readable(struct ss_layout layout)
{
    struct runs runs;
    uintptr_t page_bytes = (uintptr_t)getpagesize(), probed = UINTPTR_MAX;
    for (bool more = first_run(&layout, &runs); more; more = next_run(&runs)) {
        uintptr_t end = (uintptr_t)(runs.address + runs.bytes);
        for (uintptr_t page = (uintptr_t)runs.address & -page_bytes; page < end; probed = page, page += page_bytes)
            if (page != probed && !is_readable((const void *)page))
                return false;
    }
    return true;
}

/* The loader protects what it has relocated, but leaves a last, partial page writable. */
static int protection_of(const struct dl_phdr_info *module, const void *address)
{
    const ElfW(Phdr) *relro = module_segment(module, PT_GNU_RELRO, address);
    if (relro && (uintptr_t)address < page_of(module->dlpi_addr + relro->p_vaddr + relro->p_memsz))
        return PROT_READ;
    const ElfW(Phdr) *segment = module_segment(module, PT_LOAD, address);
    ElfW(Word) flags = segment ? segment->p_flags : PF_W;
    return PROT_READ | (flags & PF_W ? PROT_WRITE : 0) | (flags & PF_X ? PROT_EXEC : 0);
}

static bool store(void **slot, void *value, int protection)
{
    void *page = (void *)page_of((uintptr_t)slot);
    bool is_protected = !(protection & PROT_WRITE);
    if (is_protected && mprotect(page, 1, protection | PROT_WRITE))
        return false;
    __atomic_store_n(slot, value, __ATOMIC_RELEASE);
    if (is_protected)
        mprotect(page, 1, protection);
    return true;
}

bool module_store(const struct dl_phdr_info *module, void **slot, void *value)
{
    return store(slot, value, protection_of(module, (void *)slot));
}

static int find_protection(struct dl_phdr_info *module, size_t size, void *slot)
{
    (void)size;
    return module_contains(module, slot) ? protection_of(module, slot) : 0;
}

bool patch_pointer(void **slot, void *replacement, void **original)
{
    int protection = for_each_module(find_protection, (void *)slot);
    if (original)
        *original = *slot;
    return store(slot, replacement, protection ? protection : PROT_WRITE);
}

bool hook_outcome(const char *name, enum hook_need need, bool is_installed)
{
    debug("%s %s", is_installed ? "hooked" : need == HOOK_REQUIRED ? "FAILED to hook" : "did not find", name);
    if (is_installed || need != HOOK_REQUIRED)
        return is_installed;
    char message[320];
    snprintf(message, sizeof message, "calls of %s were not checked, because it could not be hooked", name);
    report_unchecked(&(struct blind_spot){"unhooked", message,
                                          "This build of the library is not supported. `stridescope doctor` shows its "
                                          "version, and the manual lists those that are."},
                     0);
    return false;
}
