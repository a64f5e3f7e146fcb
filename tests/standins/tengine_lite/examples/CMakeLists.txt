# A stand-in for Tengine Lite, and no evidence that Tengine works.
function(tengine_example name file)
  add_executable(${name} ${file})
  target_link_libraries(${name} PRIVATE tengine-lite)
  install(TARGETS ${name} DESTINATION bin)
endfunction()
tengine_example(tm_mobilenet_ssd tm_mobilenet_ssd.c)
if(TENGINE_ENABLE_ACL)
  tengine_example(tm_mobilenet_ssd_acl tm_mobilenet_ssd_acl.c)
endif()
# add examples with opencv
