# Writes OUTPUT, a C file that holds the text of FILES, which are named from the folder ROOT.
# src/emit/c/embedded.h declares what it defines.
set(arrays "")
set(table "")
set(index 0)
foreach(path IN LISTS FILES)
  file(READ "${ROOT}/${path}" hex HEX)
  string(REGEX REPLACE "(................................)" "\\1\n" hex "${hex}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${hex}")
  string(APPEND arrays "static const unsigned char text_${index}[] = {\n${bytes}0};\n")
  string(APPEND table "    {\"${path}\", (const char *)text_${index}},\n")
  math(EXPR index "${index} + 1")
endforeach()
file(WRITE "${OUTPUT}" "#include \"emit/c/embedded.h\"\n\n${arrays}\n"
     "const nw_embedded_file nw_embedded_files[] = {\n${table}    {NULL, NULL}};\n")
