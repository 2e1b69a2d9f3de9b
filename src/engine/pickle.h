/* Python's pickle format, read as a tree of data. Nothing that it names is looked up or called. */
#pragma once

#include "bluff/error.h"
#include <stdint.h>

typedef enum {
    PICKLE_NONE,
    PICKLE_INTEGER, /* Or a boolean. */
    PICKLE_NUMBER,  /* A float, or an integer of over 63 bits. Its value is not kept. */
    PICKLE_TEXT,
    PICKLE_NAME,      /* Of a class or function, as "module.name". */
    PICKLE_LIST,      /* Or a tuple. */
    PICKLE_DICT,      /* Its items are keys and values in turn. An OrderedDict is one too. */
    PICKLE_CALL,      /* `text` names the function, and the items are its arguments. */
    PICKLE_REFERENCE, /* To something outside the pickle, which the items describe. */
} pickle_kind;

/* A value may hold itself, so walk to a fixed depth only. */
typedef struct {
    pickle_kind kind;
    int64_t integer;
    char *text;
    GPtrArray *items;
} pickle_value;

/* Start it with all but `values` set. */
typedef struct {
    const char *next, *end;
    bool (*allows)(const char *name); /* A pickle with any other name is refused. */
    GPtrArray *values;
} pickle_reader;

/* Reads one pickle, and moves past it. The result lasts until the reader is cleared. */
const pickle_value *pickle_read(pickle_reader *self, bluff_error *err);
void pickle_reader_clear(pickle_reader *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(pickle_reader, pickle_reader_clear)

/* These take NULL for a value. An item that is absent or of another kind gives NULL. */
size_t pickle_length(const pickle_value *self);
const pickle_value *pickle_item(const pickle_value *self, size_t index, pickle_kind kind);

bool pickle_refuse_damaged(bluff_error *err);
