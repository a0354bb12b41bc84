/* The descriptor of cuFFT, which is watched at the level of statuses. */
#include "api/library.h"

/* Spelled out, so that cuwhy builds without cufft.h. */
static const struct status_row status_classes[] = {
    {7, STATUS_NOT_INITIALIZED}, /* CUFFT_SETUP_FAILED */
    {2, STATUS_NO_MEMORY},       /* CUFFT_ALLOC_FAILED */
    {4, STATUS_INVALID},         /* CUFFT_INVALID_VALUE */
    {1, STATUS_INVALID},         /* CUFFT_INVALID_PLAN */
    {3, STATUS_INVALID},         /* CUFFT_INVALID_TYPE */
    {8, STATUS_INVALID},         /* CUFFT_INVALID_SIZE */
    {16, STATUS_UNSUPPORTED},    /* CUFFT_NOT_SUPPORTED */
    {14, STATUS_UNSUPPORTED},    /* CUFFT_NOT_IMPLEMENTED */
    {6, STATUS_EXECUTION},       /* CUFFT_EXEC_FAILED */
    {5, STATUS_INTERNAL},        /* CUFFT_INTERNAL_ERROR */
    {0},
};

/* A plan is an int. The functions for several GPUs are given none, as theirs has no one context. */
static const struct handle_type handle_types[] = {
    {.name = "cufft", .parameter = "plan handle", .bound_to_context = true},
    {0},
};

const struct library_descriptor cufft_library = {
    .name = "cuFFT",
    .file_prefix = "libcufft",
    .statuses = enum_cufftResult_t,
    .status_classes = status_classes,
    .version_function = "cufftGetProperty",
    .wheel = "nvidia_cufft",
    .handle_types = handle_types,
    .closed_enums = {enum_cufftType_t},
};
