//! Makes whole frames of interlaced video.
//! Still parts keep all their rows. Where there is motion, the missing rows are interpolated along edges.
//! param order auto|top|bottom auto The field that comes first. With auto, progressive video is left alone.
//! param rate frame|field frame One frame for each frame that comes in, or one for each field, which doubles the rate and keeps all the motion.
//! example deinterlace order=top
//! host deinterlace
//! changes timing
//! expects fields
//! keeps grey
//! planes separate
//! pass first_field
//! pass whole_field
#include "fields.h"

// The host chooses one of the two passes.

Pixel first_field(Picture source, Picture previous, Picture next, Place at, int kept_parity, int method,
                  bool follows_edges)
{
    return whole_field(source, previous, source, previous, next, at, kept_parity, method, follows_edges);
}
