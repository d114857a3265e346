/* Memory that grows on demand. A zeroed buffer is empty. */
#ifndef FE_TERMS_BUFFER_H
#define FE_TERMS_BUFFER_H

#include <stdlib.h>

#include "compiler.h"

typedef struct {
    void *data;
    int64_t room;
} fe_buffer;

/* The data, with room for so many bytes; NULL if out of memory. */
FE_INLINE void *fe_room(fe_buffer *buffer, int64_t bytes) {
    if (FE_RARELY(bytes >= buffer->room)) {
        int64_t room = FE_MAX(bytes + 256, buffer->room * 3 / 2);
        void *grown = realloc(buffer->data, room);
        if (!grown) return NULL;
        buffer->data = grown, buffer->room = room;
    }
    return buffer->data;
}

#define FE_ROOM(buffer, type, count) ((type *)fe_room(buffer, (int64_t)sizeof(type) * (count)))

#endif
