#include "tests/unit/analyzer/story.h"

#include "analyzer/input/decoder.h"

enum { HOST = 1, PARAMETERS = 3, ALIGNMENT = 64 };

/* Criterion runs each test in a process of its own. */
static struct {
    struct analysis *analysis;
    struct decoder *decoder;
    GPtrArray *expected;
    bool is_about_notes;
    uint32_t thread;
    uint64_t last_id, next_address;
} story = {.thread = 1, .next_address = 1 << 20};

static void send_bytes(enum record_kind kind, unsigned flags, GByteArray *body)
{
    story_record(kind, flags, body->data, body->len);
    g_byte_array_unref(body);
}

static GByteArray *join(const void *head, size_t head_bytes, const void *tail, size_t tail_bytes)
{
    return g_byte_array_append(g_byte_array_append(g_byte_array_new(), head, (guint)head_bytes), tail,
                               (guint)tail_bytes);
}

static void begin_story(void)
{
    static const struct project project = {"/story"};
    static const char texts[] = "story\0v1\0\0\0clone()";
    if (story.analysis)
        return;
    story.analysis = analysis_create(&project);
    story.decoder = decoder_create(story.analysis, &(struct trace_identity){.rank = -1});
    story.expected = g_ptr_array_new_with_free_func(g_free);
    send_bytes(RECORD_HOST, 0, join(&(uint64_t){HOST}, sizeof(uint64_t), texts, sizeof texts));
}

void story_record(enum record_kind kind, unsigned flags, const void *body, size_t bytes)
{
    begin_story();
    size_t words = (bytes + 7) / 8;
    g_autofree uint64_t *padded = g_new0(uint64_t, words + 1);
    if (bytes)
        memcpy(padded, body, bytes);
    union record_header header = {.kind = kind, .flags = flags, .words = words, .thread = story.thread};
    cr_assert(decoder_apply(story.decoder, header, padded), "the decoder refused a record of kind %d", kind);
}

uint64_t story_stack(int line)
{
    static const char texts[] = "/story/model.py\0step";
    struct frame_record frame = {.id = (uint64_t)line, .position = (uint64_t)line, .line = (uint32_t)line};
    send_bytes(RECORD_FRAME, 0, join(&frame, sizeof frame, texts, sizeof texts));
    RECORD(RECORD_STACK, frame.id, frame.id);
    return frame.id;
}

uint64_t story_operator(const char *name, unsigned traits)
{
    static const char parameters[] = "first\0second\0third";
    struct operator_record record = {++story.last_id, HOST, traits, PARAMETERS};
    GByteArray *body = join(&record, sizeof record, name, strlen(name) + 1);
    send_bytes(RECORD_OPERATOR, 0, g_byte_array_append(body, (const guint8 *)parameters, sizeof parameters));
    return record.id;
}

struct tensor with_use(struct tensor tensor, unsigned use)
{
    tensor.record.use = (uint16_t)use;
    return tensor;
}

void story_operation(int line, const char *name, unsigned traits, const struct tensor *operands, size_t count)
{
    struct begin_record begin = {story_operator(name, traits), story_stack(line)};
    GByteArray *body = join(&begin, sizeof begin, operands, count * sizeof *operands);
    for (size_t i = 0; i < count; i++)
        ((struct tensor *)(body->data + sizeof begin))[i].record.parameter = operands[i].record.item ? 0 : (uint8_t)i;
    send_bytes(RECORD_BEGIN, BEGIN_IS_WHOLE, body);
}

struct tensor story_make(int line, const char *name, unsigned traits, const struct tensor *source, struct tensor result)
{
    struct tensor operands[] = {source ? *source : result, with_use(result, STRIDESCOPE_RESULT)};
    story_operation(line, name, traits, operands + !source, 2 - !source);
    return with_use(result, 0);
}

struct tensor new_storage(int64_t rows, int64_t columns, unsigned flags)
{
    struct tensor tensor = {{.view = ++story.last_id,
                             .data = story.next_address,
                             .storage_bytes = (uint64_t)(rows * columns * STORY_ITEMSIZE),
                             .itemsize = STORY_ITEMSIZE,
                             .rank = STORY_RANK,
                             .kind = STRIDESCOPE_FLOAT,
                             .storage_flags = (uint8_t)flags},
                            {rows, columns},
                            {columns * STORY_ITEMSIZE, STORY_ITEMSIZE}};
    tensor.record.storage = ++story.last_id;
    story.next_address += tensor.record.storage_bytes + ALIGNMENT;
    return tensor;
}

struct tensor new_view(struct tensor of, int64_t first_row, int64_t rows, int64_t first_column, int64_t columns)
{
    of.record.view = ++story.last_id;
    of.record.offset += first_row * of.strides[0] + first_column * of.strides[1];
    of.sizes[0] = rows;
    of.sizes[1] = columns;
    return of;
}

struct tensor story_slice(int line, struct tensor of, int dim, int64_t from, int64_t to)
{
    return story_make(line, "slice", 0, &of,
                      dim ? new_view(of, 0, of.sizes[0], from, to - from)
                          : new_view(of, from, to - from, 0, of.sizes[1]));
}

struct tensor story_expand(int line, struct tensor row, int64_t rows)
{
    struct tensor expanded = new_view(row, 0, rows, 0, row.sizes[1]);
    expanded.strides[0] = 0;
    return story_make(line, "expand", 0, &row, expanded);
}

struct tensor story_borrow(int line, struct tensor owner, unsigned flags)
{
    owner.record.view = ++story.last_id;
    owner.record.storage = ++story.last_id;
    owner.record.storage_flags = (uint8_t)(STORAGE_COUNTED | STORAGE_BORROWED | flags);
    return story_make(line, "borrow", 0, NULL, owner);
}

struct tensor story_reshape(int line, struct tensor of)
{
    struct tensor source = READS(of);
    return story_make(line, "reshape", STRIDESCOPE_LOOKS_LIKE_VIEW, &source,
                      new_storage(of.sizes[0], of.sizes[1], of.record.storage_flags));
}

void story_mark(int line, enum mark_kind kind, uint64_t value, struct tensor tensor)
{
    struct mark_record mark = {kind, story_stack(line), value};
    send_bytes(RECORD_MARK, 0,
               g_byte_array_append(join(&mark, sizeof mark, &tensor, sizeof tensor), (const guint8 *)"", 1));
}

void release_view(struct tensor tensor)
{
    RECORD(RECORD_VIEW_RELEASED, tensor.record.view);
}

void release(struct tensor tensor)
{
    release_view(tensor);
    RECORD(RECORD_STORAGE_RELEASED, tensor.record.storage, tensor.record.data);
}

void on_thread(uint32_t thread)
{
    story.thread = thread;
}

void sync_record(enum sync_kind kind, uint32_t thread, uint64_t object)
{
    story_record(RECORD_SYNC, 0, &(struct sync_record){kind, thread, object}, sizeof(struct sync_record));
}

static char *describe(int line, const char *rule, const char *level)
{
    return g_strdup_printf("line %4d: %s %s\n", line, rule, level);
}

void story_expect(int line, const char *rule, enum level level)
{
    begin_story();
    story.is_about_notes |= level == LEVEL_NOTE;
    g_ptr_array_add(story.expected, describe(line, rule, level_name(level)));
}

static gint by_text(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Frees `lines`. */
static char *sorted_text(GPtrArray *lines)
{
    g_ptr_array_sort(lines, by_text);
    g_ptr_array_add(lines, NULL);
    char *text = g_strjoinv("", (char **)lines->pdata);
    g_ptr_array_unref(lines);
    return text;
}

void story_end(size_t unchecked)
{
    begin_story();
    decoder_finish(story.decoder, NULL);
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Result) result = analysis_result(story.analysis);
    size_t listed = result->unchecked->len;
    EACH_FINDING(finding, result->findings) {
        if (finding->level != LEVEL_NOTE || story.is_about_notes)
            g_ptr_array_add(lines,
                            describe((int)finding->id.location->line, finding->id.rule, level_name(finding->level)));
    }
    analysis_destroy(story.analysis);

    g_autofree char *found = sorted_text(lines), *expected = sorted_text(story.expected);
    cr_expect_str_eq(found, expected, "found:\n%sexpected:\n%s", found, expected);
    cr_expect_eq(listed, unchecked, "%zu places are unchecked", listed);
}
