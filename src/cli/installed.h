#pragma once

#include "util/text.h"

/* Adds the real path of the folder with libcuwhy.so and cuwhy/, which is found relative to the
 * command. Exits with 125 where `needed` is not in it. */
void find_installed_folder(const char *needed, struct text *folder);
