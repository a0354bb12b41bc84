#!/usr/bin/env bats
# Installs whose paths LD_PRELOAD cannot hold, and installs that are made of links.
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

UV=$ROOT/.deps/tools/bin/uv
MADE=$BATS_FILE_TMPDIR

setup_file() {
    make -s -C "$ROOT" install BUILD="$BUILD" PREFIX="$MADE/prefix"
    "$PYTHON" "$ROOT/scripts/wheel_backend.py" "$MADE/prefix" "$MADE" "linux_$(uname -m)"
}

# installed_in FOLDER: also keeps every place for a link inside the test's folder.
installed_in() {
    cp -r "$MADE/prefix" "$1"
    mkdir -p -m 755 home tmp
    export HOME=$WORK/home TMPDIR=$WORK/tmp
    unset XDG_CACHE_HOME XDG_RUNTIME_DIR
}

cache_in() { export XDG_CACHE_HOME=$WORK/$1; }

# A launcher that sets its own search path, leaves the folder, and closes what it inherited.
behind_launcher() {
    rm -f "$LOG"
    capture "$1" --log "$LOG" "$PYTHON" -c 'import os, subprocess, sys
subprocess.run(sys.argv[2], cwd="/", close_fds=True, env={**os.environ, "LD_LIBRARY_PATH": sys.argv[1]})' \
        "$LD_LIBRARY_PATH" "$PROGRAMS/sgemm_linked"
}

# works COMMAND
works() {
    behind_launcher "$1"
    has "$said" "error[handle.null]"
    lacks "$said" warning
    capture "$1" report "$LOG"
    has "$status $out" "1 1 error"
    capture "$1" report --html "$LOG"
    has "$out" "<style>"
    capture "$1" repro "$LOG"
    has "$out" "cublasSgemm_v2("
}

# links_under FOLDER: the command in "a b" preloads through a link there.
links_under() {
    capture "a b/bin/cuwhy" printenv LD_PRELOAD
    same "$status $err ${out%/*/libcuwhy.so}" "0  $WORK/$1/cuwhy-$EUID"
    same "$(realpath "$out")" "$WORK/a b/lib/libcuwhy.so"
}

uv() {
    [[ -x $UV ]] || skip "needs uv; scripts/setup fleet gets it"
    UV_OFFLINE=1 UV_NO_CONFIG=1 UV_CACHE_DIR=${UV_CACHE:-$WORK/cache} "$UV" --quiet "$@"
}

@test "a space, a colon or a dollar in the path survives a launcher" {
    local folder
    for folder in "my venv" "12:30" "\$LIB" "a; b:c"; do
        installed_in "$folder"
        works "./$folder/bin/cuwhy"
    done
    same "$(find home -type l | wc -l)" 4
}

@test "a plain path is preloaded as it is, and the search path is never changed" {
    installed_in plain
    capture plain/bin/cuwhy printenv LD_PRELOAD LD_LIBRARY_PATH
    same "$out" "$WORK/plain/lib/libcuwhy.so"$'\n'"$LD_LIBRARY_PATH"
    same "$(find home tmp -mindepth 1)" ""
    installed_in "a b"
    capture "a b/bin/cuwhy" "a b/bin/cuwhy" printenv LD_PRELOAD LD_LIBRARY_PATH
    same "$out" "$WORK/$(find home -type l)/libcuwhy.so"$'\n'"$LD_LIBRARY_PATH"
}

@test "the link goes in the first place that has a plain path" {
    installed_in "a b"
    mkdir -m 755 cache run "John Smith"
    XDG_CACHE_HOME=$WORK/cache links_under cache
    XDG_CACHE_HOME=cache links_under home/.cache
    HOME="$WORK/John Smith" XDG_RUNTIME_DIR=$WORK/run links_under run
    HOME=$WORK/absent links_under tmp
    same "$(find "John Smith" -mindepth 1)" ""
}

@test "ranks that start together share one link" {
    installed_in "a b"
    seq 32 | xargs -P 32 -I{} "a b/bin/cuwhy" printenv LD_PRELOAD >preloads 2>&1
    same "$(sort -u preloads)" "$WORK/$(find home tmp -type l)/libcuwhy.so"
}

@test "the link is not put where another user could replace it" {
    installed_in "a b"
    local own=shared/cuwhy-$EUID
    cache_in shared
    mkdir -m 1777 shared
    links_under shared
    chmod 777 "$own"
    links_under home/.cache
    chmod 755 "$own"
    chmod 777 shared
    links_under home/.cache
    mkdir -m 755 shared/below
    XDG_CACHE_HOME=$WORK/shared/below links_under home/.cache
    chmod 1777 shared
    ln -sfn "$WORK/tmp" "$own"/*
    links_under home/.cache
    rm -r "$own"
    ln -s "$WORK/tmp" "$own"
    links_under home/.cache
    same "$(find tmp -mindepth 1)" ""
}

@test "a folder that another user made first is not used" {
    installed_in "a b"
    cache_in shared
    mkdir -m 1777 shared
    links_under shared
    chown 65534 "shared/cuwhy-$EUID" || skip "needs root, to give a folder away"
    links_under home/.cache
}

@test "with no place for a link, a space gets a warning and a colon an error" {
    installed_in "a b"
    installed_in a:b
    rmdir home tmp
    capture "a b/bin/cuwhy" "$PROGRAMS/sgemm_linked"
    has "$said" "warning: LD_PRELOAD cannot hold the path of $WORK/a b/lib"
    has "$said" "error[handle.null]"
    capture a:b/bin/cuwhy true
    has "$status $err" "125 cuwhy: LD_PRELOAD cannot hold the path of $WORK/a:b/lib"
}

@test "uv installs a command that works, in each link mode" {
    local mode
    for mode in symlink hardlink copy; do
        uv venv --python "$PYTHON" "$mode"
        uv pip install --python "$mode" --link-mode "$mode" "$MADE"/cuwhy-*.whl
        works "$mode/bin/cuwhy"
    done
    [[ -L symlink/bin/cuwhy ]]
}

@test "a tool that uv links twice works, also from a cache with a space in its path" {
    cache_in .
    export UV_TOOL_DIR=$WORK/tools UV_TOOL_BIN_DIR=$WORK/bin
    UV_CACHE="$WORK/my cache" uv tool install --python "$PYTHON" --link-mode symlink "$MADE"/cuwhy-*.whl
    has "$(realpath bin/cuwhy)" "my cache"
    works bin/cuwhy
}

@test "a link to the command, as pipx makes, and a tree of links, as stow makes, work" {
    mkdir bin
    ln -s "$MADE/prefix/bin/cuwhy" bin/
    works bin/cuwhy
    cp -rs "$MADE/prefix" farm
    works farm/bin/cuwhy
}
