#include "daemon/outputs/client_set.hpp"

namespace pixelmill {

struct ClientSet::Seats {
    std::mutex mutex;
    std::vector<std::shared_ptr<Reader>> readers;
    bool open = true;

    void clear_empty() {
        std::erase_if(readers, [](const auto& reader) { return !reader->connected(); });
    }
};

ClientSet::ClientSet(Network& network, const Address& address, QueuePolicy policy)
    : seats_(std::make_shared<Seats>()), listener_(network.listen(address)) {
    listener_->serve([&network, policy, weak = std::weak_ptr(seats_)](Descriptor connection) {
        const auto seats = weak.lock();
        if (!seats)
            return;
        const std::scoped_lock lock(seats->mutex);
        seats->clear_empty();
        if (seats->open && seats->readers.size() < max_readers)
            seats->readers.push_back(network.reader(std::move(connection), policy));
    });
}

std::vector<std::shared_ptr<Reader>> ClientSet::readers() const {
    const std::scoped_lock lock(seats_->mutex);
    seats_->clear_empty();
    return seats_->readers;
}

void ClientSet::expel(const std::shared_ptr<Reader>& reader) {
    const std::scoped_lock lock(seats_->mutex);
    std::erase(seats_->readers, reader);
}

void ClientSet::dismiss() {
    std::shared_ptr<Listener> closing; // Outside the lock, which its handler takes.
    const std::scoped_lock lock(seats_->mutex);
    closing.swap(listener_);
    seats_->open = false;
    seats_->readers.clear();
}

} // namespace pixelmill
