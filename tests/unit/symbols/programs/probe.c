#include "probe.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>

volatile int effect;

static __attribute__((noinline)) void print_stack(void)
{
    void *stack[32];
    int depth = backtrace(stack, 32);
    for (int i = 1; i < depth; i++) {
        Dl_info info;
        struct link_map *module;
        if (dladdr1(stack[i], &info, (void **)&module, RTLD_DL_LINKMAP))
            printf("%lx %s\n", (ElfW(Addr))stack[i] - module->l_addr, info.dli_fname);
    }
}

void probe(void)
{
    print_stack();
    effect = 1;
}

void other_probe(void)
{
    print_stack();
    effect = 2;
}

static __attribute__((noinline)) void hidden_probe(void)
{
    print_stack();
    effect = 3;
}

void forwarding_probe(void)
{
    hidden_probe();
}
