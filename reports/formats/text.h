/* Lines of text for people. Paths, source and names come from users, so everything goes through say(), which spells
 * out control characters: nothing can move the cursor, forge a line or make XML invalid.
 */
#pragma once

#include <stdio.h>

#include "analyzer/result/result.h"

enum style {
    STYLE_ERROR = LEVEL_ERROR,
    STYLE_WARNING = LEVEL_WARNING,
    STYLE_NOTE = LEVEL_NOTE,
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_GOOD,
};

struct page {
    GString *text;
    bool colour;
    const struct location *last_quoted; /* the location whose source line was shown last */
};

void say(struct page *page, enum style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void end_line(struct page *page);

/* Writes what has been said, and empties the page. */
void page_flush(struct page *page, FILE *out);

/* "1 error", "12,345 errors" */
void say_count(struct page *page, enum style style, int64_t count, const char *noun);

/* "train.py:12", or "libmodel.so+0x1a2b" without debug information. */
void say_place(struct page *page, enum style style, const struct location *location);

/* "float32 [3, 2], strides [4, 1], offset 1": in elements, as tensor libraries count, wherever that is exact. */
void say_layout(struct page *page, const struct finding_view *view);

bool is_harmless(gunichar character);
