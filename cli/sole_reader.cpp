#include "cli/sole_reader.hpp"

#include "core/error.hpp"
#include "core/queue.hpp"
#include "daemon/net/network.hpp"

#include <spdlog/spdlog.h>

namespace pixelmill {

OutputOptions output_to_reader(const std::string& address, OutputOptions options,
                               const std::stop_token& stop) {
    const Address place = Address::parse(address, std::filesystem::current_path());
    Queue<Descriptor> arrivals({.items = 1});
    const std::stop_callback give_up(stop, [&] { arrivals.close(); });
    Network network;
    const auto listener = network.listen(place);
    listener->serve([&](Descriptor connection) {
        arrivals.push(std::move(connection));
        arrivals.close();
    });
    spdlog::info("waiting for a reader on {}", place.text());
    auto reader = arrivals.pop();
    if (!reader)
        throw Error("no reader has come to {}", place.text());
    options.location = "-";
    options.name = place.text();
    options.standard_output = reader->release(); // It stays open until the process ends.
    if (options.format.empty())
        options.format = "frames";
    return options;
}

} // namespace pixelmill
