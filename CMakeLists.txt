cmake_minimum_required(VERSION 3.20)
project(bluff VERSION 0.1.0 LANGUAGES C)

option(BLUFF_WERROR "Treat warnings as errors" OFF)
option(BLUFF_TESTS "Build the tests" OFF)
option(BLUFF_SANITIZE "Build with ASan and UBSan, and the fuzz targets (needs Clang)" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE BLUFF_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2
                    $<$<BOOL:${BLUFF_WERROR}>:-Werror>)
if(BLUFF_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)

# One library for each folder of src/. A folder sees the folders that it USES, and only it sees
# the LIBRARIES that it wraps.
function(bluff_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  file(GLOB sources CONFIGURE_DEPENDS src/${name}/*.c)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC include)
  target_link_libraries(${name} PUBLIC ${arg_USES} PRIVATE ${arg_LIBRARIES})
endfunction()

bluff_folder(base USES PkgConfig::GLIB PkgConfig::CJSON m LIBRARIES PkgConfig::XXHASH)
bluff_folder(questions USES base LIBRARIES Found::csv)
bluff_embed(questions bluff_questions_capitals ${PROJECT_SOURCE_DIR}/questions/capitals.jsonl)
bluff_embed(questions bluff_questions_invented ${PROJECT_SOURCE_DIR}/questions/invented.jsonl)
bluff_folder(judge USES questions)

if(BLUFF_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
