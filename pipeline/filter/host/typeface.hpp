#pragma once

#include "core/pixel_format.hpp"

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace pixelmill {

/// One font at one size, with the system's other fonts behind it for the characters that it lacks.
/// For one thread at a time. Its functions throw Error.
class Typeface {
public:
    struct Choice {
        std::string name;           ///< A fontconfig pattern.
        std::filesystem::path file; ///< If there is one, it comes before the fonts that `name` finds.
        Size em;                    ///< In pixels.
    };

    struct Glyph {
        int left = 0; ///< From the pen to the first column,
        int top = 0;  ///< and from the baseline up to the first row.
        int advance = 0;
        Size size;
        std::vector<std::uint8_t> cover;
    };

    explicit Typeface(const Choice& choice);
    ~Typeface();

    /// The glyphs of a line of UTF-8. Each is rendered when it is first asked for, and lives as long as this.
    std::vector<const Glyph*> glyphs(std::string_view text);

    [[nodiscard]] int ascent() const;
    [[nodiscard]] int line_height() const;

private:
    class Fonts;

    std::unique_ptr<Fonts> fonts_;
    std::map<char32_t, Glyph> glyphs_;
};

} // namespace pixelmill
