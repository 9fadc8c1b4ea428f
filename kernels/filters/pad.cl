//! Puts the picture in the middle of a larger frame.
//! param width int 0 [0, 16384] Of the frame. 0 keeps the picture's.
//! param height int 0 [0, 16384] Of the frame. 0 keeps the picture's.
//! param color colour black Of the border.
//! example pad width=1920 height=1920
//! host pad
//! keeps grey
//! changes geometry
//! planes separate
//! pass border
#include "border.h"
