# Compiles the built-in profiles in. They live in the chart, which derives its read rights from
# the same files; policy/profiles is a link to them.
function(holdfast_embed_profiles output)
  file(GLOB profiles CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/charts/holdfast/profiles/*.yaml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profiles})
  set(entries "")
  foreach(profile IN LISTS profiles)
    get_filename_component(name ${profile} NAME)
    file(READ ${profile} hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
    string(APPEND entries "{\"${name}\", \"${escaped}\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} CONTENT "@entries@" @ONLY)
endfunction()
