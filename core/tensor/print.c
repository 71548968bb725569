#include "core/tensor/trace.h"

#include <errno.h>
#include <stridescope/print.h>
#include <string.h>

enum { SUMMARY_FROM = 1000, EDGE_ITEMS = 3 };

/* The elements are walked twice: without a stream to find the widest, then to print them aligned. */
struct printer {
    const struct ss_tensor *tensor;
    FILE *stream;
    int width;
};

static void print_item(struct printer *printer, const char *item)
{
    const struct ss_dtype_info *dtype = &ss_dtypes[printer->tensor->dtype];
    char text[32];
    int length = snprintf(text, sizeof text, "%.*Lg", ss_is_integer(dtype->kind) ? 20 : 6, dtype->load(item));
    if (printer->stream)
        fprintf(printer->stream, "%*s", printer->width, text);
    else if (length > printer->width)
        printer->width = length;
}

static void put(const struct printer *printer, const char *text)
{
    if (printer->stream)
        fputs(text, printer->stream);
}

static void separate(const struct printer *printer, int dim)
{
    int inner_dims = printer->tensor->rank - 1 - dim;
    put(printer, inner_dims > 1 ? ",\n\n" : inner_dims ? ",\n" : ", ");
    for (int indent = 0; inner_dims && indent <= dim; indent++)
        put(printer, " ");
}

static void print_from(struct printer *printer, int dim, const char *data)
{
    const struct ss_tensor *tensor = printer->tensor;
    if (dim == tensor->rank) {
        print_item(printer, data);
        return;
    }
    int64_t size = tensor->sizes[dim];
    bool summary = ss_count(tensor) > SUMMARY_FROM && size - EDGE_ITEMS > EDGE_ITEMS;
    put(printer, "[");
    for (int64_t index = 0; index < size; index++) {
        if (index)
            separate(printer, dim);
        if (summary && index == EDGE_ITEMS) {
            put(printer, "...");
            separate(printer, dim);
            index = size - EDGE_ITEMS;
        }
        print_from(printer, dim + 1, data + index * tensor->strides[dim]);
    }
    put(printer, "]");
}

static void print_elements(FILE *stream, const struct ss_tensor *tensor)
{
    if (!ss_count(tensor)) {
        fputs("[]", stream);
        return;
    }
    struct printer printer = {tensor};
    if (tensor->rank > 1)
        print_from(&printer, 0, tensor->data);
    printer.stream = stream;
    print_from(&printer, 0, tensor->data);
}

static bool check_stream(const char *op, FILE *stream)
{
    return !ferror(stream) || SS_FAIL(op, SS_ERROR_OUTPUT, "cannot write: %s", strerror(errno));
}

bool ss_print(FILE *stream, const struct ss_tensor *tensor)
{
    if (!ss_check_readable(__func__, tensor) || !ss_given(__func__, stream))
        return false;
    SS_TRACE(__func__, 0, {"tensor", STRIDESCOPE_READ, ss_describe(tensor)});
    int64_t strides[SS_MAX_RANK];
    for (int dim = 0; dim < tensor->rank; dim++)
        strides[dim] = ss_stride(tensor, dim);
    print_elements(stream, tensor);
    fprintf(stream, "  %s %s, strides %s, offset %" PRId64 "\n", ss_dtype_name(tensor->dtype),
            ss_dims_text(ss_sizes(tensor)).text, ss_dims_text((struct ss_dims){tensor->rank, strides}).text,
            ss_storage_offset(tensor));
    return check_stream(__func__, stream);
}

bool ss_print_storage(FILE *stream, const struct ss_tensor *tensor)
{
    if (!ss_check_readable(__func__, tensor) || !ss_given(__func__, stream))
        return false;
    struct ss_storage *storage = tensor->storage;
    SS_TRACE(__func__, 0, {"storage", STRIDESCOPE_READ, ss_describe_storage(storage)});
    int64_t stride = ss_itemsize(tensor), count = (int64_t)storage->bytes / stride;
    print_elements(stream, &(struct ss_tensor){storage, storage->data, tensor->dtype, 1, &count, &stride});
    fprintf(stream, "  storage of %zu bytes as %s\n", storage->bytes, ss_dtype_name(tensor->dtype));
    return check_stream(__func__, stream);
}
