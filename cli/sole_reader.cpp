#include "cli/sole_reader.hpp"

#include "core/error.hpp"
#include "core/queue.hpp"
#include "core/standard_output.hpp"
#include "daemon/net/network.hpp"

#include <spdlog/spdlog.h>

namespace pixelmill {

OutputOptions output_to_reader(const std::string& address, OutputOptions options,
                               const std::stop_token& stop) {
    const Address place = Address::parse(address, std::filesystem::current_path());
    Queue<Descriptor> arrivals(1);
    const std::stop_callback give_up(stop, [&] { arrivals.close(); });
    Network network;
    const auto listener = network.listen(place);
    listener->serve([&](Descriptor connection) {
        arrivals.push(std::move(connection));
        arrivals.close();
    });
    spdlog::info("waiting for a reader on {}", place.text());
    const auto reader = arrivals.pop();
    if (!reader || dup2(reader->get(), claim_standard_output()) < 0)
        throw Error("no reader has come to {}", place.text());
    options.location = "-";
    if (options.format.empty())
        options.format = "frames";
    return options;
}

} // namespace pixelmill
