//! Makes a mosaic of this picture and up to 15 others, row by row. Each keeps its shape within its cell.
//! Without a size, the mosaic is as large as fits into this picture, and its cells have this picture's shape.
//! param with picture[] A picture, a video, a URL or stream:NAME. Give it again for each further one.
//! param columns int 0 [0, 16] 0 makes the mosaic as square as it can be.
//! param width int 0 [0, 16384] Of the mosaic. 0 follows the height.
//! param height int 0 [0, 16384] Of the mosaic. 0 follows the width.
//! param color colour black Of empty cells, and around a picture that does not fill its own.
//! param loop bool false Whether a video starts again at its end. Otherwise its last frame stays.
//! example grid with=b.mp4 with=c.mp4 with=d.mp4 columns=2
//! host grid
//! changes geometry
#include "hdr.h"

// This paints the background, once. The planner has `scale` write each picture into its cell.
Pixel grid(Pixel p, float4 color, int hdr_transfer)
{
    return graphics_in(hdr_transfer, plain(color));
}
