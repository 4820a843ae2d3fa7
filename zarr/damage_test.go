package zarr

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/internal/codec"
	"github.com/voxcl/voxcl/internal/stacktest"
	"github.com/voxcl/voxcl/volume"
)

// A small image whose one shard has two chunks, as text that tests can spoil.
const (
	groupJSON = `{"zarr_format": 3, "node_type": "group", "attributes": {"ome": {"version": "0.5", "multiscales": [{
		"axes": [{"name": "y", "type": "space"}, {"name": "x", "type": "space", "unit": "meter"}],
		"datasets": [{"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [1, 2]}]}]}]}}}`
	arrayJSON = `{"zarr_format": 3, "node_type": "array", "shape": [2, 4], "data_type": "uint8", "fill_value": 0,
		"chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [2, 4]}}, "chunk_key_encoding": {"name": "default"},
		"codecs": [{"name": "sharding_indexed", "configuration": {"chunk_shape": [1, 4],
			"codecs": ["bytes", {"name": "zstd"}], "index_codecs": ["bytes", "crc32c"]}}]}`
	arrayV2JSON = `{"zarr_format": 2, "shape": [2, 4], "chunks": [2, 4], "dtype": "|u1", "order": "C", "fill_value": 1,
		"compressor": null, "dimension_separator": "/"}`
)

func shardBytes() []byte {
	var data, index []byte
	for _, row := range []string{"abcd", "efgh"} {
		start := len(data)
		data = codec.AppendZstd(data, []byte(row))
		index, _ = binary.Append(index, binary.LittleEndian, []uint64{uint64(start), uint64(len(data) - start)})
	}
	return binary.LittleEndian.AppendUint32(append(data, index...), crc32.Checksum(index, crc32.MakeTable(crc32.Castagnoli)))
}

func writeStore(t testing.TB, folder string, files map[string]string) string {
	for name, content := range files {
		path := filepath.Join(folder, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, []byte(content), 0o666))
	}
	return folder
}

// load reads a corner of the image.
func load(t testing.TB, path string) ([]byte, error) {
	f, err := Open(path, nil)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	r, err := f.Volume(0, 0)
	must(t, err)
	box := volume.Cube(4).Box().Intersect(r.Info().Shape.Box())
	data := make([]byte, box.Shape().Len()*r.Info().Type.Size())
	return data, r.ReadBox(t.Context(), box, data)
}

func TestBadMetadata(t *testing.T) {
	for _, c := range []struct{ from, to, message string }{
		{`"path": "0"`, `"path": "../0"`, "not inside it"},
		{`"path": "0"`, `"path": "1"`, "is missing"},
		{`"multiscales"`, `"other"`, "no OME-Zarr image"},
		{`"axes"`, `"coordinateSystems"`, "version"},
		{`"name": "x"`, `"name": "y"`, "dimensions"},
		{`[1, 2]`, `[1]`, "scale"},
		{`"shape": [2, 4]`, `"shape": [2, 4`, "JSON is damaged"},
		{`"shape": [2, 4]`, `"shape": [0, 4]`, "empty"},
		{`"shape": [2, 4]`, `"shape": [1000000000, 1000000000]`, "over the limits"},
		{`, 4]`, `, 1000000000]`, "cannot be a chunk"},
		{`[1, 4]`, `[1000000, 1000000]`, "over the limit"},
		{`[1, 4]`, `[1, 3]`, "do not divide"},
		{`"chunk_shape": [2, 4]`, `"chunk_shape": [2000000, 4]`, "cannot hold its index"},
		{`"uint8"`, `"uint16"`, "ends too early"},
		{`"uint8"`, `"string"`, `"string" is not supported`},
		{`"fill_value": 0`, `"fill_value": 256`, "fill value"},
		{`"fill_value": 0`, `"fill_value": 0, "new": {}`, `"new" is not supported`},
		{`"regular"`, `"rectilinear"`, `"rectilinear" is not supported`},
		{`"default"`, `"v2"`, "no chunks"},
		{`"zstd"`, `"zfp"`, `"zfp" is not supported`},
	} {
		t.Run(c.to, func(t *testing.T) {
			spoil := strings.NewReplacer(c.from, c.to).Replace
			folder := writeStore(t, t.TempDir(), map[string]string{
				"zarr.json": spoil(groupJSON), "0/zarr.json": spoil(arrayJSON), "0/c/0/0": string(shardBytes()),
			})
			var err error
			if used := stacktest.Allocated(func() { _, err = load(t, folder) }); used > 8<<20 {
				t.Errorf("took %d bytes", used)
			}
			expectIs(t, err, volume.ErrBadFile, folder, c.message)
		})
	}
}

func TestDamagedShardNeverPasses(t *testing.T) {
	shard, folder := shardBytes(), writeStore(t, t.TempDir(), map[string]string{"zarr.json": groupJSON, "0/zarr.json": arrayJSON})
	read := func(shard []byte) ([]byte, error) {
		return load(t, writeStore(t, folder, map[string]string{"0/c/0/0": string(shard)}))
	}
	if got, err := read(shard); err != nil || string(got) != "abcdefgh" {
		t.Fatalf("the sound shard gave %q, %v", got, err)
	}
	for i := range shard {
		_, err := read(shard[:i])
		expectIs(t, err, volume.ErrBadFile, filepath.Join("c", "0", "0"))
		flipped := bytes.Clone(shard)
		flipped[i] ^= 4
		if got, err := read(flipped); !errors.Is(err, volume.ErrBadFile) && string(got) != "abcdefgh" {
			t.Errorf("a flipped bit in byte %d gave %q, %v", i, got, err)
		}
	}
}

func TestOwnImageMayLackNoChunk(t *testing.T) {
	s := stacktest.Random(stacktest.Meta(volume.Uint8, 1, 1, smallShape))
	path := save(t, filepath.Join(t.TempDir(), "a.zarr"), s, &CreateOptions{Chunk: smallChunks, Compression: Uncompressed})
	opened, err := Open(path, nil)
	must(t, err)
	defer opened.Close()
	for _, level := range []string{"1", "0"} {
		first := filepath.Join(path, level, "c", "0", "0", "0", "0", "0")
		must(t, os.Truncate(first, 7))
		_, err := Open(path, nil)
		expectIs(t, err, volume.ErrBadFile, first, "cut off")
		must(t, os.Remove(first))
		_, err = Open(path, nil)
		expectIs(t, err, volume.ErrBadFile, first, "missing")
	}
	_, err = stacktest.Read(opened, volume.Shape{})
	expectIs(t, err, volume.ErrBadFile, "missing")
}

func TestOpenRefusesOtherThings(t *testing.T) {
	folder := writeStore(t, t.TempDir(), map[string]string{"file.zarr": "PK", "v2/.zarray": arrayV2JSON, "v2/0/0": "abcdefgh"})
	for name, message := range map[string]string{"file.zarr": "is a file", "absent.zarr": "absent.zarr", ".": "not a Zarr image"} {
		_, err := Open(filepath.Join(folder, name), nil)
		expectIs(t, err, volume.ErrBadFile, message)
	}
	for _, opts := range []OpenOptions{{Series: 1}, {Series: -1}, {Axes: "TT"}, {Axes: "ZYX"}, {CacheBytes: -1}} {
		_, err := Open(filepath.Join(folder, "v2"), &opts)
		expectIs(t, err, volume.ErrInvalid)
	}
}

func FuzzStore(f *testing.F) {
	f.Add(groupJSON, arrayJSON, shardBytes(), false)
	f.Add(`{"multiscales": [{"axes": ["y", "x"], "datasets": [{"path": "0"}]}]}`, arrayV2JSON, []byte("abcdefgh"), true)
	v2, v3 := f.TempDir(), f.TempDir()
	f.Fuzz(func(t *testing.T, group, array string, chunk []byte, old bool) {
		folder, files := v3, map[string]string{"zarr.json": group, "0/zarr.json": array, "0/c/0/0": string(chunk)}
		if old {
			folder, files = v2, map[string]string{".zattrs": group, "0/.zarray": array, "0/0/0": string(chunk)}
		}
		if _, err := load(t, writeStore(t, folder, files)); err != nil && !errors.Is(err, volume.ErrBadFile) {
			t.Fatal(err)
		}
	})
}
