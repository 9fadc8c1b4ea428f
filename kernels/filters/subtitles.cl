//! Draws subtitles into the picture: from an SRT, ASS or WebVTT file, or from a text track of the input itself.
//! ASS keeps its own styles and attached fonts. Times count from the input's beginning, whatever --start skips, and on a live stream from the stream's start.
//! param file file '' A subtitle file, or a video with subtitles. Without it, the input file's own track.
//! param track text '' Which of several subtitle tracks: its number from 1, or its language, such as eng. Without it, the default track.
//! param encoding text '' Of a file that is neither UTF-8 nor UTF-16, such as windows-1252.
//! param size int 0 [0, 1000] The font's size in pixels. 0 follows the picture's size. Not for ASS.
//! param font text 'sans-serif' A system font, as fontconfig names it. ASS uses it in place of missing fonts.
//! param font_file file '' A font file to use instead.
//! param color colour white Of the letters, which have a black outline. Not for ASS.
//! example subtitles file=film.srt
//! host subtitles
//! planes together
#include "label.h"

Pixel subtitles(Pixel p, Place at, __global const int *label, int hdr_transfer)
{
    return under_label(p, at, label, hdr_transfer);
}
