cmake_minimum_required(VERSION 3.25)
project(pixelmill VERSION 0.2.0 DESCRIPTION "Runs OpenCL kernels and mpv shaders over video" LANGUAGES CXX)

option(PIXELMILL_TESTS "Build the tests and benchmarks" OFF)
option(PIXELMILL_PYTHON_MODULE "Build the Python package; needs pybind11 and the headers of Python" OFF)
set(PIXELMILL_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as thread or address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    add_compile_options(-Wno-restrict -Wno-maybe-uninitialized) # False alarms in std::string and std::optional.
elseif(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    add_compile_options(-Wno-dangling-reference) # False alarms for functions that return references to libav's tables.
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_UNITY_BUILD)
    add_compile_options(-Wno-subobject-linkage) # It takes the included source files for headers.
endif()
if(PIXELMILL_SANITIZE)
    add_compile_options(-fsanitize=${PIXELMILL_SANITIZE} -fno-sanitize-recover=all -g1)
    add_link_options(-fsanitize=${PIXELMILL_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(OpenCL REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)

include(cmake/DelayLoad.cmake)
add_delay_loaded(fonts fontconfig freetype2 libass)
add_delay_loaded(notifiers libcurl libmosquitto)
add_delay_loaded(libav libavcodec libavdevice libavfilter libavformat libavutil libswresample libswscale)

include(cmake/Layers.cmake)

add_layer(core pipeline/core)
target_include_directories(core PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/pipeline)
target_link_libraries(core PUBLIC spdlog::spdlog Threads::Threads PRIVATE nlohmann_json::nlohmann_json)

include(cmake/Pictures.cmake)

add_layer(av pipeline/av)
target_link_libraries(av PRIVATE core pictures libav)

add_library(opencl INTERFACE)
target_link_libraries(opencl INTERFACE OpenCL::OpenCL)
target_compile_definitions(opencl INTERFACE
    CL_HPP_ENABLE_EXCEPTIONS CL_HPP_MINIMUM_OPENCL_VERSION=120 CL_HPP_TARGET_OPENCL_VERSION=120)

add_layer(compute pipeline/compute)
target_link_libraries(compute PRIVATE core opencl nlohmann_json::nlohmann_json)

include(cmake/Compiler.cmake)

add_layer(filter pipeline/filter)
target_link_libraries(filter PRIVATE core kernels outlines compiler compute opencl fonts nlohmann_json::nlohmann_json)

add_layer(stream pipeline/stream)
target_link_libraries(stream PRIVATE core av pictures compute filter nlohmann_json::nlohmann_json)

add_layer(live pipeline/live)
target_link_libraries(live PRIVATE core av filter stream)

add_layer(jobs pipeline/jobs)
target_link_libraries(jobs PRIVATE core av pictures compute filter stream live nlohmann_json::nlohmann_json)

add_layer(config config)
target_link_libraries(config PRIVATE core av filter stream PkgConfig::toml nlohmann_json::nlohmann_json)

add_layer(daemon daemon)
embed_folder(daemon console_files daemon/console)
target_compile_definitions(daemon PRIVATE PIXELMILL_VERSION="${PROJECT_VERSION}")
target_link_libraries(daemon PRIVATE core av compute filter stream live jobs config
    notifiers Boost::headers nlohmann_json::nlohmann_json PkgConfig::systemd)

if(PIXELMILL_SANITIZE STREQUAL thread) # It cannot follow fences.
    target_compile_definitions(daemon PRIVATE BOOST_ASIO_DISABLE_FENCED_BLOCK)
endif()

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp cli/*.hpp)
add_executable(pixelmill ${cli_sources})
target_compile_definitions(pixelmill PRIVATE PIXELMILL_VERSION="${PROJECT_VERSION}")
target_link_libraries(pixelmill PRIVATE core av compute filter stream jobs config daemon
    CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::systemd)

if(PIXELMILL_PYTHON_MODULE)
    include(cmake/Python.cmake)
endif()

include(cmake/Install.cmake)

if(PIXELMILL_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
