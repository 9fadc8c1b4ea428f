#pragma once

#include "av/input/frame_index.hpp"
#include "av/output/output.hpp"

#include <filesystem>

namespace pixelmill {

/// An output file whose video is encoded in segments, which are then joined without encoding them again.
class SegmentedOutput {
public:
    /// Throws NotCuttable for an output that cannot be joined, and UsageError for a wrong option.
    SegmentedOutput(const OutputOptions& options, const SourceInfo& source);
    ~SegmentedOutput();

    /// As `Sink::accept`. The first call, for the file's first frame, chooses the encoder for the functions
    /// below, and throws NotCuttable if its segments cannot be joined.
    [[nodiscard]] VideoFormat accept(const VideoFormat& offered);

    /// Equal for two outputs whose segments may be mixed.
    [[nodiscard]] std::string signature() const;

    /// Encodes this number of frames into a file, which appears when the sink is finished. Thread-safe.
    [[nodiscard]] std::unique_ptr<Sink> open_segment(const std::filesystem::path& file, std::size_t frames,
                                                     int threads) const;
    /// Whether such a file is there, and undamaged.
    [[nodiscard]] static bool is_whole(const std::filesystem::path& file);

    /// Throws Error if the output may not be written.
    void require_place() const;
    /// Creates the pending output file, and logs what will become of the other tracks. Throws Error.
    void prepare_join();
    /// Writes the output from the segments and the input's other tracks. Returns false after `stop`.
    bool join(const std::vector<std::filesystem::path>& segments, InputOptions input,
              const std::stop_token& stop);

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace pixelmill
