#include "reports/json_text.h"

/* GLib's general insertion is slow for a few bytes. */
static void append(GString *out, const char *bytes, size_t size)
{
    if (out->len + size >= out->allocated_len) {
        g_string_append_len(out, bytes, (gssize)size);
        return;
    }
    *(char *)mempcpy(out->str + out->len, bytes, size) = '\0';
    out->len += size;
}

static bool needs_escape(unsigned char byte, bool for_html)
{
    return byte < ' ' || byte == '"' || byte == '\\' || (for_html && (byte == '<' || byte == '>' || byte == '&'));
}

void json_text_escape(GString *out, const char *text, size_t length, bool for_html)
{
    static const char letters[128] = {['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\t'] = 't'};
    const char *pending = text, *end = text + length;
    for (const char *at = text; at < end; at++) {
        unsigned char byte = *at;
        if (!needs_escape(byte, for_html))
            continue;
        append(out, pending, at - pending);
        if (letters[byte])
            append(out, (char[]){'\\', letters[byte]}, 2);
        else
            g_string_append_printf(out, "\\u%04x", byte);
        pending = at + 1;
    }
    append(out, pending, end - pending);
}

static void append_string(GString *out, const char *text, size_t length)
{
    g_string_append_c(out, '"');
    json_text_escape(out, text, length, false);
    g_string_append_c(out, '"');
}

static void append_object(GString *out, json_t *object)
{
    const char *key;
    json_t *member;
    size_t count = 0;
    g_string_append_c(out, '{');
    json_object_foreach(object, key, member) {
        if (count++)
            g_string_append_c(out, ',');
        append_string(out, key, strlen(key));
        g_string_append_c(out, ':');
        json_text_append(out, member);
    }
    g_string_append_c(out, '}');
}

static void append_array(GString *out, const json_t *array)
{
    g_string_append_c(out, '[');
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (i)
            g_string_append_c(out, ',');
        json_text_append(out, json_array_get(array, i));
    }
    g_string_append_c(out, ']');
}

void json_text_number(GString *out, int64_t number)
{
    char digits[sizeof "-9223372036854775808"], *end = digits + sizeof digits, *first = end;
    for (uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number; rest || first == end; rest /= 10)
        *--first = (char)('0' + rest % 10);
    if (number < 0)
        *--first = '-';
    append(out, first, end - first);
}

void json_text_append(GString *out, const json_t *value)
{
    char other[64];
    if (json_is_object(value))
        append_object(out, (json_t *)value);
    else if (json_is_array(value))
        append_array(out, value);
    else if (json_is_string(value))
        append_string(out, json_string_value(value), json_string_length(value));
    else if (json_is_integer(value))
        json_text_number(out, json_integer_value(value));
    else if (json_is_boolean(value))
        g_string_append(out, json_is_true(value) ? "true" : "false");
    else
        append(out, other, json_dumpb(value, other, sizeof other, JSON_ENCODE_ANY));
}
