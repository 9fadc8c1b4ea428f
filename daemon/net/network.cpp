#include "daemon/net/network.hpp"

#include "core/error.hpp"
#include "core/machine.hpp"
#include "daemon/net/socket_file.hpp"

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/steady_timer.hpp>

#include <map>
#include <thread>

namespace pixelmill {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using Protocol = asio::generic::stream_protocol;
using boost::system::error_code;

Protocol::endpoint endpoint_of(const Address& address, asio::io_context& context) {
    if (!address.is_tcp())
        return asio::local::stream_protocol::endpoint(address.path.native());
    asio::ip::tcp::resolver resolver(context);
    const auto flags = asio::ip::tcp::resolver::numeric_service;
    return resolver.resolve(address.host, std::to_string(address.port), flags).begin()->endpoint();
}

/// Hands out `state`, whose pending operations keep it alive, and closes it when the last handle is
/// destroyed.
template <typename Interface, typename State>
std::shared_ptr<Interface> closing_handle(const std::shared_ptr<State>& state) {
    return {state.get(), [kept = state](Interface*) mutable { std::exchange(kept, nullptr)->close(); }};
}

class OpenListener final : public Listener, public std::enable_shared_from_this<OpenListener> {
public:
    OpenListener(asio::io_context& context, const Address& address) : acceptor_(context), pause_(context) {
        const Protocol::endpoint endpoint = endpoint_of(address, context);
        acceptor_.open(endpoint.protocol());
        if (address.is_tcp()) {
            acceptor_.set_option(asio::socket_base::reuse_address(true));
            acceptor_.set_option(asio::ip::tcp::no_delay(true)); // Connections inherit it.
            acceptor_.bind(endpoint);
        } else {
            clear_socket_path(address.path);
            acceptor_.bind(endpoint);
            file_.emplace(address.path);
        }
        acceptor_.listen();
    }

    void serve(Handler handler) override {
        const std::scoped_lock lock(mutex_);
        if (!std::exchange(handler_, std::move(handler)))
            accept_next();
    }

    void close() {
        const std::scoped_lock lock(mutex_);
        file_.reset();
        error_code ignored;
        acceptor_.close(ignored);
        handler_ = nullptr;
    }

private:
    void accept_next() {
        acceptor_.async_accept([self = shared_from_this()](error_code error, Protocol::socket socket) {
            self->accepted(error, std::move(socket));
        });
    }

    void accepted(error_code error, Protocol::socket socket) {
        const std::scoped_lock lock(mutex_);
        if (!handler_)
            return;
        if (!error)
            handler_(Descriptor(socket.release()));

        // Without a pause, running out of descriptors would spin.
        pause_.expires_after(error ? 100ms : 0ms);
        pause_.async_wait([self = shared_from_this()](error_code) {
            const std::scoped_lock lock(self->mutex_);
            if (self->handler_)
                self->accept_next();
        });
    }

    std::mutex mutex_;
    asio::basic_socket_acceptor<Protocol> acceptor_;
    asio::steady_timer pause_;
    std::optional<SocketFile> file_;
    Handler handler_;
};

class Connection final : public Reader, public std::enable_shared_from_this<Connection> {
public:
    Connection(asio::io_context& context, Descriptor descriptor, QueuePolicy policy)
        : socket_(context), linger_(context), queue_(policy) {
        error_code error; // Leaves the socket closed, as if the reader had gone.
        socket_.assign(Protocol(AF_UNSPEC, 0), descriptor.get(), error);
        if (!error)
            std::ignore = descriptor.release();
    }

    std::int64_t send(Message message) override {
        const std::scoped_lock lock(mutex_);
        if (!socket_.is_open())
            return 0;
        const std::int64_t dropped_before = queue_.dropped();
        const std::size_t bytes = message.size();
        queue_.push(std::move(message), bytes);
        if (!current_)
            write_next();
        return queue_.dropped() - dropped_before;
    }

    bool behind() const override { return queue_.full(); }

    bool connected() const override {
        const std::scoped_lock lock(mutex_);
        return socket_.is_open();
    }

    /// The socket closes with the last reference, which the write in progress holds.
    void close() {
        const std::scoped_lock lock(mutex_);
        linger_.expires_after(500ms);
        linger_.async_wait([weak = weak_from_this()](error_code) {
            if (const auto self = weak.lock()) {
                const std::scoped_lock lock(self->mutex_);
                self->disconnect();
            }
        });
    }

private:
    void write_next() {
        current_ = queue_.try_pop();
        sent_ = 0;
        if (!current_)
            return;
        make_room_for(current_->size());
        write_rest();
    }

    /// Through its default buffer a Unix socket needs 40 writes for a 1080p frame, and each wakes both ends.
    /// The kernel doubles what is asked for, up to its limit. TCP sizes its buffer by itself.
    void make_room_for(std::size_t bytes) {
        if (bytes <= room_)
            return;
        room_ = bytes;
        if (error_code ignored; socket_.local_endpoint(ignored).protocol().family() == AF_UNIX)
            socket_.set_option(asio::socket_base::send_buffer_size(static_cast<int>(bytes / 2)), ignored);
    }

    // async_write would cut a frame into pieces of 64 KiB.
    void write_rest() {
        const std::size_t of_head = std::min(sent_, current_->head.size());
        const std::array<asio::const_buffer, 2> rest{
            asio::buffer(current_->head) + of_head,
            asio::buffer(current_->body.data(), current_->body.size()) + (sent_ - of_head)};
        socket_.async_write_some(rest, [self = shared_from_this()](error_code error, std::size_t bytes) {
            self->written(error, bytes);
        });
    }

    void written(error_code error, std::size_t bytes) {
        const std::scoped_lock lock(mutex_);
        sent_ += bytes;
        if (error)
            disconnect();
        else if (sent_ < current_->size())
            write_rest();
        else
            write_next();
    }

    void disconnect() {
        error_code ignored;
        socket_.close(ignored);
    }

    mutable std::mutex mutex_;
    Protocol::socket socket_;
    asio::steady_timer linger_;
    Queue<Message> queue_;
    std::optional<Message> current_;
    std::size_t sent_ = 0; ///< Of `current_`.
    std::size_t room_ = 512 << 10;
};

} // namespace

struct Network::Threads {
    static constexpr Time heartbeat_interval = 100ms;

    asio::io_context context;
    std::mutex mutex;
    asio::steady_timer heartbeat_timer{context}; ///< Also keeps the threads running while nothing else does.
    bool stopping = false;
    std::atomic<Clock::time_point> last_heartbeat;
    std::map<std::string, std::weak_ptr<Listener>> listeners;
    std::vector<std::jthread> threads;

    void heartbeat() {
        const std::scoped_lock lock(mutex);
        if (stopping)
            return;
        last_heartbeat = Clock::now();
        heartbeat_timer.expires_after(heartbeat_interval);
        heartbeat_timer.async_wait([this](error_code) { heartbeat(); });
    }
};

Network::Network() : threads_(std::make_unique<Threads>()) {
    threads_->heartbeat();
    // Raw frames are gigabytes a second, all copied into the system's buffers by these threads.
    const int count = std::clamp(usable_cores() / 2, 1, 8);
    for (int i = 0; i < count; ++i)
        threads_->threads.emplace_back([&context = threads_->context] { context.run(); });
}

Network::~Network() {
    const std::scoped_lock lock(threads_->mutex);
    threads_->stopping = true;
}

std::shared_ptr<Listener> Network::listen(const Address& address) {
    const std::scoped_lock lock(threads_->mutex);
    std::erase_if(threads_->listeners, [](const auto& entry) { return entry.second.expired(); });
    std::weak_ptr<Listener>& known = threads_->listeners[address.text()];
    if (auto open = known.lock())
        return open;
    try {
        auto listener = closing_handle<Listener>(std::make_shared<OpenListener>(threads_->context, address));
        known = listener;
        return listener;
    } catch (const boost::system::system_error& error) {
        throw Error("cannot listen on {}: {}", address.text(), error.code().message());
    }
}

std::shared_ptr<Reader> Network::reader(Descriptor connection, QueuePolicy policy) {
    return closing_handle<Reader>(
        std::make_shared<Connection>(threads_->context, std::move(connection), policy));
}

Time Network::silence() const {
    return std::max(Time{}, Clock::now() - threads_->last_heartbeat.load() - Threads::heartbeat_interval);
}

Descriptor connect_to(const Address& address) {
    try {
        asio::io_context context;
        Protocol::socket socket(context);
        socket.connect(endpoint_of(address, context));
        return Descriptor(socket.release());
    } catch (const boost::system::system_error& error) {
        throw Error("cannot connect to {}: {}", address.text(), error.code().message());
    }
}

} // namespace pixelmill
