#pragma once

/* Prints at most one warning if cuwhy cannot intercept the program that execvp would run. */
void warn_of_blind_spots(const char *program);
