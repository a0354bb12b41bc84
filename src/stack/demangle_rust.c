#include "stack/demangle_rust.h"

#include "util/names.h"
#include "util/numbers.h"

#include <ctype.h>
#include <stdlib.h>

/* Back references can make a short symbol stand for a huge name. */
enum { STEP_LIMIT = 4096, DEPTH_LIMIT = 64 };

struct parser {
    const char *start, *at;
    struct text *text;
    unsigned skipping; /* inside what is read but not shown */
    unsigned steps, depth;
    bool failed;
};

struct identifier {
    const char *name;
    size_t length;
};

static bool take(struct parser *parser, char letter)
{
    bool there = *parser->at == letter;
    parser->at += there;
    return there;
}

static char next(struct parser *parser)
{
    parser->failed |= !*parser->at;
    return (char)(parser->failed ? '\0' : *parser->at++);
}

static void show(struct parser *parser, const char *string)
{
    if (!parser->skipping)
        text_add(parser->text, string);
}

static struct identifier take_counted(struct parser *parser, bool has_separator)
{
    int64_t length = take(parser, '0') ? 0 : take_decimal(&parser->at);
    if (has_separator)
        take(parser, '_');
    parser->failed |= length < 0 || strnlen(parser->at, (size_t)length) < (size_t)length;
    struct identifier identifier = {parser->at, parser->failed ? 0 : (size_t)length};
    parser->at += identifier.length;
    return identifier;
}

/* "$LT$" and "$u7b$". Returns the length of the escape, or 0 where `at` starts none. */
static size_t add_escape(struct text *text, const char *at)
{
    static const char *const escapes[] = {"$SP$@", "$BP$*", "$RF$&", "$LT$<",
                                          "$GT$>", "$LP$(", "$RP$)", "$C$,"};
    for (size_t i = 0; i < COUNT(escapes); i++) {
        size_t length = strlen(escapes[i]) - 1;
        if (strncmp(at, escapes[i], length) == 0) {
            text_char(text, escapes[i][length]);
            return length;
        }
    }
    char *end = NULL;
    long code = starts_with(at, "$u") ? strtol(at + 2, &end, 16) : 0;
    if (code < ' ' || code > '~' || *end != '$')
        return 0;
    text_char(text, (char)code);
    return (size_t)(end + 1 - at);
}

static void add_legacy_part(struct text *text, struct identifier part)
{
    const char *end = part.name + part.length;
    for (const char *at = part.name + starts_with(part.name, "_$"); at < end;) {
        size_t length = add_escape(text, at);
        if (!length) {
            length = starts_with(at, "..") ? 2 : 1;
            text_bytes(text, length == 2 ? "::" : at, length);
        }
        at += length;
    }
}

static bool is_hash(struct identifier part)
{
    return part.length == 17 && *part.name == 'h' &&
           strspn(part.name + 1, "0123456789abcdef") >= 16;
}

static bool legacy_path(struct parser *parser)
{
    for (const char *joint = "";; joint = "::") {
        struct identifier part = take_counted(parser, false);
        if (!part.length)
            return false;
        if (*parser->at == 'E')
            return *joint && is_hash(part);
        show(parser, joint);
        add_legacy_part(parser->text, part);
    }
}

/* The grammar of v0 follows, in the words of Rust's RFC 2603. It is recursive, to DEPTH_LIMIT. */
// NOLINTBEGIN(misc-no-recursion)
typedef void production(struct parser *parser);
static production path, type, constant;

static uint64_t base_62_number(struct parser *parser)
{
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    uint64_t value = 0;
    if (take(parser, '_'))
        return 0;
    while (!parser->failed && !take(parser, '_')) {
        const char *digit = strchr(digits, next(parser));
        parser->failed |= !digit;
        value = value * 62 + (digit ? (uint64_t)(digit - digits) : 0);
    }
    return value + 1;
}

static void skip_tagged_number(struct parser *parser, char tag)
{
    if (take(parser, tag))
        base_62_number(parser);
}

/* Punycode is shown as it is. */
static void identifier(struct parser *parser)
{
    skip_tagged_number(parser, 's');
    take(parser, 'u');
    struct identifier found = take_counted(parser, true);
    if (!parser->skipping)
        text_bytes(parser->text, found.name, found.length);
}

static void descend(struct parser *parser, production *parse)
{
    parser->failed |= ++parser->steps > STEP_LIMIT || parser->depth == DEPTH_LIMIT;
    parser->depth++;
    if (!parser->failed)
        parse(parser);
    parser->depth--;
}

static void skip(struct parser *parser, production *parse)
{
    parser->skipping++;
    descend(parser, parse);
    parser->skipping--;
}

static void list(struct parser *parser, production *parse, const char *separator)
{
    for (const char *joint = ""; !parser->failed && !take(parser, 'E'); joint = separator) {
        show(parser, joint);
        descend(parser, parse);
    }
}

static void backref(struct parser *parser, production *parse)
{
    uint64_t here = (uint64_t)(parser->at - parser->start), there = base_62_number(parser);
    const char *after = parser->at;
    parser->failed |= there >= here;
    if (parser->failed || parser->skipping)
        return;
    parser->at = parser->start + there;
    descend(parser, parse);
    parser->at = after;
}

static void generic_argument(struct parser *parser)
{
    if (take(parser, 'L'))
        base_62_number(parser);
    else
        descend(parser, take(parser, 'K') ? constant : type);
}

static void generic_arguments(struct parser *parser)
{
    list(parser, generic_argument, "");
}

static void nested_path(struct parser *parser)
{
    char namespace = next(parser);
    descend(parser, path);
    if (islower((unsigned char)namespace)) {
        show(parser, "::");
        identifier(parser);
    } else {
        show(parser, namespace == 'C' ? "::{closure}" : "::{shim}");
        skip(parser, identifier);
    }
}

static void path(struct parser *parser)
{
    char tag = next(parser);
    if (tag == 'C') {
        identifier(parser);
    } else if (tag == 'N') {
        nested_path(parser);
    } else if (tag == 'I') {
        descend(parser, path);
        skip(parser, generic_arguments);
    } else if (tag == 'B') {
        backref(parser, path);
    } else if (tag == 'M' || tag == 'X' || tag == 'Y') {
        if (tag != 'Y') {
            skip_tagged_number(parser, 's');
            skip(parser, path);
        }
        show(parser, "<");
        descend(parser, type);
        if (tag != 'M') {
            show(parser, " as ");
            descend(parser, path);
        }
        show(parser, ">");
    } else {
        parser->failed = true;
    }
}

/* Those of the basic types, which are all that stable Rust allows. */
static void constant(struct parser *parser)
{
    char tag = next(parser);
    if (tag == 'B')
        backref(parser, constant);
    else if (tag != 'p')
        while (!parser->failed && next(parser) != '_')
            continue;
}

static void function_signature(struct parser *parser)
{
    skip_tagged_number(parser, 'G');
    take(parser, 'U');
    if (take(parser, 'K') && !take(parser, 'C'))
        identifier(parser);
    list(parser, type, ", ");
    descend(parser, type);
}

static void dyn_trait(struct parser *parser)
{
    descend(parser, path);
    while (!parser->failed && take(parser, 'p')) {
        skip(parser, identifier);
        skip(parser, type);
    }
}

static void pointer_type(struct parser *parser, char tag)
{
    skip_tagged_number(parser, 'L');
    show(parser, tag == 'R' ? "&" : tag == 'Q' ? "&mut " : tag == 'P' ? "*const " : "*mut ");
    descend(parser, type);
}

static void type(struct parser *parser)
{
    static const char *const basic[26] = {"i8",   "bool",  "char",  "f64", "str", "f32", "",
                                          "u8",   "isize", "usize", "",    "i32", "u32", "i128",
                                          "u128", "_",     "",      "",    "i16", "u16", "()",
                                          "...",  "",      "i64",   "u64", "!"};
    char tag = next(parser);
    if (tag >= 'a' && tag <= 'z') {
        show(parser, basic[tag - 'a']);
    } else if (tag == 'R' || tag == 'Q' || tag == 'P' || tag == 'O') {
        pointer_type(parser, tag);
    } else if (tag == 'A' || tag == 'S') {
        show(parser, "[");
        descend(parser, type);
        if (tag == 'A')
            skip(parser, constant);
        show(parser, tag == 'A' ? "; _]" : "]");
    } else if (tag == 'T') {
        show(parser, "(");
        list(parser, type, ", ");
        show(parser, ")");
    } else if (tag == 'F') {
        show(parser, "fn");
        skip(parser, function_signature);
    } else if (tag == 'D') {
        show(parser, "dyn ");
        skip_tagged_number(parser, 'G');
        list(parser, dyn_trait, " + ");
        skip_tagged_number(parser, 'L');
    } else if (tag == 'B') {
        backref(parser, type);
    } else if (tag) {
        parser->at--;
        path(parser);
    }
}
// NOLINTEND(misc-no-recursion)

bool demangle_rust(const char *symbol, struct text *text)
{
    if (starts_with(symbol, "_ZN"))
        return legacy_path(&(struct parser){.at = symbol + strlen("_ZN"), .text = text});
    if (!starts_with(symbol, "_R"))
        return false;
    struct parser parser = {symbol + strlen("_R"), symbol + strlen("_R"), .text = text};
    path(&parser);
    return !parser.failed;
}
