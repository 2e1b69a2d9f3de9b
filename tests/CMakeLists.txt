pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# A source named FOLDER_topic.c is linked against that folder of src/, and may include its
# private headers.
function(bluff_test_programs kind)
  file(GLOB sources CONFIGURE_DEPENDS ${kind}/*.c)
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    string(REGEX REPLACE "_.*" "" folder ${name})
    add_executable(${kind}_${name} ${source})
    target_include_directories(${kind}_${name} PRIVATE . ${PROJECT_SOURCE_DIR}/src)
    target_compile_definitions(${kind}_${name} PRIVATE BLUFF_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_link_libraries(${kind}_${name} ${folder} ${ARGN})
    if(kind STREQUAL unit)
      add_test(NAME ${name} COMMAND ${kind}_${name})
    elseif(kind STREQUAL fuzz)
      # New inputs go to the first folder, so that the seeds in the source tree stay as they are.
      set(corpus ${CMAKE_CURRENT_BINARY_DIR}/corpus/${name})
      file(MAKE_DIRECTORY ${corpus})
      add_test(NAME fuzz_${name} COMMAND ${kind}_${name} -seed=1 -max_total_time=2 ${corpus}
                                         ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/seeds/${name})
    endif()
  endforeach()
endfunction()

bluff_test_programs(unit PkgConfig::CMOCKA)
bluff_test_programs(tools)
add_library(faulty_system MODULE faulty_system.c)
target_compile_options(faulty_system PRIVATE -fno-sanitize=all)
target_link_libraries(faulty_system ${CMAKE_DL_LIBS})
if(BLUFF_SANITIZE)
  bluff_test_programs(fuzz -fsanitize=fuzzer)
endif()
