#pragma once

#include "core/time.hpp"

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace pixelmill {

/// A whole track of text subtitles, converted to the markup of ASS.
struct Subtitles {
    struct Cue {
        Time start{}; ///< On the frames' clock.
        Time duration{};
        std::string
            event; ///< As in Matroska: "ReadOrder,Layer,Style,Name,MarginL,MarginR,MarginV,Effect,Text".
    };

    std::string header; ///< The styles of an ASS script. Empty for formats without styles, such as SRT.
    std::vector<Cue> cues;
    std::vector<std::string> fonts; ///< The bytes of each font that is attached to the file.
};

struct SubtitleChoice {
    std::filesystem::path file; ///< A subtitle file, or a video with subtitles. Empty for the input itself.
    std::string track;          ///< A number from 1, or a language. Empty for the default track.
    std::string encoding;       ///< As iconv names it. Empty for Unicode.

    auto operator<=>(const SubtitleChoice&) const = default; // NOLINT(modernize-use-nullptr): a false alarm.
};

/// Reads subtitles for one source. Thread-safe. Throws Error.
using SubtitleLoader = std::function<std::shared_ptr<const Subtitles>(const SubtitleChoice& choice)>;

} // namespace pixelmill
