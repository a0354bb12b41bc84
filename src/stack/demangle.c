#include "stack/demangle.h"

#include "stack/demangle_rust.h"
#include "util/names.h"

#include <ctype.h>

enum { LONGEST_TEMPLATE_ARGUMENTS = 40 };

/* From libsupc++, linked in privately: __cxa_demangle without its malloc. */
int __gcclibcxx_demangle_callback(const char *symbol, void (*add)(const char *, size_t, void *),
                                  void *context);

static void add_piece(const char *piece, size_t length, void *text)
{
    text_bytes(text, piece, length);
}

bool is_mangled(const char *symbol)
{
    return starts_with(symbol, "_Z") || starts_with(symbol, "_R");
}

void demangle(const char *symbol, struct text *text)
{
    size_t start = text->length;
    if (demangle_rust(symbol, text))
        return;
    text->length = start;
    if (starts_with(symbol, "_Z") && __gcclibcxx_demangle_callback(symbol, add_piece, text) == 0)
        return;
    text->length = start;
    text_add(text, symbol);
}

/* The length of the group that `open` starts, minding only its own kind of bracket. */
static size_t enclosed_length(const char *open)
{
    int close = *open == '(' ? ')' : *open == '[' ? ']' : '}';
    size_t length = 1;
    for (int depth = 1; depth && open[length]; length++)
        depth += (open[length] == *open) - (open[length] == close);
    return length;
}

static size_t word_length(const char *at)
{
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) || at[length] == '_')
        length++;
    return length;
}

/* The length of an operator's name, such as "operator<<", or 0 if `at` starts with none. */
static size_t operator_length(const char *at)
{
    const char *sign = at + word_length(at);
    if (sign - at != strlen("operator") || !starts_with(at, "operator"))
        return 0;
    /* Longest first. Only signs with a bracket in them could be mistaken for something else. */
    static const char *const signs[] = {"<=>", "<<=", ">>=", "->*", "()", "[]", "<<",
                                        ">>",  "<=",  ">=",  "->",  "<",  ">"};
    for (size_t i = 0; i < COUNT(signs); i++)
        if (starts_with(sign, signs[i]))
            return sign - at + strlen(signs[i]);
    return sign - at;
}

/* The length of an expression's operator that looks like an angle bracket, or 0. The demangler
 * shields only a lone '>' with parentheses. */
static size_t comparison_length(const char *at)
{
    if (starts_with(at, "<<") || starts_with(at, "<=") || starts_with(at, ">=") ||
        starts_with(at, "->") || starts_with(at - 1, ")>>("))
        return 2;
    if (*at != '<')
        return 0;
    /* "N<(4)" compares, where "F<(char)4>" and "F<((N)>(4))>" are templates. */
    return at[-1] == ')' ||
           (at[1] == '(' && at[2] != '(' && strchr(",>", at[1 + enclosed_length(at + 1)]));
}

/* The length of the word, operator, enclosed group or single character at `at`. */
static size_t token_length(const char *at)
{
    if (strchr("([{", *at))
        return enclosed_length(at);
    size_t length = operator_length(at) ? operator_length(at) : word_length(at);
    return length ? length : 1;
}

static size_t template_arguments_length(const char *open)
{
    const char *at = open + 1;
    for (int depth = 1; depth && *at;) {
        size_t comparison = comparison_length(at);
        if (!comparison)
            depth += (*at == '<') - (*at == '>');
        at += comparison ? comparison : token_length(at);
    }
    return at - open;
}

static const char *after_qualifiers(const char *at)
{
    while (starts_with(at, " const") || starts_with(at, " volatile") || starts_with(at, " &"))
        at += 1 + word_length(at + 1) + strspn(at + 1, "&");
    return at;
}

/* The length of text to omit from a short name. "(*" starts a returned function pointer. */
static size_t omitted_length(const char *at)
{
    static const char anonymous[] = "(anonymous namespace)::";
    if (starts_with(at, anonymous))
        return strlen(anonymous);
    if (starts_with(at, "decltype (") || starts_with(at, "decltype(")) {
        size_t keyword = strcspn(at, "(");
        return keyword + enclosed_length(at + keyword);
    }
    if (starts_with(at, " [clone "))
        return strlen(at);
    if (starts_with(at, "(*") || starts_with(at, "(&"))
        return 2;
    return starts_with(at, "[abi:") ? enclosed_length(at) : 0;
}

void short_name(const char *demangled, struct text *text)
{
    size_t start = text->length;
    bool in_operator = false; /* whose name may hold spaces: "operator unsigned int" */
    for (const char *at = demangled; *at;) {
        if (omitted_length(at)) {
            at += omitted_length(at);
            continue;
        }
        size_t length = *at == '<' ? template_arguments_length(at) : token_length(at);
        in_operator = *at != '(' && (in_operator || operator_length(at));
        if (*at == '(') {
            /* Parameters end the name, unless something local to the function follows. */
            length = after_qualifiers(at + length) - at;
            if (!starts_with(at + length, "::"))
                return;
            text_add(text, "()");
        } else if (*at == ' ' && !in_operator) {
            text->length = start; /* what came before was the result type */
            text->data[start] = '\0';
        } else if (strchr("<{", *at) && length > LONGEST_TEMPLATE_ARGUMENTS) {
            text_add(text, *at == '<' ? "<...>" : "{lambda}");
        } else {
            text_bytes(text, at, length);
        }
        at += length;
    }
}
