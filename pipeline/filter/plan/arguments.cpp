#include "filter/plan/arguments.hpp"

#include "filter/plan/named_buffers.hpp"
#include "filter/side_conversion.hpp"

#include <algorithm>
#include <cmath>

namespace pixelmill {
namespace {

constexpr std::string_view count_suffix = "_count";

using FrameNumbers = std::function<Numbers(const FrameContext&)>;

std::string declaration_of(const Argument& argument) {
    if (argument.type == "pm_image")
        return "image2d_t " + argument.name;
    if (argument.type == "pm_sampler")
        return "sampler_t " + argument.name;
    return fmt::format("{} {}{}", argument.type, argument.space == Argument::Space::value ? "" : "*",
                       argument.name);
}

/// The frame's index or time. An integer that is too narrow for it starts again at zero.
FrameNumbers frame_counter(bool time, const NumberType& type) {
    const int bits = 8 * type.scalar_bytes - (type.kind == NumberType::Kind::signed_integer ? 1 : 0);
    return [time, bits, whole = type.kind != NumberType::Kind::floating](const FrameProperties& properties) {
        const double value =
            time ? to_seconds(properties.input_time()) : static_cast<double>(properties.index);
        return Numbers{whole ? std::fmod(std::floor(std::max(value, 0.0)), std::ldexp(1, bits)) : value};
    };
}

} // namespace

std::optional<int> Geometry::named(const std::string& name) const {
    const auto found = layout.find(name);
    return found == layout.end() ? sizes.named(name) : found->second;
}

void Arguments::begin_pass(const FilterSetup::Pass& pass, const std::string& function) {
    pass_ = &pass;
    builder_.plan().facts.steps.push_back(
        {.filter = filter_.name(), .function = function, .size = pass.size});
}

void Arguments::describe(const Argument& argument, std::string meaning) {
    builder_.plan().facts.steps.back().arguments.push_back({declaration_of(argument), std::move(meaning)});
}

PlanFacts::Step& Arguments::end_pass() {
    PlanFacts::Step& step = builder_.plan().facts.steps.back();
    step.pass = std::ranges::count_if(builder_.plan().passes, &Pass::runs_for_every_frame);
    return step;
}

std::optional<Numbers> Arguments::given_numbers(const std::string& name, const NumberType& type,
                                                bool array) const {
    const auto text = filter_.value(name);
    if (!text || filter_.setting(name))
        return std::nullopt;
    const Parameter* declared = filter_.file().parameter(name);
    const Parameter implied{.name = name,
                            .kind = array ? Parameter::Kind::list : Parameter::Kind::number,
                            .length = type.length,
                            .rounds_down = type.kind != NumberType::Kind::floating};
    Numbers numbers = (declared ? *declared : implied).numbers(*text, filter_.sizes_for(name));
    if (!declared && implied.rounds_down && filter_.has_keyframes(name))
        for (double& number : numbers)
            number = std::round(number);
    if (declared && declared->kind == Parameter::Kind::colour) {
        numbers.resize(type.length == 3 ? 3 : 4);
        for (double& level : numbers)
            level = type.kind == NumberType::Kind::floating ? level : std::round(level * 255);
    }
    return numbers;
}

std::optional<std::pair<FilterSetup::Value, std::string>>
Arguments::find(const std::string& name, const NumberType& type, bool array, const Geometry& geometry) const {
    for (const FilterSetup::Values* values : {&pass_->values, &setup_.values})
        if (const auto prepared = values->find(name); prepared != values->end())
            return {{prepared->second, "prepared by the host"}};
    if (auto numbers = given_numbers(name, type, array)) {
        const std::string text = *filter_.value(name);
        std::string meaning = is_size_expression(text)
                                  ? fmt::format("parameter, {:.60} = {:g}", text, numbers->at(0))
                                  : fmt::format("parameter, {:.60}", text);
        return {{std::move(*numbers), std::move(meaning)}};
    }
    if (type.length != 1)
        return std::nullopt;

    // Some hosts pass a size in a buffer. A `float w` or `float h` is more often a weight or a strength.
    const bool is_weight = name.size() == 1 && type.kind == NumberType::Kind::floating;
    if (const auto known = geometry.named(name); known && !is_weight)
        return {{numbers_of(*known), fmt::format("from the host, {}", *known)}};
    if (array)
        return std::nullopt;
    if (name == "index" || name == "time")
        return {{frame_counter(name == "time", type),
                 name == "time" ? "the frame's time in seconds" : "the frame's number"}};

    if (name.ends_with(count_suffix)) {
        const std::string list = name.substr(0, name.size() - count_suffix.size());
        const auto found = find(list, {}, true, geometry);
        if (const auto* numbers =
                found && !geometry.named(list) ? std::get_if<Numbers>(&found->first) : nullptr)
            return {{Numbers{static_cast<double>(numbers->size())}, "how many numbers are in " + list}};
    }
    return std::nullopt;
}

bool Arguments::is_prepared(std::string name) const {
    if (name.ends_with(count_suffix))
        name.resize(name.size() - count_suffix.size());
    return pass_->values.contains(name) || setup_.values.contains(name);
}

Binding Arguments::value(const Argument& argument, const std::string& role, const Geometry& geometry) {
    if (const NamedBuffer* buffer = filter_.file().buffer(argument.name)) {
        describe(argument, fmt::format("a {}, {}", buffer->keyword(), buffer->type));
        return bind_named_buffer(builder_.plan(), argument);
    }
    const bool array = argument.space != Argument::Space::value;
    const auto type = NumberType::named(argument.type);
    if (!type)
        throw UsageError(
            "the argument '{}' has a type that the host cannot fill: use numbers, vectors, arrays "
            "of them, image2d_t or sampler_t",
            declaration_of(argument));
    auto found = find(role, *type, array, geometry);
    if (!found)
        throw UsageError("the argument '{0}' has no value: add {1}={2} to the filter, or a default in a line "
                         "`//! param {1} {3}{4} {2}`. A number may be arithmetic, such as width*height.{5}",
                         declaration_of(argument), argument.name, array ? "1,2,3" : "1", argument.type,
                         array ? "[]" : "",
                         argument.space == Argument::Space::global
                             ? " If the kernel takes each colour in a buffer of its own, add channels=planar."
                             : "");
    auto& [value, meaning] = *found;
    describe(argument, meaning);

    const auto encode = [type = *type, array, name = argument.name](const Numbers& numbers) {
        try {
            if (!array && std::ssize(numbers) != type.length)
                throw UsageError("it takes {} numbers, not {}", type.length, numbers.size());
            return type.encode(numbers);
        } catch (const UsageError& error) {
            throw UsageError("{}: {}", name, error.what());
        }
    };
    if (auto* numbers = std::get_if<FrameNumbers>(&value))
        return PerFrame{[encode, numbers = std::move(*numbers)](const FrameContext& frame) {
                            return encode(numbers(frame));
                        },
                        array};
    if (auto* bytes = std::get_if<decltype(PerFrame::bytes)>(&value))
        return PerFrame{std::move(*bytes), array};
    Bytes bytes = std::holds_alternative<Bytes>(value) ? std::move(std::get<Bytes>(value))
                                                       : encode(std::get<Numbers>(value));
    if (!array)
        return bytes;
    // OpenCL has no empty buffers.
    return cl::Memory(
        builder_.engine().device().make_buffer(std::max<std::size_t>(bytes.size(), type->bytes()), bytes));
}

PictureRef Arguments::picture_file(const Argument& argument, Layout layout) {
    if (filter_.value(argument.name).value_or("").empty())
        throw UsageError("the picture '{0}' has no value: add {0}=picture.png to the filter", argument.name);
    SideInputAddress address = SideInputAddress::of(*filter_.value(argument.name), filter_.folder());
    address.loop = filter_.loops();
    const std::shared_ptr<SideInput> source = side_input(argument, address);

    PlanRequest request{.input = source->format()};
    const bool still = source->kind() == SideInput::Kind::still;
    // A still picture for a user's filter may be a table or a matte, so it keeps its levels.
    if (!still || filter_.file().built_in)
        request.chain = side_conversion(
            request.input,
            setup_.prepare_picture ? setup_.prepare_picture(request.input.upright(), still) : Chain(),
            setup_.result.colour);
    PlanBuilder conversion = plan_side_input(builder_.engine(), request, layout);
    if (layout.texel == Texel::grey_float)
        conversion.extend_pass().shade("p = pm_grey(luma(p));");
    const int result = conversion.finish_pass(layout);
    return {builder_.add_side_input(source, std::move(conversion)) + result};
}

std::shared_ptr<SideInput> Arguments::side_input(const Argument& argument,
                                                 const SideInputAddress& address) try {
    std::shared_ptr<SideInput> source = builder_.open_side_input(address);
    const bool still = source->kind() == SideInput::Kind::still;
    describe(argument, fmt::format("the {} {}", still ? "picture in" : "frames of", address.shown()));
    return source;
} catch (const Error& error) {
    throw UsageError("{}: {}", argument.name, error.what());
}

std::optional<std::string> Arguments::history_meaning(const std::string& name) {
    static const std::map<std::string, std::string> meanings{
        {"original", "the filter's input"},
        {"previous", "the input of the frame before"},
        {"next", "the input of the frame after"},
        {"previous_output", "the output of the frame before"}};
    const auto meaning = meanings.find(name);
    return meaning == meanings.end() ? std::nullopt : std::optional(meaning->second);
}

std::map<std::string, PictureRef> Arguments::history(const std::map<std::string, Layout>& taken, Size input) {
    PlanFacts& facts = builder_.plan().facts;
    std::map<std::string, PictureRef> pictures;
    if (taken.contains("previous")) {
        pictures["previous"] = {builder_.store_with_history(taken.at("previous")), -1};
        ++facts.earlier_frames;
    }
    if (taken.contains("previous_output")) {
        if (setup_.only_measures())
            throw UsageError("a filter that makes no picture has no previous_output");
        if (setup_.result.size != input)
            throw UsageError("a filter that reads previous_output must keep the picture's size");
        pictures["previous_output"] = {builder_.add_feedback(taken.at("previous_output")), -1};
        ++facts.recursions;
    }
    if (taken.contains("original"))
        pictures["original"] = {builder_.store(taken.at("original"))};
    if (taken.contains("next")) {
        pictures["next"] = {builder_.store(taken.at("next")), 1};
        builder_.add_delay();
        ++facts.later_frames;
    }
    return pictures;
}

} // namespace pixelmill
