package tiff

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/voxcl/voxcl/internal/codec"
	"github.com/voxcl/voxcl/internal/stacktest"
	"github.com/voxcl/voxcl/volume"
)

type tagValues map[uint16][]int

// handmade returns a file with pixels at byte 8 and one IFD, of 2×4 bytes unless
// the tags say otherwise. An IFD that loops points to itself.
func handmade(pixels []byte, changes tagValues, description string, loops bool) []byte {
	tags := tagValues{tagWidth: {4}, tagHeight: {2}, tagBitsPerSample: {8}, tagStripOffsets: {8}, tagStripByteCounts: {len(pixels)}}
	maps.Copy(tags, changes)
	le := binary.LittleEndian
	file := append([]byte("II*\x00    "), pixels...)
	table := le.AppendUint16(nil, uint16(len(tags)+1))
	add := func(tag, kind uint16, count int, value []byte) {
		table = le.AppendUint32(le.AppendUint16(le.AppendUint16(table, tag), kind), uint32(count))
		if len(value) > 4 {
			table, file = le.AppendUint32(table, uint32(len(file))), append(file, value...)
		} else {
			table = append(table, append(value, 0, 0, 0, 0)[:4]...)
		}
	}
	for _, tag := range slices.Sorted(maps.Keys(tags)) {
		var value []byte
		for _, v := range tags[tag] {
			value = le.AppendUint32(value, uint32(v))
		}
		add(tag, typeLong, len(tags[tag]), value)
	}
	add(tagDescription, typeASCII, len(description)+1, append([]byte(description), 0))
	next := uint32(0)
	if loops {
		next = uint32(len(file))
	}
	le.PutUint32(file[4:], uint32(len(file)))
	return le.AppendUint32(append(file, table...), next)
}

func writeTemp(t testing.TB, data []byte) string {
	path := filepath.Join(t.TempDir(), "made.tif")
	must(t, os.WriteFile(path, data, 0o666))
	return path
}

// load reads a file unless it is large, which a few bytes of Zstd can be.
func load(path string, opts *OpenOptions) (stacktest.Stack, error) {
	f, err := Open(path, opts)
	if err != nil {
		return stacktest.Stack{}, err
	}
	defer f.Close()
	if m := f.Metadata(); float64(m.Bytes())*float64(m.Frames)*float64(m.Channels) > 1<<22 {
		return stacktest.Stack{}, nil
	}
	return stacktest.Read(f, volume.Shape{})
}

func TestOutlandishClaimsCostNothing(t *testing.T) {
	pixels, million := make([]byte, 200), []int{1 << 20}
	ome := `<OME><Image><Pixels DimensionOrder="XYZCT" SizeX="4" SizeY="2" SizeC="1" SizeT="1" SizeZ=`
	for name, c := range map[string]struct {
		file    []byte
		message string
	}{
		"loop":        {handmade(pixels, nil, "", true), "loop"},
		"one strip":   {handmade(pixels, tagValues{tagWidth: million, tagHeight: million}, "", false), "too few"},
		"many strips": {handmade(pixels, tagValues{tagWidth: million, tagHeight: million, tagRowsPerStrip: {1}}, "", false), "lists 1"},
		"side":        {handmade(pixels, tagValues{tagWidth: {1 << 30}}, "", false), "over the limit"},
		"samples":     {handmade(pixels, tagValues{tagSamplesPerPixel: million}, "", false), "too many"},
		"tile": {handmade(pixels, tagValues{tagCompression: {50000}, tagTileWidth: million, tagTileHeight: million}, "", false),
			"over the limit"},
		"ratio": {handmade(pixels, tagValues{tagCompression: {deflateCode}, tagWidth: million, tagHeight: {1000}}, "", false), "too few"},
		"shared strips": {handmade(pixels, tagValues{
			tagCompression: {50000}, tagWidth: {6 << 20}, tagHeight: {80}, tagRowsPerStrip: {1},
			tagStripOffsets: slices.Repeat([]int{8}, 80), tagStripByteCounts: slices.Repeat([]int{200}, 80),
		}, "", false), "more pixels"},
		"ImageJ":     {handmade(pixels, nil, "ImageJ=1\nimages=2000000000", false), "cut off"},
		"shaped":     {handmade(pixels, nil, `{"shape": [1000000, 1000000, 2, 4], "truncated": true}`, false), "cut off"},
		"OME limit":  {handmade(pixels, nil, ome+`"1000000000000"/></Image></OME>`, false), "over the limit"},
		"OME planes": {handmade(pixels, nil, ome+`"4000000"/></Image></OME>`, false), "planes are missing"},
		"YCbCr":      {handmade(pixels, tagValues{tagPhotometric: {6}, tagSamplesPerPixel: {3}}, "", false), "YCbCr is not supported"},
		"mixed bits": {handmade(pixels, tagValues{tagBitsPerSample: {5, 6, 5}, tagSamplesPerPixel: {3}}, "", false), "not supported"},
	} {
		t.Run(name, func(t *testing.T) {
			path := writeTemp(t, c.file)
			var err error
			if used := stacktest.Allocated(func() { _, err = Open(path, nil) }); used > 1<<20 {
				t.Errorf("took %d bytes", used)
			}
			expectBadFile(t, err, "made.tif", c.message)
		})
	}
}

func TestUnusualSamples(t *testing.T) {
	one := func(bits, kind int) tagValues {
		return tagValues{tagWidth: {2}, tagHeight: {1}, tagBitsPerSample: {bits}, tagSampleFormat: {kind}}
	}
	padded := codec.AppendZlib(nil, []byte{1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 0, 0})
	for name, c := range map[string]struct {
		file []byte
		want any
	}{
		"int12":         {handmade([]byte{0xff, 0xe7, 0xff}, one(12, kindInt), "", false), []int16{-2, 2047}},
		"uint24":        {handmade([]byte{1, 2, 3, 0, 0, 255}, one(24, kindUint), "", false), []uint32{0x030201, 0xff0000}},
		"float24":       {handmade([]byte{0, 0x80, 0x3f, 0, 0, 0xc1}, one(24, kindFloat), "", false), []float32{1.5, -4}},
		"reversed bits": {handmade([]byte{0x80, 0x40}, tagValues{tagWidth: {1}, tagFillOrder: {2}}, "", false), []uint8{1, 2}},
		"padded strip":  {handmade(padded, tagValues{tagCompression: {deflateCode}, tagRowsPerStrip: {3}}, "", false), []uint8{1, 2, 3, 4, 5, 6, 7, 8}},
	} {
		got, err := load(writeTemp(t, c.file), nil)
		if want, _ := binary.Append(nil, binary.NativeEndian, c.want); err != nil || !bytes.Equal(got.Data, want) {
			t.Errorf("%s: got % x, %v; want % x", name, got.Data, err, want)
		}
	}
}

// Whatever the cut removes, the file is refused or still gives all of its image.
func TestCutOffFilesNeverPass(t *testing.T) {
	step := 13
	if os.Getenv("VOXCL_TEST_LONG") == "1" {
		step = 1
	} else if testing.Short() {
		step = 101
	}
	for _, e := range stacktest.Manifest(t, "testdata/files") {
		opts := &OpenOptions{Series: e.Series, Axes: e.Axes}
		if e.Expect != "read" || filepath.Ext(e.Path) == "" || filepath.Base(filepath.Dir(e.Path)) != "files" {
			continue
		}
		data := readFile(t, e.Path)
		path := writeTemp(t, data)
		for size := len(data) - 1; size >= 0; size -= step {
			must(t, os.Truncate(path, int64(size)))
			got, err := load(path, opts)
			if err == nil && (got.FloatHash() != e.Hash || !stacktest.Summarize(got.Meta, e.Type).Matches(e.Summary)) ||
				err != nil && !errors.Is(err, volume.ErrBadFile) {
				t.Fatalf("%s cut to %d bytes gave %+v, %v", e.Path, size, got.Meta, err)
			}
		}
	}
}

func TestBoxTouchesOnlyItsStrips(t *testing.T) {
	s := stacktest.Random(stacktest.Meta(volume.Uint8, 1, 1, volume.Shape{Z: 1, Y: 300, X: 1024}))
	data := readFile(t, save(t, filepath.Join(t.TempDir(), "a.tif"), s, Deflate, s.Meta.Shape))
	data[len(data)-100] ^= 1 // in the last of three strips
	r, err := mustOpen(t, writeTemp(t, data)).Volume(0, 0)
	must(t, err)
	must(t, r.ReadBox(t.Context(), volume.Shape{Z: 1, Y: 256, X: 1024}.Box(), make([]byte, 256*1024)))
	expectBadFile(t, r.ReadBox(t.Context(), s.Meta.Shape.Box(), s.Data), "made.tif", "strip or tile 2")
}

func TestOneBigStripIsDecodedOnce(t *testing.T) {
	want := stacktest.Random(stacktest.Meta(volume.Uint8, 1, 1, volume.Shape{Z: 1, Y: 64, X: 64})).Data
	const counted = 60000
	method, decodes := compressions[deflateCode], 0
	method.decode = func(dst, src []byte) error { decodes++; return codec.DecodeZlib(dst, src) }
	compressions[counted] = method
	defer delete(compressions, counted)
	file := handmade(codec.AppendZlib(nil, want), tagValues{tagWidth: {64}, tagHeight: {64}, tagCompression: {counted}}, "", false)
	got, err := stacktest.Read(mustOpen(t, writeTemp(t, file)), volume.Cube(5))
	if err != nil || !bytes.Equal(got.Data, want) || decodes != 1 {
		t.Errorf("%d decodes, error %v", decodes, err)
	}
}

func TestNarrowBoxesOfWideRows(t *testing.T) {
	s := stacktest.Random(stacktest.Meta(volume.Float32, 1, 1, volume.Shape{Z: 2, Y: 40, X: 5001}))
	s.Expect(t, mustOpen(t, save(t, filepath.Join(t.TempDir(), "a.tif"), s, Uncompressed, s.Meta.Shape)))
}

func TestFilesThatChangeWhileOpen(t *testing.T) {
	folder := t.TempDir()
	must(t, os.CopyFS(folder, os.DirFS("testdata/files/set")))
	first, second := filepath.Join(folder, "a.ome.tif"), filepath.Join(folder, "b.ome.tif")
	f := mustOpen(t, first)
	if want := []string{first, second}; !slices.Equal(f.Files(), want) || !slices.Equal(mustOpen(t, second).Files(), want) {
		t.Errorf("the set is %q", f.Files())
	}
	for channel, path := range f.Files() {
		must(t, os.Truncate(path, 10))
		r, err := f.Volume(0, channel)
		must(t, err)
		_, err = volume.Read[uint8](t.Context(), r)
		expectBadFile(t, err, path, "while it was being read")
	}
}

func TestOpenRefusesBadArguments(t *testing.T) {
	for _, opts := range []OpenOptions{{Series: -1}, {Series: 2}, {Axes: "Q"}, {Axes: "TT"}, {Axes: "YX"}, {Axes: "TZ"}, {Axes: "TZ5"}, {Axes: "T2Z3"}} {
		_, err := Open("testdata/files/pages.tif", &opts)
		expectIs(t, err, volume.ErrInvalid)
	}
	_, err := Open("testdata/files/absent.tif", nil)
	expectIs(t, err, fs.ErrNotExist)
	expectBadFile(t, err, "absent.tif")
	_, err = Open("testdata", nil)
	expectBadFile(t, err, "not a regular file")
	_, err = OpenSequence("testdata", nil)
	expectBadFile(t, err, "no TIFF files")
}

// expectOrderly fails unless a file is read, or refused with one of the two sentinels.
func expectOrderly(t *testing.T, path string, data []byte, opts *OpenOptions) {
	must(t, os.WriteFile(path, data, 0o666))
	if _, err := load(path, opts); err != nil && !errors.Is(err, volume.ErrBadFile) && !errors.Is(err, volume.ErrInvalid) {
		t.Fatal(err)
	}
}

func eachTestFile(t testing.TB, visit func(path string)) {
	for _, pattern := range []string{"*.tif", "*.stk", "*.lsm", "set/*.tif"} {
		paths, err := filepath.Glob("testdata/files/" + pattern)
		must(t, err)
		for _, path := range paths {
			visit(path)
		}
	}
}

func TestEveryByteSpoiled(t *testing.T) {
	if os.Getenv("VOXCL_TEST_LONG") != "1" {
		t.Skip("VOXCL_TEST_LONG is not set")
	}
	path := filepath.Join(t.TempDir(), "a.tif")
	eachTestFile(t, func(source string) {
		data := readFile(t, source)
		for i, was := range data[:min(len(data), 1200)] {
			for _, data[i] = range []byte{0, 0xff, was + 1, was ^ 0x40} {
				expectOrderly(t, path, data, nil)
			}
			data[i] = was
		}
	})
}

func FuzzContainer(f *testing.F) {
	eachTestFile(f, func(path string) { f.Add(readFile(f, path), false) })
	path := filepath.Join(f.TempDir(), "a.ome.tif")
	f.Fuzz(func(t *testing.T, data []byte, second bool) {
		opts := new(OpenOptions)
		if second {
			opts.Series = 1
		}
		expectOrderly(t, path, data, opts)
	})
}

// FuzzMetadata puts any description on twelve valid pages.
func FuzzMetadata(f *testing.F) {
	eachTestFile(f, func(path string) {
		c, err := openContainer(path)
		must(f, err)
		defer c.park()
		for _, tag := range []uint16{tagDescription, tagSoftware} {
			if text, _ := c.text(c.first.find(tag)); len(text) > 12 {
				f.Add(text, "")
			}
		}
	})
	f.Add(`{"shape": [2, 6, 4, 5]}`, "TC")
	pages, path := readFile(f, "testdata/files/imagej_stale.tif"), filepath.Join(f.TempDir(), "a.ome.tif")
	entry := bytes.Index(pages, []byte{tagDescription & 255, tagDescription >> 8, typeASCII, 0})
	f.Fuzz(func(t *testing.T, description, axes string) {
		data := append(slices.Clone(pages), description...)
		binary.LittleEndian.PutUint32(data[entry+4:], uint32(len(description)))
		binary.LittleEndian.PutUint32(data[entry+8:], uint32(len(pages)))
		expectOrderly(t, path, data, &OpenOptions{Axes: axes})
	})
}
