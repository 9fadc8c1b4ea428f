#pragma once

#include "tests/support/commands.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

#include <array>

namespace pixelmill::test {

using Rgba = std::array<int, 4>;

/// A folder in which shell lines make films and filter them.
///
/// The lines have `pixelmill`, a quiet `ff`, and these words for it: `$video` (two seconds, 50 frames,
/// 320x240), `$sound`, `$x264` and `$vp9`. `flat COLOUR SIZE ARGUMENT...` makes five plain frames, and `base`
/// makes base.mp4.
class ShellFixture : public Scratch {
public:
    [[nodiscard]] Result attempt(const std::string& lines) const;
    /// Fails the test unless the lines succeed.
    Result shell(const std::string& lines) const;

    /// What ffprobe shows, such as "stream=width,height", with spaces between values and commas between
    /// items.
    [[nodiscard]] std::string probe(const std::string& file, const std::string& entries,
                                    const std::string& streams = "v:0") const;
    [[nodiscard]] double number(const std::string& file, const std::string& entry,
                                const std::string& streams = "v:0") const;
    /// Of the frames that decode, in milliseconds.
    [[nodiscard]] std::vector<long> times(const std::string& file) const;
    /// A checksum of the decoded frames and their times.
    [[nodiscard]] std::string frames(const std::string& file) const;
    /// A checksum of the packets of the sound and their times.
    [[nodiscard]] std::string sound(const std::string& file) const;
    /// When the sound first stops being silent, in seconds from the first frame.
    [[nodiscard]] double onset(const std::string& file) const;
    /// Of the pictures as ffmpeg shows them, in decibels.
    [[nodiscard]] double psnr(const std::string& one, const std::string& other) const;
    /// A pixel of the first frame, counted along the rows, after `pixelmill run` with these arguments.
    [[nodiscard]] Rgba in_chain(const std::string& arguments, std::size_t pixel = 0) const;
    /// A number from report.json.
    [[nodiscard]] long reported(const std::string& key) const;
};

/// `count` times, `step` milliseconds apart.
std::vector<long> evenly(long count, long step, long first = 0);

/// The largest difference in any channel.
int distance(const Rgba& one, const Rgba& other);

} // namespace pixelmill::test
