/* From a stream of bytes to its lines, and their documents. */
#include "record.h"
#include "stream.h"
#include <inttypes.h>

/* A read fits a core's cache beside the tables of the counting. */
enum { READ_BYTES = 128 << 10, LONGEST_LINE = 1 << 30 };

struct bluff_documents {
    const bluff_corpus_file *file;
    byte_stream *stream;
    char *buffer;
    size_t capacity, next, filled; /* What is unread lies from `next` to `filled`. */
    uint64_t offset, end;          /* Of `next` and of the range, in the file. */
    uint64_t line;                 /* The last one's number, if the range starts the file. */
    bool starts_file, is_drained;
};

/* A CR alone ends a line too, as in Python. One that is the last byte read must wait for the next.
 */
static void turn_lone_returns(char *at, const char *end)
{
    for (; (at = memchr(at, '\r', end - at)) && at + 1 < end; at++)
        if (at[1] != '\n')
            *at = '\n';
}

static bool refill(bluff_documents *self, bluff_error *err)
{
    size_t kept = self->filled - self->next;
    if (kept > LONGEST_LINE)
        return bluff_refuse(err,
                            "%s: the line at byte %" PRIu64 " is over %d MiB long; put each "
                            "document on a line of its own",
                            self->file->path, self->offset, LONGEST_LINE >> 20);
    if (self->next)
        memmove(self->buffer, self->buffer + self->next, kept);
    if (kept + READ_BYTES > self->capacity) {
        self->capacity = MIN(2 * kept + READ_BYTES, LONGEST_LINE) + READ_BYTES;
        self->buffer = g_realloc(self->buffer, self->capacity + BLUFF_DOCUMENT_PADDING);
    }
    ssize_t got = stream_read(self->stream, self->buffer + kept, READ_BYTES, err);
    self->next = 0;
    self->filled = kept + MAX(got, 0);
    self->is_drained = got <= 0;
    memset(self->buffer + self->filled, 0, BLUFF_DOCUMENT_PADDING);
    turn_lone_returns(self->buffer + kept - (kept > 0), self->buffer + self->filled);
    return got >= 0;
}

static void advance(bluff_documents *self, size_t size)
{
    self->next += size;
    self->offset += size;
}

/* The line that is under way belongs to the range before, and may run past this one's end. */
static bool skip_line(bluff_documents *self, bluff_error *err)
{
    while (!self->is_drained && self->offset < self->end) {
        if (!refill(self, err))
            return false;
        const char *found = memchr(self->buffer, '\n', self->filled);
        size_t waiting = !self->is_drained && self->buffer[self->filled - 1] == '\r';
        advance(self, found ? (size_t)(found + 1 - self->buffer) : self->filled - waiting);
        if (found)
            break;
    }
    return true;
}

bluff_documents *bluff_documents_open_range(const bluff_corpus_file *file, uint64_t start,
                                            uint64_t end, bluff_error *err)
{
    g_autoptr(bluff_documents) self = g_new(bluff_documents, 1);
    /* A line starts at `start` if the byte before it ends one. */
    *self = (bluff_documents){file, .offset = start - (start > 0), end, .starts_file = !start};
    if (!(self->stream = stream_open(file, self->offset, err)) ||
        !(start ? skip_line(self, err) : refill(self, err)))
        return NULL;
    return g_steal_pointer(&self);
}

bluff_documents *bluff_documents_open(const bluff_corpus_file *file, bluff_error *err)
{
    return bluff_documents_open_range(file, 0, UINT64_MAX, err);
}

/* Ends the line with a NUL in place of its line break. */
static char *take_line(bluff_documents *self, size_t *size, bluff_error *err)
{
    char *found = NULL;
    for (size_t searched = 0;;) {
        *size = self->filled - self->next;
        found = memchr(self->buffer + self->next + searched, '\n', *size - searched);
        if (found || self->is_drained)
            break;
        searched = *size - (*size > 0); /* The last byte may turn out to end the line. */
        if (!refill(self, err))
            return NULL;
    }
    char *line = self->buffer + self->next;
    *size = found ? (size_t)(found - line) : *size;
    advance(self, *size + (found != NULL));
    self->line++;
    *size -= *size && line[*size - 1] == '\r';
    line[*size] = '\0';
    return line;
}

static bool refuse_line(const bluff_documents *self, uint64_t offset, const char *cause,
                        bluff_error *err)
{
    g_autofree char *place = self->starts_file
                                 ? g_strdup_printf(":%" PRIu64, self->line)
                                 : g_strdup_printf(": the line at byte %" PRIu64, offset);
    return bluff_refuse(err, "%s%s: %s; make each line an object like {\"text\": \"...\"}",
                        self->file->path, place, cause);
}

bool bluff_documents_next(bluff_documents *self, bluff_document *document, bluff_error *err)
{
    *document = (bluff_document){0};
    while (self->offset < self->end && (self->next < self->filled || !self->is_drained)) {
        uint64_t offset = self->offset;
        size_t size;
        char *text = take_line(self, &size, err);
        if (!text)
            return false;
        /* Files that were joined have byte-order marks within. */
        if (size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0) {
            text += 3;
            size -= 3;
        }
        bool is_mended = record_mend(text, size);
        if (strspn(text, " \t\r") == size)
            continue;
        const char *fault = self->file->is_json ? record_find_text(text, &text, &size) : NULL;
        if (fault)
            return refuse_line(self, offset, fault, err);
        *document =
            (bluff_document){text, size, offset, self->starts_file ? self->line : 0, is_mended};
        break;
    }
    return true;
}

void bluff_documents_close(bluff_documents *self)
{
    g_clear_pointer(&self->stream, stream_close);
    g_free(self->buffer);
    g_free(self);
}
