#pragma once

#include "core/generation.hpp"
#include "daemon/net/network.hpp"

#include <algorithm>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace pixelmill {

/// The readers of one output. A `Client` has a thread-safe `connected()`. Thread-safe.
template <typename Client>
class ClientSet {
public:
    using Clients = std::vector<std::shared_ptr<Client>>;

    /// Connections beyond this are closed at once.
    static constexpr std::size_t max_readers = 128;

    /// Adds a reader for each connection to this address. Call it at most once. Throws Error.
    void listen(Network& network, const Address& address,
                std::function<std::shared_ptr<Client>(Descriptor connection)> make_reader) {
        listener_ = network.listen(address);
        listener_->serve([make_reader, weak = std::weak_ptr(state_)](Descriptor connection) {
            if (const auto state = weak.lock())
                state->add(make_reader(std::move(connection)));
        });
    }

    /// Returns false if the set is full or closed.
    bool add(std::shared_ptr<Client> reader) { return state_->add(std::move(reader)); }

    /// Those that are still connected.
    [[nodiscard]] Clients readers() const {
        const std::scoped_lock lock(state_->mutex);
        state_->remove_disconnected();
        Clients readers;
        for (const Entry& entry : state_->entries)
            readers.push_back(entry.reader);
        return readers;
    }

    /// Those that get a frame of this generation. No reader starts with an outdated one.
    [[nodiscard]] Clients recipients(const Generation& generation) {
        const std::scoped_lock lock(state_->mutex);
        state_->remove_disconnected();
        const bool outdated = generation.outdated();
        Clients readers;
        for (Entry& entry : state_->entries) {
            entry.started = entry.started || !outdated;
            if (entry.started)
                readers.push_back(entry.reader);
        }
        return readers;
    }

    void remove(const std::shared_ptr<Client>& reader) {
        const std::scoped_lock lock(state_->mutex);
        std::erase_if(state_->entries, [&](const Entry& entry) { return entry.reader == reader; });
    }

    /// Releases the readers and the listening socket.
    void close() {
        std::shared_ptr<Listener> closing; // Destroyed outside the lock, which its handler takes.
        const std::scoped_lock lock(state_->mutex);
        closing.swap(listener_);
        state_->open = false;
        state_->entries.clear();
    }

private:
    struct Entry {
        std::shared_ptr<Client> reader;
        bool started = false;
    };

    struct State {
        std::mutex mutex;
        std::vector<Entry> entries;
        bool open = true;

        void remove_disconnected() {
            std::erase_if(entries, [](const Entry& entry) { return !entry.reader->connected(); });
        }

        bool add(std::shared_ptr<Client> reader) {
            const std::scoped_lock lock(mutex);
            remove_disconnected();
            if (!open || entries.size() >= max_readers)
                return false;
            entries.push_back({std::move(reader)});
            return true;
        }
    };

    /// The listener's handler refers to it, and may outlast this object.
    const std::shared_ptr<State> state_ = std::make_shared<State>();
    std::shared_ptr<Listener> listener_;
};

} // namespace pixelmill
