if(READSCOPE_CAN_RECORD)
    readscope_programs(bench ${CMAKE_CURRENT_SOURCE_DIR}/programs)
    target_link_libraries(bench_make_trace PRIVATE readscope_common)
endif()
