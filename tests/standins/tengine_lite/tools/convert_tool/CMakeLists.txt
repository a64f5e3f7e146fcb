# A stand-in for Tengine Lite, and no evidence that Tengine works.
find_package(Protobuf 3.6.1 REQUIRED)
add_executable(convert_tool caffe/caffe2tengine.cpp)
install(TARGETS convert_tool DESTINATION bin)
