#include "tracer/hosts/ggml/operators.h"

#include <string.h>

#include "tracer/record/definitions.h"

enum { SRC0 = 1 << 0, SRC1 = 1 << 1, SRC2 = 1 << 2, SRC3 = 1 << 3, ALL = 0xffff, CACHE_BITS = 9 };

static const struct {
    const char *names;
    struct node_rule rule;
} table[] = {
    {"NONE VIEW RESHAPE PERMUTE TRANSPOSE", {NODE_IDLE}},
    {"DUP CONT CPY", {NODE_COPY, .in_step = SRC0, .unread = SRC1}},
    {"SET", {NODE_SET, .in_step = SRC0 | SRC1}},
    {"ACC", {NODE_ADD_INTO, .in_step = SRC0 | SRC1}},
    {"SET_ROWS", {NODE_SET_ROWS, .unread = SRC2}},
    {"ADD SUB MUL DIV SILU_BACK SOFT_MAX REGLU GEGLU SWIGLU SWIGLU_OAI GEGLU_ERF GEGLU_QUICK",
     {.in_step = SRC0 | SRC1}},
    /* On the CPU these make several passes over a row of `dst`, and read a source again after the first. */
    {"SOFT_MAX_BACK", {.in_step = SRC0 | SRC1, .reread = SRC1}},
    {"RMS_NORM_BACK", {.in_step = SRC0 | SRC1, .reread = SRC0, .reread_until = 1500}},
    {"OPT_STEP_ADAMW", {.in_step = SRC0, .written = SRC2 | SRC3}},
    {"CLAMP RELU ABS SGN STEP FLOOR CEIL ROUND TRUNC", {.in_step = SRC0, .may_repeat = true}},
    {"FILL", {.unread = SRC0, .may_repeat = true}},
    {"GET_ROWS MUL_MAT_ID", {.partial = SRC0}},
    {"ADD_ID", {.in_step = SRC0, .partial = SRC1}},
    {"GET_ROWS_BACK", {.unread = SRC2}},
    {"IM2COL IM2COL_3D", {.unread = SRC0}},
    {"MAP_CUSTOM1 MAP_CUSTOM2 MAP_CUSTOM3 CUSTOM", {.unjudged = ALL, .may_repeat = true}},
    /* These gather from other places than the one they write. */
    {"MUL_MAT OUT_PROD REPEAT REPEAT_BACK CONCAT PAD PAD_REFLECT_1D ROLL UPSCALE DIAG ARGSORT TOP_K POOL_1D POOL_2D "
     "CONV_2D CONV_3D CONV_2D_DW CONV_TRANSPOSE_1D CONV_TRANSPOSE_2D SSM_CONV WIN_PART WIN_UNPART "
     "IM2COL_BACK COL2IM_1D POOL_2D_BACK TIMESTEP_EMBEDDING GET_REL_POS FLASH_ATTN_EXT FLASH_ATTN_BACK SSM_SCAN "
     "RWKV_WKV6 RWKV_WKV7 GATED_LINEAR_ATTN GATED_DELTA_NET SOLVE_TRI CROSS_ENTROPY_LOSS_BACK",
     {NODE_PLAIN}},
};

/* The rest work element by element or row by row, and ggml itself offers most of them in place. */
static const struct node_rule by_rows = {.in_step = SRC0};

static bool is_listed(const char *names, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = names; (at = strstr(at, name)); at++)
        if ((at == names || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

static RARE const struct node_rule *look_up(const char *name)
{
    for (size_t i = 0; i < sizeof table / sizeof *table; i++)
        if (is_listed(table[i].names, name))
            return &table[i].rule;
    return &by_rows;
}

const struct node_rule *node_rule_of(const char *name)
{
    static struct cached {
        const char *name;
        const struct node_rule *rule;
    } cache[1 << CACHE_BITS];
    struct cached *cached = &cache[address_slot(name, CACHE_BITS)];
    if (cached->name != name)
        *cached = (struct cached){name, look_up(name)};
    return cached->rule;
}
