// Tells whether a container is cut short. libav reports a plain end of file for these, and says more only in
// its log, which belongs to the program that embeds the pipeline.
#pragma once

#include "av/libav.hpp"

#include <span>
#include <vector>

namespace pixelmill {

/// Follows the sizes in the headers of Matroska's elements. It skips each element whose size is stated, and
/// goes into the others, which a live recording has. It gives up on bytes that are not Matroska.
class MatroskaScanner {
public:
    /// Takes the next bytes of a pipe.
    void scan(std::span<const std::uint8_t> bytes);
    /// Reads the headers of a whole file instead, which moves its position.
    void scan_file(AVIOContext& io, AVStream& video);
    /// Whether the bytes end inside an element.
    [[nodiscard]] bool cut_short() const { return !lost_ && (next_ > end_ || !header_.empty()); }

private:
    void take(std::uint8_t byte);

    std::int64_t end_ = 0;  ///< Of the bytes.
    std::int64_t next_ = 0; ///< The offset of the next byte of a header.
    std::vector<std::uint8_t> header_;
    bool in_segment_ = false;
    bool lost_ = false;
};

/// Call it at the end of the packets. Whether the index or the framing promises bytes that are not there.
bool is_cut_short(AVFormatContext& context, AVStream& video);

} // namespace pixelmill
