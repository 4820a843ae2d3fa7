package zarr

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/volume"
)

// A sampleType is how an array stores its samples, and what they are read as.
type sampleType struct {
	name string // as in Zarr 3
	read volume.Type
	size int // as stored
}

func parseType(name string) (sampleType, error) {
	switch name {
	case "bool":
		return sampleType{name, volume.Uint8, 1}, nil
	case "float16":
		return sampleType{name, volume.Float32, 2}, nil
	}
	t, err := volume.ParseType(name)
	if err != nil {
		return sampleType{}, fmt.Errorf("the data type %q is not supported", name)
	}
	return sampleType{t.String(), t, t.Size()}, nil
}

// parseNumPyType reads Zarr 2's type strings, such as "<u2".
func parseNumPyType(raw json.RawMessage) (t sampleType, bigEndian bool, err error) {
	var code string
	if json.Unmarshal(raw, &code) == nil && len(code) >= 3 && strings.Contains("<>|", code[:1]) {
		size, _ := strconv.Atoi(code[2:])
		name := map[byte]string{'i': "int", 'u': "uint", 'f': "float", 'c': "complex"}[code[1]] + strconv.Itoa(8*size)
		if code[1:] == "b1" {
			name = "bool"
		}
		if t, err = parseType(name); err == nil {
			return t, code[0] == '>', nil
		}
	}
	return t, false, fmt.Errorf("the data type %.40s is not supported", raw)
}

// parseFill returns one sample, as it is read.
func (t sampleType) parseFill(raw json.RawMessage) ([]byte, error) {
	if len(raw) == 0 || string(raw) == "null" {
		return make([]byte, t.read.Size()), nil
	}
	parts := []json.RawMessage{raw}
	if t.read.IsComplex() && json.Unmarshal(raw, &parts) != nil {
		parts = []json.RawMessage{raw, json.RawMessage("0")}
	}
	var sample []byte
	for _, part := range parts {
		bits, err := t.parseBits(strings.Trim(string(part), `"`))
		if err != nil {
			break
		}
		word := binary.LittleEndian.AppendUint64(nil, bits)[:chunk.Word(t.read)]
		if chunk.BigEndianHost() {
			chunk.Swap(word, len(word))
		}
		sample = append(sample, word...)
	}
	if len(sample) != t.read.Size() {
		return nil, fmt.Errorf("the fill value %.40s is not a %s", raw, t.name)
	}
	return sample, nil
}

func (t sampleType) parseBits(text string) (uint64, error) {
	width := 8 * chunk.Word(t.read)
	switch digits, hexadecimal := strings.CutPrefix(text, "0x"); {
	case text == "true":
		return 1, nil
	case text == "false":
		return 0, nil
	case hexadecimal:
		bits, err := strconv.ParseUint(digits, 16, min(width, 8*t.size))
		if t.name == "float16" {
			bits = uint64(chunk.WidenFloat(uint32(bits), 5, 10))
		}
		return bits, err
	case strings.HasPrefix(t.name, "int"):
		v, err := strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, width)
		return uint64(v), err
	case t.read.IsInteger():
		return strconv.ParseUint(strings.TrimSuffix(text, ".0"), 10, width)
	}
	v, err := strconv.ParseFloat(text, width)
	if math.IsNaN(v) {
		v = math.Float64frombits(0x7ff8 << 48) // the NaN that the specification names
	}
	if width == 32 {
		return uint64(math.Float32bits(float32(v))), err
	}
	return math.Float64bits(v), err
}

// restore turns the stored samples at the start of data into all of data.
func (t sampleType) restore(data []byte, bigEndian bool) {
	count := len(data) / t.read.Size()
	if bigEndian != chunk.BigEndianHost() {
		chunk.Swap(data[:count*t.size], min(t.size, chunk.Word(t.read)))
	}
	if t.name == "float16" {
		for i := count - 1; i >= 0; i-- {
			binary.NativeEndian.PutUint32(data[4*i:], chunk.WidenFloat(uint32(binary.NativeEndian.Uint16(data[2*i:])), 5, 10))
		}
	}
}
