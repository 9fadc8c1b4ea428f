#pragma once

#include "filter/engine.hpp"
#include "filter/side_input.hpp"
#include "live/input_connection.hpp"

#include <thread>

namespace pixelmill {

/// The side inputs of one live stream. They outlast its plans, so a change to the chain neither connects to a
/// camera again nor restarts a video. A thread closes those that no plan uses any more, since ending a
/// connection can take long. Thread-safe.
class LiveSideInputs {
public:
    /// Says how to connect to a URL or a stream. Throws Error.
    using Connector = std::function<InputOpener(const SideInputAddress&)>;

    /// `main` describes the stream's own input.
    LiveSideInputs(const Engine& engine, SourceInfo main, Connector connect);

    /// This object must outlive the opener.
    [[nodiscard]] SideInputOpener opener() { return std::bind_front(&LiveSideInputs::open, this); }

private:
    /// With the state of a file, so that a new version is opened anew.
    using Key = std::pair<SideInputAddress, std::string>;
    struct Entry {
        std::shared_ptr<SideInput> input;
        bool idle = false; ///< No plan used it when `close_unused` last looked.
    };

    std::shared_ptr<SideInput> open(const SideInputAddress& address);
    [[nodiscard]] std::shared_ptr<SideInput> make(const SideInputAddress& address) const;
    void close_unused();

    const Engine& engine_;
    const SourceInfo main_;
    const Connector connect_;

    std::mutex mutex_;
    std::map<Key, Entry> entries_;
    std::jthread closer_; ///< Starts with the first side input.
};

} // namespace pixelmill
