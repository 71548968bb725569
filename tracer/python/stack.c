#include "tracer/python/stack.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/hook/patch.h"
#include "tracer/python/api.h"
#include "tracer/python/source.h"
#include "tracer/record/definitions.h"
#include "tracer/record/operation.h"

enum { NONE = -1, FIRST_MINOR = 10, FIRST_SHIM_OWNER = 3, EPOCH_BITS = 12, ANSWER_BITS = 10, STRING_LENGTH = 16 };

/* Offsets from CPython's own headers. */
static const struct frame_layout {
    int cframe, current;                    /* in the thread state, or through its cframe */
    int code, previous, instruction, owner; /* in a frame */
    int bytecode, file, name;               /* in a code object */
    int ascii, compact;                     /* where a string's characters begin */
    int star_call;                          /* the opcode of `f(*args)` */
} layouts[] = {
    {NONE, 24, 32, 24, 96, NONE, NONE, 104, 112, 48, 72, 142}, /* 3.10, whose instruction is a number */
    {56, 8, 32, 48, 56, NONE, 184, 112, 120, 48, 72, 142},     /* 3.11 */
    {56, 0, 0, 8, 56, 70, 192, 112, 120, 40, 56, 142},         /* 3.12 */
    {NONE, 72, 0, 8, 56, 70, 200, 112, 120, 40, 56, 54},       /* 3.13 */
    {NONE, 72, 0, 8, 56, 74, 208, 112, 120, 40, 56, 4},        /* 3.14 */
};

static const struct blind_spot unknown_python = {
    "lines", "the frames of this Python cannot be read, so findings have no Python file and line, and swaps go unseen",
    "Use CPython 3.10 to 3.14, built with the GIL."};

static struct frame_layout layout;
static atomic_bool frames_are_known;

/* A new code object may get a dead one's address, so each death changes the ids of frames at that address. */
static _Atomic uint32_t code_epochs[1 << EPOCH_BITS];
static void (*real_code_dealloc)(void *code);

static void on_code_dealloc(void *code)
{
    code_epochs[address_slot(code, EPOCH_BITS)]++;
    real_code_dealloc(code);
}

void python_stack_attach(void)
{
    size_t index = (size_t)python_minor_version() - FIRST_MINOR;
    if (index >= sizeof layouts / sizeof *layouts)
        return;
    layout = layouts[index];
    frames_are_known =
        (layout.bytecode == NONE || FIELD(ssize_t, py.PyCode_Type, TYPE_BASICSIZE) == layout.bytecode) &&
        patch_pointer(&FIELD(void *, py.PyCode_Type, TYPE_DEALLOC), on_code_dealloc, (void **)&real_code_dealloc);
}

const void *python_thread(void)
{
    return frames_are_known ? py.PyGILState_GetThisThreadState() : NULL;
}

const void *python_frame(const void *thread)
{
    if (thread && layout.cframe != NONE)
        thread = FIELD(void *, thread, layout.cframe);
    return thread ? FIELD(void *, thread, layout.current) : NULL;
}

const void *python_running_frame(void)
{
    return frames_are_known ? python_frame(py.PyThreadState_Get()) : NULL;
}

const void *const *python_entry_word(const void *thread)
{
    static const void *const never_entered;
    return thread ? &FIELD(const void *, thread, layout.cframe == NONE ? layout.current : layout.cframe)
                  : &never_entered;
}

/* Since 3.14 the low bits of the reference are tags. */
static char *code_of(const void *frame)
{
    return (char *)(FIELD(uintptr_t, frame, layout.code) & ~(uintptr_t)3);
}

struct python_place python_place(const void *frame)
{
    if (!frame)
        return (struct python_place){0};
    char *code = code_of(frame);
    int offset = layout.bytecode == NONE ? FIELD(int, frame, layout.instruction) * 2
                                         : (int)(FIELD(char *, frame, layout.instruction) - (code + layout.bytecode));
    return (struct python_place){code, offset};
}

/* Different for each instruction of each code object that ever lived. */
static inline __attribute__((always_inline)) uint64_t frame_key(const void *frame)
{
    const char *code = code_of(frame);
    uint64_t epoch = atomic_load_explicit(&code_epochs[address_slot(code, EPOCH_BITS)], memory_order_relaxed);
    uint64_t place = layout.bytecode == NONE
                         ? id_mix(id_mix(0, (uintptr_t)code), FIELD(uint32_t, frame, layout.instruction))
                         : FIELD(uintptr_t, frame, layout.instruction);
    return place ^ __builtin_bswap64(epoch);
}

uint64_t python_stack_hash(const void *frame)
{
    uint64_t hash = 0;
    for (int depth = 0; frame && depth < STACK_MAX_FRAMES; depth++, frame = FIELD(void *, frame, layout.previous))
        hash = id_mix(hash, frame_key(frame));
    return hash;
}

/* Returns the end. A lone surrogate stands for a byte that was not UTF-8, as in os.fsdecode(). */
static char *put_utf8(char *out, uint32_t character)
{
    if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
        *out++ = (char)character;
        return out;
    }
    int following = 1 + (character >= 0x800) + (character >= 0x10000);
    *out++ = (char)(0xff80 >> following | character >> 6 * following);
    while (following--)
        *out++ = (char)(0x80 | (character >> 6 * following & 0x3f));
    return out;
}

/* CPython's own conversion allocates, which needs the GIL. */
static void copy_string_from(const void *string, ssize_t first, char *out, size_t size)
{
    enum { STATE = 32, COMPACT = 1 << 5, ASCII = 1 << 6, LONGEST_CHARACTER = 4 };
    unsigned state = FIELD(uint8_t, string, STATE), width = state >> 2 & 7;
    const char *data = state & COMPACT ? (const char *)string + (state & ASCII ? layout.ascii : layout.compact)
                                       : FIELD(char *, string, layout.compact);
    const char *last = out + size - LONGEST_CHARACTER - 1;
    for (ssize_t i = first; i < FIELD(ssize_t, string, STRING_LENGTH) && out < last; i++) {
        uint32_t character = 0;
        memcpy(&character, data + i * width, width);
        out = put_utf8(out, character);
    }
    *out = '\0';
}

static void copy_string(const void *string, char *out, size_t size)
{
    copy_string_from(string, 0, out, size);
}

static void define_python_frame(uint64_t id, const void *frame)
{
    char *code = code_of(frame), file[PATH_MAX], function[256];
    copy_string(FIELD(void *, code, layout.file), file, sizeof file);
    copy_string(FIELD(void *, code, layout.name), function, sizeof function);
    int offset = python_place(frame).offset;
    int line = py.PyCode_Addr2Line(code, offset);
    struct frame_record record = {id, (uint32_t)offset, identify_source(file), line > 0 ? (uint32_t)line : 0};
    define_frame(&record, file, function);
}

static bool is_shim(const void *frame)
{
    return layout.owner != NONE && FIELD(char, frame, layout.owner) >= FIRST_SHIM_OWNER;
}

static bool is_at_star_call(const void *frame)
{
    enum { CODE_BYTES_IN_3_10 = 48, BYTES_DATA = 32 };
    struct python_place place = python_place(frame);
    const char *bytecode = layout.bytecode == NONE ? FIELD(char *, place.code, CODE_BYTES_IN_3_10) + BYTES_DATA
                                                   : (const char *)place.code + layout.bytecode;
    return place.offset >= 0 && (unsigned char)bytecode[place.offset] == layout.star_call;
}

/* Modes and subclasses intercept calls in these methods, and hand them on with `f(*args)` or to their base class. */
static bool is_forwarding(const void *frame, bool callee_forwards)
{
    static const char *const interceptors[] = {"__torch_function__", "__torch_dispatch__", "__array_ufunc__",
                                               "__array_function__"};
    if (!callee_forwards && !is_at_star_call(frame))
        return false;
    char function[32];
    copy_string(FIELD(void *, code_of(frame), layout.name), function, sizeof function);
    for (size_t i = 0; i < sizeof interceptors / sizeof *interceptors; i++)
        if (strcmp(function, interceptors[i]) == 0)
            return true;
    return false;
}

bool python_frame_is_in(const void *frame, const char *path_ending)
{
    if (!frame || is_shim(frame))
        return false;
    const void *file = FIELD(void *, code_of(frame), layout.file);
    ssize_t first = FIELD(ssize_t, file, STRING_LENGTH) - (ssize_t)strlen(path_ending);
    if (first < 0)
        return false;
    char ending[PATH_MAX];
    copy_string_from(file, first, ending, sizeof ending);
    return strcmp(ending, path_ending) == 0;
}

const void *python_frame_outside(const void *frame, bool (*is_inside)(const char *file))
{
    static struct answer {
        uint64_t key;
        bool is_inside;
    } answers[1 << ANSWER_BITS];
    for (; frame; frame = FIELD(void *, frame, layout.previous)) {
        if (is_shim(frame))
            continue;
        uint64_t key = id_mix(frame_key(frame), (uintptr_t)is_inside);
        struct answer *answer = &answers[key >> (64 - ANSWER_BITS)];
        if (answer->key != key) {
            char file[PATH_MAX];
            copy_string(FIELD(void *, code_of(frame), layout.file), file, sizeof file);
            *answer = (struct answer){key, is_inside(file)};
        }
        if (!answer->is_inside)
            break;
    }
    return frame;
}

bool python_is_importing(const char *folder)
{
    for (const void *frame = python_frame(python_thread()); frame; frame = FIELD(void *, frame, layout.previous)) {
        char function[sizeof "<module>" + 8], file[PATH_MAX];
        if (is_shim(frame))
            continue;
        copy_string(FIELD(void *, code_of(frame), layout.name), function, sizeof function);
        if (strcmp(function, "<module>") != 0)
            continue;
        copy_string(FIELD(void *, code_of(frame), layout.file), file, sizeof file);
        if (strncmp(file, folder, strlen(folder)) == 0 && !strstr(file + strlen(folder), "__main__"))
            return true;
    }
    return false;
}

static inline void admit_unknown_frames(void)
{
    static atomic_bool has_warned;
    if (!frames_are_known && !has_warned && python_is_loaded() && !atomic_exchange(&has_warned, true))
        report_unchecked(&unknown_python, 0);
}

size_t python_define_frames(const void *frame, uint64_t *ids, size_t capacity)
{
    admit_unknown_frames();
    size_t count = 0;
    bool forwards = false;
    for (size_t depth = 0; frame && depth < capacity; depth++, frame = FIELD(void *, frame, layout.previous)) {
        if (is_shim(frame))
            continue;
        /* Every call passes through such a frame, so it would take the blame for all of them. */
        forwards = is_forwarding(frame, forwards);
        if (forwards)
            continue;
        uint64_t id = ids[count++] = id_of_kind(RECORD_FRAME, frame_key(frame));
        if (!is_defined(id))
            define_python_frame(id, frame);
    }
    return count;
}

static __attribute__((noinline)) uint64_t define_python_stack(uint64_t id, const void *frame)
{
    int saved_errno = errno;
    uint64_t ids[1 + STACK_MAX_FRAMES] = {id};
    define_stack(ids, python_define_frames(frame, ids + 1, STACK_MAX_FRAMES));
    errno = saved_errno;
    return id;
}

uint64_t python_stack_from(const void *frame)
{
    admit_unknown_frames();
    uint64_t id = python_stack_hash(frame);
    return !id || is_defined(id) ? id : define_python_stack(id, frame);
}
