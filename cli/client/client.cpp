#include "cli/client/client.hpp"

#include "av/protocol_options.hpp"
#include "cli/client/status_text.hpp"
#include "config/stream_table.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "core/video_format.hpp"
#include "daemon/net/network.hpp"
#include "daemon/supervisor/loaded_stream.hpp"
#include "filter/parse/shell_words.hpp"

#include <nlohmann/json.hpp>

#include <iostream>
#include <unistd.h>

namespace pixelmill {
namespace {

/// A reload may have many kernels to build and try.
constexpr Time client_patience = std::chrono::minutes(5);

std::filesystem::path usual_socket() {
    const std::filesystem::path own = default_runtime_folder() / "control.sock";
    const std::filesystem::path system = "/run/pixelmill";
    std::error_code absent;
    return exists(own, absent) || !exists(system, absent) ? own : system / "control.sock";
}

std::string route_of(const std::string& name) {
    require_name(name);
    return "/api/streams/" + name;
}

std::string body_of(const nlohmann::json& value) try {
    return value.dump();
} catch (const nlohmann::json::type_error&) {
    throw UsageError("the daemon takes only UTF-8 text");
}

void make_paths_absolute(StreamSettings& settings) {
    const std::filesystem::path here = std::filesystem::current_path();
    InputSettings& input = settings.input;
    if (std::error_code absent; exists(here / input.location, absent))
        input.location = here / input.location;
    if (!input.password_file.empty())
        input.password_file = here / input.password_file;
    input.options = with_tls_files_in(here, input.options);
    for (std::string& filter : settings.filters)
        filter = with_absolute_paths(filter, here);
    for (OutputSettings& output : settings.outputs) {
        if (output.kind == OutputSettings::Kind::listen)
            output.target = Address::parse(output.target, here).text();
        if (output.kind == OutputSettings::Kind::record)
            output.target = here / output.target;
    }
}

} // namespace

Client::Client(const std::string& socket)
    : socket_(socket.empty() ? usual_socket() : std::filesystem::path(socket)) {}

std::string Client::ask(const HttpRequest& request) const {
    Descriptor connection;
    try {
        connection = connect_to({.path = socket_});
    } catch (const Error& error) {
        if (access(socket_.c_str(), W_OK) != 0 && errno == EACCES)
            throw Error("{}; the service answers root and members of the group pixelmill", error.what());
        throw Error("{}; is `pixelmill serve` running, and is this its --control socket?", error.what());
    }
    HttpResponse response = http_exchange(std::move(connection), request, client_patience);
    if (response.status < 300)
        return std::move(response.body);
    const auto body = nlohmann::json::parse(response.body, nullptr, false);
    const std::string message = body.is_object() ? body.value("error", response.body) : response.body;
    if (response.status == 400)
        throw UsageError("{}", message);
    throw Error("{}{}", message, response.status == 412 ? "; --replace replaces it" : "");
}

std::string Client::status(const std::string& name, bool json) const {
    const auto answer = nlohmann::json::parse(ask({"GET", name.empty() ? "/api/status" : route_of(name)}));
    return json ? answer.dump(2) + "\n" : name.empty() ? daemon_as_text(answer) : stream_as_text(answer);
}

std::size_t Client::place_of(const std::string& name, const std::string& filter) const {
    const auto texts =
        nlohmann::json::parse(ask({"GET", route_of(name)})).at("filters").get<std::vector<std::string>>();
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < texts.size(); ++i) {
        std::string_view words = texts[i];
        const std::filesystem::path file = take_shell_word(words);
        if (filter == std::to_string(i) || filter == file || filter == file.filename() ||
            filter == file.stem())
            places.push_back(i);
    }
    if (places.size() != 1)
        throw UsageError("{0} has {1} filter '{2}'; `pixelmill ctl status {0}` shows their numbers", name,
                         places.empty() ? "no" : "more than one", filter);
    return places.front();
}

void Client::set(const std::string& name, const std::string& filter,
                 const std::vector<std::string>& assignments) const {
    Options values;
    for (const std::string& assignment : assignments) {
        const std::size_t sign = assignment.find('=');
        if (sign == 0 || sign == std::string::npos)
            throw UsageError("'{}' is not KEY=VALUE", assignment);
        values[assignment.substr(0, sign)] = assignment.substr(sign + 1);
    }
    ask({.method = "PATCH",
         .target = fmt::format("{}/filters/{}", route_of(name), place_of(name, filter)),
         .body = body_of(values)});
}

void Client::add(const std::string& name, StreamSettings settings, bool replace) const {
    make_paths_absolute(settings);
    HttpRequest request{.method = "PUT", .target = route_of(name), .body = body_of(write_stream(settings))};
    if (!replace)
        request.headers["if-none-match"] = "*";
    ask(request);
}

void Client::remove(const std::string& name) const {
    ask({"DELETE", route_of(name)});
}

void Client::restart(const std::string& name) const {
    ask({"POST", route_of(name) + "/restart"});
}

void Client::revert(const std::string& name) const {
    ask({"POST", route_of(name) + "/revert"});
}

void Client::reload() const {
    ask({"POST", "/api/reload"});
}

void Client::snapshot(const std::string& name, const std::filesystem::path& file,
                      std::optional<int> width) const {
    const std::string extension = file == "-" ? ".jpg" : lower_case(file.extension().native());
    if (extension != ".png" && extension != ".jpg" && extension != ".jpeg")
        throw UsageError("a snapshot's name ends in .jpg or .png");
    const std::string picture =
        ask({"GET", fmt::format("{}/snapshot.{}?width={}", route_of(name),
                                extension == ".png" ? "png" : "jpg", width.value_or(max_frame_side))});
    if (file == "-")
        std::cout << picture;
    else
        write_file(file, picture);
}

} // namespace pixelmill
