#include "jobs/job_side_inputs.hpp"

#include "live/live_side_input.hpp"
#include "live/live_side_inputs.hpp"
#include "stream/file_side_input.hpp"

namespace pixelmill {
namespace {

/// A side input that cannot seek is decoded from its start for a segment, which costs little up to this
/// length.
constexpr Time longest_unseekable = std::chrono::minutes(1);

void refuse_stream(const SideInputAddress& address) {
    if (address.kind == SideInputAddress::Kind::stream)
        throw UsageError("{0} can be read only by a stream of the daemon; for a file, write ./{0}",
                         address.shown());
}

} // namespace

JobSideInputs::JobSideInputs(const Engine& engine, const Job& job, SourceInfo main, std::stop_token stop)
    : engine_(engine), addresses_(side_inputs_of(job.chain)), main_(std::move(main)),
      decoding_(job.input.decoding), cores_(job.cores), stop_(std::move(stop)) {
    if (main_.live)
        live_ = std::make_unique<LiveSideInputs>(engine_, main_, [this](const SideInputAddress& address) {
            refuse_stream(address);
            return side_url_opener(options_for(address), address.loop);
        });
    for (const SideInputAddress& address : addresses_)
        if (!live_ && address.kind == SideInputAddress::Kind::file)
            opening_of(address);
}

JobSideInputs::~JobSideInputs() = default;

InputOptions JobSideInputs::options_for(const SideInputAddress& address) const {
    // Decoders wait for each other, so it takes two threads to keep a core busy.
    constexpr int most_threads = 16;
    const int threads = std::clamp(2 * cores_ / static_cast<int>(addresses_.size() + 1), 1, most_threads);
    InputOptions input = side_input_options(address, threads, engine_.make_frame_pool());
    input.decoding = decoding_;
    return input;
}

JobSideInputs::Opening JobSideInputs::opening_of(const SideInputAddress& address) {
    const std::scoped_lock lock(mutex_);
    Opening& opening = files_[address.location];
    if (!opening.valid())
        opening = std::async(std::launch::async, [input = options_for(address), stop = stop_] {
            return std::make_shared<SideFile>(input, stop);
        });
    return opening;
}

std::shared_ptr<SideInput> JobSideInputs::open(const SideInputAddress& address, int decoder_threads) {
    refuse_stream(address);
    const std::shared_ptr<SideFile> file = opening_of(address).get();
    if (file->info().live && !file->still())
        return std::make_shared<LiveSideInput>(
            file->info().name, side_url_opener(options_for(address), address.loop), file->first_frame());
    return std::make_shared<FileSideInput>(file, main_, address.loop, decoder_threads);
}

SideInputOpener JobSideInputs::opener(int decoder_threads) {
    if (live_)
        return live_->opener();
    struct Opened {
        std::mutex mutex;
        std::map<SideInputAddress, std::shared_ptr<SideInput>> inputs;
    };
    return [this, decoder_threads, opened = std::make_shared<Opened>()](const SideInputAddress& address) {
        const std::scoped_lock lock(opened->mutex);
        std::shared_ptr<SideInput>& input = opened->inputs[address];
        if (!input)
            input = open(address, decoder_threads);
        return input;
    };
}

void JobSideInputs::require_cuttable() {
    for (const SideInputAddress& address : addresses_) {
        // Nothing would show that a URL still gives the same frames when the job resumes.
        if (address.kind != SideInputAddress::Kind::file)
            throw NotCuttable("a filter reads {}", address.shown());
        SideFile& file = *opening_of(address).get();
        if (!file.still() && file.info().duration.value_or(Time::max()) > longest_unseekable &&
            !file.seekable(stop_))
            throw NotCuttable("a filter reads {}, in which it cannot seek", address.shown());
    }
}

std::vector<VideoFormat> JobSideInputs::video_formats() {
    std::vector<VideoFormat> formats;
    for (const SideInputAddress& address : addresses_)
        if (const SideFile& file = *opening_of(address).get(); !file.still())
            formats.push_back(file.first_frame().format);
    return formats;
}

} // namespace pixelmill
