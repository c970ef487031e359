# Each test_*.c is one cmocka program. Every other file here is support that they share.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB tests CONFIGURE_DEPENDS test_*.c)
file(GLOB support CONFIGURE_DEPENDS *.c)
list(FILTER support EXCLUDE REGEX "/test_[^/]*$")

add_library(unit_support STATIC ${support})
target_link_libraries(unit_support PUBLIC core PkgConfig::CMOCKA)
if(HOLDFAST_LTO)
  # Each test would otherwise compile the whole program again as it is linked.
  target_compile_options(core PRIVATE -ffat-lto-objects)
  target_link_options(unit_support INTERFACE -fno-lto)
endif()

foreach(source IN LISTS tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE unit_support)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
