if(READSCOPE_CAN_RECORD)
    readscope_programs(bench ${CMAKE_CURRENT_SOURCE_DIR}/programs)
endif()
