/* The opcodes are those of protocols 2 to 5, as Python's pickletools documents them. */
#include "pickle.h"
#include <string.h>

/* A tensor takes about 40 opcodes. */
enum { MAX_OPCODES = 4 * 1000 * 1000, MAX_TEXT_BYTES = 4096 };

typedef struct {
    pickle_reader *reader;
    GPtrArray *stack; /* A NULL is a mark. */
    GHashTable *memo;
    bluff_error *err;
} machine;

bool pickle_refuse_damaged(bluff_error *err)
{
    return bluff_refuse(err, "the file is cut short or damaged; download or save it again");
}

static bool damaged(const machine *self)
{
    return pickle_refuse_damaged(self->err);
}

static const char *take(machine *self, uint64_t size)
{
    pickle_reader *reader = self->reader;
    if (size > (uint64_t)(reader->end - reader->next))
        return NULL;
    reader->next += size;
    return reader->next - size;
}

static bool take_number(machine *self, size_t size, uint64_t *number)
{
    const char *bytes = take(self, size);
    *number = 0;
    if (bytes)
        memcpy(number, bytes, size);
    return bytes || damaged(self);
}

static void free_value(void *value)
{
    pickle_value *self = value;
    g_free(self->text);
    g_clear_pointer(&self->items, g_ptr_array_unref);
    g_free(self);
}

static pickle_value *push_new(machine *self, pickle_kind kind)
{
    pickle_value *value = g_new0(pickle_value, 1);
    value->kind = kind;
    g_ptr_array_add(self->reader->values, value);
    g_ptr_array_add(self->stack, value);
    return value;
}

/* NULL for a mark too. */
static pickle_value *top(const machine *self)
{
    return self->stack->len ? self->stack->pdata[self->stack->len - 1] : NULL;
}

static pickle_value *pop(machine *self, pickle_kind kind)
{
    return top(self) && top(self)->kind == kind
               ? g_ptr_array_remove_index(self->stack, self->stack->len - 1)
               : NULL;
}

static bool push_integer(machine *self, size_t size, bool is_signed)
{
    uint64_t bits;
    if (!take_number(self, size, &bits))
        return false;
    if (is_signed && size && size < sizeof bits && bits >> (8 * size - 1))
        bits |= UINT64_MAX << 8 * size;
    push_new(self, PICKLE_INTEGER)->integer = (int64_t)bits;
    return true;
}

static bool push_number(machine *self, size_t size)
{
    push_new(self, PICKLE_NUMBER);
    return take(self, size) || damaged(self);
}

static bool push_long(machine *self)
{
    uint64_t size;
    return take_number(self, 1, &size) &&
           (size <= sizeof(int64_t) ? push_integer(self, size, true) : push_number(self, size));
}

static bool push_text(machine *self, size_t size_bytes)
{
    uint64_t size;
    const char *text = take_number(self, size_bytes, &size) ? take(self, size) : NULL;
    if (!text || size > MAX_TEXT_BYTES || !g_utf8_validate_len(text, size, NULL))
        return damaged(self);
    push_new(self, PICKLE_TEXT)->text = g_strndup(text, size);
    return true;
}

static bool push_name(machine *self, const char *module, const char *name)
{
    if (!module || !name)
        return damaged(self);
    const char *whole = push_new(self, PICKLE_NAME)->text = g_strjoin(".", module, name, NULL);
    return self->reader->allows(whole) ||
           bluff_refuse(self->err,
                        "it asks for %.200s, which is no part of plain weights, and bluff runs "
                        "nothing from a checkpoint; if you trust the file, load it in PyTorch and "
                        "write it with save_pretrained",
                        whole);
}

static char *take_line(machine *self)
{
    const char *line = self->reader->next;
    const char *end = memchr(line, '\n', MIN(self->reader->end - line, MAX_TEXT_BYTES));
    if (!end || !g_utf8_validate_len(line, end - line, NULL))
        return NULL;
    self->reader->next = end + 1;
    return g_strndup(line, end - line);
}

static bool push_name_from_lines(machine *self)
{
    g_autofree char *module = take_line(self), *name = take_line(self);
    return push_name(self, module, name);
}

static bool push_name_from_stack(machine *self)
{
    const pickle_value *name = pop(self, PICKLE_TEXT), *module = pop(self, PICKLE_TEXT);
    return name && module ? push_name(self, module->text, name->text) : damaged(self);
}

enum { UP_TO_MARK = -1 };

/* Takes `count` values from the stack, in their order. */
static GPtrArray *pop_items(machine *self, int count)
{
    GPtrArray *stack = self->stack;
    guint first = stack->len;
    while (first > 0 && stack->pdata[first - 1] && (int)(stack->len - first) != count)
        first--;
    if (count == UP_TO_MARK ? first == 0 : (int)(stack->len - first) != count)
        return NULL;
    GPtrArray *items = g_ptr_array_sized_new(stack->len - first);
    for (guint i = first; i < stack->len; i++)
        g_ptr_array_add(items, stack->pdata[i]);
    g_ptr_array_set_size(stack, (int)first - (count == UP_TO_MARK));
    return items;
}

static bool push_group(machine *self, pickle_kind kind, int count)
{
    GPtrArray *items = pop_items(self, count);
    if (items)
        push_new(self, kind)->items = items;
    return items || damaged(self);
}

static bool extend(machine *self, pickle_kind kind, int count)
{
    g_autoptr(GPtrArray) items = pop_items(self, count);
    if (!items || !top(self) || top(self)->kind != kind || (kind == PICKLE_DICT && items->len % 2))
        return damaged(self);
    g_ptr_array_extend(top(self)->items, items, NULL, NULL);
    return true;
}

static bool push_call(machine *self)
{
    const pickle_value *arguments = pop(self, PICKLE_LIST), *function = pop(self, PICKLE_NAME);
    if (!arguments || !function)
        return damaged(self);
    if (g_str_equal(function->text, "collections.OrderedDict"))
        return pickle_length(arguments) ? damaged(self) : push_group(self, PICKLE_DICT, 0);
    pickle_value *call = push_new(self, PICKLE_CALL);
    call->text = g_strdup(function->text);
    call->items = g_ptr_array_ref(arguments->items);
    return true;
}

static bool push_reference(machine *self)
{
    const pickle_value *id = pop(self, PICKLE_LIST);
    if (id)
        push_new(self, PICKLE_REFERENCE)->items = g_ptr_array_ref(id->items);
    return id || damaged(self);
}

/* A state_dict has an attribute with the versions of its modules. */
static bool drop_attributes(machine *self)
{
    return (pop(self, PICKLE_DICT) && top(self) && top(self)->kind == PICKLE_DICT) || damaged(self);
}

/* Without `key_bytes`, the key is the next in order. */
static bool remember(machine *self, size_t key_bytes)
{
    uint64_t key = g_hash_table_size(self->memo);
    if (!top(self) || (key_bytes && !take_number(self, key_bytes, &key)))
        return damaged(self);
    g_hash_table_insert(self->memo, GSIZE_TO_POINTER(key), top(self));
    return true;
}

static bool recall(machine *self, size_t key_bytes)
{
    uint64_t key;
    if (!take_number(self, key_bytes, &key))
        return false;
    g_ptr_array_add(self->stack, g_hash_table_lookup(self->memo, GSIZE_TO_POINTER(key)));
    return top(self) || damaged(self);
}

static bool push_value(machine *self, guchar opcode)
{
    switch (opcode) {
    case 'N': /* NONE */
        push_new(self, PICKLE_NONE);
        return true;
    case 0x88: /* NEWTRUE */
    case 0x89: /* NEWFALSE */
        push_new(self, PICKLE_INTEGER)->integer = opcode == 0x88;
        return true;
    case 'K': /* BININT1 */
        return push_integer(self, 1, false);
    case 'M': /* BININT2 */
        return push_integer(self, 2, false);
    case 'J': /* BININT */
        return push_integer(self, 4, true);
    case 0x8a: /* LONG1 */
        return push_long(self);
    case 'G': /* BINFLOAT */
        return push_number(self, 8);
    case 0x8c: /* SHORT_BINUNICODE */
        return push_text(self, 1);
    case 'X': /* BINUNICODE */
        return push_text(self, 4);
    case 'c': /* GLOBAL */
        return push_name_from_lines(self);
    case 0x93: /* STACK_GLOBAL */
        return push_name_from_stack(self);
    case ')': /* EMPTY_TUPLE */
    case ']': /* EMPTY_LIST */
        return push_group(self, PICKLE_LIST, 0);
    case 0x85: /* TUPLE1 */
    case 0x86: /* TUPLE2 */
    case 0x87: /* TUPLE3 */
        return push_group(self, PICKLE_LIST, opcode - 0x84);
    case 't': /* TUPLE */
        return push_group(self, PICKLE_LIST, UP_TO_MARK);
    case '}': /* EMPTY_DICT */
        return push_group(self, PICKLE_DICT, 0);
    default:
        return bluff_refuse(self->err,
                            "its pickle has the opcode 0x%02x, which is no part of plain weights; "
                            "download it again, or write it with save_pretrained",
                            opcode);
    }
}

static bool step(machine *self, guchar opcode)
{
    switch (opcode) {
    case 0x80: /* PROTO */
        return take(self, 1) || damaged(self);
    case 0x95: /* FRAME */
        return take(self, 8) || damaged(self);
    case '(': /* MARK */
        g_ptr_array_add(self->stack, NULL);
        return true;
    case 'a': /* APPEND */
        return extend(self, PICKLE_LIST, 1);
    case 'e': /* APPENDS */
        return extend(self, PICKLE_LIST, UP_TO_MARK);
    case 's': /* SETITEM */
        return extend(self, PICKLE_DICT, 2);
    case 'u': /* SETITEMS */
        return extend(self, PICKLE_DICT, UP_TO_MARK);
    case 'R': /* REDUCE */
        return push_call(self);
    case 'Q': /* BINPERSID */
        return push_reference(self);
    case 'b': /* BUILD */
        return drop_attributes(self);
    case 0x94: /* MEMOIZE */
        return remember(self, 0);
    case 'q': /* BINPUT */
        return remember(self, 1);
    case 'r': /* LONG_BINPUT */
        return remember(self, 4);
    case 'h': /* BINGET */
        return recall(self, 1);
    case 'j': /* LONG_BINGET */
        return recall(self, 4);
    default:
        return push_value(self, opcode);
    }
}

const pickle_value *pickle_read(pickle_reader *self, bluff_error *err)
{
    if (!self->values)
        self->values = g_ptr_array_new_with_free_func(free_value);
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    g_autoptr(GHashTable) memo = g_hash_table_new(NULL, NULL);
    machine run = {self, stack, memo, err};
    const char *opcode;
    for (int count = 0; (opcode = take(&run, 1)) && *opcode != '.' && count < MAX_OPCODES; count++)
        if (!step(&run, *opcode))
            return NULL;
    if (opcode && *opcode == '.' && stack->len == 1 && top(&run))
        return top(&run);
    pickle_refuse_damaged(err);
    return NULL;
}

void pickle_reader_clear(pickle_reader *self)
{
    g_clear_pointer(&self->values, g_ptr_array_unref);
}

size_t pickle_length(const pickle_value *self)
{
    return self && self->items ? self->items->len : 0;
}

const pickle_value *pickle_item(const pickle_value *self, size_t index, pickle_kind kind)
{
    const pickle_value *item = index < pickle_length(self) ? self->items->pdata[index] : NULL;
    return item && item->kind == kind ? item : NULL;
}
