#include "tracer/hosts/opencv/replay.h"

#include <stdlib.h>
#include <string.h>

/* The copies are aligned as the original is, so that OpenCV chooses the same loops for them. */
enum { ALIGNMENT = 64, SITES = 32 };

/* Only the calls whose number is a power of two are replayed. The others take the latest verdict. */
static __thread struct replay_site {
    uint64_t key, calls;
    bool agreed;
} sites[SITES];

void replay_begin(struct replay *replay, uint64_t key, const struct arguments *arguments)
{
    struct replay_site *site = replay->site = &sites[key % SITES];
    if (site->key != key)
        *site = (struct replay_site){key};
    site->calls++;
    replay->memory = NULL;
    if (site->calls & (site->calls - 1))
        return;
    site->agreed = false;

    /* Whole buffers, since a filter reads beyond the edge of a ROI. */
    const char *start = replay->operands[0].header->datastart, *end = start;
    for (int i = 0; i < replay->count; i++) {
        const struct mat *mat = replay->operands[i].header;
        start = mat->datastart < start ? mat->datastart : start;
        end = mat->dataend > end ? mat->dataend : end;
    }
    size_t bytes = (size_t)(end - start), room = (bytes / ALIGNMENT + 2) * ALIGNMENT;
    replay->memory = malloc(sizeof *arguments + 2 * room + ALIGNMENT);
    if (!replay->memory)
        return;
    replay->registers = memcpy(replay->memory, arguments, sizeof *arguments);
    char *copies = replay->memory + sizeof *arguments;
    copies += ((uintptr_t)start - (uintptr_t)copies) % ALIGNMENT;
    replay->start = start;
    replay->for_inputs = memcpy(copies, start, bytes);
    replay->for_output = memcpy(copies + room, start, bytes);
}

/* Makes a header that shows the same part of a copy, and owns nothing. */
static void show_copy(const struct replay *replay, const struct mat *mat, char *copy, struct mat *ret)
{
    *ret = *mat;
    ret->data = copy + (mat->data - replay->start);
    ret->datastart = copy + (mat->datastart - replay->start);
    ret->dataend = copy + (mat->dataend - replay->start);
    ret->datalimit = copy + (mat->datalimit - replay->start);
    ret->u = NULL;
    if (mat->dims <= 2) {
        ret->size = &ret->rows;
        ret->step = ret->step_buffer;
    }
}

static bool are_equal(const struct mat *mat, int dim, const char *first, const char *second)
{
    if (dim == mat->dims - 1)
        return memcmp(first, second, (size_t)mat->size[dim] * mat->step[dim]) == 0;
    for (size_t i = 0; i < (size_t)mat->size[dim]; i++)
        if (!are_equal(mat, dim + 1, first + i * mat->step[dim], second + i * mat->step[dim]))
            return false;
    return true;
}

static bool equals_copy(const struct replay *replay, const struct mat *mat, const char *copy)
{
    return are_equal(mat, 0, mat->data, copy + (mat->data - replay->start));
}

static const char *last_row(const struct mat *mat)
{
    return mat->data + (size_t)(mat->size[0] - 1) * mat->step[0];
}

bool replay_agrees(struct replay *replay, const struct intercept *intercept, struct arguments *arguments)
{
    if (!replay->memory)
        return replay->site->agreed;
    struct mat headers[INTEGER_REGISTERS];
    struct array arrays[INTEGER_REGISTERS];
    const struct mat *output = replay->operands[0].header;
    bool writes_ahead = false;
    for (int i = 0; i < replay->count; i++) {
        const struct replay_operand *operand = &replay->operands[i];
        uint64_t *word = &replay->registers->integers[operand->argument];
        show_copy(replay, operand->header, i ? replay->for_inputs : replay->for_output, &headers[i]);
        writes_ahead |= output->data > operand->header->data || last_row(output) > last_row(operand->header);
        if (!operand->is_mat) {
            arrays[i] = *(const struct array *)*word;
            arrays[i].object = &headers[i];
        }
        *word = operand->is_mat ? (uintptr_t)&headers[i] : (uintptr_t)&arrays[i];
    }
    /* Writing ahead of the reads is mostly wrong, and a blank image is no evidence to the contrary. */
    if (writes_ahead && equals_copy(replay, output, replay->for_inputs))
        return false;

    struct arguments results = *arguments;
    *arguments = *replay->registers;
    intercept_forward(intercept, arguments);
    *arguments = results;
    return replay->site->agreed = equals_copy(replay, output, replay->for_output);
}

void replay_end(struct replay *replay)
{
    free(replay->memory);
}
