# Writes the bytes of INPUT to OUTPUT as a C initialiser list that ends in a zero.
file(READ "${INPUT}" Hex HEX)
string(REGEX REPLACE "(..)" "0x\\1," Bytes "${Hex}")
file(WRITE "${OUTPUT}" "${Bytes}0\n")
