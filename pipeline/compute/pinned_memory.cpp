#include "compute/pinned_memory.hpp"

#include <algorithm>
#include <list>
#include <mutex>

namespace pixelmill {

/// OpenCL's way to pinned memory: a buffer that the driver allocates on the host, mapped for its whole life.
class PinnedMemory::Mapping {
public:
    Mapping(cl::CommandQueue queue, std::size_t size)
        : bytes(size), queue_(std::move(queue)),
          buffer_(queue_.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes),
          data_(queue_.enqueueMapBuffer(buffer_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes)) {}
    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;

    ~Mapping() {
        clEnqueueUnmapMemObject(queue_(), buffer_(), data_, 0, nullptr, nullptr);
        clFinish(queue_());
    }

    [[nodiscard]] std::uint8_t* data() const { return static_cast<std::uint8_t*>(data_); }
    const std::size_t bytes;

private:
    cl::CommandQueue queue_;
    cl::Buffer buffer_;
    void* data_;
};

class PinnedMemory::Stock {
public:
    /// Each holds one mapping, so that it moves between lists without allocating.
    using Item = std::list<Mapping>;

    explicit Stock(cl::CommandQueue queue) : queue_(std::move(queue)) {}

    Item take(std::size_t bytes) {
        Item item;
        {
            const std::scoped_lock lock(mutex_);
            if (const auto spare = std::ranges::find(spares_, bytes, &Mapping::bytes);
                spare != spares_.end()) {
                item.splice(item.end(), spares_, spare);
                spare_bytes_ -= bytes;
                return item;
            }
        }
        explaining_opencl("locking host memory", [&] { item.emplace_back(queue_, bytes); });
        return item;
    }

    void put(Item item) {
        const std::scoped_lock lock(mutex_);
        spare_bytes_ += item.front().bytes;
        spares_.splice(spares_.begin(), item);
        while (spare_bytes_ > most_spare_bytes) {
            spare_bytes_ -= spares_.back().bytes;
            item.splice(item.end(), spares_, std::prev(spares_.end()));
        }
    }

private:
    /// The frames of a 4K stream or two.
    static constexpr std::size_t most_spare_bytes = 256 << 20;

    cl::CommandQueue queue_;
    std::mutex mutex_;
    std::list<Mapping> spares_; ///< The latest first.
    std::size_t spare_bytes_ = 0;
};

class PinnedMemory::Loan final : public Block {
public:
    Loan(std::shared_ptr<Stock> from, std::size_t bytes)
        : stock(std::move(from)), item_(stock->take(bytes)) {}
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() override { stock->put(std::move(item_)); }

    std::uint8_t* data() override { return item_.front().data(); }
    const std::shared_ptr<Stock> stock;

private:
    Stock::Item item_;
};

PinnedMemory::PinnedMemory(cl::CommandQueue queue) : stock_(std::make_shared<Stock>(std::move(queue))) {}

FramePool PinnedMemory::make_pool() const {
    return FramePool([stock = stock_](std::size_t bytes) { return std::make_unique<Loan>(stock, bytes); });
}

bool PinnedMemory::holds(const Frame& frame) const {
    const auto* loan = dynamic_cast<const Loan*>(frame.memory.get());
    return loan && loan->stock == stock_;
}

} // namespace pixelmill
