#include "analyzer/describe.h"

const char *dtype_name(uint8_t kind, int64_t itemsize)
{
    static const char *const kinds[] = {"bits", "bool", "int", "uint", "float", "bfloat", "complex"};
    if (kind == STRIDESCOPE_BOOL)
        return "bool";
    g_autofree char *name =
        g_strdup_printf("%s%" G_GINT64_FORMAT, kinds[kind < G_N_ELEMENTS(kinds) ? kind : 0], itemsize * 8);
    return g_intern_string(name);
}

const char *device_name(uint16_t device)
{
    static const char *const dlpack_names[] = {
        [2] = "cuda", [4] = "opencl", [7] = "vulkan", [8] = "metal", [10] = "rocm", [14] = "xpu"};
    unsigned type = device >> 8, index = device & UINT8_MAX;
    if (!type)
        return "cpu";
    bool is_known = type < G_N_ELEMENTS(dlpack_names) && dlpack_names[type];
    g_autofree char *name =
        is_known ? g_strdup_printf("%s:%u", dlpack_names[type], index) : g_strdup_printf("device%u:%u", type, index);
    return g_intern_string(name);
}

char *describe_parameter(const struct operation *operation, const struct access *access)
{
    const struct operator_info *op = operation->at.op;
    const char *name = access->parameter < op->parameter_count ? op->parameters[access->parameter] : "operand";
    return access->item ? g_strdup_printf("%s[%u]", name, access->item - 1) : g_strdup(name);
}
