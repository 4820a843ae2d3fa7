package onnx

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path"
	"strconv"
)

// Type is the type of a tensor's elements.
type Type int64

// The types that are decoded.
const (
	Float  Type = 1
	Int32  Type = 6
	Int64  Type = 7
	Bool   Type = 9
	Double Type = 11
)

var widths = map[Type]int{Float: 4, Int32: 4, Int64: 8, Bool: 1, Double: 8}

func (t Type) String() string {
	names := []string{
		"undefined", "float32", "uint8", "int8", "uint16", "int16", "int32", "int64", "string", "bool",
		"float16", "float64", "uint32", "uint64", "complex64", "complex128", "bfloat16",
	}
	if t < 0 || int(t) >= len(names) {
		return fmt.Sprintf("type %d", int64(t))
	}
	return names[t]
}

// Decoded reports whether tensors of this type get their elements.
func (t Type) Decoded() bool { return widths[t] > 0 }

// IsFloat reports whether the elements are in [Tensor.Floats].
func (t Type) IsFloat() bool { return t == Float || t == Double }

// Tensor is a constant. If its type is decoded, one of its lists has exactly as many
// elements as Dims says.
type Tensor struct {
	Type   Type
	Dims   []int
	Floats []float32
	Ints   []int64
}

// Len returns the number of elements.
func (t *Tensor) Len() int { return len(t.Floats) + len(t.Ints) }

// At returns an element.
func (t *Tensor) At(i int) float64 {
	if t.Type.IsFloat() {
		return float64(t.Floats[i])
	}
	return float64(t.Ints[i])
}

func (d *decoder) tensor(f field) (name string, t *Tensor, err error) {
	t = &Tensor{}
	var dims []int64
	var raw []byte
	var place location
	var external int64
	err = f.each(func(f field) (err error) {
		switch f.number {
		case 1:
			dims, err = f.appendInts(dims)
		case 2:
			var kind int64
			kind, err = f.integer()
			t.Type = Type(kind)
		case 4:
			t.Floats, err = f.appendFloats(t.Floats)
		case 5, 7:
			t.Ints, err = f.appendInts(t.Ints)
		case 8:
			name, err = f.text()
		case 9, 10: // packed float64 is laid out like raw data
			raw = f.bytes
		case 13:
			err = place.decode(f)
		case 14:
			external, err = f.integer()
		}
		return err
	})
	if err != nil || !t.Type.Decoded() {
		return name, &Tensor{Type: t.Type}, err
	}
	count, err := t.setDims(dims)
	if err == nil && external != 0 {
		raw, err = d.readExternal(place, int64(count)*int64(widths[t.Type]))
	}
	if err == nil {
		err = t.setElements(raw, count)
	}
	if err != nil {
		return name, nil, fmt.Errorf("tensor %.80q: %w", name, err)
	}
	return name, t, nil
}

func (t *Tensor) setDims(dims []int64) (count int, err error) {
	if len(dims) > mostRank {
		return 0, fmt.Errorf("it has %d axes", len(dims))
	}
	total := 1.0
	for _, n := range dims {
		if total *= float64(n); n < 0 || n > math.MaxInt32 || total > math.MaxInt32 {
			return 0, fmt.Errorf("its shape is %v", dims)
		}
		t.Dims = append(t.Dims, int(n))
	}
	return int(total), nil
}

func (t *Tensor) setElements(raw []byte, count int) error {
	width, listed := widths[t.Type], len(t.Ints)
	if t.Type.IsFloat() {
		listed = len(t.Floats)
	}
	if listed != t.Len() || len(raw)%width != 0 || listed+len(raw)/width != count {
		return fmt.Errorf("its data does not fit its shape, %v", t.Dims)
	}
	if t.Type.IsFloat() && listed == 0 {
		t.Floats = make([]float32, 0, count)
	}
	for order := binary.LittleEndian; len(raw) > 0; raw = raw[width:] {
		switch t.Type {
		case Float:
			t.Floats = append(t.Floats, math.Float32frombits(order.Uint32(raw)))
		case Double:
			t.Floats = append(t.Floats, float32(math.Float64frombits(order.Uint64(raw))))
		case Int32:
			t.Ints = append(t.Ints, int64(int32(order.Uint32(raw))))
		case Int64:
			t.Ints = append(t.Ints, int64(order.Uint64(raw)))
		case Bool:
			t.Ints = append(t.Ints, int64(raw[0]))
		}
	}
	return nil
}

// location is where a tensor is stored outside the model.
type location struct{ file, offset, length string }

func (l *location) decode(entry field) error {
	var key, value string
	err := entry.each(func(f field) (err error) {
		switch f.number {
		case 1:
			key, err = f.text()
		case 2:
			value, err = f.text()
		}
		return err
	})
	switch key {
	case "location":
		l.file = value
	case "offset":
		l.offset = value
	case "length":
		l.length = value
	}
	return err
}

func (d *decoder) readExternal(place location, length int64) ([]byte, error) {
	name := path.Clean(place.file)
	if d.folder == nil {
		return nil, fmt.Errorf("it is stored in another file, %.80q", place.file)
	}
	if !fs.ValidPath(name) {
		return nil, fmt.Errorf("it is stored in %.80q, outside the model's folder", place.file)
	}
	offset, err := strconv.ParseInt("0"+place.offset, 10, 64)
	if err != nil || place.length != "" && place.length != strconv.FormatInt(length, 10) {
		return nil, errors.New("its offset or length is wrong")
	}
	info, err := fs.Stat(d.folder, name)
	if err != nil {
		return nil, err
	}
	// Tensors that overlap could take any amount of memory.
	if d.read[name] += length; !info.Mode().IsRegular() || offset > info.Size()-length || d.read[name] > info.Size() {
		return nil, fmt.Errorf("%.80q is too short", name)
	}
	file, err := d.folder.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	reader, ok := file.(io.ReaderAt)
	if !ok {
		return nil, fmt.Errorf("%.80q cannot be read in parts", name)
	}
	raw := make([]byte, length)
	_, err = io.ReadFull(io.NewSectionReader(reader, offset, length), raw)
	return raw, err
}
