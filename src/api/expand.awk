# Expands enums.txt and signatures.txt, in that order, into C initialisers (-v part=table) or one
# assembler line for each exported wrapper (-v part=exports). Names become offsets into one string,
# so that loading the library relocates nothing. -v processor= names the calling convention.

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

BEGIN {
    aarch64 = processor == "aarch64"
    integer_registers = aarch64 ? 8 : 6
    offset_of("")  # so that offset 0 can end a list
    versions["cublas"] = "libcublas.so.11 libcublas.so.12 libcublas.so.13"
    versions["cublasLt"] = "libcublasLt.so.11 libcublasLt.so.12 libcublasLt.so.13"
    versions["cusolver"] = "libcusolver.so.10 libcusolver.so.11 libcusolver.so.12"
    versions["cudart"] = "libcudart.so.11.0 libcudart.so.12 libcudart.so.13"
    # The driver's symbols have no versions, and so cannot be exported safely: see interpose/got_patching.h.
}

/^#/ { next }

FNR == NR {
    if (!($1 in enum_number))
        enum_number[$1] = enum_count++
    constants = constants "    {" enum_number[$1] ", " offset_of($3) ", " $2 "},\n"
    next
}

part == "exports" {
    count = split(versions[$1], version, " ")
    for (i = 1; i <= count; i++)
        print "export " $2 ", " version[i] ", " function_count + 0 ", " i - 1
    function_count++
    next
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
        stack ", LIBRARY_" toupper($1) ", " $3 ", " type_of($4) "},"
}

END {
    if (part == "exports")
        exit
    print "#include \"api/table.h\""
    print "const char api_names[" names_size " + API_NAME_SPAN] =\n" names "    ;"
    print "_Static_assert(" longest_parameter " <= API_NAME_SPAN && " longest_name \
        " <= API_NAME_LIMIT, \"a name is too long\");"
    print "const struct constant api_constants[] = {\n" constants "    {0}};"
    print "const struct parameter api_parameters[] = {"
    for (i = 0; i < parameter_count; i++)
        print parameter[i]
    print "};\nconst struct function api_functions[] = {"
    for (i = 0; i < function_count; i++)
        print functions[i]
    print "};\nconst unsigned api_function_count = " function_count ";"
    print "_Static_assert(" function_count " <= FUNCTION_LIMIT, \"raise FUNCTION_LIMIT\");"
    print "_Static_assert(" integer_registers " == INTEGER_REGISTERS, \"made for another processor\");"
    print "_Static_assert(FRAME_STACK + " deepest_stack " <= FRAME_LIMIT, \"raise FRAME_LIMIT\");"
    for (name in enum_number)
        print "const uint8_t enum_" name " = " enum_number[name] ";"
    print "const char *const api_symbol_versions[][VERSIONS_PER_LIBRARY] = {"
    for (library in versions) {
        list = versions[library]
        gsub(/ /, "\", \"", list)
        print "    [LIBRARY_" toupper(library) "] = {\"" list "\"},"
    }
    print "};"
}
