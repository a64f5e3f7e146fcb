# A stand-in, and no evidence that Paddle Lite works.
set(CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS} -std=c++11")
