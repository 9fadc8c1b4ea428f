#include "daemon/workers/worker.hpp"

#include "compute/driver_advice.hpp"
#include "core/error.hpp"
#include "core/no_signal.hpp"
#include "daemon/workers/builder.hpp"
#include "daemon/workers/hang_detector.hpp"
#include "daemon/workers/worker_stream.hpp"

#include <spdlog/spdlog.h>

#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <fstream>

namespace pixelmill {
namespace {

[[noreturn]] void end_worker(const Channel& control, const message::Fatal& fatal) {
    control.send(message::FromWorker(fatal));
    std::_Exit(1);
}

class Worker {
public:
    Worker(Channel& control, const DeviceChoice& device)
        : control_(control), engine_(open_live_engine(device)) {
        engine_->share_outputs(make_shared_block);
        generations_.update({});
    }

    void serve() {
        message::Ready ready{engine_->device_name(), engine_->identity(), engine_->on_cpu()};
        if (engine_->on_cpu() && engine_->choice().device == "auto")
            ready.advice = driver_advice(list_devices());
        control_.send(message::FromWorker(ready));
        for (auto next_check = Clock::now();;) {
            if (Clock::now() >= next_check) {
                check_streams();
                next_check = Clock::now() + heartbeat_interval;
            }
            if (!control_.wait_for(std::max<Time>(Time{}, next_check - Clock::now())))
                continue;
            auto next = control_.receive<message::ToWorker>();
            if (!next)
                return;
            dispatch(std::get<message::Command>(std::move(*next)));
        }
    }

private:
    struct Entry {
        std::unique_ptr<WorkerStream> stream;
        HangDetector device;
        HangDetector decoder;
    };

    void dispatch(message::Command command) {
        if (const auto* open = std::get_if<message::Open>(&command.action)) {
            auto stream = std::make_unique<WorkerStream>(
                WorkerStream::Context{.engine = *engine_,
                                      .generations = generations_,
                                      .software_pixels = software_pixels_,
                                      .links = links_,
                                      .check_device = [this] { check_device(); }},
                *open);
            streams_[command.stream].stream = std::move(stream);
        } else if (const auto found = streams_.find(command.stream); found != streams_.end()) {
            found->second.stream->handle(std::move(command));
        }
    }

    void check_streams() {
        // The driver starts one hardware decoder at a time, so with many cameras the last waits long.
        constexpr Time decoder_start_limit = std::chrono::minutes(1);
        constexpr unsigned rounds_between_trims = 20;
        std::vector<std::uint64_t> closed;
        for (auto& [number, entry] : streams_) {
            const WorkerStream& stream = *entry.stream;
            if (entry.device.hangs(stream.on_device_since(), hang_limit, engine_->on_cpu()))
                end_worker(control_, {{"hung while it filtered a frame of " + stream.name()}});
            const auto call = stream.input().busy();
            if (entry.decoder.hangs(call ? std::optional(call->since) : std::nullopt,
                                    call && call->starting ? decoder_start_limit : hang_limit, true))
                end_worker(control_, {{"hung while it decoded a frame of " + stream.name()}, false});
            if (stream.closed())
                closed.push_back(number);
        }
        for (const std::uint64_t number : closed) // Freeing its frames may wait for the device.
            disposal_.post(
                [stream = std::shared_ptr(std::move(streams_.extract(number).mapped().stream))] {});
        if (++rounds_ % rounds_between_trims == 0)
            malloc_trim(0); // Returns the memory that closed decoders and old plans have freed.
        control_.send(message::FromWorker(message::Heartbeat{}));
    }

    /// After a fault in a kernel, a GPU refuses all work of this process.
    void check_device() const try {
        filter_frame(*engine_, no_signal_picture(VideoFormat{.size = {64, 64}}.stored_as(pixels::yuv420)), {},
                     {}, "the device");
    } catch (const std::exception& error) {
        end_worker(control_, {{fmt::format("lost its device: {}", error.what())}});
    }

    Channel& control_;
    const std::unique_ptr<Engine> engine_;
    GenerationTable generations_;
    std::atomic<std::int64_t> software_pixels_ = 0;
    Links links_;
    std::map<std::uint64_t, Entry> streams_;
    TaskThread disposal_;
    unsigned rounds_ = 0;
};

void set_up_worker_process(const message::Setup& setup) {
    prctl(PR_SET_NAME, "pixelmill-work");
    spdlog::set_level(static_cast<spdlog::level::level_enum>(setup.log_level));
    // A terminal sends these to the supervisor too, which decides what they mean.
    for (const int signal : {SIGINT, SIGHUP})
        static_cast<void>(std::signal(signal, SIG_IGN));
    // A core file would hold pictures from before a mask, and writing it would delay the restart.
    const rlimit no_core_files{};
    setrlimit(RLIMIT_CORE, &no_core_files);
    // When the machine runs out of memory, the system should end a worker and not the supervisor.
    std::ofstream("/proc/self/oom_score_adj") << 500;
    setup.confinement.apply();
}

} // namespace

void run_worker() {
    Channel control{Descriptor(STDIN_FILENO)};
    std::optional<Worker> worker; // Never destroyed, since that would wait for the device.
    try {
        const auto setup = std::get<message::Setup>(control.receive<message::ToWorker>().value());
        set_up_worker_process(setup);
        worker.emplace(control, setup.device).serve();
    } catch (const std::exception& error) {
        end_worker(control, {message::Failure::of(error)});
    }
    std::_Exit(0);
}

} // namespace pixelmill
