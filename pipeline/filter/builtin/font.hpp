#pragma once

#include "filter/filter.hpp"

struct FT_FaceRec_;
struct FT_LibraryRec_;

namespace pixelmill {

/// One font at one size. Copies share it, and are for one thread at a time.
class Font {
public:
    struct Location {
        std::string file;
        int index = 0;          ///< A file may hold a collection.
        bool installed = false; ///< Whether fontconfig knows it.
        bool bold = false;      ///< According to fontconfig. A variable font's file does not tell.
    };

    /// In pixels.
    struct Metrics {
        int ascent = 0;
        int line_height = 0;
        /// ASS gives a font's size as the height of a line, by the measures that Windows uses.
        double ass_size = 0;
        double ass_ascent = 0;
    };

    /// `size` is the em's height in pixels. Throws Error.
    Font(Location location, int size);

    [[nodiscard]] const Location& location() const { return location_; }
    [[nodiscard]] Metrics metrics() const;
    [[nodiscard]] bool has(char32_t character) const;

    // Together, these three name the font in ASS.
    [[nodiscard]] std::string family() const;
    [[nodiscard]] bool bold() const;
    [[nodiscard]] bool italic() const;

private:
    Location location_;
    std::shared_ptr<FT_LibraryRec_> library_; ///< Owns the face.
    FT_FaceRec_* face_ = nullptr;
};

/// The font that a filter's `font` or `font_file` names, and after it the system's fonts for the characters
/// of `text` that it lacks. Throws Error.
std::vector<Font> fonts_for(const Filter& filter, int size, std::string_view text = {});

/// Removes the first character from `text` and returns it. Throws Error if it is not UTF-8.
char32_t take_character(std::string_view& text);

} // namespace pixelmill
