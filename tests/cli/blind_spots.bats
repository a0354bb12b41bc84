#!/usr/bin/env bats
# The command's warnings about programs that it cannot see into.
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

# program NAME CC_ARGUMENT...: prints whether it gained privileges and has cuwhy, and exits 7.
program() {
    mkdir -p "$(dirname "$1")"
    cat >main.c <<'END'
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
int main(void)
{
    char line[8192];
    int seen = 0;
    for (FILE *maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof line, maps);)
        seen |= !!strstr(line, "libcuwhy.so");
    printf("secure=%lu seen=%d", getauxval(AT_SECURE), seen);
    return 7;
}
END
    cc -o "$1" main.c "${@:2}"
}

script() { printf '#!%s\n' "$2" >"$1" && chmod +x "$1"; }

# warns TEXT PROGRAM: in one line, and the program still runs.
warns() {
    capture "$CUWHY" "$2"
    same "$status $(wc -l <<<"$err")" "7 1"
    has "$err" "cuwhy: warning: $1"
}

# blind TEXT PROGRAM: the warning is true, as the library is indeed not loaded.
blind() {
    warns "$@"
    has "$out" seen=0
}

# Silence is right only where the library is loaded.
silent() {
    capture "$CUWHY" "$@"
    same "$status $err" "7 "
    has "$out" seen=1
}

@test "a static program gets a warning, and a dynamic one none, even through the loader" {
    program static -static
    program static-pie -static-pie
    program dynamic
    blind "./static is linked statically" ./static
    blind "./static-pie is linked statically" ./static-pie
    silent ./dynamic
    silent "$(readelf -l dynamic | sed -nE 's/.*interpreter: (.*)]/\1/p')" ./dynamic
}

@test "the program that is judged is the one that execvp finds" {
    program static/tool -static
    program dynamic/tool
    mkdir -p folder/tool unrunnable
    install -m 644 dynamic/tool unrunnable/tool
    PATH=absent:folder:unrunnable:static:dynamic:$PATH blind "static/tool is linked" tool
    PATH=dynamic:static:$PATH silent tool
    cd static
    PATH=absent::$PATH blind "tool is linked" tool
}

@test "a script is judged by its interpreter" {
    program bin/static -static
    script direct " $WORK/bin/static -x"
    script nested ./direct
    script through-env "/usr/bin/env static"
    blind "$WORK/bin/static is linked" ./direct
    blind "$WORK/bin/static is linked" ./nested
    PATH=$WORK/bin:$PATH blind "$WORK/bin/static is linked" ./through-env
    program dynamic
    script plain ./dynamic
    chmod 4755 plain
    silent ./plain
}

@test "a looping, empty or damaged program gets no warning" {
    program static -static
    script loop ./loop
    script bare ""
    head -c 100 static >short
    touch empty
    chmod +x short empty
    script sound ./static
    blind "./static is linked" ./sound
    for name in loop bare short empty; do
        capture "$CUWHY" "./$name"
        lacks "$err" warning
        ((status < 128))
    done
}

@test "a setuid or setgid program gets a warning where it really gains privileges" {
    program own
    chmod 6755 own
    silent ./own
    cp own setuid
    cp own setgid
    chown 65534 setuid && chgrp 65534 setgid || skip "needs root, to give a file away"
    chmod 4755 setuid
    chmod 2755 setgid
    capture ./setuid
    [[ $out == secure=1* ]] || skip "the setuid bit has no effect here"
    blind "./setuid is setuid" ./setuid
    blind "./setgid is setgid" ./setgid
    # With no_new_privs the bits do nothing, and the loader preloads.
    capture "$PYTHON" -c 'import ctypes, os, sys
ctypes.CDLL(None).prctl(38, *map(ctypes.c_ulong, (1, 0, 0, 0)))
os.execv(sys.argv[1], sys.argv[1:])' "$CUWHY" ./setuid
    same "$status $out $err" "7 secure=0 seen=1 "
}

@test "a program with cuBLAS linked in gets a warning, and one that links the shared one none" {
    objcopy -O binary -j .rodata "$(echo "$CUDA_LIB"/libcublas.so.??)" rodata
    printf '%s\n' '.section .note.GNU-stack,""' '.section .nv_fatbin,"a"' '.quad 0' >kernels.s
    printf '%s\n' '.section .note.GNU-stack,""' '.section .rodata' '.incbin "rodata"' >cublas.s
    program embeds kernels.s cublas.s
    program links kernels.s -Wl,--no-as-needed "$BUILD/tests/fake/libcublas.so.13" \
        -Wl,--disable-new-dtags,-rpath,"$BUILD/tests/fake"
    warns "./embeds has cuBLAS linked in statically" ./embeds
    silent ./links
}
