// Turns values into bytes and back, for two processes that run the same program. Nothing is stored in this
// form, so it has no version. An aggregate is written field by field, so a new field needs no code here.
#pragma once

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/generation.hpp"
#include "core/results.hpp"

#include <boost/pfr/core.hpp>

#include <array>
#include <chrono>
#include <cstring>
#include <optional>
#include <ranges>
#include <variant>
#include <vector>

namespace pixelmill::archive {

template <typename T, template <typename...> typename Template>
inline constexpr bool is_a = false;
template <template <typename...> typename Template, typename... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

template <typename T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T> || is_a<T, std::chrono::duration> ||
    is_a<T, std::chrono::time_point>;
template <typename T>
concept Nullable = is_a<T, std::optional> || is_a<T, std::shared_ptr>;
/// std::pair and std::array.
template <typename T>
concept TupleLike = requires {
    std::tuple_size<T>::value;
};

class Writer {
public:
    template <typename T>
    void write(const T& value) {
        if constexpr (Plain<T>) {
            bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
        } else if constexpr (Nullable<T>) {
            write(static_cast<bool>(value));
            if (value)
                write(*value);
        } else if constexpr (is_a<T, std::variant>) {
            write(value.index());
            std::visit([this](const auto& held) { this->write(held); }, value);
        } else if constexpr (TupleLike<T>) {
            std::apply([this](const auto&... parts) { (this->write(parts), ...); }, value);
        } else if constexpr (std::ranges::range<T>) {
            write(std::size(value));
            for (const auto& item : value)
                write(item);
        } else {
            boost::pfr::for_each_field(value, [this](const auto& field) { this->write(field); });
        }
    }
    void write(const std::string& text) {
        write(text.size());
        bytes += text;
    }
    void write(const std::filesystem::path& path) { write(path.native()); }
    void write(const Descriptor& file) { descriptors.push_back(file.get()); }
    void write(const Generation& generation) { write(generation.numbers()); }
    void write(const Results& results) { write(results.all()); }

    std::string bytes;
    std::vector<int> descriptors;
};

/// Throws Error for bytes that no Writer has made. It does not check the values of numbers and enums.
class Reader {
public:
    Reader(std::string_view bytes, std::vector<Descriptor> descriptors)
        : bytes_(bytes), descriptors_(std::move(descriptors)) {}

    template <typename T>
    T read() {
        T value = T();
        read(value);
        return value;
    }

private:
    template <typename T>
    void read(T& value) {
        if constexpr (Plain<T>) {
            std::memcpy(static_cast<void*>(&value), take(sizeof value).data(), sizeof value);
        } else if constexpr (is_a<T, std::optional>) {
            if (read<bool>())
                value = read<typename T::value_type>();
        } else if constexpr (is_a<T, std::shared_ptr>) {
            using Element = std::remove_const_t<typename T::element_type>;
            if (read<bool>())
                value = std::make_shared<Element>(read<Element>());
        } else if constexpr (is_a<T, std::variant>) {
            read_alternative(value, read<std::size_t>());
        } else if constexpr (TupleLike<T>) {
            std::apply([this](auto&... parts) { (this->read(parts), ...); }, value);
        } else if constexpr (is_a<T, std::map>) {
            for (std::size_t left = read_count(); left > 0; --left)
                value.insert(read<std::pair<typename T::key_type, typename T::mapped_type>>());
        } else if constexpr (std::ranges::range<T>) {
            for (std::size_t left = read_count(); left > 0; --left)
                value.insert(value.end(), read<typename T::value_type>());
        } else {
            boost::pfr::for_each_field(value, [this](auto& field) { this->read(field); });
        }
    }
    void read(bool& value) { value = read<std::uint8_t>() != 0; }
    void read(std::string& text) { text = take(read_count()); }
    void read(std::filesystem::path& path) { path = read<std::string>(); }
    void read(Descriptor& file) {
        require(next_descriptor_ < descriptors_.size());
        file = std::move(descriptors_[next_descriptor_++]);
    }
    void read(Generation& generation) {
        for (const std::uint64_t number : read<std::vector<std::uint64_t>>())
            generation = generation.followed_by(Generation::create(number));
    }
    void read(Results& results) {
        auto all = read<std::vector<Result>>();
        for (const Result& result : all)
            require(result.is_scalar() ? result.numbers.size() == 1
                                       : result.numbers.size() % result.row_length == 0);
        if (!all.empty())
            results = Results(std::move(all));
    }

    template <std::size_t index = 0, typename Variant>
    void read_alternative(Variant& value, std::size_t wanted) {
        if constexpr (index == std::variant_size_v<Variant>)
            require(false);
        else if (index == wanted)
            read(value.template emplace<index>());
        else
            read_alternative<index + 1>(value, wanted);
    }

    std::size_t read_count() {
        const auto count = read<std::size_t>();
        require(count <= bytes_.size());
        return count;
    }

    std::string_view take(std::size_t count) {
        require(count <= bytes_.size());
        return std::exchange(bytes_, bytes_.substr(count)).substr(0, count);
    }

    static void require(bool condition) {
        if (!condition)
            throw Error("a message is malformed");
    }

    std::string_view bytes_;
    std::vector<Descriptor> descriptors_;
    std::size_t next_descriptor_ = 0;
};

} // namespace pixelmill::archive
