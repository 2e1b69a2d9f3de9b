# Gives the interpreter for chat templates: the system's if it has Jinja2, since every node is
# likely to have that one, else the first in PATH if that has it, else "python3" at run time.
function(bluff_find_python result)
  set(${result} python3 PARENT_SCOPE)
  foreach(candidate /usr/bin/python3 python3)
    execute_process(COMMAND ${candidate} -c "import jinja2, sys; print(sys.executable, end='')"
                    WORKING_DIRECTORY / OUTPUT_VARIABLE path RESULT_VARIABLE status ERROR_QUIET)
    if(status EQUAL 0)
      set(${result} ${path} PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()
