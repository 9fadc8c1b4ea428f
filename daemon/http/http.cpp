#include "daemon/http/http.hpp"

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "daemon/http/beast.hpp"

#include <nlohmann/json.hpp>

namespace pixelmill {

std::map<std::string, std::string> HttpRequest::query() const {
    std::map<std::string, std::string> values;
    if (const auto mark = target.find('?'); mark != std::string::npos)
        for (const std::string_view pair : split(std::string_view(target).substr(mark + 1), '&'))
            values.emplace(pair.substr(0, pair.find('=')), pair.substr(pair.find('=') + 1));
    return values;
}

HttpResponse json_response(const nlohmann::json& body, int status) {
    return {
        .status = status, .headers = {{"content-type", "application/json"}}, .body = json_text(body) + "\n"};
}

HttpResponse http_error(int status, std::string_view message) {
    return json_response({{"error", message}}, status);
}

HttpResponse http_exchange(Descriptor connection, const HttpRequest& request, Time timeout) {
    http::request<http::string_body> message(http::string_to_verb(request.method), request.target, 11,
                                             request.body);
    message.set(http::field::host, "localhost");
    for (const auto& [name, value] : request.headers)
        message.set(name, value);
    message.prepare_payload();

    asio::io_context context;
    HttpStream stream = stream_of(context, std::move(connection));
    boost::beast::flat_buffer buffer;
    buffer.reserve(1 << 16);
    http::response_parser<http::string_body> parser;
    parser.body_limit(boost::none);
    boost::system::error_code error;
    stream.expires_after(timeout);
    // If sending fails, the answer may say why.
    http::async_write(stream, message, [](auto, auto) {});
    http::async_read(stream, buffer, parser, [&](auto result, auto) { error = result; });
    context.run();
    if (error)
        throw Error("the daemon did not answer: {}", error.message());
    return {.status = static_cast<int>(parser.get().result_int()),
            .headers = headers_of(parser.get()),
            .body = std::move(parser.get().body())};
}

} // namespace pixelmill
