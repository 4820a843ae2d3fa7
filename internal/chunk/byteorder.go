package chunk

import (
	"encoding/binary"
	"math/bits"

	"github.com/voxcl/voxcl/volume"
)

// BigEndianHost reports whether this machine stores the high byte first.
func BigEndianHost() bool { return binary.NativeEndian.Uint16([]byte{0, 1}) == 1 }

// Swap reverses the bytes of each word of data. Words have 1, 2, 4 or 8 bytes.
func Swap(data []byte, word int) {
	le := binary.LittleEndian
	switch word {
	case 2:
		const low = 0x00ff00ff00ff00ff
		for ; len(data) >= 8; data = data[8:] {
			v := le.Uint64(data)
			le.PutUint64(data, v&low<<8|v>>8&low)
		}
		for ; len(data) >= 2; data = data[2:] {
			data[0], data[1] = data[1], data[0]
		}
	case 4:
		for ; len(data) >= 4; data = data[4:] {
			le.PutUint32(data, bits.ReverseBytes32(le.Uint32(data)))
		}
	case 8:
		for ; len(data) >= 8; data = data[8:] {
			le.PutUint64(data, bits.ReverseBytes64(le.Uint64(data)))
		}
	}
}

// Word returns the size of the units in which t has a byte order.
func Word(t volume.Type) int {
	if t.IsComplex() {
		return t.Size() / 2
	}
	return t.Size()
}
