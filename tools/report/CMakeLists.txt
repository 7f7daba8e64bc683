collsim_room(USES study run calibrate check TESTED_WITH cli)
target_link_libraries(collsim_report PUBLIC nlohmann_json::nlohmann_json)
collsim_embed(collsim_report FUNCTION report::page_files HEADER tools/report/page.hpp
  FOLDER "${CMAKE_CURRENT_SOURCE_DIR}/page" PATTERNS *.html *.css *.js)
