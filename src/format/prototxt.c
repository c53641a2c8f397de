/* From text to a tree of fields. prototxt_fields.c reads the tree. */
#include "format/prototxt.h"

#include "base/limits.h"
#include "base/text.h"

#include <limits.h>
#include <string.h>

enum { END = -1 };

typedef struct {
    nw_job *job;
    nw_bytes rest;
    int line, column;
} scanner;

static int peek(const scanner *s, size_t ahead) {
    return ahead < s->rest.size ? s->rest.data[ahead] : END;
}

static bool is_among(int c, const char *set) { return c > 0 && strchr(set, c); }
static bool is_letter(int c) { return c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); }
static bool is_digit(int c) { return c >= '0' && c <= '9'; }

/* A column is a character of UTF-8. */
static char advance(scanner *s) {
    int c = *s->rest.data++;
    s->rest.size--;
    if (c == '\n' || (c == '\r' && peek(s, 0) != '\n')) {
        s->line++;
        s->column = 1;
    } else if ((c & 0xc0) != 0x80) {
        s->column++;
    }
    return (char)c;
}

/* Skips blanks and comments, and returns what follows them. */
static int next(scanner *s) {
    for (bool in_comment = false; peek(s, 0) != END; advance(s)) {
        int c = peek(s, 0);
        in_comment = c == '#' || (in_comment && !is_among(c, "\r\n"));
        if (!in_comment && !is_among(c, " \t\r\n\v\f"))
            break;
    }
    return peek(s, 0);
}

static bool accept(scanner *s, char c) { return next(s) == c && advance(s); }

static _Noreturn void expected(const scanner *s, const char *what) {
    char found[5] = {0};
    memcpy(found, s->rest.data, s->rest.size < 4 ? s->rest.size : 4);
    int length = nw_utf8_length(found), c = peek(s, 0);
    found[length > 0 ? length : 1] = '\0';
    const char *shown = nw_format(s->job, "'%s'%s", c ? nw_printable(s->job, found) : "\\x00",
                                  c > 0x7f ? ", which is not ASCII" : "");
    if (c == END || is_among(c, "\r\n"))
        shown = c == END ? "the end of the file" : "the end of the line";
    nw_fail(s->job, "line %d, column %d: expected %s, but found %s", s->line, s->column, what,
            shown);
}

/* A name, or a number with its signs. Empty if neither is here. */
static const char *word(scanner *s) {
    nw_text text = nw_text_new(s->job);
    if (accept(s, '-'))
        nw_text_print(&text, "-");
    for (int c = next(s); is_letter(c) || is_digit(c) || is_among(c, ".+-"); c = peek(s, 0))
        nw_text_append(&text, (char[]){advance(s)}, 1);
    return text.chars;
}

static int digit_value(int c) {
    return is_digit(c) ? c - '0' : is_letter(c) ? (c | 0x20) - 'a' + 10 : INT_MAX;
}

/* What follows a backslash. */
static char escape(scanner *s) {
    static const char letters[] = "abfnrtv\\?'\"", meanings[] = "\a\b\f\n\r\t\v\\?'\"";
    if (is_among(peek(s, 0), letters))
        return meanings[strchr(letters, advance(s)) - letters];
    scanner start = *s;
    bool hexadecimal = is_among(peek(s, 0), "xX") && advance(s);
    int base = hexadecimal ? 16 : 8, byte = 0;
    for (int left = hexadecimal ? 2 : 3; left > 0 && digit_value(peek(s, 0)) < base; left--)
        byte = byte * base + digit_value(advance(s));
    if (byte == 0 || byte > UCHAR_MAX)
        expected(&start, "an escape such as \\\\, \\n or \\x41, and not of zero");
    return (char)byte;
}

/* Neighbouring strings are one. */
static const char *string(scanner *s) {
    nw_text text = nw_text_new(s->job);
    while (is_among(next(s), "'\"")) {
        char quote = advance(s);
        while (peek(s, 0) != quote) {
            if (peek(s, 0) <= 0 || is_among(peek(s, 0), "\r\n"))
                expected(s, nw_format(s->job, "the closing %c", quote));
            char c = advance(s);
            if (c == '\\')
                c = escape(s);
            nw_text_append(&text, &c, 1);
        }
        advance(s);
    }
    return text.chars;
}

static void parse_field(scanner *s, nw_prototxt *message, int depth, const char *wanted);

/* Adds a copy of `field`, with the value that is here, to the message. */
static void parse_value(scanner *s, nw_prototxt *message, nw_prototxt field, int depth) {
    if (is_among(next(s), "{<")) {
        char close = advance(s) == '{' ? '}' : '>';
        if (depth == NW_MAX_FILE_NESTING)
            nw_prototxt_fail(
                &field,
                nw_format(s->job,
                          "nests deeper than the limit of %d; look for a missing '}' above it",
                          NW_MAX_FILE_NESTING));
        const char *wanted = nw_format(s->job, "a field, or the '%c' that ends '%s' of line %d",
                                       close, field.name, field.line);
        while (!accept(s, close))
            parse_field(s, &field, depth + 1, wanted);
    } else {
        field.kind = is_among(next(s), "'\"") ? NW_PROTOTXT_STRING : NW_PROTOTXT_WORD;
        field.text = field.kind == NW_PROTOTXT_STRING ? string(s) : word(s);
        if (field.kind == NW_PROTOTXT_WORD && (!*field.text || next(s) == ':'))
            expected(s, nw_format(s->job, "a value for '%s' of line %d", field.name, field.line));
    }
    NW_PUSH(s->job, message->fields, nw_duplicate(s->job, &field, sizeof field));
}

static void parse_field(scanner *s, nw_prototxt *message, int depth, const char *wanted) {
    if (!is_letter(next(s)))
        expected(s, wanted);
    nw_prototxt field = {s->job, .line = s->line, .column = s->column};
    field.name = word(s);
    if (!accept(s, ':') && !is_among(next(s), "{<["))
        expected(s, nw_format(s->job, "':' or '{' after '%s'", field.name));
    if (!accept(s, '[')) {
        parse_value(s, message, field, depth);
    } else {
        while (!accept(s, ']')) {
            parse_value(s, message, field, depth);
            if (!accept(s, ',') && next(s) != ']')
                expected(s, "',' or ']'");
        }
    }
    if (!accept(s, ','))
        accept(s, ';');
}

static scanner start_of(nw_job *job, nw_bytes file) {
    size_t mark = file.size >= 3 && memcmp(file.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    return (scanner){job, {file.data + mark, file.size - mark}, 1, 1};
}

bool nw_prototxt_recognizes(nw_job *job, nw_bytes file) {
    scanner s = start_of(job, file);
    return file.size < INT_MAX && is_letter(next(&s)) && *word(&s) && is_among(next(&s), ":{<['\"");
}

nw_prototxt *nw_prototxt_parse(nw_job *job, nw_bytes file) {
    scanner s = start_of(job, file);
    nw_prototxt *root = NW_NEW(job, nw_prototxt);
    root->job = job;
    while (next(&s) != END)
        parse_field(&s, root, 0, "a field");
    return root;
}
