#include "tests/jobs/photo_studio.hpp"

namespace pixelmill::test {
namespace {

/// photo.jpg lies on its side, and has the tags that a camera and an editor leave.
constexpr const char* make_photo = R"(
    convert plain.png -quality 95 photo.jpg
    exiftool -q -overwrite_original -n -Make=Acme -Model=Snap -Artist=Ann -Orientation=6 -ISO=400 \
        -DateTimeOriginal='2024:05:06 07:08:09' -ExposureTime=0.008 -ExifImageWidth=96 -ExifImageHeight=64 \
        -GPSLatitude=48.5 -GPSLatitudeRef=N -EXIF:XResolution=300 -EXIF:YResolution=200 -EXIF:ResolutionUnit=2 \
        -XMP-dc:Title=Harbour -XMP-tiff:Orientation=6 -XMP-exif:ExifImageWidth=96 -IPTC:City=Oslo photo.jpg
)";

std::string bytes_of_number(std::size_t number, int size) {
    std::string bytes;
    while (size-- > 0)
        bytes += static_cast<char>(number >> (8 * size) & 0xFF);
    return bytes;
}

std::string jpeg_segment(int number, const std::string& data) {
    return bytes_of_number(0xFFE0 + number, 2) + bytes_of_number(data.size() + 2, 2) + data;
}

std::string xmp_segment(const std::string& description) {
    return jpeg_segment(
        1, std::string("http://ns.adobe.com/xap/1.0/") + '\0' +
               "<x:xmpmeta xmlns:x='adobe:ns:meta/'>"
               "<rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'><rdf:Description " +
               description + "</rdf:Description></rdf:RDF></x:xmpmeta>");
}

/// EXIF with nothing but a maker's note, which begins at offset 100.
std::string maker_note_segment(const std::string& note) {
    const auto directory = [](int tag, int type, std::size_t count, int value) {
        return bytes_of_number(1, 2) + bytes_of_number(tag, 2) + bytes_of_number(type, 2) +
               bytes_of_number(count, 4) + bytes_of_number(value, 4) + bytes_of_number(0, 4);
    };
    std::string block = std::string("MM\0*\0\0\0\x08", 8) + directory(0x8769, 4, 1, 26) +
                        directory(0x927C, 7, note.size(), 100);
    block.resize(100);
    return jpeg_segment(1, std::string("Exif\0\0", 6) + block + note);
}

std::string with_segments(const std::string& jpeg, const std::string& segments) {
    return jpeg.substr(0, 2) + segments + jpeg.substr(2);
}

} // namespace

TEST_CASE_METHOD(PhotoStudio, "EXIF, XMP and the resolution go into each format, and come out of it") {
    const std::string format = GENERATE("jpg", "png", "webp", "tiff", "heic", "avif");
    INFO(format);
    shell(make_photo + fmt::format("pixelmill run photo.jpg -o out.{0} -f 'scale width=128'\n"
                                   "pixelmill run out.{0} -o again.jpg",
                                   format));
    for (const std::string& file : {"out." + format, std::string("again.jpg")}) {
        CHECK(tags(file, "-Make -Model -Artist -ISO -DateTimeOriginal -ExposureTime -GPSLatitude -Title "
                         "-EXIF:Orientation -XMP:Orientation -EXIF:ExifImageWidth -EXIF:ExifImageHeight "
                         "-XMP:ExifImageWidth -EXIF:XResolution -EXIF:YResolution -ImageSize -Warning") ==
              "Acme Snap Ann 400 2024:05:06 07:08:09 0.008 48.5 Harbour 1 1 128 192 128 200 300 128 192");
        CHECK(distance(stored(file), blue) <= 4);
    }
    if (format == "jpg")
        CHECK(tags("again.jpg", "-IPTC:City -JFIF:XResolution") == "Oslo 200");
}

TEST_CASE_METHOD(PhotoStudio, "a resolution is kept where the input has no EXIF") {
    shell("convert plain.png -units PixelsPerInch -density 300 in.png; pixelmill run in.png -o a.webp\n"
          "pixelmill run a.webp -o b.tiff; pixelmill run b.tiff -o c.jpg; pixelmill run c.jpg -o d.png");
    CHECK(tags("d.png", "-PixelsPerUnitX -PixelUnits") == "11811 1");
}

TEST_CASE_METHOD(PhotoStudio, "no picture within the metadata reaches an output") {
    shell("convert plain.png -resize 32x -set comment UNFILTERED small.jpg; convert plain.png plain.jpg");
    const std::string small = read("small.jpg");
    const std::string encoded = printed("base64 -w0 small.jpg");
    const std::string lines = shell("base64 small.jpg").output;
    const std::string plain = read("plain.jpg");

    shell("mkdir in; cp plain.jpg in/exif.jpg; cp plain.jpg in/xmp.jpg\n"
          "exiftool -q -overwrite_original -Make=Acme '-ThumbnailImage<=small.jpg' in/exif.jpg\n"
          "exiftool -q -overwrite_original -Title=Harbour '-XMP-xmp:ThumbnailImage<=small.jpg' "
          "'-XMP-GImage:ImageData<=small.jpg' in/xmp.jpg\n"
          "convert plain.png \\( small.jpg -negate \\) -compress none in/pages.tiff\n"
          "exiftool -q -overwrite_original -n -IFD1:SubfileType=1 in/pages.tiff\n"
          "heif-enc -t 32 plain.png -o in/thumbnail.heic");
    write("in/note.jpg", with_segments(plain, maker_note_segment("Acme" + small)));
    write("in/unknown.jpg",
          with_segments(plain, xmp_segment("xmlns:a='urn:acme' a:one='" + encoded + "'><a:two>" + lines +
                                           "</a:two><!--" + encoded + "-->")));
    write("in/photoshop.jpg",
          with_segments(plain, jpeg_segment(13, std::string("Photoshop 3.0\0"
                                                            "8BIM\x04\x0C\0\0",
                                                            22) +
                                                    bytes_of_number(small.size(), 4) + small)));
    write("in/appended.jpg", with_segments(plain, jpeg_segment(2, std::string("MPF\0", 4))) + small);

    const std::string filter = GENERATE("copy", "mask polygon=0,0,1,0,1,1");
    const std::string format = GENERATE("jpg", "png", "webp", "tiff", "avif");
    INFO(filter << " to " << format);
    shell(fmt::format("pixelmill run in -o out/ --ext {} -f '{}'", format, filter));
    for (const std::string name : {"exif", "xmp", "note", "unknown", "photoshop", "appended"}) {
        INFO(name);
        const std::string output = read(fmt::format("out/{}.{}", name, format));
        CHECK(output.find("UNFILTERED") == std::string::npos);
        CHECK(output.find(encoded.substr(0, 24)) == std::string::npos);
    }
    CHECK(tags(fmt::format("out/exif.{0} out/xmp.{0}", format), "-q -Make -Title") == "Acme Harbour");
    CHECK(printed(fmt::format("identify -format '%wx%h ' out/pages.{0} out/thumbnail.{0}", format)) ==
          "96x64 96x64");
}

TEST_CASE_METHOD(PhotoStudio, "behind a mask, metadata is kept only if it is known to be harmless") {
    shell("convert plain.png plain.jpg");
    const std::string note = "Acme's lens data";
    write("in.jpg",
          with_segments(read("plain.jpg"),
                        maker_note_segment(note) +
                            xmp_segment("xmlns:a='urn:acme' xmlns:dc='http://purl.org/dc/elements/1.1/' "
                                        "a:pixels='17 203 44' dc:source='Harbour'>")));
    shell("exiftool -q -m -IPTC:City=Oslo in.jpg; pixelmill run in.jpg -o open.jpg\n"
          "pixelmill run in.jpg -o masked.jpg -f 'mask polygon=0,0,1,0,1,1'");
    const std::string open = read("open.jpg"), masked = read("masked.jpg");
    CHECK(open.find(note) == open.find(std::string("MM\0*", 4)) + 100); // Its own offsets still hold.
    CHECK_THAT(open, Contains("17 203 44") && Contains("Oslo") && Contains("Harbour"));
    CHECK_THAT(masked, !Contains(note) && !Contains("17 203 44") && !Contains("Oslo") && Contains("Harbour"));
}

TEST_CASE_METHOD(PhotoStudio,
                 "a motion photo's video, a gain map and a depth map are left out with a warning") {
    shell("convert plain.png plain.jpg; flat red 64x64 $x264 clip.mp4; mkdir in");
    const std::string plain = read("plain.jpg");
    write("in/motion.jpg", plain + read("clip.mp4"));
    write("in/gain.jpg",
          with_segments(plain, xmp_segment("xmlns:hdrgm='http://ns.adobe.com/hdr-gain-map/1.0/' "
                                           "hdrgm:Version='1.0'>")) +
              plain);
    write(
        "in/depth.jpg",
        with_segments(
            plain, xmp_segment("xmlns:GDepth='http://ns.google.com/photos/1.0/depthmap/' GDepth:Near='1'>")));
    write("in/plain.jpg", plain);
    CHECK_THAT(shell("pixelmill run in -o out/").errors,
               Contains("motion.jpg: leaving out a motion photo's video") &&
                   Contains("gain.jpg: leaving out a gain map") &&
                   Contains("depth.jpg: leaving out a depth map") && !Contains("plain.jpg"));
    CHECK(read("out/motion.jpg") == read("out/plain.jpg"));
    CHECK_THAT(read("out/gain.jpg"), !Contains("hdrgm:Version"));
}

TEST_CASE_METHOD(PhotoStudio, "damaged metadata does not stop a picture") {
    shell("convert plain.png plain.jpg");
    const std::string exif = maker_note_segment("a note that is cut off");
    write("in.jpg", with_segments(read("plain.jpg"), jpeg_segment(1, exif.substr(4, exif.size() - 12)) +
                                                         xmp_segment("<unclosed")));
    CHECK_THAT(shell("pixelmill run in.jpg -o out.png").errors, Contains("XMP is damaged"));
    CHECK(distance(stored("out.png"), red) <= 2);
}

} // namespace pixelmill::test
