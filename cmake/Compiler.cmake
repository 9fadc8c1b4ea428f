# pipeline/compiler: the helper program pixelmill-vectoriser, which alone links Clang, and the library that runs it.
include(GNUInstallDirs)

# Clang's own CMake package needs the C language and every LLVM tool, so its two libraries are looked up directly.
file(GLOB llvm_prefixes /usr/lib/llvm-*)
list(SORT llvm_prefixes COMPARE NATURAL ORDER DESCENDING)
find_path(CLANG_INCLUDE_DIR clang/Tooling/Tooling.h PATHS ${llvm_prefixes} PATH_SUFFIXES include REQUIRED)
cmake_path(GET CLANG_INCLUDE_DIR PARENT_PATH llvm_prefix)
find_library(CLANG_LIBRARY clang-cpp HINTS ${llvm_prefix} PATH_SUFFIXES lib64 lib NO_DEFAULT_PATH REQUIRED)
find_library(LLVM_LIBRARY LLVM HINTS ${llvm_prefix} PATH_SUFFIXES lib64 lib NO_DEFAULT_PATH REQUIRED)
file(GLOB clang_resources ${llvm_prefix}/lib*/clang/*)
find_path(CLANG_RESOURCE_DIR include/opencl-c-base.h HINTS ${clang_resources} NO_DEFAULT_PATH REQUIRED)

set(compiler_folder ${PROJECT_SOURCE_DIR}/pipeline/compiler)
file(GLOB compiler_sources CONFIGURE_DEPENDS ${compiler_folder}/*.[ch]pp)
file(GLOB vectoriser_sources CONFIGURE_DEPENDS ${compiler_folder}/vectoriser/*.[ch]pp)

set(vectoriser_version ${PROJECT_BINARY_DIR}/embedded/vectoriser_version.cpp)
add_custom_command(OUTPUT ${vectoriser_version}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${compiler_folder} -DFUNCTION=vectoriser_version -DOUTPUT=${vectoriser_version}
            -P ${PROJECT_SOURCE_DIR}/cmake/Digest.cmake
    DEPENDS ${compiler_sources} ${vectoriser_sources}
    COMMENT "Taking a digest of the vectoriser")
set_source_files_properties(${vectoriser_version} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(compiler STATIC ${compiler_sources} ${vectoriser_version})
file(RELATIVE_PATH libexec_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR})
target_compile_definitions(compiler PRIVATE PIXELMILL_LIBEXEC_FROM_BIN="${libexec_from_bin}")
target_link_libraries(compiler PRIVATE core nlohmann_json::nlohmann_json)

add_executable(pixelmill-vectoriser ${vectoriser_sources})
target_include_directories(pixelmill-vectoriser SYSTEM PRIVATE ${CLANG_INCLUDE_DIR})
target_link_libraries(pixelmill-vectoriser PRIVATE compiler core ${CLANG_LIBRARY} ${LLVM_LIBRARY})
set_target_properties(pixelmill-vectoriser PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
# Optimising this file would take long and gain nothing, since the time is spent inside Clang's library.
set_source_files_properties(${compiler_folder}/vectoriser/front_end.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
    COMPILE_OPTIONS "-O0;-fno-sanitize=all" COMPILE_DEFINITIONS PIXELMILL_CLANG_RESOURCES="${CLANG_RESOURCE_DIR}")
