package chunk

import (
	"cmp"
	"container/list"
	"sync"
)

const (
	// CacheBytes is the default size of a Cache.
	CacheBytes = 64 << 20
	// A few chunks stay whatever their size, so that a huge one, read in many
	// boxes, is decoded once.
	cacheMinEntries = 4
	entryOverhead   = 256
)

// Cache keeps the decoded chunks that were used last. Its zero value is ready,
// and it is safe for concurrent use.
type Cache[K comparable] struct {
	// Limit is the size in bytes; 0 means CacheBytes.
	Limit int

	mu      sync.Mutex
	entries map[K]*list.Element
	recent  list.List
	bytes   int
}

type cached[K comparable] struct {
	key   K
	bytes int
	load  func() ([]byte, error)
}

// Get returns the chunk, of about size bytes, that load gives. Callers that ask
// for one key at once share one load. They must not change the result.
func (c *Cache[K]) Get(key K, size int, load func() ([]byte, error)) ([]byte, error) {
	element := c.use(key, size, load)
	data, err := element.Value.(cached[K]).load()
	if err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.entries[key] == element {
			c.remove(element)
		}
	}
	return data, err
}

func (c *Cache[K]) use(key K, size int, load func() ([]byte, error)) *list.Element {
	c.mu.Lock()
	defer c.mu.Unlock()
	if element, ok := c.entries[key]; ok {
		c.recent.MoveToFront(element)
		return element
	}
	if c.entries == nil {
		c.entries = map[K]*list.Element{}
	}
	element := c.recent.PushFront(cached[K]{key, size + entryOverhead, sync.OnceValues(load)})
	c.entries[key] = element
	c.bytes += size + entryOverhead
	for c.bytes > cmp.Or(c.Limit, CacheBytes) && c.recent.Len() > cacheMinEntries {
		c.remove(c.recent.Back())
	}
	return element
}

func (c *Cache[K]) remove(element *list.Element) {
	entry := c.recent.Remove(element).(cached[K])
	delete(c.entries, entry.key)
	c.bytes -= entry.bytes
}

// Clear drops every chunk.
func (c *Cache[K]) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.recent.Len() > 0 {
		c.remove(c.recent.Back())
	}
}
