/* What convolutions, matmuls and attention share: packed weights and the blocking of a product. */
#ifndef NW_LOWER_PRODUCT_H
#define NW_LOWER_PRODUCT_H

#include "lower/image.h"

/* The size of equal blocks, each a multiple of `unit` and no larger than `most` needs. */
int nw_even_block(int total, int most, int unit);

/* For data that comes in dense runs of `channels`. Blocks hold whole runs, where those fit. */
int nw_choose_depth_block(int depth, int channels);

/* How threads share a product whose rows come in `lines` lines, and go together in units. */
nw_split nw_choose_split(const nw_lowering *lowering, int rows, int columns, int unit, int lines);
int nw_split_items(const nw_split *split, int rows, int columns);

/* For weights seen as [matrices..., rows..., columns], whose rows start at the given axis. The
 * blocks of columns are chosen to suit those of the depth. */
nw_pack_params nw_plan_packing(const nw_target *target, const nw_layout *weights,
                               int first_row_axis, int depth_block);

/* The same for a convolution's, as [groups, y, x, channels, filters of a group]. */
nw_pack_params nw_plan_filters(nw_lowering *lowering, const nw_convolution *conv, int depth_block);

/* Packs them, now or in a step. The result is [matrices, floats]. */
nw_view nw_pack_weights(nw_lowering *lowering, const nw_pack_params *params,
                        const nw_view *weights);

/* A product of plain matrices, whose rows lie these pitches apart. */
nw_product nw_matrix_product(nw_packing weights, int rows, int data_pitch, int out_pitch);

/* Adds a step that does the product for each index of `images`. The layouts, of that rank, say
 * where each one's data, weights, bias, residual and output start. An item is `unit` rows, unless
 * the columns are split. */
nw_step *nw_add_gemm(nw_lowering *lowering, const nw_product *product, int unit,
                     const nw_shape *images, const nw_layout *starts, const nw_operands *operands);

/* Of such a step. */
bool nw_splits_columns(const nw_step *step);

#endif
