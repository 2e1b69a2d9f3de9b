/* The HDF5 file, as tables of records. It is written once, from start to end, and then only read.
 */
#pragma once

#include "bluff/error.h"
#include "schema.h"

typedef struct file_reader file_reader;

/* Refuses a file that is not bluff's, or that a later version wrote. */
file_reader *file_reader_open(const char *path, bluff_error *err);
size_t file_reader_rows(const file_reader *self, table_id table);

/* Reads just the heads of `count` rows, into an array of them. */
bool file_reader_heads(file_reader *self, table_id table, size_t first, size_t count, void *heads,
                       bluff_error *err);

/* Reads `count` values of the column at `offset` in the table's head. */
bool file_reader_column(file_reader *self, table_id table, size_t offset, size_t first,
                        size_t count, void *values, bluff_error *err);

/* Fails, saying that the table cannot be read. */
bool file_reader_damaged(const file_reader *self, table_id table, bluff_error *err);

/* Appends a row to `out`. Rows near recent ones are cheap. */
bool file_reader_record(file_reader *self, table_id table, size_t row, GByteArray *out,
                        bluff_error *err);

/* One text of a row, without reading its others, for g_free. NULL if it cannot be read. */
char *file_reader_text(file_reader *self, table_id table, int column, size_t row);
void file_reader_close(file_reader *self);

typedef struct file_writer file_writer;

/* A writer remembers any failure, for file_writer_close to report. */
file_writer *file_writer_open(const char *path);
void file_writer_append(file_writer *self, table_id table, bluff_reader record);
bool file_writer_close(file_writer *self, bluff_error *err);
