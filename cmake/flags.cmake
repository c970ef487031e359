# Language, warnings, hardening and sanitizers, for every target.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE HOLDFAST_VERSION="${PROJECT_VERSION}")

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wvla -Wstrict-prototypes
                    -Wmissing-prototypes -Wwrite-strings)
if(HOLDFAST_WERROR)
  add_compile_options(-Werror)
endif()

# -O3 makes the program larger and slower to build, and no faster.
string(REPLACE -O3 -O2 CMAKE_C_FLAGS_RELEASE "${CMAKE_C_FLAGS_RELEASE}")

include(CheckPIESupported)
check_pie_supported()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# The same source gives the same program, in whatever folder it is built.
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}=.)
add_compile_options(-fstack-protector-strong)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_compile_options(-fstack-clash-protection -fno-plt)
  add_link_options(LINKER:-z,relro,-z,now,-z,noexecstack)
endif()

if(HOLDFAST_SANITIZE)
  add_compile_options(-fsanitize=${HOLDFAST_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -O1)
  add_link_options(-fsanitize=${HOLDFAST_SANITIZE})
elseif(NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
  # Fortify needs the optimizer, and hides calls from the sanitizers.
  add_compile_options(-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
endif()
