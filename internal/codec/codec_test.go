package codec

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"hash/adler32"
	"io"
	"math/rand/v2"
	"testing"

	"golang.org/x/image/tiff/lzw"
)

// samples returns data that reaches every kind of literal, match and code length.
func samples() map[string][]byte {
	rng := rand.New(rand.NewPCG(1, 2))
	fill := func(n int, next func(data []byte) byte) []byte {
		var data []byte
		for range n {
			data = append(data, next(data))
		}
		return data
	}
	distance := 1
	return map[string][]byte{
		"one byte": {7},
		"short":    []byte("abcabcabcabc, said the text"),
		"zeros":    make([]byte, 70000),
		"noise":    fill(70000, func([]byte) byte { return byte(rng.Uint32()) }),
		"skewed":   fill(90000, func([]byte) byte { return byte(rng.ExpFloat64() * 6) }),
		"camera":   fill(90000, func(data []byte) byte { return byte(len(data)%2) * byte(100+rng.NormFloat64()*4) }),
		"two-tone": fill(90000, func([]byte) byte { return byte(rng.IntN(9) / 8) }),
		"repeats": fill(150000, func(data []byte) byte {
			if rng.IntN(40) == 0 || distance > len(data) {
				distance = 1 + rng.IntN(1<<rng.IntN(16))
				return byte(rng.Uint32())
			}
			return data[len(data)-distance]
		}),
	}
}

// decodeGuarded also checks that nothing is written past dst.
func decodeGuarded(t testing.TB, decode Decoder, size int, src []byte) ([]byte, error) {
	t.Helper()
	guard := bytes.Repeat([]byte{0xa5}, 512)
	room := append(bytes.Repeat([]byte{0xee}, size), guard...)
	err := decode(room[:size], src)
	if !bytes.Equal(room[size:], guard) {
		t.Fatal("the decoder wrote past dst")
	}
	return room[:size], err
}

func expectDecodes(t *testing.T, decode Decoder, src, want []byte) {
	t.Helper()
	if got, err := decodeGuarded(t, decode, len(want), src); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("error %v; same data: %v", err, bytes.Equal(got, want))
	}
	if _, err := decodeGuarded(t, decode, len(want)+1, src); err == nil {
		t.Error("too little data was accepted")
	}
	if _, err := decodeGuarded(t, decode, len(want), src[:len(src)/2]); err == nil {
		t.Error("cut-off data was accepted")
	}
}

func TestDeflateAgreesWithTheStandardLibrary(t *testing.T) {
	for name, data := range samples() {
		t.Run(name, func(t *testing.T) {
			for _, level := range []int{flate.HuffmanOnly, flate.NoCompression, flate.BestSpeed, 5} {
				var packed bytes.Buffer
				w, _ := zlib.NewWriterLevel(&packed, level)
				_, _ = w.Write(data)
				_ = w.Close()
				eachLoop(func() { expectDecodes(t, DecodeZlib, packed.Bytes(), data) })
			}
			var packed bytes.Buffer
			w := gzip.NewWriter(&packed)
			w.Name = "a header field"
			_, _ = w.Write(data)
			_ = w.Close()
			expectDecodes(t, DecodeGzip, packed.Bytes(), data)
		})
	}
}

func TestChecksummedMethods(t *testing.T) {
	for name, data := range samples() {
		for method, c := range map[string]struct {
			encode func(dst, src []byte) []byte
			decode Decoder
		}{"zlib": {AppendZlib, DecodeZlib}, "gzip": {AppendGzip, DecodeGzip}, "zstd": {AppendZstd, DecodeZstd}} {
			t.Run(method+" "+name, func(t *testing.T) {
				packed := c.encode(nil, data)
				expectDecodes(t, c.decode, packed, data)
				if got, err := decodeGuarded(t, c.decode, len(data)/2, packed); !errors.Is(err, ErrLong) || !bytes.HasPrefix(data, got) {
					t.Errorf("half of the data gave %v", err)
				}
				packed[len(packed)-1] ^= 1
				for _, size := range []int{len(data), len(data) / 2} {
					if _, err := decodeGuarded(t, c.decode, size, packed); err == nil || errors.Is(err, ErrLong) {
						t.Errorf("a wrong checksum gave %v", err)
					}
				}
			})
		}
	}
}

func TestAdler(t *testing.T) {
	for _, data := range [][]byte{bytes.Repeat([]byte{255}, 100001), samples()["noise"], {}} {
		if adler(data) != adler32.Checksum(data) {
			t.Errorf("wrong for %d bytes", len(data))
		}
	}
}

func TestLZWAgreesWithXImage(t *testing.T) {
	check := func(t *testing.T, data []byte) {
		packed := AppendLZW(nil, data)
		if got, err := io.ReadAll(lzw.NewReader(bytes.NewReader(packed), lzw.MSB, 8)); err != nil || !bytes.Equal(got, data) {
			t.Fatalf("%d bytes: the other decoder gave %v", len(data), err)
		}
		expectDecodes(t, DecodeLZW, packed, data)
	}
	all := samples()
	for name, data := range all {
		t.Run(name, func(t *testing.T) { check(t, data) })
	}
	// The data ends just as the codes widen, or as the table fills.
	for _, from := range []int{245, 760, 3920} {
		for n := from; n < from+60; n++ {
			check(t, all["noise"][:n])
		}
	}
}

func TestPackBits(t *testing.T) {
	expectDecodes(t, DecodePackBits, []byte{0xfe, 9, 0x80, 1, 4, 5}, []byte{9, 9, 9, 4, 5})
}

// FuzzInflate holds both loops to what the standard library makes of any input.
func FuzzInflate(f *testing.F) {
	for _, data := range samples() {
		packed := AppendZlib(nil, data[:min(len(data), 9000)])
		f.Add(packed[2 : len(packed)-4])
	}
	f.Fuzz(func(t *testing.T, src []byte) {
		const limit = 1 << 16
		want, wantErr := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(src)), limit))
		size := len(want)
		if wantErr != nil {
			size = limit
		}
		eachLoop(func() {
			got, err := decodeGuarded(t, func(dst, src []byte) error { _, err := inflate(dst, src); return err }, size, src)
			if len(want) < limit && ((err == nil) != (wantErr == nil) || err == nil && !bytes.Equal(got, want)) {
				t.Fatalf("got %v, and the standard library %v", err, wantErr)
			}
		})
	})
}

// FuzzDecoders checks that no input panics, overruns dst or leaves a part of it unset.
func FuzzDecoders(f *testing.F) {
	text := bytes.Repeat([]byte("microscope "), 20)
	decoders := []Decoder{DecodeLZW, DecodeZlib, DecodeGzip, DecodeZstd, DecodePackBits, DecodeBlosc}
	for i, packed := range [][]byte{
		AppendLZW(nil, text), AppendZlib(nil, text), AppendGzip(nil, text), AppendZstd(nil, text), {0x81, 1, 0xa5, 2},
		// One shuffled block: a literal, a long match and five literals in LZ4.
		{2, 1, 0x31, 2, 220, 0, 0, 0, 220, 0, 0, 0, 35, 0, 0, 0, 20, 0, 0, 0, 11, 0, 0, 0, 0x1f, 7, 1, 0, 195, 0x50, 1, 2, 3, 4, 5},
	} {
		if err := decoders[i](make([]byte, len(text)), packed); err != nil {
			f.Fatalf("seed %d: %v", i, err)
		}
		f.Add(uint8(i), uint16(len(text)), packed)
	}
	f.Fuzz(func(t *testing.T, method uint8, size uint16, src []byte) {
		decode := decoders[int(method)%len(decoders)]
		if got, err := decodeGuarded(t, decode, int(size), src); err == nil || errors.Is(err, ErrLong) && int(method)%len(decoders) != 5 {
			again := make([]byte, size)
			if _ = decode(again, src); !bytes.Equal(got, again) {
				t.Fatal("the result depends on what dst held")
			}
		}
	})
}
