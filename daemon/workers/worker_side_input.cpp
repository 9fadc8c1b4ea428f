#include "daemon/workers/worker_side_input.hpp"

#include "core/error.hpp"
#include "core/queue.hpp"
#include "daemon/workers/worker_input.hpp"

namespace pixelmill {
namespace {

class WorkerSideInput final : public Source {
public:
    WorkerSideInput(Channel channel, InputOptions options, GenerationTable& generations, Links& links,
                    std::uint64_t link)
        : input_(std::move(channel), std::move(options), generations,
                 {.wants = [](Time) { return true; },
                  .take = [this](Frame frame, bool) { items_.push(std::move(frame)); },
                  .end =
                      [this](bool last) {
                          if (last)
                              items_.close();
                      },
                  .fail =
                      [this](const message::InputFailed& failure) {
                          items_.push(failure.error);
                          items_.close();
                      }}),
          link_(links.add(link, [this](const Frame& frame) { return items_.push(frame); })) {}

    [[nodiscard]] const SourceInfo& info() const override { return info_; }

    std::optional<Item> read(const std::stop_token& stop) override {
        const std::stop_callback wake(stop, [this] { items_.cancel(); });
        auto item = items_.pop();
        if (item && std::holds_alternative<std::string>(*item))
            throw Error("{}", std::get<std::string>(*item));
        return item ? std::optional<Item>(std::get<Frame>(std::move(*item))) : std::nullopt;
    }

private:
    const SourceInfo info_{.live = true};
    /// Frames, and perhaps an error as the last.
    Queue<std::variant<Frame, std::string>> items_{{.items = 2, .when_full = WhenFull::drop_oldest}};
    WorkerInput input_;
    std::shared_ptr<void> link_;
};

} // namespace

std::unique_ptr<Source> open_worker_side_input(const SideInputAddress& address, InputOptions options,
                                               const WorkerOutputs& supervisor, GenerationTable& generations,
                                               Links& links) {
    // The process's number keeps it apart from the links that the supervisor and other workers make.
    const std::uint64_t link = static_cast<std::uint64_t>(getpid()) << 40 | unique_number();
    auto [channel, other_end] = Channel::open();
    auto source =
        std::make_unique<WorkerSideInput>(std::move(channel), std::move(options), generations, links, link);
    supervisor.send(message::OpenSideInput{address, link, other_end});
    return source;
}

} // namespace pixelmill
