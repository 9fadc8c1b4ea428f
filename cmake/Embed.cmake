# Script mode: writes the files under FOLDER to OUTPUT, as a C++ function named FUNCTION.
file(GLOB_RECURSE names RELATIVE ${FOLDER} ${FOLDER}/*)
set(entries "")
foreach(name IN LISTS names)
    file(READ ${FOLDER}/${name} hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
    string(APPEND entries "        {\"${name}\", \"${escaped}\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"core/files.hpp\"
using namespace std::string_view_literals;
namespace pixelmill {
const EmbeddedFiles& ${FUNCTION}() {
    static const EmbeddedFiles files{
${entries}    };
    return files;
}
}
")
