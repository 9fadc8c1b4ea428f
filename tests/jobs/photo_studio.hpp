#pragma once

#include "core/text.hpp"
#include "tests/jobs/shell_fixture.hpp"

#include <fmt/core.h>

namespace pixelmill::test {

/// A folder in which each picture format's own tools make the inputs and judge the outputs.
class PhotoStudio : public ShellFixture {
public:
    /// Makes plain.png: 96x64, in quarters of red, green, blue and yellow, from the top left along the rows.
    PhotoStudio() {
        shell(
            "convert -size 48x32 \\( xc:#C83C28 xc:#28B45A +append \\) \\( xc:#3250C8 xc:#DCC832 +append \\) "
            "-append -strip PNG24:plain.png");
    }

    static constexpr Rgba red{200, 60, 40, 255};
    static constexpr Rgba green{40, 180, 90, 255};
    static constexpr Rgba blue{50, 80, 200, 255};
    static constexpr Rgba yellow{220, 200, 50, 255};

    /// What the lines print, with a space for each line break.
    [[nodiscard]] std::string printed(const std::string& lines) const {
        std::string text(trimmed(shell(lines).output));
        std::ranges::replace(text, '\n', ' ');
        return text;
    }

    /// The values that ExifTool reads, for tags such as "-Make -Model".
    [[nodiscard]] std::string tags(const std::string& file, const std::string& names) const {
        return printed(fmt::format("exiftool -n -s3 {} {}", names, file));
    }

    /// A pixel as the file stores it, with no profile applied.
    [[nodiscard]] Rgba stored(const std::string& file, int x = 8, int y = 8) const {
        const std::string decode = file.ends_with(".avif") ? "avifdec -j 1 {} decoded.png >&2; f=decoded.png"
                                   : file.ends_with(".heic")
                                       ? "heif-convert {} decoded.png >&2; f=decoded.png"
                                       : "f='{}'";
        const std::string bytes = shell(fmt::format(fmt::runtime(decode), file) +
                                        fmt::format("; convert \"$f\" -crop 1x1+{}+{} -depth 8 rgba:-", x, y))
                                      .output;
        Rgba colour{};
        for (std::size_t channel = 0; channel < colour.size(); ++channel)
            colour[channel] = static_cast<unsigned char>(bytes.at(channel));
        return colour;
    }

    /// Fails unless the lines exit with 1 and print one error and no warning. Returns what they print.
    [[nodiscard]] std::string refusal(const std::string& arguments) const {
        const Result result = attempt("pixelmill --quiet run " + arguments);
        INFO(arguments << '\n' << result.errors);
        CHECK(result.status == 1);
        // Later versions of OpenEXR print a line of their own, which their interface for RGBA cannot turn
        // off.
        CHECK(std::ranges::count(result.errors, '\n') == (result.errors.starts_with("EXR: ") ? 2 : 1));
        return result.errors;
    }
};

} // namespace pixelmill::test
