/*
 * The model and the rules. The input is read as choices, which spell well-formed records about a few storages, views
 * and threads that keep meeting. Any number in them may also be extreme.
 */
#include <string.h>

#include "analyzer/input/decoder.h"
#include "tests/fuzz/support.h"
#include "trace/records.h"

enum { OPERATORS = 5, STACKS = 4, THREADS = 3, STORAGES = 4, VIEWS = 8, PARAMETERS = 3, EXTREME_BYTE = 250 };

struct story {
    const uint8_t *next, *end;
    struct decoder *decoder;
    bool is_sound;
    GArray *body;
    GArray *layouts[VIEWS]; /* each view's last operand */
};

static unsigned choose(struct story *story, unsigned choices)
{
    return story->next < story->end ? *story->next++ % choices : 0;
}

static int64_t number(struct story *story, int64_t lowest, unsigned choices, int64_t unit)
{
    static const int64_t extremes[] = {INT64_MIN, INT64_MAX, INT32_MAX, -1};
    unsigned byte = choose(story, 256);
    if (byte < EXTREME_BYTE)
        return (lowest + byte % choices) * unit;
    return byte % 2 ? extremes[choose(story, 4)] : (int64_t)(UINT64_C(1) << choose(story, 64));
}

static void add_bytes(struct story *story, const void *bytes, size_t size)
{
    guint start = story->body->len;
    g_array_set_size(story->body, start + (guint)((size + 7) / 8));
    memcpy(&g_array_index(story->body, uint64_t, start), bytes, size);
}

#define ADD(story, type, ...) add_bytes(story, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))
#define ADD_TEXTS(story, texts) add_bytes(story, texts, sizeof(texts))

static void apply(struct story *story, enum record_kind kind, unsigned flags, unsigned thread)
{
    union record_header header = {.kind = kind, .flags = flags, .words = story->body->len, .thread = thread};
    /* A copy of the exact size lets the sanitizer see a read past the end. */
    g_autofree uint64_t *body = g_memdup2(story->body->data, MAX(story->body->len, 1) * sizeof(uint64_t));
    story->is_sound = story->is_sound && decoder_apply(story->decoder, header, body);
    g_array_set_size(story->body, 0);
}

static void define_everything(struct story *story)
{
    static const uint32_t traits[OPERATORS] = {0, STRIDESCOPE_COPIES, STRIDESCOPE_LOOKS_LIKE_VIEW, TRAIT_MAKES_SCRATCH,
                                               TRAIT_SERIALISES};
    ADD(story, uint64_t, 1);
    ADD_TEXTS(story, "host\0v\0\0");
    apply(story, RECORD_HOST, 0, 1);
    for (uint32_t i = 0; i < OPERATORS; i++) {
        add_bytes(story, &(struct operator_record){i, 1, traits[i], PARAMETERS - 1}, sizeof(struct operator_record));
        ADD_TEXTS(story, "op\0out\0in");
        apply(story, RECORD_OPERATOR, 0, 1);
    }
    for (uint32_t i = 1; i < STACKS; i++) {
        add_bytes(story, &(struct frame_record){.id = i, .position = i, .line = i}, sizeof(struct frame_record));
        ADD_TEXTS(story, "model.py\0step");
        apply(story, RECORD_FRAME, 0, 1);
        ADD(story, uint64_t, i, i);
        apply(story, RECORD_STACK, 0, 1);
    }
}

static void add_dims(struct story *story, unsigned rank)
{
    for (unsigned dim = 0; dim < rank; dim++)
        ADD(story, int64_t, number(story, 0, 6, 1));
    for (unsigned dim = 0; dim < rank; dim++)
        ADD(story, int64_t, number(story, -2, 10, 4));
}

static void add_new_layout(struct story *story, uint64_t view)
{
    struct operand_record operand = {.view = view, .storage = choose(story, STORAGES), .kind = STRIDESCOPE_FLOAT};
    operand.data = (uint64_t)number(story, 0, 4, 64);
    operand.storage_bytes = choose(story, 8) == 1 ? 1 << 28 : (uint64_t)number(story, 0, 4, 64);
    operand.offset = number(story, 0, 16, 4);
    operand.itemsize = (uint32_t)number(story, 1, 2, 4);
    operand.rank = (uint8_t)choose(story, 4);
    operand.storage_flags = (uint8_t)choose(story, 16);
    if (choose(story, 8) == 1) {
        operand.kind = (uint8_t)choose(story, 256);
        operand.device_type = (uint8_t)choose(story, 256);
    }
    add_bytes(story, &operand, sizeof operand);
    add_dims(story, operand.rank);
}

static void add_operand(struct story *story)
{
    guint start = story->body->len, view = choose(story, VIEWS);
    GArray *layout = story->layouts[view];
    if (layout->len && choose(story, 4)) {
        g_array_append_vals(story->body, layout->data, layout->len);
    } else {
        add_new_layout(story, view);
        g_array_set_size(layout, 0);
        g_array_append_vals(layout, &g_array_index(story->body, uint64_t, start), story->body->len - start);
    }
    struct operand_record *operand = (void *)&g_array_index(story->body, uint64_t, start);
    operand->use = (uint16_t)choose(story, 8);
    if (choose(story, 4) == 1)
        operand->use |= (uint16_t)(choose(story, 256) << 3 | choose(story, 32) << 11);
    operand->parameter = (uint8_t)choose(story, PARAMETERS);
}

static void add_operands(struct story *story)
{
    for (unsigned count = choose(story, 4); count; count--)
        add_operand(story);
}

static void add_selection(struct story *story)
{
    struct selection_record selection = {(uint8_t)choose(story, PARAMETERS), (uint8_t)choose(story, 3)};
    add_bytes(story, &selection, sizeof selection);
    add_dims(story, selection.rank);
    for (unsigned count = choose(story, 5); count; count--)
        ADD(story, int64_t, number(story, 0, 8, 4));
}

static void add_fields(struct story *story, const struct record_layout *layout)
{
    for (size_t i = 0; i < layout->field_count; i++)
        ADD(story, uint64_t,
            layout->fields[i].type == FIELD_STACK ? choose(story, STACKS) : (uint64_t)number(story, 0, VIEWS, 1));
    if (layout->tail == TAIL_OPERANDS)
        add_operands(story);
    if (layout->tail == TAIL_OPERAND_TEXT)
        add_operand(story);
    if (layout->tail == TAIL_OPERAND_TEXT || layout->tail == TAIL_TEXTS)
        ADD_TEXTS(story, "a\0b\0c\0d");
}

static void add_body(struct story *story, enum record_kind kind)
{
    switch (kind) {
    case RECORD_BEGIN:
        ADD(story, uint64_t, choose(story, OPERATORS), choose(story, STACKS));
        add_operands(story);
        break;
    case RECORD_END:
    case RECORD_OPERANDS:
        add_operands(story);
        break;
    case RECORD_SELECTION:
        add_selection(story);
        break;
    case RECORD_MARK:
        ADD(story, uint64_t, choose(story, 16), choose(story, STACKS), (uint64_t)number(story, 0, 8, 1));
        add_operand(story);
        ADD_TEXTS(story, "\xff<label>");
        break;
    case RECORD_VIEW_RELEASED:
        ADD(story, uint64_t, choose(story, VIEWS));
        break;
    case RECORD_STORAGE_RELEASED:
        ADD(story, uint64_t, choose(story, STORAGES), (uint64_t)number(story, 0, 4, 64));
        break;
    case RECORD_VIEW_UNNAMED:
        ADD(story, uint64_t, choose(story, VIEWS), choose(story, 3));
        break;
    case RECORD_SYNC:
        ADD(story, struct sync_record, {choose(story, 5), 1 + choose(story, THREADS), choose(story, 2)});
        break;
    case RECORD_UNCHECKED:
        ADD(story, uint64_t, choose(story, STACKS), choose(story, 2));
        ADD_TEXTS(story, "kind\0message\0advice");
        break;
    case RECORD_TEST:
        ADD_TEXTS(story, "\x1btest");
        break;
    default:
        add_fields(story, &record_layouts[kind]);
        break;
    }
}

static void tell(struct story *story)
{
    define_everything(story);
    while (story->next < story->end && story->is_sound) {
        enum record_kind kind = RECORD_OPERANDS + choose(story, RECORD_KINDS - RECORD_OPERANDS);
        kind = record_layouts[kind].name && kind != RECORD_FINISH ? kind : RECORD_BEGIN;
        unsigned flags = choose(story, 4), thread = 1 + choose(story, THREADS);
        add_body(story, kind);
        apply(story, kind, flags, thread);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Analysis) analysis = analysis_create(fuzz_project());
    struct story story = {data, data + size, decoder_create(analysis, &(struct trace_identity){.rank = -1}), true,
                          g_array_sized_new(FALSE, TRUE, sizeof(uint64_t), 1)};
    for (size_t view = 0; view < VIEWS; view++)
        story.layouts[view] = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    tell(&story);
    decoder_finish(story.decoder, story.is_sound ? NULL : "damaged");
    for (size_t view = 0; view < VIEWS; view++)
        g_array_unref(story.layouts[view]);
    g_array_unref(story.body);

    /* The reports take far longer than the rules. */
    g_autoptr(Result) result = analysis_result(analysis);
    if (size % 16 == 0)
        fuzz_conclude(result, NULL, NULL);
    return 0;
}
