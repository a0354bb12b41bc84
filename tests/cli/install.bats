#!/usr/bin/env bats
# The wheel, the git URL, the tarball and make install. The first three are made from a copy of the
# source, which is deleted before any test runs.
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

TOOLCHAIN=${TOOLCHAIN:-$ROOT/.deps/glibc-2.28}
MADE=$BATS_FILE_TMPDIR
TARGET=$(uname -m)-conda-linux-gnu

can_build_portable() {
    [[ -f $TOOLCHAIN/complete ]] || { [[ $FLOOR != gpu ]] && command -v micromamba >/dev/null; }
}

needs_portable() { can_build_portable || skip "needs micromamba and a network, for glibc 2.28"; }
has_pip() { "$PYTHON" -m pip --version &>/dev/null; }
needs_pip() { has_pip || skip "needs pip"; }

# pip_in VENV ARGUMENT...: the system's pip, as a venv's own takes seconds to install.
pip_in() {
    [[ -d $1 ]] || "$PYTHON" -m venv --without-pip "$1"
    "$PYTHON" -m pip --quiet --no-cache-dir --python "$1/bin/python" "${@:2}"
}

can_install_from_git() {
    has_pip && command -v git >/dev/null && { [[ $FLOOR != gpu ]] || [[ $CUDA_ROOT != "$ROOT"/* ]]; }
}

setup_file() {
    local source=$MADE/source
    unset MAKEFLAGS PYTHONPATH
    mkdir "$source"
    cp -r "$ROOT"/{Makefile,README.md,pyproject.toml,LICENSE,NOTICE} \
        "$ROOT"/{docs,examples,include,scripts,src,tests} "$source"
    if can_install_from_git; then
        git -C "$source" init --quiet
        git -C "$source" add --all
        git -C "$source" -c user.name=test -c user.email=test commit --quiet --message source
        # Unoptimised, to save time: the build below is the one that is shipped.
        CFLAGS=-O0 pip_in "$MADE/from-git" install "git+file://$source"
    fi
    if can_build_portable; then
        make -s -j"$(nproc)" -C "$source" dist wheel BUILD=build TOOLCHAIN="$TOOLCHAIN" \
            CUDA_ROOT="$CUDA_ROOT"
        mv "$source"/build/dist/* "$MADE"
    fi
    rm -rf "$source"
}

# diagnoses PREFIX
diagnoses() {
    same "$(head -c 4 "$1/bin/cuwhy")" $'\177ELF'
    rm -f "$LOG"
    capture "$1/bin/cuwhy" --log "$LOG" "$PROGRAMS/sgemm_linked"
    has "$said" "error[handle.null]"
    has "$said" "call_linked sgemm.c:"
    capture "$1/bin/cuwhy" printenv LD_PRELOAD
    has "$out" "$(realpath "$1")/"
}

# works PREFIX
works() {
    diagnoses "$1"
    capture "$1/bin/cuwhy" report "$LOG"
    same "$status" 1
    has "$out" handle.null
    capture "$1/bin/cuwhy" repro "$LOG"
    has "$out" "cublasSgemm_v2("
}

files_in() { find "$1" ! -type d -printf '%P\n' | LC_ALL=C sort; }
unpack() { mkdir "$1" && tar -xf "$MADE"/cuwhy-*.tar.gz -C "$1" --strip-components=1; }
options_in() { grep -oE -- '--[a-z][a-z-]+' | sort -u; }
commands() { "$CUWHY" --help | sed -nE 's/^ {7}cuwhy ([a-z]+).*/\1/p'; }

@test "pip install of a git URL works" {
    can_install_from_git || skip "needs pip, git, and a toolkit or a network"
    works "$MADE/from-git"
    has "$(cat "$MADE"/from-git/lib/python*/site-packages/cuwhy-*.dist-info/WHEEL)" \
        "Tag: py3-none-linux_$(uname -m)"
}

@test "the wheel works in a venv, and pip uninstall removes all of it" {
    needs_portable
    needs_pip
    "$PYTHON" -m venv --without-pip venv
    local before
    before=$(files_in venv)
    pip_in venv install --no-index "$MADE"/cuwhy-*-py3-none-manylinux_2_28_"$(uname -m)".whl
    works venv
    pip_in venv uninstall --yes cuwhy
    same "$(files_in venv)" "$before"
    same "$(find venv -name '*cuwhy*')" ""
}

@test "the wheel works with --prefix and --target" {
    needs_portable
    needs_pip
    local install=(-m pip install --quiet --no-index --ignore-installed "$MADE"/cuwhy-*.whl)
    "$PYTHON" "${install[@]}" --prefix prefix
    works "$(dirname "$(find prefix -type d -name bin)")"
    "$PYTHON" "${install[@]}" --target target
    works target
}

@test "the wheel works with --user" {
    needs_portable
    needs_pip
    "$PYTHON" -c 'import site; exit(not site.ENABLE_USER_SITE)' || skip "this Python has no user site"
    PYTHONUSERBASE=$WORK/user PIP_BREAK_SYSTEM_PACKAGES=1 \
        "$PYTHON" -m pip install --quiet --no-index --ignore-installed --user "$MADE"/cuwhy-*.whl
    works user
}

@test "the tarball works wherever it is unpacked, and holds what make install writes" {
    needs_portable
    unpack "some place"
    XDG_CACHE_HOME=$WORK capture "some place/bin/cuwhy" "$PROGRAMS/sgemm_linked"
    has "$said" "error[handle.null]"
    mv "some place" moved
    works moved
    make -s -C "$ROOT" install BUILD="$BUILD" PREFIX="$WORK/installed"
    same "$(files_in moved)" "$(files_in installed)"
}

@test "the shipped binaries run on glibc 2.28: linked calls, dlsym, threads and the command" {
    needs_portable
    unpack old
    local glibc=$TOOLCHAIN/$TARGET/sysroot/lib64 loader way
    loader=$(echo "$glibc"/ld-linux-*)
    cat >calls.c <<'END'
#include "sgemm.c"
#include <gnu/libc-version.h>
int main(int count, char **arguments)
{
    puts(gnu_get_libc_version());
    fflush(stdout);
    void *library = dlopen("libcublas.so.13", RTLD_NOW);
    int (*get_version)(void *, int *) = dlsym(library, "cublasGetVersion_v2"), version;
    for (int i = 0; i < 2000; i++) /* enough to start the log's thread */
        get_version(NULL, &version);
    switch (*arguments[count - 1]) {
    case 'l': call_linked(); break;
    case 'd': call_default(); break;
    case 'n': call_next(); break;
    case 'h': call_sgemm(dlsym(library, "cublasSgemm_v2")); break;
    case 'v': call_sgemm(dlvsym(library, "cublasSgemm_v2", "libcublas.so.13")); break;
    }
    return dlerror() || dlsym(library, "absent") || !dlerror() || dlclose(library);
}
END
    "$TOOLCHAIN/bin/$TARGET-gcc" -g -D_GNU_SOURCE -I"$ROOT/tests/programs" \
        -isystem "$CUDA_ROOT/include" -o calls calls.c "$CUDA_LIB/libcublas.so.13" -ldl \
        -Wl,--dynamic-linker="$loader",--allow-shlib-undefined
    # The command looks beside /proc/self/exe, which here is the loader.
    cp "$loader" old/bin/loader
    local cuwhy=(env LD_LIBRARY_PATH="$glibc:$TOOLCHAIN/lib:$CUDA_LIB" old/bin/loader old/bin/cuwhy)
    for way in linked default next handle versioned; do
        rm -f "$LOG"
        capture "${cuwhy[@]}" --log "$LOG" --trace --metrics metrics.prom ./calls "$way"
        same "$status ${out%%$'\n'*}" "0 2.28"
        has "$said" "error[handle.null]: cublasSgemm"
        has "$said" "main calls.c:"
        same "$(log 'all_of("call") | map(select(.fn == "cublasSgemm_v2")) | length')" 1
        grep -q ^cuwhy_ metrics.prom
    done
    capture "${cuwhy[@]}" doctor --gpu sm_90 ./calls
    same "$status" 0
    has "$out" $'./calls\n  device code   none'
}

@test "a binary that needs a later glibc, another library or a folder is not shipped" {
    echo 'int main(void) { return 0; }' >empty.c
    cc -o empty empty.c -Wl,--no-as-needed -lstdc++ -Wl,-rpath,/opt/lib
    capture "$ROOT/scripts/check-portable" 2.1 empty
    same "$status" 1
    has "$err" "needs GLIBC_2."
    has "$err" "needs libstdc++.so.6"
    has "$err" "needs the folder /opt/lib"
}

@test "make install honours PREFIX and DESTDIR, and uninstall removes only its own" {
    local place=(-s -C "$ROOT" BUILD="$BUILD" DESTDIR="$WORK/the stage" PREFIX=/opt/tools)
    mkdir -p "the stage/opt/tools/bin"
    touch "the stage/opt/tools/bin/other"
    make "${place[@]}" install
    same "$(files_in "the stage/opt/tools" | grep -v ^lib/cuwhy/ | xargs)" "bin/cuwhy bin/other \
include/cuwhy.h lib/libcuwhy.so share/bash-completion/completions/cuwhy share/doc/cuwhy/LICENSE \
share/doc/cuwhy/NOTICE share/man/man1/cuwhy.1"
    diff -r -x __pycache__ "$BUILD/lib/cuwhy" "the stage/opt/tools/lib/cuwhy"
    make "${place[@]}" uninstall
    same "$(files_in "the stage")" opt/tools/bin/other
    same "$(find "the stage" -name '*cuwhy*')" ""
}

@test "the man page has the options and commands of --help, and every variable" {
    local page name
    has "$(commands | xargs)" "explain doctor report repro"
    has "$("$CUWHY" --help | grep -E '^ +--' | options_in)" --log
    page=$(sed 's/\\f[BIR]//g; s/\\-/-/g' "$ROOT/docs/cuwhy.1")
    same "$(sed -n '/^.SH OPTIONS/,/^.SH COMMANDS/p' <<<"$page" | options_in)" \
        "$("$CUWHY" --help | grep -E '^ +--' | options_in)"
    for name in $(commands); do
        has "$page" ".B $name"$'\n'
    done
    same "$(grep -oE 'CUWHY_[A-Z_]+' <<<"$page" | sort -u)" \
        "$(grep -oE 'CUWHY_[A-Z_]+' "$ROOT/src/util/options.c" | sort -u)"
}

@test "groff finds no fault in the man page" {
    command -v groff >/dev/null || skip "needs groff"
    same "$(groff -man -ww -z "$ROOT/docs/cuwhy.1" 2>&1)" ""
    has "$(cat "$ROOT/docs/cuwhy.1" - <<<.NOSUCHMACRO | groff -man -ww -z 2>&1)" NOSUCHMACRO
}

# completions WORD...: what is offered for the last word.
completions() {
    # shellcheck disable=SC2016
    bash -c 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _cuwhy "$1" "${@: -1}" "${@: -2:1}"; printf "%s\n" "${COMPREPLY[@]}"' \
        "$ROOT/scripts/completion.bash" "$CUWHY" "$@" | sort -u
}

@test "bash completes options, commands, rules and programs" {
    local name
    same "$(completions --)" "$("$CUWHY" --help | grep -E '^ +--' | options_in)"
    for name in $(commands); do
        completions "$name" | grep -qx "$name"
    done
    same "$(completions report --perf)" --perfetto
    same "$(completions doctor --g)" --gpu
    same "$(completions explain handle.nu)" handle.null
    same "$(completions --fix printen)" printenv
    same "$(completions --fix = pad --log a.jsonl printen)" printenv
    same "$(completions --inject cublasSgemm : status = 13 --che)" --check
    same "$(completions --log printen)" ""
    same "$(completions ./app --che)" ""
}
