# shellcheck shell=bash
# shellcheck source=tests/helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/../helpers.bash"

SOURCES=$ROOT/tests/launch

nvcc() { "$CUDA_ROOT/bin/nvcc" -w -L"$CUDA_LIB" "$@"; }
rescued_kernels() { sed -nE 's/^KERNEL\((\w+)\).*/\1/p' "$SOURCES/rescued.cu"; }
random_kernels() { "$PYTHON" "$SOURCES/random_kernels.py" "${RANDOM_SEED:-1}" "$1" >random.cu; }
