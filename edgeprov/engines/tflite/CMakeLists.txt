# Upstream's build, with the dependencies that lie beside this file in place of its downloads.

cmake_minimum_required(VERSION 3.16)
project(edgeprov-tflite C CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
find_package(Threads REQUIRED)
add_subdirectory(abseil EXCLUDE_FROM_ALL)

file(GLOB ruy_archives ruy/lib/*/libruy_*.a)
list(FILTER ruy_archives EXCLUDE REGEX "cpuinfo") # ruy_support.cc has that part.
add_library(dependencies STATIC
  farmhash/src/farmhash.cc fft2d/fftsg.c fft2d/fftsg2d.c flatbuffers/src/util.cpp ruy_support.cc
  pthreadpool/src/shim.c) # Only XNNPACK would use the real pool.
target_include_directories(dependencies SYSTEM PUBLIC
  eigen farmhash/src flatbuffers/include fp16/include gemmlowp glvnd/include neon2sse
  opencl/include pthreadpool/include ruy/include vulkan/vulkan-headers/include)

# The names under which upstream asks for them.
foreach(name Eigen3::Eigen NEON_2_SSE::NEON_2_SSE farmhash fft2d_fftsg2d flatbuffers::flatbuffers
    gemmlowp::gemmlowp ml_dtypes pthreadpool ruy::ruy)
  add_library(${name} ALIAS dependencies)
endforeach()
macro(find_package)
endmacro()
set(PTHREADPOOL_SOURCE_DIR unused)
add_subdirectory(source/tensorflow/lite EXCLUDE_FROM_ALL)

# Parsing these once saves time. Some files also rely on an older Abseil or GCC to include them.
foreach(header algorithm complex cstdint functional map memory set string vector
    absl/container/flat_hash_map.h absl/status/status.h absl/strings/str_cat.h
    tensorflow/lite/schema/schema_generated.h)
  target_precompile_headers(tensorflow-lite PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
endforeach()

file(WRITE ${CMAKE_BINARY_DIR}/empty.cc "")
add_library(tensorflowlite SHARED ${CMAKE_BINARY_DIR}/empty.cc)
target_link_libraries(tensorflowlite PRIVATE
  -Wl,--no-undefined,--strip-all,--whole-archive tensorflow-lite -Wl,--no-whole-archive
  -Wl,--start-group ${ruy_archives} dependencies -Wl,--end-group Threads::Threads)
