/* Making what a user's file holds into what an input takes. */
#ifndef NW_IMPORT_FEED_H
#define NW_IMPORT_FEED_H

#include "import/declared.h"

/* Gives the feed the input's element type, with a notice, or fails on a value that is lost so. */
void nw_convert_feed(nw_job *job, const nw_declared *input, nw_feed *feed);

/* Reads files that have no type or shape until they meet an input: images, which only the command
 * knows. While the input may yet turn out to be quantized, `fit` may give a type with no data. It
 * is then called again. */
struct nw_adapter {
    bool (*recognizes)(nw_bytes file);
    nw_tensor (*fit)(nw_adapter *self, nw_job *job, const nw_declared *input, nw_feed *feed);
};

/* An INPUT's file. The adapter may be NULL. */
nw_feed nw_read_feed(nw_job *job, const char *path, nw_adapter *adapter);

/* Has the feed's adapter make its tensor, if that is still to do. */
void nw_adapt_feed(nw_job *job, const nw_declared *input, nw_feed *feed);

#endif
