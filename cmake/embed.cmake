# Writes OUTPUT, a C file that holds the text of FILES, which are named from the folder ROOT.
# src/emit/c/embedded.h declares what it defines.
set(gzip_header_bytes 10)
set(arrays "")
set(table "")
set(index 0)
foreach(path IN LISTS FILES)
  file(ARCHIVE_CREATE OUTPUT "${OUTPUT}.gz" PATHS "${ROOT}/${path}"
       FORMAT raw COMPRESSION GZip COMPRESSION_LEVEL 9)
  file(READ "${OUTPUT}.gz" hex OFFSET ${gzip_header_bytes} HEX)
  file(SIZE "${ROOT}/${path}" size)
  string(REGEX REPLACE "(................................)" "\\1\n" hex "${hex}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${hex}")
  string(APPEND arrays "static const uint8_t text_${index}[] = {\n${bytes}};\n")
  string(APPEND table "    {\"${path}\", {text_${index}, sizeof text_${index}}, ${size}},\n")
  math(EXPR index "${index} + 1")
endforeach()
file(REMOVE "${OUTPUT}.gz")
file(WRITE "${OUTPUT}" "#include \"emit/c/embedded.h\"\n\n${arrays}\n"
     "const nw_embedded_file nw_embedded_files[] = {\n${table}    {0}};\n")
