/* The files of a report. They are gathered in memory and then written together, so that a failure
 * while building leaves the old report as it was. */
#pragma once

#include "bluff/error.h"

/* Paths within the report to GBytes. */
GHashTable *folder_new(void);

/* Takes the content. */
void folder_add(GHashTable *files, GBytes *content, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Makes the directory, or says why it cannot be written to. */
bool folder_prepare(const char *directory, bluff_error *err);

/* Writes the files, and removes those of an earlier report that are not among them. One that the
 * user has edited is moved aside instead. Refuses, before any change, to replace any other file. */
bool folder_write(GHashTable *files, const char *directory, bluff_error *err);
