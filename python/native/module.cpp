// pixelmill._native: the pipeline's classes, as the package's Python code needs them. _native.pyi lists them.
// It is one translation unit, since each that includes pybind11 takes long to compile.
#include "av/libav_log.hpp"
#include "av/wire_format.hpp"
#include "jobs/frame_writer.hpp"
#include "jobs/job_options.hpp"
#include "python/native/blocking.hpp"
#include "python/native/buffers.hpp"

#include <pybind11/stl.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdlib>

namespace pixelmill::python {
namespace {

using Options = std::map<std::string, std::string>;
using FilterTexts = std::vector<std::pair<std::string, Filter::Values>>;
using Boxes = std::optional<std::vector<std::array<double, 4>>>;

using Reader = Guarded<FrameReader>;
using Writer = Guarded<FrameWriter>;

/// Each result has the pixels of its input, unless others were asked for.
struct ArrayFilter {
    ArrayFilter(const Engine& engine, const Job& job, const SourceInfo& source,
                std::optional<PixelFormat> pixels)
        : asked(pixels), frames(engine, job, source, [this](const VideoFormat& offered) {
              return as_array(offered, asked.value_or(input));
          }) {}

    std::optional<PixelFormat> asked;
    PixelFormat input;
    FrameFilter frames;
};
using ArrayChain = Guarded<ArrayFilter>;

/// An array on its way into a chain.
struct Input {
    py::buffer_info array;
    Frame frame;
};

/// The tags come from `from`, the frame that the array belongs to, or else from `like`. Both may be null.
std::unique_ptr<Input> make_input(const py::buffer& array, ChannelOrder order, const HostFrame* from,
                                  const VideoFormat* like, std::int64_t index, std::int64_t time,
                                  std::int64_t duration, const Boxes& boxes) {
    auto input = std::make_unique<Input>(Input{.array = array.request()});
    Frame& frame = input->frame = frame_of(input->array, order, from ? &from->frame.format : like);
    FrameProperties& properties = frame.properties;
    properties.recorded_at = properties.decoded_at = std::chrono::system_clock::now();
    if (from) {
        properties = from->frame.properties;
        frame.side_data.captions = from->frame.side_data.captions;
    }
    properties.index = index;
    properties.time = Time(time);
    properties.duration = Time(duration);
    if (boxes) {
        const auto list = std::make_shared<std::vector<Box>>();
        for (const auto& [x, y, width, height] : *boxes)
            list->push_back({x, y, width, height});
        frame.side_data.boxes = list;
    }
    return input;
}

/// Makes the job and gets its engine, and then calls `open` with them.
void start(const Options& options, const FilterTexts& filters,
           const std::function<void(Engine&, const Job&, const std::stop_token&)>& open) {
    require_usable_process();
    constexpr int debug = 10;
    spdlog::set_level(logger().attr("isEnabledFor")(debug).cast<bool>() ? spdlog::level::debug
                                                                        : spdlog::level::info);
    interruptibly([&](const std::stop_token& stop) {
        route_libav_log(); // Each time, since another library in this process may have taken the log over.
        Job job;
        for (const auto& [name, text] : options) {
            try {
                set_job_option(job, name, text);
            } catch (const UsageError& error) {
                throw UsageError("{}: {}", name, error.what());
            }
        }
        for (const auto& [text, values] : filters)
            std::ranges::move(filters_from(text, values), std::back_inserter(job.chain));
        open(engine_for(job.device), job, stop);
    });
}

SourceInfo arrays_at(std::pair<int, int> rate) {
    // Times are whole ticks, of which a second has no more than MPEG-4 allows.
    const int ticks = rate.first * std::max(60'000 / rate.first, 1);
    return {.name = "arrays",
            .frame_rate = {rate.first, rate.second},
            .time_base = {1, ticks},
            .input_start = Time{}};
}

py::list list_of(std::vector<PlacedFrame> frames) {
    py::list list;
    for (PlacedFrame& frame : frames)
        list.append(py::cast(std::make_unique<HostFrame>(std::move(frame))));
    return list;
}

void raise_as_python_error(std::exception_ptr failure) { // NOLINT(performance-unnecessary-value-param)
    const auto raise = [](const char* type, const Error& error) {
        PyErr_SetObject(py::module_::import("pixelmill._errors").attr(type).ptr(),
                        text_of(error.what()).ptr());
    };
    try {
        std::rethrow_exception(std::move(failure));
    } catch (const UsageError& error) {
        raise("UsageError", error);
    } catch (const BrokenInput& error) {
        raise("BrokenInput", error);
    } catch (const Error& error) {
        raise("Error", error);
    }
}

void bind_frames(py::module_& module) {
    py::enum_<ChannelOrder>(module, "Layout")
        .value("rgb", ChannelOrder::rgb)
        .value("bgr", ChannelOrder::bgr)
        .value("planar", ChannelOrder::planar);

    py::class_<VideoFormat>(module, "Format")
        .def_property_readonly(
            "size", [](const VideoFormat& self) { return std::pair(self.size.width, self.size.height); })
        .def_property_readonly("sample_aspect",
                               [](const VideoFormat& self) { return self.sample_aspect.value(); })
        .def_property_readonly("layout", [](const VideoFormat& self) {
            return self.pixels.plane_count() > 1        ? ChannelOrder::planar
                   : self.pixels.channels[0].offset > 0 ? ChannelOrder::bgr
                                                        : ChannelOrder::rgb;
        });

    py::class_<HostFrame>(module, "Frame", py::buffer_protocol())
        .def_buffer([](const HostFrame& self) { return buffer_of(self.frame); })
        .def_property_readonly("format", [](const HostFrame& self) { return self.frame.format; })
        .def("timing",
             [](const HostFrame& self) {
                 const FrameProperties& properties = self.frame.properties;
                 return py::make_tuple(properties.index, properties.time.count(),
                                       properties.duration.count());
             })
        .def("results", [](const HostFrame& self) { return wire::results_json(self.frame); })
        .def("placement", [](const HostFrame& self) -> py::object {
            if (!self.placement)
                return py::none();
            const auto& [input, box] = *self.placement;
            return py::make_tuple(box.x, box.y, box.width, box.height, input.width, input.height);
        });

    py::class_<Input>(module, "Input").def(py::init(&make_input));
    py::class_<BufferOwner>(module, "BufferOwner", py::buffer_protocol())
        .def(py::init<py::buffer>())
        .def_buffer([](const BufferOwner& self) { return self.contents.request(); });
    py::class_<PrivateMapping>(module, "PrivateMapping", py::buffer_protocol())
        .def(py::init<int, std::size_t>())
        .def_buffer([](const PrivateMapping& self) { return self.buffer(); });

    module.def("read_header", [](const wire::Header& bytes) {
        const wire::ParsedHeader header = wire::read_header(bytes);
        return py::make_tuple(header.format, header.pixel_bytes, header.properties.time.count(),
                              header.format.pixels.subsampled());
    });
}

py::object next_frame(Reader& self) {
    std::optional<PlacedFrame> frame;
    const auto try_reading = [&](FrameReader& reader) {
        const bool ready = reader.wait(signal_interval);
        frame = ready ? reader.read() : std::nullopt;
        return ready;
    };
    for (bool ready = false; !ready;) {
        run_signal_handlers();
        without_gil([&] { ready = self.use(try_reading); });
    }
    return frame ? py::cast(std::make_unique<HostFrame>(std::move(*frame))) : py::none();
}

/// Calls `work` with the guarded object, without the GIL, and returns its result.
template <typename Object, typename Work>
auto result_of(Guarded<Object>& object, const Work& work) {
    decltype(object.use(work)) result{};
    without_gil([&] { result = object.use(work); });
    return result;
}

template <typename Object>
void close(Guarded<Object>& object) {
    object.close();
    if (!is_unusable_fork())
        pass_on_log();
}

void bind_reader(py::module_& module) {
    py::class_<FrameOrigin>(module, "Origin")
        .def_property_readonly("format", [](const FrameOrigin& self) { return self.format; })
        .def_property_readonly("fps", [](const FrameOrigin& self) { return self.info.frame_rate.value(); })
        .def_property_readonly("live", [](const FrameOrigin& self) { return self.info.live; })
        .def_property_readonly("duration", [](const FrameOrigin& self) {
            return self.info.duration ? std::optional(to_seconds(*self.info.duration)) : std::nullopt;
        });

    py::class_<Reader>(module, "Reader")
        .def(py::init([](const Options& options, const FilterTexts& filters, const std::string& pixels) {
            auto self = std::make_unique<Reader>();
            start(options, filters, [&](Engine& engine, const Job& job, const std::stop_token& stop) {
                self->open(engine, job, array_pixels(pixels), stop);
            });
            return self;
        }))
        .def(
            "origin",
            [](Reader& self) { return result_of(self, [](FrameReader& reader) { return reader.origin(); }); })
        .def("position",
             [](Reader& self) {
                 return result_of(self, [](FrameReader& reader) { return reader.position(); });
             })
        .def("count",
             [](Reader& self) {
                 std::optional<std::size_t> count;
                 interruptibly([&](const std::stop_token& stop) {
                     count = self.use([&](FrameReader& reader) { return reader.count(stop); });
                 });
                 return count;
             })
        .def("read", next_frame)
        .def("seek",
             [](Reader& self, std::size_t position) {
                 without_gil([&] { self.use([&](FrameReader& reader) { reader.seek(position); }); });
             })
        .def("seek_time",
             [](Reader& self, std::int64_t time) {
                 interruptibly([&](const std::stop_token& stop) {
                     self.use([&](FrameReader& reader) { reader.seek(Time(time), stop); });
                 });
             })
        .def("close", close<FrameReader>);
}

void bind_chain(py::module_& module) {
    py::class_<ArrayChain>(module, "Chain")
        .def(py::init([](const Options& options, const FilterTexts& filters,
                         const std::optional<std::string>& pixels, std::pair<int, int> rate) {
            auto self = std::make_unique<ArrayChain>();
            start(options, filters, [&](Engine& engine, const Job& job, const std::stop_token&) {
                self->open(engine, job, arrays_at(rate),
                           pixels ? std::optional(array_pixels(*pixels)) : std::nullopt);
            });
            return self;
        }))
        .def("filter",
             [](ArrayChain& self, const Input& input, const Filter::Values& values) {
                 return list_of(result_of(self, [&](ArrayFilter& filter) {
                     filter.input = input.frame.format.pixels;
                     return filter.frames.filter(input.frame, values);
                 }));
             })
        .def("drain", [](ArrayChain& self) {
            return list_of(result_of(self, [](ArrayFilter& filter) { return filter.frames.drain(); }));
        });
}

void bind_writer(py::module_& module) {
    py::class_<Writer>(module, "Writer")
        .def(py::init([](const Options& options, const FilterTexts& filters, const FrameOrigin* origin,
                         std::pair<int, int> rate) {
            auto self = std::make_unique<Writer>();
            start(options, filters, [&](Engine& engine, const Job& job, const std::stop_token&) {
                self->open(engine, job, origin ? *origin : FrameOrigin{.info = arrays_at(rate)});
            });
            return self;
        }))
        .def("write",
             [](Writer& self, const Input& input, const Filter::Values& values) {
                 without_gil(
                     [&] { self.use([&](FrameWriter& writer) { writer.write(input.frame, values); }); });
             })
        .def("finish",
             [](Writer& self, bool whole) {
                 without_gil([&] { self.use([&](FrameWriter& writer) { writer.finish(whole); }); });
             })
        .def("close", close<FrameWriter>);
}

} // namespace
} // namespace pixelmill::python

PYBIND11_MODULE(_native, module) {
    using namespace pixelmill::python;
    setenv(pixelmill::pocl_specialization_variable, "0", 0);
    collect_log();
    py::register_local_exception_translator(raise_as_python_error);
    module.attr("version") = PIXELMILL_VERSION;
    bind_frames(module);
    bind_reader(module);
    bind_chain(module);
    bind_writer(module);
}
