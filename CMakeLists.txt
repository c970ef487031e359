cmake_minimum_required(VERSION 3.21)
project(holdfast VERSION 0.2.0 LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(HOLDFAST_WERROR "Treat compiler warnings as errors" OFF)
option(HOLDFAST_TESTS "Build the unit tests (needs cmocka)" OFF)
option(HOLDFAST_FUZZERS "Build the libFuzzer targets (needs clang and yajl)" OFF)
include(CMakeDependentOption)
cmake_dependent_option(HOLDFAST_CLI_ONLY "Leave out serve, controller and certs, which need Linux and glibc"
                       OFF "CMAKE_SYSTEM_NAME STREQUAL Linux" ON)
cmake_dependent_option(HOLDFAST_LTO "Optimize across files, which saves a tenth of the time" ON
                       "CMAKE_C_COMPILER_ID STREQUAL GNU;CMAKE_BUILD_TYPE STREQUAL Release" OFF)
set(HOLDFAST_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

include(GNUInstallDirs)
include(cmake/flags.cmake)
include(cmake/embed.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(JSONC REQUIRED IMPORTED_TARGET json-c>=0.15)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(GNUTLS REQUIRED IMPORTED_TARGET gnutls>=3.6.3)
pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl>=7.80)

# All but main, so that tests can link it. scripts/check_includes.py keeps the folders apart.
set(folders audit base certs cli controller http kube model policy report server state store)
list(TRANSFORM folders APPEND /*.c)
file(GLOB_RECURSE sources RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${folders})
list(FILTER sources EXCLUDE REGEX "^cli/main\\.c$")
if(HOLDFAST_CLI_ONLY)
  list(FILTER sources EXCLUDE REGEX
       "^(certs|controller|http)/|^server/(telemetry|webhook)|^kube/owner_|^cli/(certs|controller|daemon|serve)\\.c$")
  add_compile_definitions(HOLDFAST_CLI_ONLY)
endif()
add_library(core STATIC ${sources})
if(NOT HOLDFAST_CLI_ONLY)
  pkg_check_modules(MHD REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.75)
  target_link_libraries(core PUBLIC PkgConfig::MHD)
endif()
target_include_directories(core PUBLIC ${PROJECT_SOURCE_DIR} PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(core PUBLIC PkgConfig::CURL PkgConfig::GNUTLS PkgConfig::JSONC PkgConfig::YAML
                                  Threads::Threads m)
# The chart derives its read rights from the same profiles; policy/profiles is a link to them.
holdfast_embed(charts/holdfast/profiles/*.yaml profiles.inc)
holdfast_embed(charts/holdfast/values.schema.json chart_schema.inc)
holdfast_embed(report/page/* page.inc)

add_executable(holdfast cli/main.c)
target_link_libraries(holdfast PRIVATE core)
set_target_properties(core holdfast PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${HOLDFAST_LTO})
include(cmake/install.cmake)

if(HOLDFAST_TESTS)
  # What the libraries cost alone, for the benchmark.
  add_executable(floor EXCLUDE_FROM_ALL scripts/benchmarks/peers/floor.c)
  target_link_libraries(floor PRIVATE core)

  enable_testing()
  add_subdirectory(tests/unit)
endif()
if(HOLDFAST_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()
