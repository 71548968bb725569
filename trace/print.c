#include "trace/print.h"

#include <inttypes.h>

#include "trace/error.h"
#include "trace/id_table.h"
#include "trace/reader.h"
#include "trace/records.h"

struct printer {
    FILE *out;
    struct id_table operators, frames, stacks; /* what to call each, by id */
};

static void set_name(struct id_table *names, uint64_t id, char *name)
{
    g_free(id_table_remove(names, id));
    id_table_set(names, id, name);
}

static void learn_name(struct printer *printer, enum record_kind kind, const uint64_t *body,
                       const struct record_parts *parts)
{
    if (kind == RECORD_OPERATOR) {
        set_name(&printer->operators, body[0], g_strescape(parts->texts, NULL));
    } else if (kind == RECORD_FRAME) {
        const struct frame_record *frame = (const void *)body;
        g_autofree char *base = g_path_get_basename(parts->texts), *file = g_strescape(base, NULL);
        set_name(&printer->frames, frame->id,
                 frame->native ? g_strdup_printf("%s+%#" PRIx64, file, frame->position)
                               : g_strdup_printf("%s:%" PRIu32, file, frame->line));
    } else if (kind == RECORD_STACK && parts->word_count && id_table_find(&printer->frames, parts->words[0])) {
        set_name(&printer->stacks, body[0], g_strdup(id_table_find(&printer->frames, parts->words[0])));
    }
}

static const char *name_of(const struct printer *printer, enum record_kind kind, size_t field, uint64_t value)
{
    static const char *const marks[] = {
        [MARK_SAVED] = "saved",   [MARK_UNPACKED] = "unpacked", [MARK_FROZEN] = "frozen",
        [MARK_THAWED] = "thawed", [MARK_NAMED] = "named",       [MARK_STORAGE_SEEN] = "storage_seen",
        [MARK_UNREAD] = "unread", [MARK_CONTENTS] = "contents",
    };
    if (record_layouts[kind].fields[field].type == FIELD_STACK)
        return id_table_find(&printer->stacks, value);
    if (field == 0 && kind == RECORD_BEGIN)
        return id_table_find(&printer->operators, value);
    return field == 0 && kind == RECORD_MARK && value < G_N_ELEMENTS(marks) ? marks[value] : NULL;
}

static void print_numbers(FILE *out, const char *name, const int64_t *values, int count)
{
    fprintf(out, " %s=[", name);
    for (int i = 0; i < count; i++)
        fprintf(out, "%s%" PRId64, i ? "," : "", values[i]);
    fputc(']', out);
}

static void print_operand(FILE *out, const struct operand_record *operand)
{
    static const char *const uses[] = {"read",        "write",      "result",  "may_be_output",
                                       "may_overlap", "may_repeat", "partial", "escapes"};
    fprintf(out, "\n    #%u", operand->parameter);
    if (operand->item)
        fprintf(out, "[%" PRIu32 "]", operand->item - 1);
    for (size_t bit = 0; bit < G_N_ELEMENTS(uses); bit++)
        if (operand->use >> bit & 1)
            fprintf(out, " %s", uses[bit]);
    fprintf(out,
            " use=%#x view=%#" PRIx64 " storage=%#" PRIx64 " flags=%#x device=%u:%u data=%#" PRIx64 " bytes=%" PRIu64
            " offset=%" PRId64 " kind=%u itemsize=%" PRIu32,
            operand->use, operand->view, operand->storage, operand->storage_flags, operand->device_type,
            operand->device_index, operand->data, operand->storage_bytes, operand->offset, operand->kind,
            operand->itemsize);
    print_numbers(out, "sizes", operand->dims, operand->rank);
    print_numbers(out, "strides", operand->dims + operand->rank, operand->rank);
}

static void print_tail(FILE *out, struct record_parts parts)
{
    for (size_t i = 0; i < parts.word_count; i++)
        fprintf(out, " %#" PRIx64, parts.words[i]);
    /* Padding looks like further empty texts. */
    while (parts.text_bytes > 1 && !parts.texts[parts.text_bytes - 1] && !parts.texts[parts.text_bytes - 2])
        parts.text_bytes--;
    for (const char *text; (text = record_next_text(&parts));) {
        g_autofree char *escaped = g_strescape(text, NULL);
        fprintf(out, " \"%s\"", escaped);
    }
    for (const struct operand_record *operand; (operand = operands_next(&parts.operands));)
        print_operand(out, operand);
    if (parts.operands.count)
        fputs("\n    (an operand is cut short)", out);
}

static void print_record(struct printer *printer, union record_header header, const uint64_t *body)
{
    const struct record_layout *layout = &record_layouts[header.kind];
    struct record_parts parts;
    if (layout->name)
        fputs(layout->name, printer->out);
    else
        fprintf(printer->out, "kind_%u", (unsigned)header.kind);
    if (header.flags)
        fprintf(printer->out, " flags=%u", (unsigned)header.flags);
    if (!record_split(header, body, &parts)) {
        fputs(" (too short)", printer->out);
        return;
    }
    learn_name(printer, header.kind, body, &parts);
    for (size_t i = 0; i < layout->field_count; i++) {
        const char *name = name_of(printer, header.kind, i, body[i]);
        if (name)
            fprintf(printer->out, " %s=%s", layout->fields[i].name, name);
        else
            fprintf(printer->out, layout->fields[i].type == FIELD_NUMBER ? " %s=%" PRIu64 : " %s=%#" PRIx64,
                    layout->fields[i].name, body[i]);
    }
    print_tail(printer->out, parts);
}

bool trace_print(const char *path, FILE *out, GError **error)
{
    g_autoptr(TraceReader) reader = trace_reader_open(path, error);
    if (!reader)
        return false;
    const struct trace_identity *identity = trace_reader_identity(reader);
    g_autofree char *raw = g_strndup(identity->command, sizeof identity->command), *command = g_strescape(raw, NULL);
    fprintf(out, "process %" PRIu32 " parent=%" PRIu32 " rank=%" PRId32 " version=%" PRIu32 " \"%s\"\n", identity->pid,
            identity->parent, identity->rank, identity->version, command);

    struct printer printer = {out};
    union record_header header;
    uint64_t count = 0;
    for (const uint64_t *body; !ferror(out) && (body = trace_reader_next(reader, &header));) {
        fprintf(out, "%" PRIu64 " t%u ", ++count, (unsigned)header.thread);
        print_record(&printer, header, body);
        fputc('\n', out);
    }
    id_table_clear(&printer.operators, g_free);
    id_table_clear(&printer.frames, g_free);
    id_table_clear(&printer.stacks, g_free);
    const char *problem = trace_reader_problem(reader);
    if (problem)
        g_set_error(error, STRIDESCOPE_ERROR, ERROR_BAD_INPUT, "%s is incomplete after record %" PRIu64 ": %s", path,
                    count, problem);
    return !problem;
}
