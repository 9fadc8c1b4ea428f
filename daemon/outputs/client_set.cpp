#include "daemon/outputs/client_set.hpp"

namespace pixelmill {

struct ClientSet::State {
    std::mutex mutex;
    std::vector<std::shared_ptr<Reader>> readers;
    bool open = true;

    void remove_disconnected() {
        std::erase_if(readers, [](const auto& reader) { return !reader->connected(); });
    }
};

ClientSet::ClientSet(Network& network, const Address& address, QueuePolicy policy)
    : state_(std::make_shared<State>()), listener_(network.listen(address)) {
    listener_->serve([&network, policy, weak = std::weak_ptr(state_)](Descriptor connection) {
        const auto state = weak.lock();
        if (!state)
            return;
        const std::scoped_lock lock(state->mutex);
        state->remove_disconnected();
        if (state->open && state->readers.size() < max_readers)
            state->readers.push_back(network.reader(std::move(connection), policy));
    });
}

std::vector<std::shared_ptr<Reader>> ClientSet::readers() const {
    const std::scoped_lock lock(state_->mutex);
    state_->remove_disconnected();
    return state_->readers;
}

void ClientSet::remove(const std::shared_ptr<Reader>& reader) {
    const std::scoped_lock lock(state_->mutex);
    std::erase(state_->readers, reader);
}

void ClientSet::close() {
    std::shared_ptr<Listener> closing; // Destroyed outside the lock, which its handler takes.
    const std::scoped_lock lock(state_->mutex);
    closing.swap(listener_);
    state_->open = false;
    state_->readers.clear();
}

} // namespace pixelmill
