#include "av/input/side_track_feeder.hpp"

#include "av/container_info.hpp"

namespace pixelmill {

SideTrackFeeder::SideTrackFeeder(InputOptions input, const SourceInfo& source, Receiver receiver,
                                 std::stop_token stop)
    : receiver_(std::move(receiver)), stop_(std::move(stop)) {
    input.side_tracks_only = true;
    if (source.container_info && !source.container_info->others.empty())
        source_ = open_input(input, stop_);
}

void SideTrackFeeder::carry_past(Time time) {
    while (source_ && reached_ <= time) {
        const auto item = source_->read(stop_);
        if (!item) {
            broke_off_ = source_->broke_off();
            source_.reset();
        } else if (const auto* packet = std::get_if<PacketPtr>(&*item)) {
            reached_ = to_time((*packet)->data->dts, (*packet)->data->time_base);
            receiver_(*packet);
        }
    }
}

} // namespace pixelmill
