// Calls. Most of OpenCL's built-in functions are written in kernels/prelude/scalar_builtins.cl, and are
// inlined like the user's own. This file has those that cannot be written there.
#include "compiler/vectoriser/folding.hpp"
#include "compiler/vectoriser/lowering.hpp"

#include <algorithm>
#include <cmath>

namespace pixelmill::vectoriser {
namespace {

Value maths(Builder& builder, const std::string& name, std::vector<Value> operands) {
    const Format format = builder.format(operands[0]);
    return builder.pure({.op = Op::call, .format = format, .operands = std::move(operands), .name = name});
}

Value whole_power(Builder& builder, Value base, int exponent) {
    if (exponent == 1)
        return base;
    const Value root = whole_power(builder, base, exponent / 2);
    const Value square = builder.binary(Op::multiply, root, root);
    return exponent % 2 ? builder.binary(Op::multiply, square, base) : square;
}

std::uint64_t highest_of(const Type& integer) {
    return ~std::uint64_t{0} >> (64 - 8 * integer.bytes + (integer.is_signed ? 1 : 0));
}

Value saturate_integer(Builder& builder, Value value, const Type& from, const Type& to) {
    const auto limit = [&](std::string_view beyond, std::uint64_t bits) {
        const Value bound = builder.constant(format_of(from), bits);
        value = builder.select(compare(builder, beyond, value, bound, !from.is_signed), bound, value);
    };
    if (from.is_signed && (!to.is_signed || to.bytes < from.bytes))
        limit("<", to.is_signed ? ~highest_of(to) : 0);
    if (highest_of(to) < highest_of(from))
        limit(">", highest_of(to));
    return convert(builder, value, from, to);
}

Value saturate_float(Builder& builder, Value value, const Type& from, const Type& to) {
    const auto number = [&](double x) {
        return builder.constant(format_of(from), float_bits(x, format_of(from)));
    };
    const double beyond = std::ldexp(1, 8 * to.bytes - (to.is_signed ? 1 : 0));
    const Value lowest = number(to.is_signed ? -beyond : 0);
    if (to.is_signed) // NaN becomes 0.
        value = builder.select(builder.binary(Op::equal, value, value), value, number(0));
    value = builder.select(builder.binary(Op::less, lowest, value), value, lowest);
    if (to.bytes < 4) {
        const Value highest = number(beyond - 1);
        return convert(builder, builder.select(builder.binary(Op::less, value, highest), value, highest),
                       from, to);
    }
    const Value fits = builder.binary(Op::less, value, number(beyond));
    const Value whole = convert(builder, value, from, to);
    return builder.select(fits, whole, builder.constant(format_of(to), highest_of(to)));
}

/// Address spaces and `const` do not count.
bool is_same_type(const Type& one, const Type& other) {
    return one.is_pointer() && other.is_pointer() ? one.element == other.element : one.name == other.name;
}

} // namespace

Lowering::Scalars Lowering::call(const Expression& call) {
    const std::string& name = call.text;
    if (name == "printf")
        throw Obstacle{"it calls printf"};
    Arguments arguments;
    for (const Expression& operand : call.operands)
        arguments.push_back(evaluate(operand));
    note_progress(call.line);

    if (call.function) {
        const auto result = call.function->line == 0 ? image_call(call, arguments) : std::nullopt;
        return result ? *result : this->call(*call.function, arguments);
    }
    if (name.starts_with("convert_") && arguments.size() == 1)
        return conversion_call(call, arguments[0]);
    for (const auto lower : {&Lowering::work_item_call, &Lowering::atomic_call, &Lowering::vector_call,
                             &Lowering::library_call, &Lowering::maths_call})
        if (const auto result = (this->*lower)(call, arguments))
            return *result;
    throw Obstacle{"it calls " + name};
}

// Samplers and texel formats are ordinary code in kernels/prelude/image_buffers.cl, above these four
// functions.
std::optional<Lowering::Scalars> Lowering::image_call(const Expression& call, const Arguments& arguments) {
    const std::string& name = call.text;
    if (name != "pm_width" && name != "pm_height" && name != "pm_load_texel" && name != "pm_store_texel")
        return std::nullopt;
    const int memory = object_of(arguments[0][0]).memory;
    if (memory < 0 || builder_.code().memories[memory].kind != Memory::Kind::image)
        throw Obstacle{"it uses something else as an image"};
    Memory& image = builder_.code().memories[memory];
    if (arguments.size() == 1)
        return Scalars{{builder_.input(Format::i32, image.name + "->" + name.substr(3))}};
    if (image.read_only != (name == "pm_load_texel"))
        throw Obstacle{"it reads an image that is write-only, or writes one that is read-only"};

    std::vector<Value> operands{arguments[1][0].value, arguments[2][0].value};
    const Type& texel = image.read_only ? *call.type : *call.operands[3].type;
    image.element_bytes = texel.bytes;
    Scalars value;
    std::vector<Value> words;
    if (image.read_only) {
        for (std::uint64_t word = 0; word < texel.bytes / 4U; ++word)
            words.push_back(
                builder_.pure({.op = Op::read_texel, .operands = operands, .bits = word, .memory = memory}));
        for (const Leaf& leaf : texel.leaves)
            value.push_back({from_words(builder_, words, leaf)});
    } else {
        std::ranges::transform(arguments[3], std::back_inserter(words), &Scalar::value);
        std::ranges::copy(to_words(builder_, words, texel.leaves), std::back_inserter(operands));
        builder_.append({.op = Op::write_texel, .operands = operands, .memory = memory});
    }
    return value;
}

std::optional<Lowering::Scalars> Lowering::work_item_call(const Expression& call,
                                                          const Arguments& arguments) {
    static const std::set<std::string> names{"get_global_id",   "get_local_id",   "get_group_id",
                                             "get_global_size", "get_local_size", "get_num_groups"};
    const std::string& name = call.text;
    if (!names.contains(name))
        return std::nullopt;
    const bool is_id = name.ends_with("_id");
    const auto along = [&](bool across) {
        const Value global = !is_id   ? builder_.input(Format::i32, across ? "at.width" : "at.height")
                             : across ? builder_.pure({.op = Op::column})
                                      : builder_.input(Format::i32, "at.y");
        if (name.starts_with("get_global"))
            return global;
        const Value size = builder_.input(Format::i32, across ? "group.x" : "group.y");
        if (name == "get_local_size")
            return size;
        const Value groups = builder_.binary(Op::divide, global, size);
        return name == "get_local_id"
                   ? builder_.binary(Op::subtract, global, builder_.binary(Op::multiply, groups, size))
                   : groups;
    };
    const Value dimension = arguments[0][0].value;
    Value result = builder_.integer(is_id ? 0 : 1);
    for (const int n : {1, 0})
        if (const Value is_asked = builder_.binary_with(Op::equal, dimension, n);
            builder_.known(is_asked) != 0)
            result = builder_.select(is_asked, along(n == 0), result);
    return Scalars{{builder_.cast(Op::convert, format_of(*call.type), result)}};
}

// The exchanges are left out. They make locks, and a lane that waits for one would stop the lane that holds
// it.
std::optional<Lowering::Scalars> Lowering::atomic_call(const Expression& call, const Arguments& arguments) {
    static const std::set<std::string> operations{"add", "sub", "inc", "dec", "min",
                                                  "max", "and", "or",  "xor"};
    std::string name = call.text.substr(call.text.find('_') + 1);
    if ((call.text != "atomic_" + name && call.text != "atom_" + name) || !operations.contains(name) ||
        call.type->bytes != 4)
        return std::nullopt;
    const int memory = object_of(arguments[0][0]).memory;
    if (memory < 0 || builder_.code().memories[memory].kind != Memory::Kind::buffer ||
        builder_.code().memories[memory].read_only)
        throw Obstacle{"it calls " + call.text + " on something other than a buffer that it may write"};

    Value operand = arguments.size() > 1 ? arguments[1][0].value : builder_.integer(1);
    if (name == "sub" || name == "dec")
        operand = negate(builder_, operand);
    if (name == "sub" || name == "dec" || name == "inc")
        name = "add";
    if ((name == "min" || name == "max") && !call.type->is_signed)
        name += "_unsigned";
    return Scalars{{builder_.append(
        {.op = Op::atomic, .operands = {arguments[0][0].value, operand}, .name = name, .memory = memory})}};
}

/// The functions that treat a vector otherwise than each of its components.
std::optional<Lowering::Scalars> Lowering::vector_call(const Expression& call, const Arguments& arguments) {
    const std::string& name = call.text;
    if ((name.starts_with("vload") || name.starts_with("vstore")) && name.find("half") == std::string::npos &&
        arguments.size() >= 2) {
        const bool loads = name.starts_with("vload");
        const Type& vector = loads ? *call.type : *call.operands[0].type;
        const int count = static_cast<int>(vector.leaves.size());
        const Value index = builder_.cast(Op::convert, Format::i32, arguments[arguments.size() - 2][0].value);
        const Scalar pointer = advanced(arguments.back()[0], *call.operands.back().type,
                                        builder_.binary_with(Op::multiply, index, count));
        const Place place{pointer, vector.leaves, count * vector.scalar().bytes};
        if (loads)
            return read(place);
        write(place, arguments[0]);
        return Scalars{};
    }
    if ((name == "any" || name == "all") && arguments.size() == 1) {
        Value truth = builder_.integer(name == "any" ? 0 : -1);
        for (const Scalar& part : arguments[0])
            truth = builder_.binary(name == "any" ? Op::bit_or : Op::bit_and, truth,
                                    builder_.binary_with(Op::less, part.value, 0));
        return Scalars{{from_truth(builder_, truth, *call.type)}};
    }
    if (name == "select" && arguments.size() == 3) {
        Scalars result;
        for (std::size_t i = 0; i < arguments[0].size(); ++i) {
            const Value test = arguments[2][i].value;
            const Value holds = call.type->is_vector()
                                    ? has_top_bit(builder_, test, call.operands[2].type->scalar())
                                    : is_not_zero(builder_, test);
            result.push_back({builder_.select(holds, arguments[1][i].value, arguments[0][i].value)});
        }
        return result;
    }
    return std::nullopt;
}

std::optional<Lowering::Scalars> Lowering::library_call(const Expression& call, const Arguments& arguments) {
    // A half is rounded to the nearest even one by default.
    const std::string name = call.text.substr(0, call.text.rfind("_rte"));
    const auto find = [&](const auto& fits) -> const Function* {
        for (auto [entry, last] = library_.equal_range(name); entry != last; ++entry)
            if (std::ranges::equal(entry->second->parameters, call.operands, fits, &Variable::type,
                                   &Expression::type))
                return entry->second;
        return nullptr;
    };
    if (const Function* whole =
            find([](const Type* wanted, const Type* given) { return is_same_type(*wanted, *given); }))
        return this->call(*whole, arguments);
    const Function* function = find([](const Type* wanted, const Type* given) {
        return given->is_pointer() ? wanted->is_pointer() && wanted->element == &given->element->scalar()
                                   : is_same_type(*wanted, given->scalar());
    });
    if (!function || !call.type->is_vector())
        return std::nullopt;

    Scalars result;
    for (std::size_t component = 0; component < call.type->leaves.size(); ++component) {
        Arguments parts;
        for (const Scalars& argument : arguments) {
            const Type& type = *function->parameters[parts.size()]->type;
            parts.push_back({type.is_pointer()
                                 ? advanced(argument[0], type, builder_.integer(static_cast<int>(component)))
                                 : argument[std::min(component, argument.size() - 1)]});
        }
        Value value = this->call(*function, parts)[0].value;
        // A test such as isnan gives -1 in a vector.
        if (call.text.starts_with("is") || call.text == "signbit")
            value = from_truth(builder_, is_not_zero(builder_, value), *call.type);
        result.push_back({value});
    }
    return result;
}

/// These are left to kernels/prelude/cpu_maths.cl, lane_maths.cl and the driver, which have them for 16
/// lanes.
std::optional<Lowering::Scalars> Lowering::maths_call(const Expression& call, const Arguments& arguments) {
    static const std::set<std::string> functions{
        "acos",  "acosh",  "acospi", "asin",         "asinh",     "asinpi",    "atan",   "atan2", "atan2pi",
        "atanh", "atanpi", "cbrt",   "ceil",         "cos",       "cosh",      "cospi",  "erf",   "erfc",
        "exp",   "exp10",  "exp2",   "expm1",        "floor",     "fma",       "fmod",   "hypot", "lgamma",
        "log",   "log10",  "log1p",  "log2",         "logb",      "maxmag",    "minmag", "pow",   "powr",
        "rint",  "sin",    "sinh",   "sinpi",        "nextafter", "remainder", "sqrt",   "tan",   "tanh",
        "tanpi", "tgamma", "trunc",  "pm_from_half", "pm_to_half"};
    std::string name = call.text;
    for (const std::string_view prefix : {"native_", "half_"})
        name.erase(0, name.starts_with(prefix) ? prefix.size() : 0);
    const auto has_result_type = [&](const Expression& operand) { return operand.type == call.type; };
    if (!functions.contains(name) || !call.type->scalar().is_floating() ||
        !std::ranges::all_of(call.operands, has_result_type))
        return std::nullopt;

    Scalars result;
    for (std::size_t i = 0; i < call.type->leaves.size(); ++i) {
        std::vector<Value> operands;
        for (const Scalars& argument : arguments)
            operands.push_back(argument[i].value);
        const bool knows_exponent = name == "pow" && builder_.is_constant(operands[1]);
        const double exponent = knows_exponent ? float_value(builder_[operands[1]]) : 0;
        const bool multiplies = exponent >= 1 && exponent <= 8 && exponent == std::floor(exponent);
        result.push_back({multiplies ? whole_power(builder_, operands[0], static_cast<int>(exponent))
                                     : maths(builder_, name, operands)});
    }
    return result;
}

Lowering::Scalars Lowering::conversion_call(const Expression& call, const Scalars& argument) {
    static const std::map<std::string, std::string> roundings{
        {"_rte", "rint"}, {"_rtp", "ceil"}, {"_rtn", "floor"}};
    const Type& from = call.operands[0].type->scalar();
    const Type& to = call.type->scalar();
    const std::string ending = call.text.substr(call.text.size() - 4);
    if (to.is_floating() && ending.starts_with("_rt") && ending != "_rte")
        throw Obstacle{"it calls " + call.text};

    const bool saturates = call.text.find("_sat") != std::string::npos;
    Scalars result;
    for (Scalar part : argument) {
        if (from.is_floating() && !to.is_floating() && roundings.contains(ending))
            part.value = maths(builder_, roundings.at(ending), {part.value});
        result.push_back({!saturates           ? convert(builder_, part.value, from, to)
                          : from.is_floating() ? saturate_float(builder_, part.value, from, to)
                                               : saturate_integer(builder_, part.value, from, to)});
    }
    return result;
}

} // namespace pixelmill::vectoriser
