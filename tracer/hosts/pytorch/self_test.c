/* Runs known operations on known tensors and finds them in PyTorch's objects. An unknown layout fails, never crashes.
 */
#include <dlfcn.h>
#include <string.h>

#include "tracer/hosts/pytorch/abi.h"
#include "tracer/python/api.h"

enum { SEARCHED_BYTES = 400, FLOAT64 = 7 };

struct torch_abi torch;

static const char *failure;

#define REQUIRE(condition, what)                  \
    do {                                          \
        if (!(condition)) {                       \
            failure = failure ? failure : (what); \
            return false;                         \
        }                                         \
    } while (0)

/* Sets `field` to the first `offset` for which `condition` holds. */
#define DISCOVER(field, condition, what)                                   \
    for (int offset = 8; offset < SEARCHED_BYTES && !(field); offset += 8) \
        if (condition)                                                     \
            (field) = offset;                                              \
    REQUIRE(field, what)

void *torch_symbol(const char *name)
{
    /* Python loads these with RTLD_LOCAL, so the global scope does not have them. */
    static void *with_python, *without_python;
    if (!with_python && (python_is_loaded() || !without_python))
        with_python = dlopen("libtorch_python.so", RTLD_NOLOAD | RTLD_LAZY);
    if (!with_python && !without_python)
        without_python = dlopen("libtorch_cpu.so", RTLD_NOLOAD | RTLD_LAZY);
    void *library = with_python ? with_python : without_python;
    void *found = library ? dlsym(library, name) : NULL;
    if (!found)
        dlerror();
    return found;
}

/* The word at an address that may be none, in which case 0. */
static UNSANITIZED char *peek(const char *address, ptrdiff_t offset)
{
    return address && is_readable(address + offset) ? FIELD(char *, address, offset) : NULL;
}

static bool is_text(const char *address, const char *text)
{
    return is_readable(address) && strcmp(address, text) == 0;
}

/* The C shim returns 0 on success. A handle points to an at::Tensor, which points to a TensorImpl. */
typedef char **handle;

static struct {
    int32_t (*empty)(int64_t rank, const int64_t *sizes, const int64_t *strides, int32_t dtype, int32_t device,
                     int32_t index, handle *result);
    int32_t (*reinterpret)(handle, int64_t rank, const int64_t *sizes, const int64_t *strides, int64_t offset,
                           handle *result);
    int32_t (*get_sizes)(handle, int64_t **sizes);
    int32_t (*get_data)(handle, char **data);
    int32_t (*get_storage_size)(handle, int64_t *bytes);
    int32_t (*delete)(handle);
    handle (*permute)(handle result, handle self, const int64_t *dims, size_t count);
    handle (*abs_out)(handle self, handle out);
    void *(*allocate)(size_t bytes);
    void *(*cpu_allocator)(void);
    void (*remove_callback)(uint64_t id);
} call;

static bool find_functions(void)
{
    const struct {
        void *variable;
        const char *symbol;
    } needed[] = {
        {&call.empty, "aoti_torch_empty_strided"},
        {&call.reinterpret, "aoti_torch__reinterpret_tensor"},
        {&call.get_sizes, "aoti_torch_get_sizes"},
        {&call.get_data, "aoti_torch_get_data_ptr"},
        {&call.get_storage_size, "aoti_torch_get_storage_size"},
        {&call.delete, "aoti_torch_delete_tensor_object"},
        {&call.permute, "_ZN2at4_ops7permute4callERKNS_6TensorEN3c108ArrayRefIlEE"},
        {&call.abs_out, "_ZN2at4_ops7abs_out4callERKNS_6TensorERS2_"},
        {&call.allocate, "_Znwm"},
        {&call.cpu_allocator, "_ZN3c1015GetCPUAllocatorEv"},
        {&call.remove_callback, "_ZN2at14removeCallbackEm"},
        {&torch.add_callback, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE"},
        {&torch.step_callbacks, STEP_CALLBACKS_SYMBOL},
        {&torch.record_name, "_ZNK2at14RecordFunction4nameEv"},
        {&torch.uncaught_exceptions, "_ZSt19uncaught_exceptionsv"},
        {&torch.undefined_tensor, "_ZN3c1019UndefinedTensorImpl10_singletonE"},
    };
    for (size_t i = 0; i < sizeof needed / sizeof *needed; i++)
        REQUIRE(*(void **)needed[i].variable = torch_symbol(needed[i].symbol), needed[i].symbol);
    return true;
}

static struct {
    handle tensor;
    const char *permute_record, *permuted;
    bool out_seen;
} known;

static bool check_storage(void)
{
    char *data, *storage = peek(*known.tensor, TENSOR_STORAGE);
    int64_t bytes;
    REQUIRE(!call.get_data(known.tensor, &data) && !call.get_storage_size(known.tensor, &bytes), "reading a storage");
    REQUIRE(peek(storage, STORAGE_DATA) == data && (int64_t)peek(storage, STORAGE_BYTES) == bytes, "a storage's bytes");
    DISCOVER(torch.storage_allocator, peek(storage, offset) == call.cpu_allocator(), "a storage's allocator");
    REQUIRE(peek(storage, STORAGE_CONTEXT) == data && FIELD(uint8_t, storage, STORAGE_RESIZABLE) == 1,
            "a storage's owner");
    REQUIRE(FIELD(uint32_t, storage, REFERENCE_COUNT) == 1, "a storage's reference count");

    torch.tensor_vtable = FIELD(void **, *known.tensor, 0);
    torch.storage_vtable = FIELD(void **, storage, 0);
    REQUIRE(torch.tensor_vtable[SLOT_DELETE] == torch_symbol("_ZN3c1010TensorImplD0Ev") &&
                torch.tensor_vtable[SLOT_RELEASE_RESOURCES] == torch_symbol("_ZN3c1010TensorImpl17release_resourcesEv"),
            "a tensor's destructors");
    return true;
}

static bool has_geometry(const char *geometry, int64_t rank, const int64_t *sizes, const int64_t *strides)
{
    const char *found_sizes = rank > INLINE_RANK ? peek(geometry, 0) : geometry;
    ptrdiff_t found_strides = rank > INLINE_RANK ? rank * 8 : GEOMETRY_STRIDES;
    for (int dim = 0; dim < rank; dim++)
        REQUIRE((int64_t)peek(found_sizes, dim * 8L) == sizes[dim] &&
                    (int64_t)peek(found_sizes, found_strides + dim * 8L) == strides[dim],
                "a tensor's sizes and strides");
    REQUIRE(FIELD(int64_t, geometry, GEOMETRY_RANK) == rank && FIELD(int64_t, geometry, GEOMETRY_OFFSET) == 2,
            "a tensor's rank and offset");
    REQUIRE(FIELD(uint16_t, geometry, GEOMETRY_DTYPE) == FLOAT64 && FIELD(int8_t, geometry, GEOMETRY_DEVICE) == 0 &&
                FIELD(bool, geometry, GEOMETRY_DEVICE + 2),
            "a tensor's type and device");
    REQUIRE(!FIELD(void *, geometry, GEOMETRY_PYTHON_OBJECT), "a tensor's Python object");
    return true;
}

static bool check_geometry(void)
{
    static const int64_t sizes[] = {2, 1, 3, 1, 1, 2}, strides[] = {7, 9, 2, 11, 13, 1};
    int64_t *inline_sizes;
    REQUIRE(!call.get_sizes(known.tensor, &inline_sizes), "reading a tensor's sizes");
    ptrdiff_t geometry = (char *)inline_sizes - *known.tensor;
    REQUIRE(geometry > 0 && geometry < SEARCHED_BYTES, "the place of a tensor's sizes");
    torch.tensor_geometry = (int)geometry;
    for (int rank = INLINE_RANK; rank <= INLINE_RANK + 1 && !failure; rank++) {
        handle view;
        REQUIRE(!call.reinterpret(known.tensor, rank, sizes, strides, 2, &view), "making a view");
        has_geometry(*view + geometry, rank, sizes, strides);
        call.delete(view);
    }
    return !failure;
}

/* permute(Tensor(a) self, int[] dims) */
static bool check_permute(const char *record, const char *name)
{
    DISCOVER(torch.record_schema, peek(peek(record, offset), SCHEMA_NAME) == name, "a record's schema");
    /* In the new ABI a short string lies inside its object, and in the old one an object is only a pointer. */
    torch.string_bytes = name == peek(record, torch.record_schema) + 2 * sizeof(void *) ? 32 : 8;
    DISCOVER(torch.record_inputs,
             (size_t)peek(record, offset + 8) == 2 && peek(peek(record, offset), 0) == *known.tensor,
             "a record's inputs");
    const char *schema = schema_of_record(record);
    REQUIRE(schema && FIELD(int64_t, record, torch.record_inputs + RECORD_SEQUENCE) >= -1, "a record's kind");
    DISCOVER(torch.schema_arguments, is_text(peek(peek(schema, offset), ARGUMENT_NAME), "self"),
             "a schema's arguments");
    torch.argument_bytes = (int)(peek(schema, torch.schema_arguments + 8) - peek(schema, torch.schema_arguments)) / 2;
    REQUIRE(is_text(peek(schema_argument(schema, 1), ARGUMENT_NAME), "dims"), "the size of an argument");
    REQUIRE(count_arguments(schema, torch.schema_arguments + SCHEMA_RESULTS) == 1, "a schema's results");
    REQUIRE(peek(peek(schema_argument(schema, 0), ARGUMENT_ALIAS), 0) &&
                !peek(schema_argument(schema, 1), ARGUMENT_ALIAS) && !argument_is_written(schema_argument(schema, 0)),
            "an argument's aliasing");

    const struct ivalue *inputs = FIELD(struct ivalue *, record, torch.record_inputs);
    const char *items = peek(inputs[1].object, LIST_ITEMS);
    torch.list_tag = inputs[1].tag;
    REQUIRE(inputs[0].tag == TAG_TENSOR && peek(inputs[1].object, LIST_ITEMS + 8) == items + 2 * sizeof *inputs &&
                (size_t)peek(items, 0) == 1,
            "boxed values");
    known.permute_record = record;
    return true;
}

/* abs.out(Tensor self, *, Tensor(a!) out) */
static bool check_out(const char *schema)
{
    const char *self = schema_argument(schema, 0), *out = schema_argument(schema, 1);
    REQUIRE(is_text(peek(schema, SCHEMA_OVERLOAD), "out"), "a schema's overload");
    REQUIRE(argument_is_written(out) && FIELD(bool, out, ARGUMENT_IS_OUT) && !FIELD(bool, self, ARGUMENT_IS_OUT),
            "an output argument");
    return known.out_seen = true;
}

static bool find_outputs(const char *record)
{
    DISCOVER(torch.record_outputs,
             peek(record, offset + 8) - peek(record, offset) == sizeof(struct ivalue) &&
                 peek(peek(peek(record, offset), 0), 0) == (char *)torch.tensor_vtable,
             "a record's outputs");
    known.permuted = FIELD(struct ivalue *, record, torch.record_outputs)->object;
    return true;
}

static void *on_start(void **context, char *record)
{
    const char *name = torch.record_name(record);
    if (strcmp(name, "aten::permute") == 0)
        check_permute(record, name);
    else if (!failure && known.permuted && strcmp(name, "aten::abs") == 0)
        check_out(schema_of_record(record));
    *context = NULL;
    return context;
}

static void on_end(char *record, void *context)
{
    (void)context;
    if (record == known.permute_record && !known.permuted)
        find_outputs(record);
}

static unsigned callback_count(void)
{
    _Alignas(16) char step[512] = {0};
    torch.step_callbacks(step, SCOPE_OPERATORS);
    return step[STEP_ENGAGED] == 1 ? FIELD(uint32_t, step, STEP_COUNT) : 0;
}

static bool check_records(void)
{
    static const int64_t order[] = {1, 0};
    unsigned others = callback_count();
    uint64_t callback = torch.add_callback((struct record_callback){on_start, on_end, 1.0, {true}, true, true});
    unsigned with_ours = callback_count();
    handle view = call.permute(call.allocate(sizeof *view), known.tensor, order, 2);
    call.abs_out(known.tensor, known.tensor);
    call.remove_callback(callback);
    bool result_seen = known.permuted == *view;
    call.delete(view);
    REQUIRE(result_seen && known.out_seen, "observing an operation");
    REQUIRE(with_ours == others + 1, "the list of callbacks");
    return true;
}

const char *torch_self_test(void)
{
    static const int64_t sizes[] = {3, 5}, strides[] = {7, 1};
    if (!find_functions())
        return failure;
    if (call.empty(2, sizes, strides, FLOAT64, 0, 0, &known.tensor))
        return "making a tensor";
    if (check_storage() && check_geometry())
        check_records();
    call.delete(known.tensor);
    return failure;
}
