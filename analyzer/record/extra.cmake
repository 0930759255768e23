if(NOT READSCOPE_CAN_RECORD)
    list(FILTER analyzer_sources EXCLUDE REGEX "/record/(attach|child|launch|session)\\.c$")
endif()
