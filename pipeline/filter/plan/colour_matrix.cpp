// The equations are those of ITU-T H.273, section 8.3.
#include "filter/plan/colour_matrix.hpp"

#include "core/array_pixels.hpp"

#include <cmath>

namespace pixelmill {
namespace {

using Row = std::array<double, 3>;
using Square = std::array<Row, 3>;

constexpr Square identity_matrix{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

/// From RGB to luma between 0 and 1, and chroma between -0.5 and 0.5.
Square luma_and_chroma(Matrix matrix) {
    const auto from_weights = [](double red, double blue) -> Square {
        const double green = 1 - red - blue;
        return {{{red, green, blue},
                 {-0.5 * red / (1 - blue), -0.5 * green / (1 - blue), 0.5},
                 {0.5, -0.5 * green / (1 - red), -0.5 * blue / (1 - red)}}};
    };
    switch (matrix) {
    case Matrix::fcc:
        return from_weights(0.30, 0.11);
    case Matrix::bt470bg:
    case Matrix::bt601:
        return from_weights(0.299, 0.114);
    case Matrix::smpte240:
        return from_weights(0.212, 0.087);
    case Matrix::ycgco:
        return {{{0.25, 0.5, 0.25}, {-0.25, 0.5, -0.25}, {0.5, 0, -0.5}}};
    case Matrix::bt2020:
        return from_weights(0.2627, 0.0593);
    default:
        return from_weights(0.2126, 0.0722);
    }
}

Square inverse(const Square& m) {
    Square result{};
    for (int row = 0; row < 3; ++row)
        for (int column = 0; column < 3; ++column)
            result[column][row] = m[(row + 1) % 3][(column + 1) % 3] * m[(row + 2) % 3][(column + 2) % 3] -
                                  m[(row + 1) % 3][(column + 2) % 3] * m[(row + 2) % 3][(column + 1) % 3];
    const double determinant = m[0][0] * result[0][0] + m[0][1] * result[1][0] + m[0][2] * result[2][0];
    for (Row& row : result)
        for (double& value : row)
            value /= determinant;
    return result;
}

/// sample = zero + span * (matrix * rgb)
struct Coding {
    Square matrix;
    Row zero{};
    Row span{};
    double top;

    /// With no levels: Y from 0 to 1, and Cb and Cr around 0.
    explicit Coding(Matrix code) : matrix(luma_and_chroma(code)), span{1, 1, 1}, top(1) {}

    explicit Coding(const VideoFormat& format)
        : matrix(format.pixels.model == PixelFormat::Model::rgb ? identity_matrix
                                                                : luma_and_chroma(format.colour.matrix)),
          top(format.pixels.depth == float_depth ? 1 : std::ldexp(1, format.pixels.depth) - 1) {
        const double level = std::ldexp(1, format.pixels.depth - 8);
        const bool full = format.colour.full_range;
        for (int i = 0; i < 3; ++i) {
            const bool chroma = i > 0 && format.pixels.model != PixelFormat::Model::rgb;
            zero[i] = (chroma ? 128 : full ? 0 : 16) * level;
            span[i] = full ? top : (chroma ? 224 : 219) * level;
        }
    }
};

Numbers from_samples(const Coding& coding, int channels) {
    const Square back = inverse(coding.matrix);
    Numbers numbers(16);
    for (int row = 0; row < 3; ++row) {
        for (int i = 0; i < channels; ++i) {
            numbers[4 * row + i] = back[row][i] / coding.span[i];
            numbers[4 * row + 3] -= numbers[4 * row + i] * coding.zero[i];
        }
    }
    numbers[12] = 1 / coding.top;
    return numbers;
}

Numbers to_samples(const Coding& coding) {
    Numbers numbers(16);
    for (int row = 0; row < 3; ++row) {
        for (int i = 0; i < 3; ++i)
            numbers[4 * row + i] = coding.span[row] * coding.matrix[row][i];
        numbers[4 * row + 3] = coding.zero[row];
    }
    numbers[12] = coding.top;
    return numbers;
}

Coding levels_of(const VideoFormat& format) {
    Coding coding(format);
    coding.matrix = identity_matrix;
    return coding;
}

} // namespace

Numbers samples_to_rgba(const VideoFormat& format) {
    return from_samples(Coding(format), format.pixels.model == PixelFormat::Model::grey ? 1 : 3);
}

Numbers rgba_to_samples(const VideoFormat& format) {
    return to_samples(Coding(format));
}

Numbers samples_to_ycbcr(const VideoFormat& format) {
    return from_samples(levels_of(format), 3);
}

Numbers ycbcr_to_samples(const VideoFormat& format) {
    return to_samples(levels_of(format));
}

Numbers ycbcr_to_rgb(Matrix matrix) {
    return from_samples(Coding(matrix), 3);
}

Numbers rgb_to_ycbcr(Matrix matrix) {
    return to_samples(Coding(matrix));
}

Numbers ycbcr_to_bt709_luma(Matrix matrix) {
    const Square to_rgb = inverse(luma_and_chroma(matrix));
    const Row weights = luma_and_chroma(Matrix::bt709)[0];
    Numbers numbers(4);
    for (int i = 0; i < 3; ++i)
        for (int channel = 0; channel < 3; ++channel)
            numbers[i] += weights[channel] * to_rgb[channel][i];
    return numbers;
}

} // namespace pixelmill
