package step

import (
	"slices"
	"sync"
)

// memo keeps the results that were used last, so that memory stays flat over a
// batch of ever new shapes.
type memo struct {
	mu      sync.Mutex
	entries []memoEntry // oldest first
}

type memoEntry struct {
	key  string
	load any // a func() (T, error) that runs once
}

const mostRemembered = 32

func remember[T any](m *memo, key string, load func() (T, error)) (T, error) {
	if m == nil {
		return load()
	}
	m.mu.Lock()
	entry, found := m.take(key)
	if !found {
		entry = memoEntry{key, sync.OnceValues(load)}
	}
	if m.entries = append(m.entries, entry); len(m.entries) > mostRemembered {
		m.entries = slices.Delete(m.entries, 0, 1)
	}
	m.mu.Unlock()
	value, err := entry.load.(func() (T, error))()
	if err != nil { // the cause may pass
		m.mu.Lock()
		m.take(key)
		m.mu.Unlock()
	}
	return value, err
}

func (m *memo) take(key string) (memoEntry, bool) {
	i := slices.IndexFunc(m.entries, func(e memoEntry) bool { return e.key == key })
	if i < 0 {
		return memoEntry{}, false
	}
	entry := m.entries[i]
	m.entries = slices.Delete(m.entries, i, i+1)
	return entry, true
}
