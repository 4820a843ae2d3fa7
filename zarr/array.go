package zarr

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/voxcl/voxcl/internal/codec"
)

// An array is what a Zarr array's metadata says, in its own dimensions.
type array struct {
	folder string
	sample sampleType
	fill   []byte
	shape  []int
	names  []string
	chunks []int // within a shard, if there are shards
	// order lists the dimensions as a chunk stores them, slowest first.
	order []int
	encoding
	keyPrefix, separator string
	shards               *sharding
	// complete is set if no chunk may be absent.
	complete bool
}

// An encoding is the way from samples to bytes.
type encoding struct {
	bigEndian bool
	decode    codec.Decoder // nil if uncompressed
	checksum  bool          // a CRC-32C follows
}

type sharding struct {
	shape        []int
	index        encoding
	indexAtStart bool
}

// openArray returns nil if the folder holds no array.
func openArray(folder string) (*array, error) {
	a := &array{folder: folder}
	v3, err := readJSON[node](folder, "zarr.json")
	if err != nil || v3 != nil && v3.Type != "array" {
		return nil, err
	}
	if v3 != nil {
		err = errors.Join(a.fromV3(v3), checkFields(folder))
	} else {
		v2, readErr := readJSON[arrayV2](folder, ".zarray")
		if v2 == nil {
			return nil, readErr
		}
		err = a.fromV2(v2)
	}
	if err == nil {
		err = a.validate()
	}
	if err != nil {
		return nil, badFile(folder, "%w", err)
	}
	return a, nil
}

func identity(n int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	return order
}

func (a *array) fromV2(m *arrayV2) (err error) {
	a.shape, a.chunks, a.order, a.separator = m.Shape, m.Chunks, identity(len(m.Shape)), cmp.Or(m.Separator, ".")
	switch {
	case m.Format != 2 || m.Order != "C" && m.Order != "F":
		return fmt.Errorf("zarr_format %d with order %q is not supported", m.Format, m.Order)
	case len(m.Filters) > 0:
		return fmt.Errorf("the filter %q is not supported", m.Filters[0].ID)
	case m.Order == "F":
		slices.Reverse(a.order)
	}
	if a.sample, a.bigEndian, err = parseNumPyType(m.DataType); err != nil {
		return err
	}
	if a.fill, err = a.sample.parseFill(m.FillValue); err == nil && m.Compressor != nil {
		a.decode, err = findDecoder(m.Compressor.ID, m.Compressor.BloscName)
	}
	return err
}

func findDecoder(name, bloscName string) (codec.Decoder, error) {
	switch strings.TrimPrefix(name, "numcodecs.") {
	case "gzip":
		return codec.DecodeGzip, nil
	case "zlib":
		return codec.DecodeZlib, nil
	case "zstd":
		return codec.DecodeZstd, nil
	case "blosc":
		if slices.Contains([]string{"", "lz4", "lz4hc", "zstd", "zlib"}, bloscName) {
			return codec.DecodeBlosc, nil
		}
		name += " with " + bloscName
	}
	return nil, fmt.Errorf("the codec %q is not supported", name)
}

// checkFields refuses fields of zarr.json that are unknown here, unless they say
// that they may be ignored.
func checkFields(folder string) error {
	fields, err := readJSON[map[string]json.RawMessage](folder, "zarr.json")
	if fields == nil {
		return err
	}
	known := strings.Fields("zarr_format node_type attributes shape data_type chunk_grid chunk_key_encoding " +
		"fill_value codecs storage_transformers dimension_names")
	for name, value := range *fields {
		var field struct {
			Needed *bool `json:"must_understand"`
		}
		if !slices.Contains(known, name) && (json.Unmarshal(value, &field) != nil || field.Needed == nil || *field.Needed) {
			return fmt.Errorf("the field %q is not supported", name)
		}
	}
	return nil
}

func (a *array) fromV3(m *node) (err error) {
	switch {
	case m.Format != 3:
		return fmt.Errorf("zarr_format %d is not supported", m.Format)
	case m.DataType == nil || m.ChunkGrid == nil || m.KeyEncoding == nil:
		return errors.New("its metadata lacks data_type, chunk_grid or chunk_key_encoding")
	case m.ChunkGrid.Name != "regular":
		return fmt.Errorf("the chunk grid %q is not supported", m.ChunkGrid.Name)
	case len(m.Transformers) > 0:
		return fmt.Errorf("the storage transformer %q is not supported", m.Transformers[0].Name)
	case m.KeyEncoding.Name == "default":
		a.separator = cmp.Or(m.KeyEncoding.config().Separator, "/")
		a.keyPrefix = "c" + a.separator
	case m.KeyEncoding.Name == "v2":
		a.separator = cmp.Or(m.KeyEncoding.config().Separator, ".")
	default:
		return fmt.Errorf("the chunk key encoding %q is not supported", m.KeyEncoding.Name)
	}
	a.shape, a.names, a.chunks = m.Shape, m.DimensionNames, m.ChunkGrid.config().ChunkShape
	a.complete = m.Attributes != nil && m.Attributes.Own != nil && m.Attributes.Own.AllChunksStored
	if a.sample, err = parseType(m.DataType.Name); err != nil {
		return err
	}
	if a.fill, err = a.sample.parseFill(m.FillValue); err != nil {
		return err
	}
	codecs := m.Codecs
	if len(codecs) == 1 && codecs[0].Name == "sharding_indexed" {
		if codecs, err = a.enterShards(codecs[0].config()); err != nil {
			return err
		}
	}
	for a.order = identity(len(a.shape)); len(codecs) > 0 && codecs[0].Name == "transpose"; codecs = codecs[1:] {
		order := slices.Clone(codecs[0].config().Order)
		if !slices.Equal(slices.Sorted(slices.Values(order)), identity(len(a.shape))) {
			return fmt.Errorf("the transpose order %v is not one of %d dimensions", order, len(a.shape))
		}
		for i, from := range order {
			order[i] = a.order[from]
		}
		a.order = order
	}
	a.encoding, err = parseEncoding(codecs)
	return err
}

// enterShards returns the codecs of the chunks within a shard.
func (a *array) enterShards(config configuration) ([]extension, error) {
	var inner [2][]extension
	for i, list := range [][]innerExtension{config.Codecs, config.IndexCodecs} {
		inner[i] = make([]extension, len(list))
		for j, raw := range list {
			if err := json.Unmarshal(raw, &inner[i][j]); err != nil {
				return nil, err
			}
		}
	}
	index, err := parseEncoding(inner[1])
	if err == nil && (index.decode != nil || !slices.Contains([]string{"", "start", "end"}, config.IndexLocation)) {
		err = errors.New("a shard index that is compressed, or not at the start or end, is not supported")
	}
	a.shards, a.chunks = &sharding{a.chunks, index, config.IndexLocation == "start"}, config.ChunkShape
	return inner[0], err
}

// parseEncoding takes "bytes", then perhaps a compressor, then perhaps "crc32c".
func parseEncoding(codecs []extension) (e encoding, err error) {
	if len(codecs) == 0 {
		return e, errors.New("a list of codecs is empty")
	}
	for i, c := range codecs {
		switch {
		case i == 0 && c.Name == "bytes":
			e.bigEndian = c.config().Endian == "big"
		case i > 0 && i == len(codecs)-1 && c.Name == "crc32c":
			e.checksum = true
		case i == 1:
			e.decode, err = findDecoder(c.Name, c.config().BloscName)
		default:
			err = fmt.Errorf("the codec %q is not supported at place %d of its list", c.Name, i+1)
		}
		if err != nil {
			break
		}
	}
	return e, err
}

func (a *array) validate() error {
	n := len(a.shape)
	switch {
	case n < 1 || n > 5:
		return fmt.Errorf("an array of %d dimensions is not supported", n)
	case len(a.chunks) != n || slices.Min(a.chunks) < 1 || slices.Min(a.shape) < 1:
		return fmt.Errorf("shape %v in chunks of %v is empty or malformed", a.shape, a.chunks)
	case product(a.chunks)*float64(a.sample.read.Size()) > maxChunkBytes:
		return fmt.Errorf("a chunk of %v is over the limit of %d bytes", a.chunks, maxChunkBytes)
	case a.separator != "/" && a.separator != ".":
		return fmt.Errorf("the separator %q is not supported", a.separator)
	case a.shards == nil:
		return nil
	}
	divides := func(shard, chunk int) bool { return shard > 0 && shard%chunk == 0 }
	if !slices.EqualFunc(a.shards.shape, a.chunks, divides) || a.indexEntries()*indexEntryBytes > maxMetadataBytes {
		return fmt.Errorf("chunks of %v do not divide shards of %v, or are too many", a.chunks, a.shards.shape)
	}
	return nil
}

func product(sizes []int) float64 {
	n := 1.0
	for _, size := range sizes {
		n *= float64(size)
	}
	return n
}

// checkNotEmpty refuses an array with no chunk under the names that its metadata
// implies, which would read as nothing but the fill value.
func (a *array) checkNotEmpty() error {
	folder, err := os.Open(a.folder)
	if err != nil {
		return badFile(a.folder, "%w", err)
	}
	defer folder.Close()
	first := strings.SplitN(a.key(make([]int, len(a.shape))), "/", 2)[0]
	for {
		names, err := folder.Readdirnames(64)
		if slices.ContainsFunc(names, func(name string) bool { return withoutDigits(name) == withoutDigits(first) }) {
			return nil
		}
		if err != nil {
			return badFile(a.folder, "it has no chunks with names like %s", a.key(make([]int, len(a.shape))))
		}
	}
}

func withoutDigits(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return -1
		}
		return r
	}, name)
}
