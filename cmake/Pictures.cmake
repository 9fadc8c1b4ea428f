# The layer for still pictures. The code that needs the picture libraries is a module, which the layer loads
# at its first use.
include(GNUInstallDirs)
pkg_check_modules(picture_libraries REQUIRED IMPORTED_TARGET
    libjpeg libpng zlib libwebp libwebpdemux libwebpmux libtiff-4>=4.5 libheif>=1.15 OpenEXR>=3 lcms2 pugixml)

file(GLOB sources CONFIGURE_DEPENDS pipeline/pictures/codecs/*.[ch]pp)
add_library(picture_codecs MODULE ${sources})
# The version keeps a running daemon from loading the module of a later release.
set_target_properties(picture_codecs PROPERTIES PREFIX "" OUTPUT_NAME pixelmill-pictures-${PROJECT_VERSION}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} CXX_VISIBILITY_PRESET hidden)
set_target_properties(core PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_link_libraries(picture_codecs PRIVATE core PkgConfig::picture_libraries)
target_link_options(picture_codecs PRIVATE LINKER:--as-needed)

set(module_folder ${CMAKE_INSTALL_LIBDIR}/pixelmill)
install(TARGETS picture_codecs LIBRARY DESTINATION ${module_folder})
file(RELATIVE_PATH module_folder_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/pixelmill)

file(GLOB sources CONFIGURE_DEPENDS pipeline/pictures/*.[ch]pp)
add_library(pictures STATIC ${sources})
add_dependencies(pictures picture_codecs)
target_compile_definitions(pictures PRIVATE PIXELMILL_MODULE_FOLDER="${module_folder_from_program}"
    PIXELMILL_PICTURE_MODULE="$<TARGET_FILE_NAME:picture_codecs>")
target_link_libraries(pictures PRIVATE core ${CMAKE_DL_LIBS})
