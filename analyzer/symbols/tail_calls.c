#include "analyzer/symbols/tail_calls.h"

#include <dwarf.h>

#include "analyzer/symbols/elf.h"

enum { LONGEST_CHAIN = 32, MOST_FUNCTIONS_SEARCHED = 256 };

/* The ways in which a call may end up in the callee, as a set. All but the first are ordered by strength. */
enum route {
    ROUTE_UNKNOWABLE = 1 << 0, /* through a pointer, or a call that is not listed: it can never be ruled out */
    ROUTE_ELSEWHERE = 1 << 1,  /* into code without debug information */
    ROUTE_NEARBY = 1 << 2,     /* into such code in the callee's own module */
    ROUTE_PROVEN = 1 << 3,
};

struct call_site {
    uint64_t return_address;
    bool is_tail_call;
    bool has_origin; /* false for a call through a pointer */
    Dwarf_Die origin;
    unsigned routes;
};

static bool read_call_site(Dwarf_Die *die, struct call_site *site)
{
    bool gnu = dwarf_tag(die) == DW_TAG_GNU_call_site;
    Dwarf_Attribute attribute;
    *site = (struct call_site){.is_tail_call = dwarf_hasattr(die, gnu ? DW_AT_GNU_tail_call : DW_AT_call_tail_call)};
    site->has_origin =
        dwarf_formref_die(dwarf_attr(die, gnu ? DW_AT_abstract_origin : DW_AT_call_origin, &attribute), &site->origin);
    if (dwarf_formaddr(dwarf_attr(die, gnu ? DW_AT_low_pc : DW_AT_call_return_pc, &attribute), &site->return_address) ==
        0)
        return true;
    /* For a tail call, Clang gives the address of the jump itself. */
    if (dwarf_formaddr(dwarf_attr(die, DW_AT_call_pc, &attribute), &site->return_address) != 0)
        return false;
    site->return_address++;
    return true;
}

static void collect_call_sites(Dwarf_Die *scope, bool tail_calls, GArray *sites)
{
    for (Dwarf_Die child = {0}; die_next_child(scope, &child);) {
        int tag = dwarf_tag(&child);
        struct call_site site;
        if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)
            collect_call_sites(&child, tail_calls, sites);
        else if ((tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) && read_call_site(&child, &site) &&
                 site.is_tail_call == tail_calls)
            g_array_append_val(sites, site);
    }
}

/* Either the tail calls of `function`, or its other calls. */
static GArray *call_sites(struct code_function *function, bool tail_calls)
{
    GArray *sites = g_array_new(FALSE, FALSE, sizeof(struct call_site));
    if (function->has_die)
        collect_call_sites(&function->die, tail_calls, sites);
    return sites;
}

static bool lists_all_tail_calls(struct code_function *function)
{
    Dwarf_Die *die = &function->die;
    return dwarf_hasattr(die, DW_AT_call_all_calls) || dwarf_hasattr(die, DW_AT_call_all_tail_calls) ||
           dwarf_hasattr(die, DW_AT_GNU_all_call_sites) || dwarf_hasattr(die, DW_AT_GNU_all_tail_call_sites);
}

/* Looks in the calling module, then in the callee's. The result is zeroed if neither defines the target. */
static struct code_function call_target(struct code_module *module, struct call_site *site,
                                        const struct code_function *callee)
{
    if (!site->has_origin)
        return (struct code_function){0};
    uint64_t entry = function_entry(&site->origin);
    const char *name = entry ? NULL : function_link_name(&site->origin);
    if (name)
        entry = elf_module_symbol_named(module->elf, name);
    if (name && !entry && callee && callee->module->elf) {
        module = callee->module;
        entry = elf_module_symbol_named(module->elf, name);
    }
    return entry ? code_module_function_at(module, entry) : (struct code_function){0};
}

static bool same_function(const struct code_function *a, const struct code_function *b)
{
    return b && a->entry && a->entry == b->entry && a->module == b->module;
}

static unsigned find_routes(struct code_module *module, struct call_site *site, const struct code_function *callee,
                            GHashTable *searched)
{
    if (!site->has_origin || g_hash_table_size(searched) == MOST_FUNCTIONS_SEARCHED)
        return ROUTE_UNKNOWABLE;
    struct code_function target = call_target(module, site, callee);
    if (same_function(&target, callee))
        return ROUTE_PROVEN;
    if (!target.has_die)
        return callee && target.module == callee->module ? ROUTE_NEARBY : ROUTE_ELSEWHERE;
    if (!g_hash_table_add(searched, target.die.addr))
        return 0;

    unsigned routes = lists_all_tail_calls(&target) ? 0 : ROUTE_UNKNOWABLE;
    g_autoptr(GArray) sites = call_sites(&target, true);
    for (guint i = 0; i < sites->len; i++)
        routes |= find_routes(target.module, &g_array_index(sites, struct call_site, i), callee, searched);
    return routes;
}

/* The tail calls of `function` that have the strongest route to the callee, and those that nothing rules out. */
static GArray *possible_exits(struct code_function *function, const struct code_function *callee)
{
    GArray *sites = call_sites(function, true);
    unsigned all_routes = ROUTE_UNKNOWABLE;
    for (guint i = 0; i < sites->len; i++) {
        struct call_site *site = &g_array_index(sites, struct call_site, i);
        g_autoptr(GHashTable) searched = g_hash_table_new(NULL, NULL);
        site->routes = find_routes(function->module, site, callee, searched);
        all_routes |= site->routes;
    }
    unsigned accepted = ROUTE_UNKNOWABLE | 1U << g_bit_nth_msf(all_routes, -1);
    for (guint i = sites->len; i-- > 0;) {
        if (!(g_array_index(sites, struct call_site, i).routes & accepted))
            g_array_remove_index(sites, i);
    }
    return sites;
}

static GArray *exit_frames(struct code_function *function, GArray *exits)
{
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(struct source_frame));
    code_module_append_frames(function->module, g_array_index(exits, struct call_site, 0).return_address, frames);
    if (exits->len > 1 || !lists_all_tail_calls(function)) {
        g_array_remove_range(frames, 0, frames->len - 1);
        struct source_frame *frame = &g_array_index(frames, struct source_frame, 0);
        frame->address = function->entry;
        frame->line = 0;
    }
    return frames;
}

/* The function that all of `exits` go to; zeroed if they differ. */
static struct code_function common_target(struct code_function *function, GArray *exits,
                                          const struct code_function *callee)
{
    struct code_function common = {0};
    for (guint i = 0; i < exits->len && lists_all_tail_calls(function); i++) {
        struct code_function target = call_target(function->module, &g_array_index(exits, struct call_site, i), callee);
        if (i > 0 && !same_function(&target, &common))
            return (struct code_function){0};
        common = target;
    }
    return common;
}

static struct code_function called_function(struct code_module *module, uint64_t return_address,
                                            const struct code_function *callee)
{
    struct code_function caller = code_module_function_at(module, return_address - 1);
    g_autoptr(GArray) sites = call_sites(&caller, false);
    for (guint i = 0; i < sites->len; i++) {
        struct call_site *site = &g_array_index(sites, struct call_site, i);
        if (site->return_address == return_address)
            return call_target(module, site, callee);
    }
    return (struct code_function){0};
}

void append_tail_call_frames(struct code_module *module, uint64_t return_address, const struct code_function *callee,
                             GArray *frames)
{
    guint innermost = frames->len;
    struct code_function function = called_function(module, return_address, callee);
    for (int step = 0; step < LONGEST_CHAIN && function.has_die && !same_function(&function, callee); step++) {
        g_autoptr(GArray) exits = possible_exits(&function, callee);
        if (exits->len == 0)
            return;
        g_autoptr(GArray) lost = exit_frames(&function, exits);
        g_array_insert_vals(frames, innermost, lost->data, lost->len);
        function = common_target(&function, exits, callee);
    }
}
