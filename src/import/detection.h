/* The end of a detector: from boxes and their scores to a list of objects. */
#ifndef NW_IMPORT_DETECTION_H
#define NW_IMPORT_DETECTION_H

#include "graph/graph.h"

/* The corners of boxes that are coded against anchors. The first pair of a code moves the centre,
 * in units of the size, and the second is the logarithm of a factor for the size. */
nw_value *nw_decode_boxes(nw_graph *graph, nw_value *codes, nw_value *centres, nw_value *sizes);

/* Which of the positions from nw_suppress() stand for a box. */
nw_value *nw_is_kept(nw_graph *graph, nw_value *positions);

/* Each is [images, rows], and the boxes have a last axis of four. Rows that are not found come
 * last, and the rest of them means nothing. */
typedef struct {
    nw_value *found;   /* bool */
    nw_value *classes; /* int32 */
    nw_value *scores, *boxes;
} nw_detections;

/* Suppresses within each class, as nw_suppress() does with these operands, and then takes the best
 * of all the classes. Of equal scores the lower class comes first. There are `most` rows, or fewer
 * if no more can ever be found. */
nw_detections nw_detect(nw_graph *graph, nw_value *boxes, nw_value *scores, float most_overlap,
                        nw_suppress_attrs attrs, int most);

#endif
