//! Writes text: by default the wall clock on a live stream, and the play time on a file.
//! Letters are joined and ordered as their script requires. Characters that the font lacks come from the system's other fonts.
//! param text text '' UTF-8, with the fields of strftime, {name} for the stream's name, {frame} and {ms}. %n starts a line, and %% is a percent sign.
//! param clock auto|wall|play|recording auto The time that the fields show, in the local zone. The recording starts at a file's creation time, or else its modification time; auto takes it for a file's text with a date.
//! param size int 0 [0, 1000] The font's size in pixels. 0 follows the picture's height.
//! param font text 'sans-serif' A system font, as fontconfig names it, such as monospace:bold.
//! param font_file file '' A font file to use instead.
//! param color colour white Of the letters.
//! param background colour #00000099 Of the box behind them.
//! param anchor top-left|top|top-right|left|centre|right|bottom-left|bottom|bottom-right top-left Where the box sits.
//! param x int 8 [-16384, 16384] Pixels from the anchor's edge inwards, or to the right of the centre.
//! param y int 8 [-16384, 16384] Pixels from the anchor's edge inwards, or below the centre.
//! example text text='{name} %F %T' anchor=bottom-left
//! host text
//! keeps grey
//! planes together
#include "label.h"

Pixel text(Pixel p, Place at, __global const int *label, int hdr_transfer)
{
    return under_label(p, at, label, hdr_transfer);
}
