/* Prometheus's text format, and the file that node_exporter collects it from. */
#pragma once

#include "util/text.h"

struct textfile {
    struct text *body;
    const char *labels; /* of every sample */
    const char *family;
};

void textfile_label(struct text *labels, const char *name, const char *value);

/* A counter where the name ends in _total, and otherwise a gauge. */
void textfile_family(struct textfile *file, const char *name, const char *help);

/* The labels are names and values in turn, and then NULL. */
void textfile_sample(struct textfile *file, double value, ...) __attribute__((sentinel));

/* Replaces the file atomically. On failure, returns false and sets errno. */
bool textfile_replace(const char *path, const struct text *body);
