#include "daemon/net/sole_reader.hpp"

#include "core/queue.hpp"
#include "daemon/net/network.hpp"

#include <spdlog/spdlog.h>

namespace pixelmill {

bool send_output_to_reader(const std::string& address, const std::stop_token& stop) {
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
    return reader && dup2(reader->get(), STDOUT_FILENO) >= 0;
}

} // namespace pixelmill
