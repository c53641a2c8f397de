/* Reads the text format of Protocol Buffers, with no schema. Asking for a field says what it must
 * be and marks it as understood, so that the rest can be refused. Errors give line and column. */
#ifndef NW_FORMAT_PROTOTXT_H
#define NW_FORMAT_PROTOTXT_H

#include "base/list.h"
#include "base/os.h"

typedef struct nw_prototxt nw_prototxt;
typedef NW_LIST(nw_prototxt *) nw_prototxt_list;

typedef enum { NW_PROTOTXT_MESSAGE, NW_PROTOTXT_STRING, NW_PROTOTXT_WORD } nw_prototxt_kind;

/* A field and its value. A list in brackets is one of these for each item. */
struct nw_prototxt {
    nw_job *job;
    const char *name;
    int line, column;
    nw_prototxt_kind kind;
    const char *text;        /* Of a string, with no quotes or escapes, or of a word or a number. */
    nw_prototxt_list fields; /* Of a message. */
    bool understood;
};

/* Whether the file starts as a field does. */
bool nw_prototxt_recognizes(nw_job *job, nw_bytes file);
nw_prototxt *nw_prototxt_parse(nw_job *job, nw_bytes file);

/* Fails with the place and the name of the field, and then the complaint. */
_Noreturn void nw_prototxt_fail(const nw_prototxt *field, const char *complaint);

/* The values of a repeated field. */
nw_prototxt_list nw_prototxt_all(nw_prototxt *message, const char *name, nw_prototxt_kind kind);

/* A field that may be given once. NULL if it is absent. */
nw_prototxt *nw_prototxt_one(nw_prototxt *message, const char *name, nw_prototxt_kind kind);

/* These take a word. */
int nw_prototxt_as_int(const nw_prototxt *field);
float nw_prototxt_as_float(const nw_prototxt *field);

/* Fields that may be given once, with what stands for an absent one: for a message, no fields. */
nw_prototxt *nw_prototxt_message(nw_prototxt *message, const char *name);
const char *nw_prototxt_string(nw_prototxt *message, const char *name, const char *otherwise);
int nw_prototxt_int(nw_prototxt *message, const char *name, int otherwise);
float nw_prototxt_float(nw_prototxt *message, const char *name, float otherwise);
bool nw_prototxt_flag(nw_prototxt *message, const char *name, bool otherwise);

/* The names are in the order of their numbers and end in NULL. An unused number's is empty. */
int nw_prototxt_enum(nw_prototxt *message, const char *name, const char *const *names,
                     int otherwise);

/* Marks the fields of these names, which end in NULL, with all that is in them. */
void nw_prototxt_ignore(nw_prototxt *message, const char *const *names);

/* Fails at the first field, at any depth, that was neither asked for nor ignored. */
void nw_prototxt_refuse_unread(const nw_prototxt *message);

#endif
