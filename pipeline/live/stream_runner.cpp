#include "live/stream_runner.hpp"

#include "core/error.hpp"
#include "filter/plan/planner.hpp"

#include <spdlog/spdlog.h>

namespace pixelmill {
namespace {

StreamStats with_earlier_totals(const StreamStats& earlier, StreamStats now) {
    now.frames_out += earlier.frames_out;
    now.frames_dropped += earlier.frames_dropped;
    now.submit_time += earlier.submit_time;
    now.encode_time += earlier.encode_time;
    now.device.upload += earlier.device.upload;
    now.device.kernels += earlier.device.kernels;
    now.device.download += earlier.device.download;
    return now;
}

} // namespace

StreamRunner::StreamRunner(Engine& engine, std::shared_ptr<LiveSource> source)
    : engine_(engine), source_(std::move(source)) {}

void StreamRunner::start(std::optional<Chain> chain, std::optional<double> fps) {
    stop();
    {
        const std::scoped_lock lock(change_mutex_, mutex_);
        chain_ = std::move(chain);
        std::exchange(generation_, Generation::create()).mark_outdated();
        fps_ = fps;
        past_ = {.stats = past_.stats};
    }
    thread_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
}

void StreamRunner::set_chain(const Chain& chain) {
    std::unique_lock lock(change_mutex_);
    if (stream_ && mode_ == Mode::filtering) {
        try {
            const Generation next = Generation::create();
            stream_->set_chain(chain, next);
            chain_ = chain;
            return std::exchange(generation_, next).mark_outdated();
        } catch (const Error& error) { // The old chain must stop. The restart below reports the cause.
            spdlog::debug("{}: {}", source_->info().name, error.what());
        }
    }
    generation_.mark_outdated();
    lock.unlock();
    if (!status().finished)
        start(chain, fps_);
}

void StreamRunner::finish_sinks() {
    const std::scoped_lock lock(change_mutex_, mutex_);
    past_.finished = true;
    for (const auto& sink : std::exchange(sinks_, {}))
        sink->finish();
}

void StreamRunner::attach(const std::shared_ptr<Sink>& sink) {
    const std::scoped_lock lock(change_mutex_);
    if (status().finished)
        return sink->finish();
    if (stream_)
        stream_->attach(sink);
    sinks_.push_back(sink);
}

void StreamRunner::detach(const std::shared_ptr<Sink>& sink) {
    const std::scoped_lock lock(change_mutex_);
    if (std::erase(sinks_, sink) == 0 || !stream_)
        return;
    try {
        stream_->detach(sink);
    } catch (const std::exception& error) { // It stays in the old plan, which does no harm.
        spdlog::warn("{}: {}", source_->info().name, error.what());
    }
}

void StreamRunner::check_chain(const Chain& chain) {
    const auto frame = source_->latest();
    if (!frame)
        return;
    PlanRequest request{
        .input = frame->format, .chain = chain, .stream_name = source_->info().name, .live = true};
    {
        const std::scoped_lock lock(change_mutex_);
        for (const auto& sink : sinks_)
            request.outputs.emplace_back(
                [sink](const VideoFormat& offered) { return sink->accept(offered); });
    }
    make_plan(engine_, request);
}

void StreamRunner::build_ahead(const Chain& chain) try {
    if (engine_.on_cpu()) // Only then is the compiler in another process.
        check_chain(chain);
} catch (const std::exception& error) { // The trial or `check_chain` reports it.
    spdlog::debug("{}: {}", source_->info().name, error.what());
}

void StreamRunner::work(const std::stop_token& stop) {
    std::unique_lock lock(change_mutex_);
    const bool has_chain = chain_.has_value();
    lock.unlock();

    Backoff backoff;
    auto outcome = Stream::Outcome::stopped;
    while (outcome != Stream::Outcome::finished && !stop.stop_requested()) {
        const auto started = Clock::now();
        try {
            outcome = has_chain ? run(Mode::filtering, stop) : run_blank(Clock::time_point::max(), stop);
        } catch (const std::exception& error) {
            if (const std::scoped_lock guard(mutex_);
                std::exchange(past_.error, error.what()) != error.what())
                spdlog::error("{}: {}; it sends no pictures meanwhile", source_->info().name, error.what());
            outcome = run_blank(Clock::now() + backoff.after(Clock::now() - started), stop);
        }
    }
    if (outcome == Stream::Outcome::finished)
        finish_sinks();
}

Stream::Outcome StreamRunner::run_blank(Clock::time_point until, const std::stop_token& stop) {
    try {
        return run(Mode::blank, stop, until);
    } catch (const std::exception& error) {
        spdlog::error("{}: {}", source_->info().name, error.what());
        // A blank stream has no filters. So unless a setting is wrong, the device is lost, as a GPU is after
        // a fault in a kernel. Counting that as waiting lets the watchdog restart the daemon.
        if (!dynamic_cast<const UsageError*>(&error)) {
            const std::scoped_lock lock(mutex_);
            past_.waiting_since = past_.waiting_since.value_or(Clock::now());
        }
        sleep_for(std::chrono::seconds(1), stop);
        return Stream::Outcome::stopped;
    }
}

Stream::Outcome StreamRunner::run(Mode mode, const std::stop_token& stop, Clock::time_point until) {
    std::stop_source run_stop;
    const std::stop_callback forward(stop, [&] { run_stop.request_stop(); });
    const auto poll = [&] {
        source_->send_placeholder_if_due();
        if (Clock::now() >= until)
            run_stop.request_stop();
    };
    std::shared_ptr<Stream> stream;
    {
        const std::scoped_lock changing(change_mutex_);
        stream = std::make_shared<Stream>(engine_, source_->info(), mode == Mode::blank ? Chain{} : *chain_,
                                          sinks_,
                                          StreamOptions{.name = source_->info().name,
                                                        .fps = fps_,
                                                        .generation = generation_,
                                                        .skip_warm_up = true,
                                                        .poll = poll});
        const std::scoped_lock lock(mutex_);
        stream_ = stream;
        mode_ = mode;
    }
    try {
        source_->set_receiver(std::bind_front(&Stream::push, stream.get()), mode == Mode::blank);
        const Stream::Outcome outcome = stream->run(run_stop.get_token());
        release_stream();
        return outcome;
    } catch (...) {
        release_stream();
        throw;
    }
}

void StreamRunner::release_stream() {
    source_->set_receiver({});
    const std::scoped_lock lock(change_mutex_, mutex_);
    const StreamStats stats = std::exchange(stream_, nullptr)->stats();
    past_.stats = with_earlier_totals(past_.stats, stats);
    if (stats.frames_out > 0)
        past_.waiting_since.reset();
}

StreamRunnerStatus StreamRunner::status() const {
    const std::scoped_lock lock(mutex_);
    StreamRunnerStatus status = past_;
    if (!stream_)
        return status;
    const StreamStats stats = stream_->stats();
    status.stats = with_earlier_totals(past_.stats, stats);
    if (stats.frames_out > 0 && mode_ == Mode::filtering)
        status.error.clear();
    if (stats.frames_out > 0 || !status.waiting_since)
        status.waiting_since = stats.busy_since;
    return status;
}

} // namespace pixelmill
