package onnx

import (
	"errors"
	"fmt"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// field is one field of a protobuf message.
type field struct {
	number protowire.Number
	kind   protowire.Type
	// value holds a varint or a fixed-size number, and bytes anything else.
	value uint64
	bytes []byte
}

// eachField visits the fields of a message in order. A file that ends inside one is
// an error.
func eachField(message []byte, visit func(field) error) error {
	for len(message) > 0 {
		var f field
		var n int
		if f.number, f.kind, n = protowire.ConsumeTag(message); n < 0 {
			return protowire.ParseError(n)
		}
		message = message[n:]
		switch f.kind {
		case protowire.VarintType:
			f.value, n = protowire.ConsumeVarint(message)
		case protowire.Fixed64Type:
			f.value, n = protowire.ConsumeFixed64(message)
		case protowire.Fixed32Type:
			var bits uint32
			bits, n = protowire.ConsumeFixed32(message)
			f.value = uint64(bits)
		case protowire.BytesType:
			f.bytes, n = protowire.ConsumeBytes(message)
		default:
			return errors.New("a field has an unknown encoding")
		}
		if n < 0 {
			return protowire.ParseError(n)
		}
		if err := visit(f); err != nil {
			return err
		}
		message = message[n:]
	}
	return nil
}

func (f field) expect(kind protowire.Type) error {
	if f.kind != kind {
		return fmt.Errorf("field %d has the wrong encoding", f.number)
	}
	return nil
}

// each visits the fields of a nested message.
func (f field) each(visit func(field) error) error {
	if err := f.expect(protowire.BytesType); err != nil {
		return err
	}
	return eachField(f.bytes, visit)
}

func (f field) text() (string, error) { return string(f.bytes), f.expect(protowire.BytesType) }

func (f field) integer() (int64, error) { return int64(f.value), f.expect(protowire.VarintType) }

// appendInts adds the values of a repeated field, packed or not.
func (f field) appendInts(list []int64) ([]int64, error) {
	if f.kind != protowire.BytesType {
		return append(list, int64(f.value)), f.expect(protowire.VarintType)
	}
	for packed := f.bytes; len(packed) > 0; {
		value, n := protowire.ConsumeVarint(packed)
		if n < 0 {
			return nil, protowire.ParseError(n)
		}
		if len(list) >= mostInts {
			return nil, fmt.Errorf("a list has more than %d integers", mostInts)
		}
		list, packed = append(list, int64(value)), packed[n:]
	}
	return list, nil
}

// appendFloats is appendInts for float32.
func (f field) appendFloats(list []float32) ([]float32, error) {
	if f.kind != protowire.BytesType {
		return append(list, math.Float32frombits(uint32(f.value))), f.expect(protowire.Fixed32Type)
	}
	for packed := f.bytes; len(packed) > 0; {
		bits, n := protowire.ConsumeFixed32(packed)
		if n < 0 {
			return nil, protowire.ParseError(n)
		}
		list, packed = append(list, math.Float32frombits(bits)), packed[n:]
	}
	return list, nil
}
