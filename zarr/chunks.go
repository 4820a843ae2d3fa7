package zarr

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/internal/codec"
)

// A shard's index has an offset and a length for each of its chunks.
const indexEntryBytes = 16

func (a *array) key(position []int) string {
	parts := make([]string, len(position))
	for i, n := range position {
		parts[i] = strconv.Itoa(n)
	}
	return a.keyPrefix + strings.Join(parts, a.separator)
}

func (a *array) path(position []int) string {
	return filepath.Join(a.folder, filepath.FromSlash(a.key(position)))
}

func (a *array) indexEntries() float64 {
	n := 1.0
	for i, size := range a.shards.shape {
		n *= float64(size / a.chunks[i])
	}
	return n
}

// An extent is where a chunk's bytes are. The caller closes the file.
type extent struct {
	*object
	offset, length int64
}

// locate finds a chunk. The extent has no file if the chunk is absent.
func (a *array) locate(position []int, indexes *chunk.Cache[string]) (extent, error) {
	entry := 0
	if a.shards != nil {
		shard := make([]int, len(position))
		for i, n := range position {
			across := a.shards.shape[i] / a.chunks[i]
			shard[i], entry = n/across, entry*across+n%across
		}
		position = shard
	}
	file, err := openObject(a.path(position))
	switch {
	case file == nil && err == nil && a.complete:
		return extent{}, badFile(a.path(position), "the chunk is missing")
	case file == nil:
		return extent{}, err
	case a.shards == nil:
		return extent{file, 0, file.size}, nil
	}
	found, err := a.locateInShard(file, entry, indexes)
	if found.object == nil {
		_ = file.Close() // it was only read
	}
	return found, err
}

func (a *array) locateInShard(file *object, entry int, indexes *chunk.Cache[string]) (extent, error) {
	size, coding := int(a.indexEntries())*indexEntryBytes, a.shards.index
	index, err := indexes.Get(file.Name(), size, func() ([]byte, error) {
		stored := extent{file, 0, int64(size)}
		if coding.checksum {
			stored.length += crc32.Size
		}
		if stored.length > file.size {
			return nil, badFile(file.Name(), "the shard is cut off: its %d bytes cannot hold its index", file.size)
		}
		if !a.shards.indexAtStart {
			stored.offset = file.size - stored.length
		}
		index := make([]byte, size)
		return index, coding.read(index, stored)
	})
	if err != nil {
		return extent{}, err
	}
	order := binary.ByteOrder(binary.LittleEndian)
	if coding.bigEndian {
		order = binary.BigEndian
	}
	offset, length := order.Uint64(index[entry*indexEntryBytes:]), order.Uint64(index[entry*indexEntryBytes+8:])
	switch {
	case offset == math.MaxUint64 && length == math.MaxUint64:
		return extent{}, nil
	case length > uint64(file.size) || offset > uint64(file.size)-length:
		return extent{}, badFile(file.Name(), "the shard is cut off or damaged: chunk %d lies outside it", entry)
	}
	return extent{file, int64(offset), int64(length)}, nil
}

// check refuses, before any memory is taken, an extent that cannot be size bytes.
func (e encoding) check(stored extent, size int) error {
	least, most := int64(size), int64(size)
	if e.decode != nil {
		least, most = least/codec.MaxRatio+1, min(2*most+1<<16, maxChunkBytes-crc32.Size)
	}
	if e.checksum {
		least, most = least+crc32.Size, most+crc32.Size
	}
	if stored.length < least || stored.length > most {
		return badFile(stored.Name(), "the file is cut off or damaged: %d bytes cannot be a chunk of %d", stored.length, size)
	}
	return nil
}

// read fills dst from an extent that passed check.
func (e encoding) read(dst []byte, stored extent) error {
	if e.decode == nil && !e.checksum {
		return stored.read(dst, stored.offset)
	}
	buffer := chunk.NewBuffer()
	defer buffer.Release()
	data := buffer.Bytes(int(stored.length))
	if err := stored.read(data, stored.offset); err != nil {
		return err
	}
	var err error
	if e.checksum {
		end := len(data) - crc32.Size
		if binary.LittleEndian.Uint32(data[end:]) != crc32.Checksum(data[:end], crc32.MakeTable(crc32.Castagnoli)) {
			err = errors.New("its checksum is wrong")
		}
		data = data[:end]
	}
	if e.decode == nil {
		copy(dst, data)
	} else if err == nil {
		err = e.decode(dst, data)
	}
	if err != nil {
		return badFile(stored.Name(), "the file is cut off or damaged: %w", err)
	}
	return nil
}
