#include "core/solver/query.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char BAD_SHAPE[] = "a view is OFFSET:ITEMSIZE:SIZES:STRIDES, in whole numbers, such as 0:4:2,3:12,4";

/* Reads up to `capacity` comma-separated numbers, and the `terminator` after them. */
static const char *parse_list(const char **cursor, char terminator, int capacity, int64_t *values, int *count_ret)
{
    const char *text = *cursor;
    int count = 0;
    while (*text != terminator) {
        if (count > 0 && *text++ != ',')
            return BAD_SHAPE;
        if (count == capacity)
            return capacity == SS_MAX_RANK ? "a view has at most 64 dimensions" : BAD_SHAPE;
        char *end;
        errno = 0;
        values[count++] = strtoll(text, &end, 10);
        if (end == text)
            return BAD_SHAPE;
        if (errno == ERANGE)
            return "a number does not fit 64 bits";
        text = end;
    }
    *cursor = text + 1;
    *count_ret = count;
    return NULL;
}

static const char *parse_number(const char **cursor, int64_t *ret)
{
    int count = 0;
    const char *problem = parse_list(cursor, ':', 1, ret, &count);
    return problem || count == 1 ? problem : BAD_SHAPE;
}

static const char *check_layout(const struct ss_layout *layout)
{
    if (layout->itemsize < 1)
        return "the item size must be at least 1";
    for (int dim = 0; dim < layout->rank; dim++)
        if (layout->sizes[dim] < 0)
            return "a size is negative";
    struct ss_span span;
    return ss_layout_span(layout, &span) ? NULL : "the view's byte range does not fit 64 bits";
}

const char *ss_view_parse(const char *text, struct parsed_view *ret)
{
    struct ss_layout *layout = &ret->layout;
    *layout = (struct ss_layout){.sizes = ret->sizes, .strides = ret->strides};
    int stride_count = 0;
    const char *problem = parse_number(&text, &layout->offset);
    problem = problem ?: parse_number(&text, &layout->itemsize);
    problem = problem ?: parse_list(&text, ':', SS_MAX_RANK, ret->sizes, &layout->rank);
    problem = problem ?: parse_list(&text, '\0', SS_MAX_RANK, ret->strides, &stride_count);
    if (problem)
        return problem;
    return stride_count == layout->rank ? check_layout(layout) : "there must be as many strides as sizes";
}

static const char *parse_label(const char *text, enum ss_verdict *ret)
{
    for (*ret = SS_DISJOINT; *ret != SS_UNDECIDED; ++*ret)
        if (text && strcasecmp(text, ss_verdict_name(*ret)) == 0)
            return NULL;
    return text ? "the label must be overlap or disjoint" : NULL;
}

/* Takes off blanks, and the quotes that a spreadsheet adds. */
static char *trim(char *text)
{
    static const char PADDING[] = " \t\r\n\"";
    if (!text)
        return NULL;
    for (size_t length = strlen(text); length > 0 && strchr(PADDING, text[length - 1]); length--)
        text[length - 1] = '\0';
    return text + strspn(text, PADDING);
}

const char *ss_query_parse(char *line, struct query *ret)
{
    static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    enum { FAMILY, KIND, FIRST, SECOND, LABEL, EXCESS, FIELDS };
    char *fields[FIELDS], *rest = NULL;
    line = trim(line);
    const char *separators = strchr(line, '\t') ? "\t\r" : " \r"; /* between tabs, a name may hold spaces */
    for (int i = 0; i < FIELDS; i++)
        fields[i] = trim(strtok_r(i == 0 ? line : NULL, separators, &rest));

    ret->family = fields[FAMILY];
    if (!ret->family)
        return NULL;
    if (!fields[SECOND] || fields[EXCESS])
        return "expected the fields FAMILY, pair or self, VIEW, VIEW or -, and an optional label";
    bool pair = strcasecmp(fields[KIND], "pair") == 0;
    if (!pair && strcasecmp(fields[KIND], "self") != 0)
        return "the second field must be pair or self";
    if (pair == (strcmp(fields[SECOND], "-") == 0))
        return pair ? "a pair query needs two views" : "a self query has - in place of a second view";
    ret->view_count = pair ? 2 : 1;
    const char *problem = parse_label(fields[LABEL], &ret->label);
    for (int i = 0; i < ret->view_count; i++)
        problem = problem ?: ss_view_parse(fields[FIRST + i], &ret->views[i]);
    return problem;
}

const char *ss_verdict_name(enum ss_verdict verdict)
{
    static const char *const NAMES[] = {
        [SS_DISJOINT] = "disjoint", [SS_OVERLAP] = "overlap", [SS_UNDECIDED] = "undecided"};
    return NAMES[verdict];
}
