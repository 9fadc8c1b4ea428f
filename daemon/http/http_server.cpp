#include "daemon/http/http_server.hpp"

#include <fmt/core.h>

namespace pixelmill {

HttpServer::HttpServer(std::shared_ptr<Listener> listener, HttpHandler handler, HttpLimits limits)
    : handler_(std::move(handler)), limits_(limits), listener_(std::move(listener)) {
    listener_->serve([this](Descriptor connection) { admit(std::move(connection)); });
}

HttpServer::~HttpServer() {
    listener_->serve([](Descriptor) {});
    for (Conversation& conversation : conversations_)
        conversation.thread.request_stop();
}

void HttpServer::admit(Descriptor connection) {
    conversations_.remove_if([](const Conversation& conversation) { return conversation.over.load(); });
    if (conversations_.size() >= limits_.connections) {
        const auto reason = fmt::format("the limit of {} connections is reached", limits_.connections);
        return turn_away(std::move(connection), http_error(503, reason));
    }

    Conversation& conversation = conversations_.emplace_back();
    try {
        conversation.thread = std::jthread(
            [this, &conversation](const std::stop_token& stop, Descriptor socket) {
                converse(std::move(socket), handler_, limits_, stop);
                conversation.over = true;
            },
            std::move(connection));
    } catch (const std::system_error&) { // No thread is to be had: the client sees the connection close.
        conversations_.pop_back();
    }
}

} // namespace pixelmill
