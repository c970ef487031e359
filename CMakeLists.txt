cmake_minimum_required(VERSION 3.21)
project(holdfast VERSION 0.1.0 LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(HOLDFAST_WERROR "Treat compiler warnings as errors" OFF)
option(HOLDFAST_TESTS "Build the unit tests (needs cmocka)" OFF)
option(HOLDFAST_FUZZERS "Build the libFuzzer targets (needs clang and yajl)" OFF)
set(HOLDFAST_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

include(GNUInstallDirs)
include(cmake/flags.cmake)
include(cmake/profiles.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(JSONC REQUIRED IMPORTED_TARGET json-c>=0.15)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(GNUTLS REQUIRED IMPORTED_TARGET gnutls>=3.6.3)
pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(MHD REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.75)

# One static library for each folder; the arguments are all that it may depend on.
function(holdfast_library name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

holdfast_library(base PkgConfig::JSONC PkgConfig::YAML Threads::Threads m)
holdfast_library(policy base)
holdfast_library(kube base PkgConfig::CURL PkgConfig::GNUTLS)
holdfast_library(certs base PkgConfig::GNUTLS)
holdfast_library(server policy kube certs PkgConfig::MHD)
holdfast_library(audit policy kube)
holdfast_library(controller audit certs)
holdfast_library(cli server controller)

holdfast_embed_profiles(${PROJECT_BINARY_DIR}/generated/profiles.inc)
target_include_directories(policy PRIVATE ${PROJECT_BINARY_DIR}/generated)

add_executable(holdfast cli/main.c)
target_link_libraries(holdfast PRIVATE cli)
include(cmake/install.cmake)

if(HOLDFAST_TESTS)
  # What the libraries cost alone, for the benchmark.
  add_executable(floor EXCLUDE_FROM_ALL scripts/benchmarks/peers/floor.c)
  target_link_libraries(floor PRIVATE base PkgConfig::MHD)

  enable_testing()
  add_subdirectory(tests/unit)
endif()
if(HOLDFAST_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()
