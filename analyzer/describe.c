#include "analyzer/describe.h"

json_t *describe_integers(const int64_t *values, int count)
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(list, json_integer(values[i]));
    return list;
}

const char *dtype_name(uint8_t kind, int64_t itemsize)
{
    static const char *const kinds[] = {"bits", "bool", "int", "uint", "float", "bfloat", "complex"};
    if (kind == STRIDESCOPE_BOOL)
        return "bool";
    g_autofree char *name =
        g_strdup_printf("%s%" G_GINT64_FORMAT, kinds[kind < G_N_ELEMENTS(kinds) ? kind : 0], itemsize * 8);
    return g_intern_string(name);
}

void describe_layout(json_t *object, const struct shape *shape, int64_t offset, uint8_t kind)
{
    const struct ss_layout *layout = &shape->layout;
    json_object_update_new(object, json_pack("{ss sI sI so so}", "dtype", dtype_name(kind, layout->itemsize), "offset",
                                             (json_int_t)offset, "itemsize", (json_int_t)layout->itemsize, "sizes",
                                             describe_integers(layout->sizes, layout->rank), "strides",
                                             describe_integers(layout->strides, layout->rank)));
}

void describe_origin(json_t *object, const struct moment *origin)
{
    if (origin->op)
        json_object_set_new(object, "made_by", text_from_bytes(origin->op->name));
    json_object_set(object, "made_at", site_location_json(origin->site));
}

void describe_device(json_t *object, uint16_t device, bool is_borrowed)
{
    static const char *const dlpack_names[] = {
        [2] = "cuda", [4] = "opencl", [7] = "vulkan", [8] = "metal", [10] = "rocm", [14] = "xpu"};
    unsigned type = device >> 8, index = device & UINT8_MAX;
    json_t *name = NULL;
    if (!type)
        name = json_string("cpu");
    else if (type < G_N_ELEMENTS(dlpack_names) && dlpack_names[type])
        name = json_sprintf("%s:%u", dlpack_names[type], index);
    else
        name = json_sprintf("device%u:%u", type, index);
    json_object_set_new(object, "device", name);
    json_object_set_new(object, "borrowed", json_boolean(is_borrowed));
}

char *describe_parameter(const struct operation *operation, const struct access *access)
{
    const struct operator_info *op = operation->at.op;
    const char *name = access->parameter < op->parameter_count ? op->parameters[access->parameter] : "operand";
    return access->item ? g_strdup_printf("%s[%u]", name, access->item - 1) : g_strdup(name);
}
