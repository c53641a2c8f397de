# Writes OUTPUT, a C file that holds the text of FILES, which are named from the folder ROOT.
# src/emit/c/embedded.h declares what it defines.
set(table "")
file(WRITE "${OUTPUT}.txt" "")
foreach(path IN LISTS FILES)
  file(READ "${ROOT}/${path}" text)
  file(APPEND "${OUTPUT}.txt" "${text}")
  string(LENGTH "${text}" size)
  string(APPEND table "    {\"${path}\", ${size}},\n")
endforeach()
file(SIZE "${OUTPUT}.txt" total)

set(gzip_header_bytes 10)
file(ARCHIVE_CREATE OUTPUT "${OUTPUT}.gz" PATHS "${OUTPUT}.txt"
     FORMAT raw COMPRESSION GZip COMPRESSION_LEVEL 9)
file(READ "${OUTPUT}.gz" hex OFFSET ${gzip_header_bytes} HEX)
file(REMOVE "${OUTPUT}.txt" "${OUTPUT}.gz")
string(REGEX REPLACE "(................................)" "\\1\n" hex "${hex}")
string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${hex}")
file(WRITE "${OUTPUT}" "#include \"emit/c/embedded.h\"\n\n"
     "const nw_embedded_file nw_embedded_files[] = {\n${table}    {0}};\n\n"
     "static const uint8_t deflated[] = {\n${bytes}};\n"
     "static char room[${total}];\n"
     "const nw_embedded_texts nw_all_embedded = {{deflated, sizeof deflated}, room, sizeof room};\n")
