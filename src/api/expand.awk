# Expands libraries.txt, enums.txt and signatures.txt, in that order. -v part= chooses the output:
#   table     C initialisers. Names are offsets into one string, so that loading relocates nothing
#   sizes     a header with the tables' sizes, and a number for each library and enum
#   exports   an assembler line for each exported stub
#   versions  the linker's version script
# -v processor= names the calling convention.

function offset_of(name) {
    if (!(name in offsets)) {
        offsets[name] = names_size + 0
        names_size += length(name) + 1
        longest_name = length(name) > longest_name ? length(name) : longest_name
        names = names "    \"" name "\\0\"\n"
    }
    return offsets[name]
}

# The fields of a struct type.
function type_of(spelling,    constant, depth) {
    if (spelling in enum_number)
        return "{KIND_ENUM, 0, 0, " enum_number[spelling] "}"
    constant = sub(/^const\./, "", spelling)
    depth = gsub(/\*/, "", spelling)
    return "{KIND_" toupper(spelling) ", " depth ", " constant ", 0}"
}

# Where the calling convention puts the next argument, as a word of struct frame.
function word_of(spelling,    size) {
    size = spelling == "c64" || spelling == "dim3" || (spelling == "c32" && aarch64) ? 2 : 1
    if (spelling ~ /^[fc](32|64)$/) {
        if ((floats += size) > 4) {
            print $2 " has more floating-point arguments than a frame holds" > "/dev/stderr"
            exit 1
        }
        return "FRAME_FLOATS + " floats - size
    }
    if (integers + size <= integer_registers)
        return "FRAME_INTEGERS + " (integers += size) - size
    # A register that a dim3 passed over goes to a later argument only on x86-64.
    if (aarch64)
        integers = integer_registers
    return "FRAME_STACK + " (stack += size) - size
}

# Whether this row's function takes or returns a floating-point number by value.
function has_floats() {
    return $0 ~ /[ :][fc](32|64)( |$)/
}

# The fields of a struct function that column 3 gives: a role, then settings and flags.
function traits_of(column,    trait, count, i, pair, fields, flags) {
    count = split(column, trait, ",")
    for (i = 2; i <= count; i++) {
        split(trait[i], pair, "=")
        if (pair[1] == "family")
            fields = fields ", .family = FAMILY_" pair[2]
        else if (pair[1] == "handle")
            fields = fields ", .handle_type = " offset_of(pair[2])
        else if (pair[1] == "object")
            fields = fields ", .object = OBJECT_" toupper(pair[2])
        else if (pair[1] == "type")
            fields = fields ", .data_type = CUDA_" pair[2]
        else if (pair[1] == "since")
            fields = fields ", .since = " pair[2]
        else
            flags = flags " | FLAG_" toupper(trait[i])
    }
    return ".role = ROLE_" toupper(trait[1]) fields ", .flags = " (has_floats() ? "FLAG_FLOATS" : "0") flags
}

function print_table(    i) {
    print "#include \"api/families.h\"\n#include \"api/library.h\"\n#include <library_types.h>"
    print "const char api_names[" names_size " + API_NAME_SPAN] =\n" names "    ;"
    print "_Static_assert(" longest_parameter " <= API_NAME_SPAN && " longest_name \
        " <= API_NAME_LIMIT, \"a name is too long\");"
    print "_Static_assert(" integer_registers " == INTEGER_REGISTERS, \"made for another processor\");"
    print "_Static_assert(FRAME_STACK + " deepest_stack " <= FRAME_LIMIT, \"raise FRAME_LIMIT\");"
    print "const struct constant api_constants[] = {\n" constants "    {0}};"
    print "const struct parameter api_parameters[] = {"
    for (i = 0; i < parameter_count; i++)
        print parameter[i]
    print "};\nconst struct function api_functions[] = {"
    for (i = 0; i < function_count; i++)
        print functions[i]
    print "};\nconst char *const api_symbol_versions[][VERSIONS_PER_LIBRARY] = {"
    for (i = 0; i < library_count; i++)
        print "    {" quoted_versions[library[i]] "},"
    print "};\nconst struct library_descriptor *const libraries[] = {"
    for (i = 0; i < library_count; i++)
        print "    &" library[i] "_library,"
    print "};"
}

function print_sizes(    i, name) {
    print "#pragma once\n#define FUNCTION_COUNT " function_count "\n#define VERSIONS_PER_LIBRARY " most_versions
    print "#ifndef __ASSEMBLER__\nenum library {"
    for (i = 0; i < library_count; i++)
        print "    LIBRARY_" toupper(library[i]) ","
    print "    LIBRARY_COUNT\n};"
    for (i = 0; i < library_count; i++)
        print "extern const struct library_descriptor " library[i] "_library;"
    for (name in enum_number)
        print "enum { enum_" name " = " enum_number[name] " };"
    print "#endif"
}

BEGIN {
    aarch64 = processor == "aarch64"
    integer_registers = aarch64 ? 8 : 6
    offset_of("")  # so that offset 0 can end a list
    # A reference with no version binds to the first node, so that one is empty.
    if (part == "versions")
        print "CUWHY {};"
}

/^#/ { next }

FILENAME ~ /libraries.txt$/ {
    library[library_count++] = $1
    quoted_versions[$1] = NF == 1 ? "0" : ""
    most_versions = NF - 1 > most_versions ? NF - 1 : most_versions
    for (i = 2; i <= NF; i++) {
        version[$1, i - 2] = $i
        quoted_versions[$1] = quoted_versions[$1] "\"" $i "\", "
        if (part == "versions")
            print $i " {};"
    }
    next
}

FILENAME ~ /enums.txt$/ {
    if (!($1 in enum_number))
        enum_number[$1] = ++enum_count
    constants = constants "    {" enum_number[$1] ", " offset_of($3) ", " $2 "},\n"
    next
}

part == "exports" {
    for (i = 0; ($1, i) in version; i++)
        print "export " $2 ", " version[$1, i] ", " function_count + 0 ", " i ", " has_floats()
}

{
    floats = integers = stack = 0
    for (i = 5; i <= NF; i++) {
        split($i, field, ":")
        parameter[parameter_count++] = \
            "    {" offset_of(field[1]) ", " length(field[1]) ", " word_of(field[2]) ", " \
            type_of(field[2]) "},"
        longest_parameter = length(field[1]) > longest_parameter ? length(field[1]) : longest_parameter
    }
    deepest_stack = stack > deepest_stack ? stack : deepest_stack
    functions[function_count++] = "    {" offset_of($2) ", " parameter_count - (NF - 4) ", " NF - 4 ", " \
        stack ", LIBRARY_" toupper($1) ", " type_of($4) ", " traits_of($3) "},"
}

END {
    if (part == "table")
        print_table()
    if (part == "sizes")
        print_sizes()
}
