#pragma once

#include "core/subtitles.hpp"
#include "filter/builtin/font.hpp"
#include "filter/builtin/label.hpp"

namespace pixelmill {

/// Turns ASS markup into shapes, with libass: it joins letters, orders right-to-left text, and takes missing
/// characters from other fonts. For one thread at a time.
class TextRenderer {
public:
    struct Options {
        Size frame;
        double pixel_aspect = 1;
        std::string_view header; ///< The script's styles.
        std::span<const std::string> attached_fonts;
        /// Whether more than the default font may be needed. Listing the system's takes milliseconds.
        bool system_fonts = true;
        bool hinted = false; ///< Aligns letters with pixel rows: sharper, but jerky if they move.
        int cache_megabytes = 1;
    };

    /// `default_font` is used for styles that name no font, or one that is not installed. Throws Error.
    TextRenderer(const Font& default_font, const Options& options);
    ~TextRenderer();

    /// Renders what these cues show at `time`, whatever was rendered before. Returns false if the result is
    /// known to be the same as that of the last call.
    bool render(std::span<const Subtitles::Cue> cues, Time time);
    /// The latest result, from back to front. Its pixels are valid until the next `render`.
    [[nodiscard]] const std::vector<LabelShape>& shapes() const { return shapes_; }

private:
    struct Handles;
    const std::unique_ptr<Handles> handles_;
    std::vector<LabelShape> shapes_;
};

/// The header of a script with one style, "Default", in the default font, for text in any direction.
/// `canvas` is the size of the frame in the script's units. `fields` are the style's other values, by their
/// names in ASS.
std::string script_header(const Font& default_font, Size canvas, const std::map<std::string, double>& fields);

struct LineMarkup {
    std::string text;
    double ascent = 0; ///< From the line's top to its baseline, in pixels.
};

/// Markup that shows one line of text just as it is: braces and backslashes are no commands, and no space is
/// trimmed. `fonts` are from `fonts_for`, and the first is the default one.
LineMarkup as_markup(std::string_view line, std::span<const Font> fonts);

} // namespace pixelmill
