# The Python package: python/pixelmill, with the module that python/native makes of the pipeline.
#
# The module finds the program, which runs trials, pixelmill-compiler and the picture codecs in its own folder.
# A wheel has them there. The build folder and the Debian package have links.
include(GNUInstallDirs)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 REQUIRED CONFIG)

# The program and the module share one build of these. With hidden symbols, such code is as fast as a program's.
set(module_layers jobs live stream filter outlines kernels compiler compute av pictures core)
set_target_properties(${module_layers} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

file(GLOB native_sources CONFIGURE_DEPENDS python/native/*.[ch]pp)
set(package_folder ${PROJECT_BINARY_DIR}/python/pixelmill)
Python_add_library(python_module MODULE WITH_SOABI ${native_sources})
set_target_properties(python_module PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package_folder}
    CXX_VISIBILITY_PRESET hidden)
target_compile_definitions(python_module PRIVATE PIXELMILL_VERSION="${PROJECT_VERSION}")
target_link_libraries(python_module PRIVATE ${module_layers} pybind11::headers)
target_link_options(python_module PRIVATE LINKER:--exclude-libs,ALL)
add_dependencies(python_module pixelmill pixelmill-compiler picture_codecs)

get_target_property(codecs_name picture_codecs OUTPUT_NAME)
set(codecs_file ${codecs_name}${CMAKE_SHARED_MODULE_SUFFIX})
file(GLOB package_files CONFIGURE_DEPENDS python/pixelmill/*.py python/pixelmill/*.pyi python/pixelmill/py.typed)
file(MAKE_DIRECTORY ${package_folder})
foreach(file IN LISTS package_files ITEMS
        ${PROJECT_BINARY_DIR}/pixelmill ${PROJECT_BINARY_DIR}/pixelmill-compiler ${PROJECT_BINARY_DIR}/${codecs_file})
    cmake_path(GET file FILENAME name)
    file(CREATE_LINK ${file} ${package_folder}/${name} SYMBOLIC)
endforeach()

if(SKBUILD) # The wheel's back end adds the Python files itself.
    install(TARGETS python_module pixelmill pixelmill-compiler picture_codecs DESTINATION pixelmill COMPONENT python)
    return()
endif()

set(PIXELMILL_PYTHON_PACKAGES lib/python3/dist-packages CACHE STRING "Where Python looks for packages, in the prefix")
set(destination ${PIXELMILL_PYTHON_PACKAGES}/pixelmill)
install(TARGETS python_module DESTINATION ${destination} COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${package_files} DESTINATION ${destination} COMPONENT python EXCLUDE_FROM_ALL)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/python3-pixelmill RENAME copyright
    COMPONENT python EXCLUDE_FROM_ALL)
foreach(file ${CMAKE_INSTALL_BINDIR}/pixelmill ${CMAKE_INSTALL_LIBEXECDIR}/pixelmill-compiler
        ${CMAKE_INSTALL_LIBDIR}/pixelmill/${codecs_file})
    cmake_path(GET file FILENAME name)
    cmake_path(RELATIVE_PATH file BASE_DIRECTORY ${destination})
    install(CODE "file(CREATE_LINK ${file} \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${destination}/${name}\" SYMBOLIC)"
        COMPONENT python EXCLUDE_FROM_ALL)
endforeach()

math(EXPR next_python_minor "${Python_VERSION_MINOR} + 1")
configure_file(cmake/CPackPython.cmake.in CPackPython.cmake @ONLY)
