#include "tracer/python/holders/images.h"

#include "core/layout/layout.h"
#include "tracer/hook/patch.h"

/* A loop over elements begins with a tiny write, so the copy reaches beyond it. */
enum { LEAST_BYTES = 1 << 14, MOST_BYTES = 1 << 17, MOST_HELD_BYTES = 1 << 23, MOST_ELEMENTS = 1 << 15 };

struct image {
    struct ss_span span;
    char bytes[];
};

static int64_t held_bytes;

static struct ss_span intersection(struct ss_span a, struct ss_span b)
{
    return (struct ss_span){a.begin > b.begin ? a.begin : b.begin, a.end < b.end ? a.end : b.end};
}

/* Borrowed memory may have holes between its elements, or reach past the end of its file. */
static bool can_read(struct ss_span span, const struct operand_record *tensor)
{
    int64_t bytes = span.end - span.begin, one = 1;
    return !tensor->device_type && bytes > 0 &&
           ((tensor->storage && !(tensor->storage_flags & STORAGE_BORROWED)) ||
            layout_is_readable((struct ss_layout){span.begin, 1, 1, &bytes, &one}));
}

struct image *image_take(const struct operand_record *written)
{
    struct ss_span span = span_of(operand_layout(written));
    struct ss_span storage = {(int64_t)written->data, (int64_t)(written->data + written->storage_bytes)};
    /* Of borrowed memory, only what the program is about to touch is known to be there. */
    if (written->storage && !(written->storage_flags & STORAGE_BORROWED)) {
        span.begin = written->storage_bytes <= LEAST_BYTES ? storage.begin : span.begin;
        span.end = span.end < span.begin + LEAST_BYTES ? span.begin + LEAST_BYTES : span.end;
        span = intersection(span, storage);
    }
    span = intersection(span, (struct ss_span){span.begin, span.begin + MOST_BYTES});
    int64_t bytes = span.end - span.begin;
    struct image *image =
        held_bytes + bytes > MOST_HELD_BYTES || !can_read(span, written) ? NULL : malloc(sizeof *image + (size_t)bytes);
    if (!image)
        return NULL;
    image->span = span;
    memcpy(image->bytes, (const void *)span.begin, (size_t)bytes);
    held_bytes += bytes;
    return image;
}

void image_free(struct image *image)
{
    held_bytes -= image ? image->span.end - image->span.begin : 0;
    free(image);
}

/* The size of a number that the element is made of, or 0 if it is not a float or a double. */
static int64_t real_bytes(const struct operand_record *tensor)
{
    int64_t bytes = tensor->kind == STRIDESCOPE_COMPLEX ? tensor->itemsize / 2 : tensor->itemsize;
    bool is_real = tensor->kind == STRIDESCOPE_COMPLEX || tensor->kind == STRIDESCOPE_FLOAT;
    return is_real && (bytes == sizeof(float) || bytes == sizeof(double)) ? bytes : 0;
}

/* Compared as integers, so that no floating-point flag is raised: NumPy would warn of it. */
static int64_t bits_of(const char *number, int64_t bytes)
{
    int64_t bits = 0;
    memcpy((char *)&bits + sizeof bits - bytes, number, (size_t)bytes);
    return bits;
}

static bool element_differs(const char *old, int64_t address, const struct operand_record *tensor)
{
    int64_t bytes = real_bytes(tensor);
    if (memcmp(old, (const void *)address, tensor->itemsize) == 0)
        return false;
    /* In units of the last place: about 1e-6 of a float, and 1e-12 of a double. */
    int64_t rounding = bytes == sizeof(float) ? INT64_C(8) << 32 : 1 << 12;
    for (int64_t part = 0; bytes && part < tensor->itemsize; part += bytes) {
        int64_t before = bits_of(old + part, bytes), now = bits_of((const char *)address + part, bytes);
        bool are_zeros = !((before | now) & INT64_MAX);
        if (!are_zeros && ((before ^ now) < 0 || labs(before - now) > rounding))
            return true;
    }
    return !bytes;
}

static bool element_has_data(const char *old, int64_t address, const struct operand_record *tensor)
{
    (void)address;
    int64_t bytes = real_bytes(tensor);
    if (bytes) {
        int64_t bits = bits_of(old, bytes),
                infinity = bytes == sizeof(float) ? INT64_C(0x7f8) << 52 : INT64_C(0x7ff) << 52;
        if ((bits & INT64_MAX) > infinity)
            return false;
    }
    bool may_be_minus_one = tensor->kind == STRIDESCOPE_INT && old[0] == (char)-1;
    for (uint32_t i = 0; i < tensor->itemsize; i++)
        if (old[i] != (may_be_minus_one ? (char)-1 : 0))
            return true;
    return false;
}

typedef bool element_test(const char *old, int64_t address, const struct operand_record *tensor);

static bool any_element(const struct image *image, const struct operand_record *tensor, element_test *test)
{
    struct ss_layout layout = operand_layout(tensor);
    struct ss_span span = span_of(layout), common = intersection(span, image->span);
    int64_t count = layout_size(layout), itemsize = layout.itemsize;
    /* Without gaps the order does not matter, and the walk can begin where the copy does. */
    if (strides_nest(&layout) && count * itemsize == span.end - span.begin) {
        count = (common.end - common.begin) / itemsize + 1;
        layout =
            (struct ss_layout){common.begin - (common.begin - span.begin) % itemsize, itemsize, 1, &count, &itemsize};
    }
    static struct layout_iterator iterator;
    iterator_start(&iterator, layout);
    for (int64_t left = count < MOST_ELEMENTS || layout.sizes == &count ? count : MOST_ELEMENTS; left > 0; left--) {
        int64_t address = iterator_next(&iterator);
        if (address >= common.begin && address + itemsize <= common.end &&
            test(image->bytes + (address - image->span.begin), address, tensor))
            return true;
    }
    return false;
}

bool image_differs(const struct image *image, const struct operand_record *tensor)
{
    struct ss_span common = intersection(span_of(operand_layout(tensor)), image->span);
    return !(tensor->storage_flags & STORAGE_GONE) && can_read(common, tensor) &&
           memcmp(image->bytes + (common.begin - image->span.begin), (const void *)common.begin,
                  (size_t)(common.end - common.begin)) != 0 &&
           any_element(image, tensor, element_differs);
}

bool image_is_blank(const struct image *image, const struct operand_record *written)
{
    return !any_element(image, written, element_has_data);
}
