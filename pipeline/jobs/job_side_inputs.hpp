#pragma once

#include "filter/engine.hpp"
#include "filter/side_input.hpp"
#include "jobs/job.hpp"
#include "stream/side_file.hpp"

#include <future>

namespace pixelmill {

class LiveSideInputs;

/// The side inputs of one job. Each file is opened and indexed once, and all streams of the job share that.
/// Thread-safe. It must outlive those streams.
class JobSideInputs {
public:
    /// Starts to open the files that the chain names, all at once. `main` describes the job's input.
    JobSideInputs(const Engine& engine, const Job& job, SourceInfo main, std::stop_token stop = {});
    ~JobSideInputs();

    /// For streams that run one after another: each goes on reading where the last one stopped. Without
    /// `decoder_threads`, they have the machine to themselves.
    [[nodiscard]] SideInputOpener opener(int decoder_threads = 0);

    /// Throws NotCuttable unless segments would get the frames of one pass, and in reasonable time.
    void require_cuttable();
    /// The first formats of those that are videos. Throws Error.
    [[nodiscard]] std::vector<VideoFormat> video_formats();

private:
    using Opening = std::shared_future<std::shared_ptr<SideFile>>;

    Opening opening_of(const SideInputAddress& address);
    std::shared_ptr<SideInput> open(const SideInputAddress& address, int decoder_threads);
    [[nodiscard]] InputOptions options_for(const SideInputAddress& address) const;

    const Engine& engine_;
    const std::vector<SideInputAddress> addresses_;
    const SourceInfo main_;
    const Decoding decoding_;
    const int cores_;
    const std::stop_token stop_;
    std::unique_ptr<LiveSideInputs> live_; ///< Null unless the main input is live.

    std::mutex mutex_;
    std::map<std::string, Opening> files_; ///< By their locations.
};

} // namespace pixelmill
