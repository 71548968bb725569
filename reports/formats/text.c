#include "reports/formats/text.h"

#include <inttypes.h>

/* Nearly all that is said fits, and so needs no allocation. */
enum { BRIEF_BYTES = 512 };

bool is_harmless(gunichar character)
{
    if (character < 0xa0)
        return character >= ' ' && character < 0x7f;
    bool breaks_or_reorders =
        (character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
    return !breaks_or_reorders && character != 0xfffe && character != 0xffff;
}

static void append_inert(GString *out, const char *text)
{
    const char *pending = text;
    while (*text) {
        gunichar character = (guchar)*text < 0x80 ? (gunichar)*text : g_utf8_get_char_validated(text, -1);
        bool valid = character <= 0x10ffff;
        const char *next = valid ? g_utf8_next_char(text) : text + 1;
        if (!valid || !is_harmless(character)) {
            g_string_append_len(out, pending, text - pending);
            if (character == '\t')
                g_string_append_c(out, ' ');
            else if (valid && character >= 0x80)
                g_string_append_printf(out, "\\u%04x", character);
            else
                g_string_append_printf(out, "\\x%02x", (guchar)*text);
            pending = next;
        }
        text = next;
    }
    g_string_append_len(out, pending, text - pending);
}

void say(struct page *page, enum style style, const char *format, ...)
{
    static const char *const escapes[] = {
        [STYLE_ERROR] = "\033[1;31m", [STYLE_WARNING] = "\033[1;35m", [STYLE_NOTE] = "\033[1;36m",
        [STYLE_STRONG] = "\033[1m",   [STYLE_FAINT] = "\033[2m",      [STYLE_GOOD] = "\033[1;32m",
    };
    char brief[BRIEF_BYTES];
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    bool is_literal = !strchr(format, '%');
    bool fits = is_literal || vsnprintf(brief, sizeof brief, format, arguments) < BRIEF_BYTES;
    g_autofree char *lengthy = fits ? NULL : g_strdup_vprintf(format, again);
    va_end(again);
    va_end(arguments);

    bool styled = page->colour && style != STYLE_PLAIN;
    if (styled)
        g_string_append(page->text, escapes[style]);
    append_inert(page->text, is_literal ? format : lengthy ?: brief);
    if (styled)
        g_string_append(page->text, "\033[0m");
}

void end_line(struct page *page)
{
    g_string_append_c(page->text, '\n');
}

void say_count(struct page *page, enum style style, int64_t count, const char *noun)
{
    g_autoptr(GString) digits = g_string_new(NULL);
    g_string_printf(digits, "%" PRId64, count);
    for (gssize at = (gssize)digits->len - 3; at > 0; at -= 3)
        g_string_insert_c(digits, at, ',');
    const char *plural = g_str_has_suffix(noun, "s") ? "es" : "s";
    say(page, style, "%s %s%s", digits->str, noun, count == 1 ? "" : plural);
}

void say_place(struct page *page, enum style style, const struct location *location)
{
    if (*location->file && location->line)
        say(page, style, "%s:%" PRId64, location->file, location->line);
    else if (*location->file)
        say(page, style, "%s", location->file);
    else if (*location->module)
        say(page, style, "%s%s%s", location->module, *location->address ? "+" : "", location->address);
    else
        say(page, style, "<unknown>");
}

static void say_numbers(struct page *page, const struct numbers *numbers, int64_t unit)
{
    say(page, STYLE_PLAIN, "[");
    for (size_t i = 0; i < numbers->count; i++)
        say(page, STYLE_PLAIN, "%s%" PRId64, i ? ", " : "", numbers->values[i] / unit);
    say(page, STYLE_PLAIN, "]");
}

void say_layout(struct page *page, const struct finding_view *view)
{
    int64_t itemsize = MAX(view->itemsize, 1);
    bool whole = view->offset % itemsize == 0;
    for (size_t i = 0; i < view->strides->count; i++)
        whole &= view->strides->values[i] % itemsize == 0;
    int64_t unit = whole ? itemsize : 1;

    if (*view->dtype)
        say(page, STYLE_PLAIN, "%s ", view->dtype);
    say_numbers(page, view->sizes, 1);
    say(page, STYLE_PLAIN, ", %sstrides ", whole ? "" : "byte ");
    say_numbers(page, view->strides, unit);
    say(page, STYLE_PLAIN, ", %soffset %" PRId64, whole ? "" : "byte ", view->offset / unit);
}

void page_flush(struct page *page, FILE *out)
{
    fputs(page->text->str, out);
    g_string_truncate(page->text, 0);
}
